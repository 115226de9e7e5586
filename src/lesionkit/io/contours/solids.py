"""The voxels of a scan whose centres lie in a stack of closed contours.

Each plane of contours stands for a slab. The slabs need not be parallel to the scan's slices.
"""

import math
from collections.abc import Sequence

import numpy as np

from lesionkit.core.geometry import TOLERANCE
from lesionkit.core.grid import Grid
from lesionkit.core.types import Array
from lesionkit.io.contours import polygons, slabs
from lesionkit.io.contours.patches import EMPTY, Patch
from lesionkit.io.contours.placing import to_indices

#: In millimetres. No contour that is flat but for rounding is thicker.
_FLAT = 0.2


class Solid:
    """Closed contours in parallel planes, as seen from the grid of a scan.

    Attributes:
        normal: Of the planes.
        planes: Their heights along it.
        step: How far along it the scan moves from one slice to the next.
        is_parallel: True if the planes are parallel to the scan's slices along `axis`.
    """

    def __init__(self, contours: Sequence[Array], are_xor: Sequence[bool], scan: Grid) -> None:
        assert scan.placement
        self._contours, self._are_xor = contours, are_xor
        self._origin, self._shape = scan.placement.origin, np.array((1, *scan.shape)[-3:])
        self._indices = [to_indices(scan.placement, contour) for contour in contours]
        steps = scan.placement.steps()[:, ::-1]
        to_index = np.linalg.inv(steps)
        slice_normals = to_index / np.linalg.norm(to_index, axis=1, keepdims=True)

        depths = np.max([np.ptp(indices, axis=0) for indices in self._indices], axis=0)
        normal = _normal_of(contours)
        axis = depths.argmin() if normal is None else np.abs(slice_normals @ normal).argmax()
        self.axis = int(axis)
        self.is_parallel = bool(depths[axis] <= min(TOLERANCE, _FLAT * math.hypot(*to_index[axis])))
        if normal is None or self.is_parallel:
            normal = slice_normals[axis]
        # One of the two normals is taken whatever the storage order, so that ties fall alike.
        self.normal = normal * np.sign(normal[np.abs(normal).round(4).argmax()])
        self._rises, self._outwards = self.normal @ steps, to_index @ self.normal
        self.step = float(abs(self._rises[axis]) if self.is_parallel else abs(self._rises).max())

        heights = [contour @ self.normal for contour in contours]
        if max(map(np.ptp, heights)) > _FLAT:
            raise ValueError("its contours do not lie in parallel planes")
        self.planes, self._plane_of = slabs.planes_of(np.array([*map(np.mean, heights)]), self.step)

    @property
    def slice_count(self) -> int:
        return int(self._shape[self.axis])

    def seen_from(self, scan: Grid) -> "Solid":
        return Solid(self._contours, self._are_xor, scan)

    def vertices_outside(self) -> Array:
        """For each vertex, whether it is so far outside the scan that a voxel would be missed."""
        margins = np.where(np.arange(3) == self.axis, 1e-3, 0.5)
        offsets = np.abs(np.concatenate(self._indices) - (self._shape - 1) / 2)
        return (offsets > self._shape / 2 + margins).any(axis=1)

    def voxels(self, lows: Array, highs: Array) -> Patch:
        """`lows` and `highs` are the heights between which each plane's slab lies."""
        flat = np.linalg.svd(self.normal[None])[2][1:].T
        patches = []
        for plane, (low, high) in enumerate(zip(lows, highs, strict=True)):
            members = np.flatnonzero(self._plane_of == plane).tolist()
            if any(self._are_xor[member] for member in members):
                parts = [polygons.Part(list(range(len(members))), [])]
            else:
                parts = polygons.nested([self._contours[member] @ flat for member in members])
            outlines = [self._indices[member] for member in members]
            along = np.concatenate(outlines)[:, self.axis]
            moves = (np.array([low, high]) - self.planes[plane]) * self._outwards[self.axis]
            first = max(math.ceil(along.min() + moves.min() - TOLERANCE), 0)
            last = min(math.floor(along.max() + moves.max() + TOLERANCE), self.slice_count - 1)
            patches += [
                self._in_slice(index, outlines, parts, low, high)
                for index in range(first, last + 1)
            ]
        return Patch.union(patches)

    def _in_slice(
        self, index: int, outlines: list[Array], parts: list[polygons.Part], low: float, high: float
    ) -> Patch:
        """The contours are cast along their normal onto the slice, and cut off at the slab."""
        across = [axis for axis in range(3) if axis != self.axis]
        slant = self._outwards[across] / self._outwards[self.axis]
        cast = [each[:, across] + np.outer(index - each[:, self.axis], slant) for each in outlines]
        vertices = np.concatenate(cast)
        start = np.maximum(np.floor(vertices.min(axis=0)), 0).astype(int)
        stop = np.minimum(np.ceil(vertices.max(axis=0)) + 1, self._shape[across]).astype(int)
        height = self.normal @ self._origin + index * self._rises[self.axis]
        if (stop <= start).any() or (self.is_parallel and not low <= height < high):
            return EMPTY

        pixels = polygons.filled([each - start for each in cast], parts, (stop - start).tolist())
        if not self.is_parallel:
            down, right = (
                np.arange(start[i], stop[i]) * self._rises[axis] for i, axis in enumerate(across)
            )
            pixels &= (right >= (low - height - down)[:, None]) & (
                right < (high - height - down)[:, None]
            )
        corner = start.tolist()
        corner.insert(self.axis, index)
        return Patch.of(np.expand_dims(pixels, self.axis), corner)


def _normal_of(contours: Sequence[Array]) -> Array | None:
    """The direction in which they spread least. None if they are only points on a line."""
    offsets = (contour - contour.mean(axis=0) for contour in contours)
    spreads, directions = np.linalg.eigh(np.sum([each.T @ each for each in offsets], axis=0))
    return directions[:, 0] if spreads[1] > max(1e-6 * spreads[2], 1e-9) else None
