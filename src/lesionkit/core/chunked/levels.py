"""The range and the grey levels of an image, gathered from its chunks."""

import functools
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.backends import Backend
from lesionkit.core.chunked.chunks import native, reduce_chunks
from lesionkit.core.types import Array, Extent
from lesionkit.reference import levels as reference
from lesionkit.reference.arrays import usable
from lesionkit.reference.records import BoundsColumn

#: One pass over the chunks fills at most this many bins.
MOST_BINS = 2**18


def value_range(backend: Backend, images: Any, mask: Any, out: Array) -> None:
    for i in range(len(images)):
        found = range_of(backend, images[i], None if mask is None else mask[i])
        out[i, BoundsColumn.LOW], out[i, BoundsColumn.HIGH] = found or (0, 0)


def range_of(backend: Backend, image: Any, mask: Any) -> tuple[float, float] | None:
    """None if no pixel takes part."""
    of_chunk = functools.partial(_range_of_chunk, backend)
    low, high = reduce_chunks(of_chunk, _widest, image, mask)
    return (low, high) if low <= high else None


def _range_of_chunk(
    backend: Backend, position: Extent, block: Array, mask: Array | None
) -> tuple[float, float]:
    bounds = np.zeros((1, BoundsColumn.COUNT))
    if block.size:
        masks = None if mask is None else mask[None]
        backend.run(reference.value_range, native(block)[None], masks, bounds)
    if not bounds.any() and not usable(block, mask).any():
        return np.inf, -np.inf
    return bounds[0, BoundsColumn.LOW], bounds[0, BoundsColumn.HIGH]


def _widest(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    lows, highs = zip(a, b, strict=True)
    return min(lows), max(highs)


class Levels(NamedTuple):
    """Rising groups of neighbouring values. `squares` are the sums of squares about the means."""

    counts: Array
    means: Array
    squares: Array
    lows: Array
    highs: Array

    def picked(self, index: Array) -> "Levels":
        return Levels(*(column[index] for column in self))

    def split(self, chosen: Array, image: Any, mask: Any) -> "Levels":
        """With the `chosen` groups cut into finer ones, in one more pass over the chunks."""
        finer = levels_within(self.lows[chosen], self.highs[chosen], image, mask)
        joined = Levels(*map(np.concatenate, zip(self.picked(~chosen), finer, strict=True)))
        return joined.picked(np.argsort(joined.lows))


def levels_within(lows: Array, highs: Array, image: Any, mask: Any) -> Levels:
    """The values in some rising intervals, each of which is cut into equal bins."""
    if image.dtype.kind != "f" and len(lows) == 1 and highs[0] - lows[0] < MOST_BINS:
        return _whole_levels(lows[0], highs[0], image, mask)
    bins = _Bins(lows, highs, max(MOST_BINS // len(lows), 4))
    sums = reduce_chunks(bins.sums_of_chunk, _Sums.joined, image, mask)
    used = np.flatnonzero(sums.counts)
    counts, totals, squares, least, greatest = (column[used] for column in sums)
    starts, widths = bins.starts_and_widths(used)
    offsets = totals / counts
    spreads = np.maximum(squares - offsets * totals, 0) * widths**2
    means = np.clip(starts + offsets * widths, least, greatest)
    return Levels(counts, means, np.where(least < greatest, spreads, 0), least, greatest)


def _whole_levels(low: float, high: float, image: Any, mask: Any) -> Levels:
    """Integers in a short range need only be counted."""
    count = functools.partial(_count_chunk, int(low), int(high))
    counts = reduce_chunks(count, np.add, image, mask)
    used = np.flatnonzero(counts)
    values = used + low
    return Levels(counts[used].astype(float), values, np.zeros(len(used)), values, values)


def _count_chunk(low: int, high: int, position: Extent, block: Array, mask: Array | None) -> Array:
    values = (block.ravel() if mask is None else block[mask != 0]).astype(np.int64)
    if values.size and (values.min() < low or values.max() > high):
        values = values[(values >= low) & (values <= high)]
    return np.bincount(values - low, minlength=high - low + 1)


class _Sums(NamedTuple):
    """For each bin. Totals and squares are of offsets within the bin, from 0 to 1."""

    counts: Array
    totals: Array
    squares: Array
    least: Array
    greatest: Array

    def joined(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.counts + other.counts,
            self.totals + other.totals,
            self.squares + other.squares,
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
        )


class _Bins:
    def __init__(self, lows: Array, highs: Array, per_interval: int) -> None:
        self._lows, self._highs, self._per_interval = lows, highs, per_interval
        # Dividing first keeps the widest range of floats from overflowing.
        widths = highs / (per_interval - 1) - lows / (per_interval - 1)
        self._widths = np.where(highs - lows < 1, (highs - lows) / (per_interval - 1), widths)
        self._widths = np.maximum(self._widths, np.finfo(float).smallest_subnormal)

    def starts_and_widths(self, bins: Array) -> tuple[Array, Array]:
        interval, step = np.divmod(bins, self._per_interval)
        return self._lows[interval] + step * self._widths[interval], self._widths[interval]

    def sums_of_chunk(self, position: Extent, block: Array, mask: Array | None) -> _Sums:
        wanted = (block >= self._lows[0]) & (block <= self._highs[-1])  # which NaN is not
        values = block[wanted if mask is None else wanted & (mask != 0)].astype(float)
        interval: Any = 0
        if len(self._lows) > 1:
            interval = np.searchsorted(self._highs, values)
            inside = values >= self._lows[interval]
            values, interval = values[inside], interval[inside]
        positions = (values - self._lows[interval]) / self._widths[interval]
        steps = np.minimum(positions, self._per_interval - 1).astype(np.intp)
        bins, offsets = interval * self._per_interval + steps, positions - steps

        size = len(self._lows) * self._per_interval
        least, greatest = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(least, bins, values)
        np.maximum.at(greatest, bins, values)
        return _Sums(
            np.bincount(bins, None, size).astype(float),
            np.bincount(bins, offsets, size),
            np.bincount(bins, offsets * offsets, size),
            least,
            greatest,
        )
