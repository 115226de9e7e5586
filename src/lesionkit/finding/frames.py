"""Working grids laid over a scan, and the resampling to and from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lesionkit.core.types import Array

Box = tuple[slice, ...]

#: The cells that one matrix product resamples.
_BLOCK = 48


class Corners(NamedTuple):
    start: Array
    stop: Array


@dataclass(frozen=True, eq=False)
class Frame:
    """A grid of `shape` cells, each `step` pixels long, whose corner lies at `start`.

    Positions are measured between pixels: pixel i reaches from i to i + 1. A frame may reach
    beyond the scan.
    """

    start: Array
    step: Array
    shape: tuple[int, ...]

    @classmethod
    def around(cls, center: ArrayLike, extent: ArrayLike, shape: Sequence[int]) -> "Frame":
        lengths = np.asarray(extent, float) * np.ones(len(shape))
        return cls(np.asarray(center) - lengths / 2, lengths / shape, tuple(shape))

    @classmethod
    def covering(cls, start: ArrayLike, stop: ArrayLike, step: ArrayLike) -> "Frame":
        """From `start` to `stop`, with cells as near to `step` as fit."""
        extent = np.subtract(stop, start, dtype=float)
        counts = np.maximum(np.rint(extent / step), 1).astype(int)
        return cls(np.asarray(start, float), extent / counts, tuple(counts.tolist()))

    def to_scan(self, position: ArrayLike) -> Array:
        return self.start + self.step * position

    def from_scan(self, position: ArrayLike) -> Array:
        return (position - self.start) / self.step

    def cell_at(self, position: ArrayLike) -> tuple[int, ...]:
        """The index of the cell nearest to a position in the scan."""
        cell = np.clip(self.from_scan(position), 0, np.subtract(self.shape, 1))
        return tuple(cell.astype(int).tolist())

    def nested(self, inner: "Frame") -> "Frame":
        """A frame that was laid over this one's cells, as a frame over the scan."""
        return Frame(self.to_scan(inner.start), self.step * inner.step, inner.shape)

    def within(self, other: "Frame") -> "Frame":
        """Another frame over the scan, as a frame over this one's cells."""
        return Frame(self.from_scan(other.start), other.step / self.step, other.shape)

    def part(self, box: Box) -> "Frame":
        start, stop = corners(box)
        return Frame(self.to_scan(start), self.step, tuple((stop - start).tolist()))

    def footprint(self, scan_shape: Sequence[int], margin: ArrayLike = 0) -> Box:
        """The pixels of the scan that the frame touches."""
        start, stop = self.start - margin, self.to_scan(self.shape) + margin
        return box_between(start, stop, scan_shape)

    def sample(self, array: Array, outside: float | None = None) -> Array:
        """`array` on this grid as float32: interpolated, or averaged where cells are larger.

        Cells beyond the array take the value `outside`, or else that of the nearest pixel.
        """
        box = self.footprint(array.shape, np.maximum(self.step, 1))
        values = np.asarray(array[box], np.float32)
        beyond = []
        for axis, count in enumerate(self.shape):
            length, step = values.shape[axis], self.step[axis]
            centers = self.start[axis] - box[axis].start + step * (np.arange(count) + 0.5)
            values = _resampled(values, axis, centers, max(float(step), 1))
            beyond.append((centers < 0) | (centers > length))
        if outside is not None:
            for axis, cells in enumerate(beyond):
                values.swapaxes(0, axis)[cells] = outside
        return values

    def restore(self, values: Array, scan_shape: Sequence[int]) -> tuple[Box, Array]:
        """The footprint, and `values` from this grid resampled onto its pixels."""
        box = self.footprint(scan_shape)
        return box, self.within(Frame.covering(*corners(box), 1)).sample(values)


def corners(box: Box) -> Corners:
    return Corners(np.array([side.start for side in box]), np.array([side.stop for side in box]))


def box_between(start: ArrayLike, stop: ArrayLike, shape: Sequence[int]) -> Box:
    """The pixels that a span touches, within `shape`. It holds at least one."""
    first = np.clip(np.floor(start), 0, np.subtract(shape, 1)).astype(int)
    last = np.clip(np.ceil(stop), first + 1, shape).astype(int)
    return tuple(map(slice, first.tolist(), last.tolist()))


def bounds(mask: Array, margin: int = 0) -> Box:
    """The box around a mask that is not empty."""
    axes = range(mask.ndim)
    used = [np.flatnonzero(mask.any(axis=tuple(a for a in axes if a != axis))) for axis in axes]
    first, last = np.array([(line[0], line[-1] + 1) for line in used]).T
    return box_between(first - margin, last + margin, mask.shape)


def _resampled(values: Array, axis: int, centers: Array, reach: float) -> Array:
    """Each cell is a tent over the pixels, as wide as the cell so that nothing aliases."""
    before, length, after = values.shape[:axis], values.shape[axis], values.shape[axis + 1 :]
    lines = values.reshape(-1, length, math.prod(after))
    result = np.empty((len(lines), len(centers), lines.shape[2]), np.float32)
    positions = np.clip(centers - 0.5, 0, length - 1).astype(np.float32)
    # The weights form a band, and taking it in blocks skips most of the zeros around it.
    for first in range(0, len(centers), _BLOCK):
        cells = slice(first, first + _BLOCK)
        near = positions[cells]
        low, high = max(int(near[0] - reach), 0), min(int(near[-1] + reach) + 1, length)
        distances = np.abs(near[:, None] - np.arange(low, high, dtype=np.float32))
        weights = np.maximum(reach - distances, 0)
        weights /= weights.sum(axis=1, keepdims=True)
        if after:
            np.matmul(weights, lines[:, low:high], out=result[:, cells])
        else:
            np.matmul(lines[:, low:high, 0], weights.T, out=result[:, cells, 0])
    return result.reshape(*before, len(centers), *after)
