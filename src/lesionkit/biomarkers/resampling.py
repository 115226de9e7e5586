"""Interpolates a region and its surroundings alone, on the grid that the whole scan would get."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionkit.biomarkers.boxes import ANY_LABEL, Box, Place, moved, place_of, widened, within
from lesionkit.biomarkers.scan import Scan
from lesionkit.core import regridding
from lesionkit.core.types import Array
from lesionkit.reference.sampling import HORIZON, resample

#: About 20 GB of memory. A whole body at 1 mm has a third as many.
MAX_RESAMPLED_VOXELS = 2**30
#: A voxel is inside if this share of it is. Rounding must not drop one that is at exactly half.
_HALF = 0.5 - 1e-6


class NewGrid(NamedTuple):
    """Voxel i along an axis lies at `start + i * stride`, in voxels of the scan."""

    shape: tuple[int, ...]
    starts: tuple[float, ...]
    strides: tuple[float, ...]
    spacing: tuple[float, ...]

    @classmethod
    def centred(cls, scan: Scan) -> "NewGrid":
        """The IBSI's, which `resample` gives too."""
        assert scan.new_spacing
        strides = tuple(
            [new / old for new, old in zip(scan.new_spacing, scan.spacing, strict=True)]
        )
        shape, starts = zip(*map(regridding.centred, scan.values.shape, strides), strict=True)
        return cls(shape, starts, strides, scan.new_spacing)

    @classmethod
    def from_the_corner(cls, scan: Scan, box: Box) -> "NewGrid":
        """PyRadiomics', which leaves alone an axis along which the region is one voxel thick."""
        assert scan.new_spacing
        axes = zip(box, scan.spacing, scan.new_spacing, strict=True)
        spacing = tuple([old if cut.stop - cut.start == 1 else new for cut, old, new in axes])
        strides = tuple([new / old for new, old in zip(spacing, scan.spacing, strict=True)])
        shape = [
            math.ceil(min(n / s, 1e18)) for n, s in zip(scan.values.shape, strides, strict=True)
        ]
        return cls(tuple(shape), tuple([(s - 1) / 2 for s in strides]), strides, spacing)

    def covering(self, box: Box) -> Box:
        """Its voxels whose centres lie in a box of the scan, and one more on each side."""
        inner = [
            slice(
                math.ceil((cut.start - 0.5 - start) / stride),
                math.floor((cut.stop - 0.5 - start) / stride) + 1,
            )
            for cut, start, stride in zip(box, self.starts, self.strides, strict=True)
        ]
        return widened(tuple(inner), [1] * len(box), self.shape)

    def sources(self, box: Box, order: int, shape: Sequence[int]) -> Box:
        """The scan's voxels that the values in a box of this grid depend on."""
        inner = [
            slice(
                math.floor(start + cut.start * stride),
                math.floor(start + (cut.stop - 1) * stride) + 1,
            )
            for cut, start, stride in zip(box, self.starts, self.strides, strict=True)
        ]
        return widened(tuple(inner), [_reach(order)] * len(box), shape)

    def mapping(self, box: Box, source: Box) -> Array:
        """From an index in a box of this grid, with a 1 appended, to a position in `source`."""
        mapping = np.zeros((len(box), len(box) + 1))
        for axis, (start, stride) in enumerate(zip(self.starts, self.strides, strict=True)):
            mapping[axis, axis] = stride
            mapping[axis, -1] = start + box[axis].start * stride - source[axis].start
        return mapping


class StraightGrid(NamedTuple):
    """As `NewGrid`, for a sheared scan. Voxel i lies at `steps @ i + start`, in voxels of that."""

    shape: tuple[int, ...]
    start: Array
    steps: Array
    spacing: tuple[float, ...]

    @classmethod
    def of(cls, scan: Scan) -> "StraightGrid":
        assert scan.straightening and scan.new_spacing
        grid, _, mapping = scan.straightening
        return cls(grid.shape, mapping[:, -1], mapping[:, :-1], scan.new_spacing)

    def covering(self, box: Box) -> Box:
        corners = _corners([(cut.start - 0.5, cut.stop - 0.5) for cut in box])
        inner = _box_around(np.linalg.solve(self.steps, (corners - self.start).T).T)
        return widened(inner, [1] * len(box), self.shape)

    def sources(self, box: Box, order: int, shape: Sequence[int]) -> Box:
        return widened(self._under(box), [_reach(order)] * len(box), shape)

    def mapping(self, box: Box, source: Box) -> Array:
        start = self.start + self.steps @ [cut.start for cut in box]
        return np.column_stack([self.steps, start - [cut.start for cut in source]])

    def mirrored(self, part: Array, source: Box, box: Box, order: int) -> tuple[Array, Box]:
        """The corners of this grid lie beyond the scan, and filters need values there."""
        reach = _reach(order)
        whole = tuple([slice(cut.start - reach, cut.stop + reach) for cut in self._under(box)])
        widths = [(s.start - w.start, w.stop - s.stop) for s, w in zip(source, whole, strict=True)]
        # Each as the interpolation itself goes on beyond the outermost voxels.
        if order == 3:
            return np.pad(part, widths, "reflect"), whole
        return np.pad(part, widths, "symmetric"), whole

    def _under(self, box: Box) -> Box:
        corners = _corners([(cut.start, cut.stop - 1) for cut in box])
        return _box_around(corners @ self.steps.T + self.start)


def _corners(ends: Sequence[tuple[float, float]]) -> Array:
    return np.array(list(itertools.product(*ends)), float)


def _box_around(points: Array) -> Box:
    return tuple([slice(math.floor(min(axis)), math.floor(max(axis)) + 1) for axis in points.T])


def _reach(order: int) -> int:
    """How many voxels beyond a position its interpolation may look."""
    return 2 + HORIZON if order == 3 else 2


def sampled(
    scan: Scan, grid: NewGrid | StraightGrid, part: Array, source: Box, box: Box, order: int
) -> Array:
    """The values in a box of the grid, from the `part` of the scan that `source` cut out."""
    shape = [cut.stop - cut.start for cut in box]
    if math.prod(shape) > MAX_RESAMPLED_VOXELS:
        raise ValueError(
            f"resampling would give the region a box of {' x '.join(map(str, shape))} voxels, "
            f"but the limit is {MAX_RESAMPLED_VOXELS:,}; give a larger spacing, in millimetres"
        )
    is_kept = order == 0 or part.dtype == np.float64
    out = np.empty(shape, part.dtype if is_kept else np.float32)
    scan.backend.run(resample, part[None], out[None], grid.mapping(box, source), order, 0.0)
    return out


def resampled_mask(
    scan: Scan, grid: NewGrid | StraightGrid, box: Box, inside: Array, order: int
) -> tuple[Place, Array] | None:
    """The region's place on the new grid and its mask there, or None if no voxel falls in it."""
    cover = grid.covering(box)
    if any(cut.stop <= cut.start for cut in cover):
        return None
    around = grid.sources(cover, order, scan.values.shape)
    source = tuple(
        [
            slice(min(a.start, b.start), max(a.stop, b.stop))
            for a, b in zip(around, box, strict=True)
        ]
    )
    part = np.zeros([cut.stop - cut.start for cut in source], np.uint8)
    part[within(box, source)] = inside
    mask = sampled(scan, grid, part, source, cover, order) >= _HALF
    place = place_of(mask, ANY_LABEL, scan.backend)
    if place is None:
        return None
    return place._replace(box=moved(place.box, [cut.start for cut in cover])), mask[place.box]
