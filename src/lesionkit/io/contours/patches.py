"""The voxels of one segment, held at a bit each and only within their box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.ops.regions import regions


class Patch(NamedTuple):
    """Eight columns share a byte, counted from the grid's edge so that any two patches line up.

    Attributes:
        start: The slice, row and byte at which the box begins.
        bits: Shaped (slices, rows, bytes).
    """

    start: tuple[int, ...]
    bits: Array

    @classmethod
    def of(cls, voxels: Array, start: Sequence[int]) -> "Patch":
        """From a box of bool whose first voxel has the index `start`."""
        byte, spare = divmod(int(start[2]), 8)
        if spare:
            voxels = np.concatenate([np.zeros((*voxels.shape[:2], spare), bool), voxels], axis=2)
        return cls((int(start[0]), int(start[1]), byte), np.packbits(voxels, axis=2))

    @classmethod
    def union(cls, patches: Sequence["Patch"]) -> "Patch":
        patches = [patch for patch in patches if not patch.is_empty]
        if not patches:
            return EMPTY
        start = np.min([patch.start for patch in patches], axis=0)
        stop = np.max([patch.stop for patch in patches], axis=0)
        whole = cls(tuple(start.tolist()), np.zeros(stop - start, np.uint8))
        for patch in patches:
            whole._between(patch.start, patch.stop)[...] |= patch.bits
        return whole

    @property
    def stop(self) -> tuple[int, ...]:
        return tuple([first + n for first, n in zip(self.start, self.bits.shape, strict=True)])

    @property
    def is_empty(self) -> bool:
        return not self.bits.any()

    def overlaps(self, other: "Patch") -> bool:
        start, stop = np.maximum(self.start, other.start), np.minimum(self.stop, other.stop)
        if (stop <= start).any():
            return False
        return bool((self._between(start, stop) & other._between(start, stop)).any())

    def slices(self) -> list[int]:
        """Those that hold any of its voxels."""
        return (self.start[0] + np.flatnonzero(self.bits.any(axis=(1, 2)))).tolist()

    def paint_slice(self, index: int, picture: Array, label: int) -> None:
        if self.start[0] <= index < self.stop[0]:
            box = picture[self.start[1] : self.stop[1], 8 * self.start[2] : 8 * self.stop[2]]
            pixels = np.unpackbits(self.bits[index - self.start[0]], axis=1, count=box.shape[1])
            np.copyto(box, box.dtype.type(label), where=pixels.view(bool))

    def _between(self, start: ArrayLike, stop: ArrayLike) -> Array:
        return self.bits[
            tuple(map(slice, np.subtract(start, self.start), np.subtract(stop, self.start)))
        ]


EMPTY = Patch((0, 0, 0), np.zeros((0, 0, 0), np.uint8))


def patch_of_slice(pixels: Array, start: Sequence[int]) -> Patch:
    """Cuts a picture of bool down to its box."""
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if len(rows) == 0:
        return EMPTY
    box = pixels[None, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Patch.of(box, (start[0], start[1] + rows[0], start[2] + columns[0]))


def patches_of(labels: Array, start: Sequence[int] = (0, 0, 0)) -> dict[int, Patch]:
    """A patch for each label above 0 in a volume whose first voxel has the index `start`."""
    found = regions(Image(labels, color=False))
    return {
        label: Patch.of(labels[tuple(map(slice, box[:3], box[3:]))] == label, box[:3] + start)
        for label, box in zip(found["label"].tolist(), found["box"], strict=True)
    }
