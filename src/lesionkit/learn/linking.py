"""Groups that grow as their members are linked."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from lesionkit.learn.samples import numbered


class Groups:
    """Of the positions from 0 to `count`, each of which begins alone."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def join(self, one: int, other: int) -> None:
        self._parents[self._root(other)] = self._root(one)

    def join_equal(self, keyed: Iterable[tuple[int, Hashable]]) -> None:
        """Joins the positions that share a key."""
        first: dict[Hashable, int] = {}
        for position, key in keyed:
            self.join(first.setdefault(key, position), position)

    def numbers(self) -> NDArray[np.intp]:
        return numbered(map(self._root, range(len(self._parents))))

    def _root(self, position: int) -> int:
        parents = self._parents
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position
