"""The voxels of a scan whose centres lie in a stack of closed contours.

Each plane of contours stands for a slab. The slabs need not be parallel to the scan's slices.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lesionkit.core.geometry import TOLERANCE
from lesionkit.core.grid import Grid
from lesionkit.core.types import Array
from lesionkit.io.contours import polygons, slabs
from lesionkit.io.contours.patches import Patch
from lesionkit.io.contours.placing import to_indices

#: In millimetres. No contour that is flat but for rounding is thicker.
_FLAT = 0.2


class _Slab(NamedTuple):
    """The contours of one plane.

    Attributes:
        outlines: In indices of the scan.
        flat: In millimetres within the plane.
        low: The height of its lower face above the scan's first voxel.
        start: With `stop`, a box of the scan that holds it.
    """

    outlines: list[Array]
    flat: list[Array]
    parts: list[polygons.Part]
    low: float
    high: float
    start: Array
    stop: Array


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
        self._steps = steps = scan.placement.steps()[:, ::-1]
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
        self._across = np.linalg.svd(self.normal[None])[2][1:].T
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
        stack = [
            self._slab(plane, *faces) for plane, faces in enumerate(zip(lows, highs, strict=True))
        ]
        if self.is_parallel:
            return Patch.union([patch for slab in stack for patch in self._slices_of(slab)])
        start = np.min([slab.start for slab in stack], axis=0)
        box = np.zeros(np.max([slab.stop for slab in stack], axis=0) - start, bool)
        for slab in stack:
            box[tuple((self._centres_in(slab) - start).T)] = True
        return Patch.of(box, start)

    def _slab(self, plane: int, low: float, high: float) -> _Slab:
        members = np.flatnonzero(self._plane_of == plane).tolist()
        flat = [self._contours[member] @ self._across for member in members]
        if any(self._are_xor[member] for member in members):
            parts = [polygons.Part(list(range(len(members))), [])]
        else:
            parts = polygons.nested(flat)
        outlines = [self._indices[member] for member in members]
        vertices = np.concatenate(outlines)
        moves = np.outer(np.array([low, high]) - self.planes[plane], self._outwards)
        start = np.clip(np.floor(vertices.min(axis=0) + moves.min(axis=0)), 0, self._shape)
        stop = np.clip(np.ceil(vertices.max(axis=0) + moves.max(axis=0)) + 1, start, self._shape)
        base = self.normal @ self._origin
        return _Slab(
            outlines, flat, parts, low - base, high - base, start.astype(int), stop.astype(int)
        )

    def _slices_of(self, slab: _Slab) -> Iterator[Patch]:
        """The contours are cast along their normal onto each slice that lies in the slab."""
        others = [axis for axis in range(3) if axis != self.axis]
        start, shape = slab.start[others], (slab.stop - slab.start)[others].tolist()
        slant = self._outwards[others] / self._outwards[self.axis]
        for index in range(slab.start[self.axis], slab.stop[self.axis]):
            if slab.low <= index * self._rises[self.axis] < slab.high:
                cast = [
                    each[:, others] - start + np.outer(index - each[:, self.axis], slant)
                    for each in slab.outlines
                ]
                pixels = np.expand_dims(polygons.filled(cast, slab.parts, shape), self.axis)
                corner = slab.start.tolist()
                corner[self.axis] = index
                yield Patch.of(pixels, corner)

    def _centres_in(self, slab: _Slab) -> Array:
        """The indices of the voxels in a slab that lies at a slant to the scan's slices."""
        # Each line of voxels along the steepest axis has a short run between the slab's faces.
        axis = int(np.abs(self._rises).argmax())
        is_axis = np.arange(3) == axis
        shape = np.where(is_axis, 1, slab.stop - slab.start)
        lines = np.indices(shape.tolist()).reshape(3, -1).T + np.where(is_axis, 0, slab.start)
        faces = np.array([[slab.low], [slab.high]]) - lines @ self._rises
        runs = np.ceil(faces / self._rises[axis])[:: int(np.sign(self._rises[axis]))]
        line_of, along = polygons.ranges(*runs.clip(slab.start[axis], slab.stop[axis]).astype(int))
        indices = lines[line_of]
        indices[:, axis] = along
        points = indices @ (self._steps.T @ self._across) + self._origin @ self._across
        return indices[polygons.enclosed(slab.flat, slab.parts, points)]


def _normal_of(contours: Sequence[Array]) -> Array | None:
    """The direction in which they spread least. None if they are only points on a line."""
    offsets = (contour - contour.mean(axis=0) for contour in contours)
    spreads, directions = np.linalg.eigh(np.sum([each.T @ each for each in offsets], axis=0))
    return directions[:, 0] if spreads[1] > max(1e-6 * spreads[2], 1e-9) else None
