"""What both ways of sharing work have in common."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")
PathsOf: TypeAlias = Callable[[Item], Iterable[str | Path | None]]


class Lost(NamedTuple):
    """Stands for what an item would have made. `is_to_blame` if the item itself killed a worker."""

    cause: str
    is_to_blame: bool


KILLED_ITS_WORKER = Lost(
    "its worker process died: the file is damaged, or memory ran out", is_to_blame=True
)
