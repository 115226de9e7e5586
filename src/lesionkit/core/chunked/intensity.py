"""The moments and the percentiles of an image, gathered from its chunks."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.backends import Backend
from lesionkit.core.chunked.chunks import native, reduce_chunks
from lesionkit.core.chunked.levels import Levels, levels_within, range_of
from lesionkit.core.types import Array, Extent
from lesionkit.reference import intensity as reference


class _Moments(NamedTuple):
    pixels: float = 0
    mean: float = math.nan
    remainder: float = 0
    deviation: float = math.nan

    def joined(self, other: "_Moments") -> "_Moments":
        if not (self.pixels and other.pixels):
            return self if self.pixels else other
        pixels = self.pixels + other.pixels
        own_share, other_share = self.pixels / pixels, other.pixels / pixels
        gap = (other.mean - self.mean) + (other.remainder - self.remainder)
        shift = self.remainder + gap * other_share
        mean = self.mean + shift
        deviation = math.hypot(
            self.deviation * math.sqrt(own_share),
            other.deviation * math.sqrt(other_share),
            gap * math.sqrt(own_share * other_share),
        )
        return _Moments(pixels, mean, (self.mean - mean) + shift, deviation)


def moments(backend: Backend, images: Any, mask: Any, *tables: Array) -> None:
    of_chunk = functools.partial(_moments_of_chunk, backend)
    for i in range(len(images)):
        inside = None if mask is None else mask[i]
        found = reduce_chunks(of_chunk, _Moments.joined, images[i], inside)
        for table, value in zip(tables, found, strict=True):
            table[i] = value


def _moments_of_chunk(
    backend: Backend, position: Extent, block: Array, mask: Array | None
) -> _Moments:
    if not block.size:
        return _Moments()
    tables = np.empty((len(_Moments._fields), 1))
    pixels, means, remainders, deviations = tables
    images, masks = native(block)[None], None if mask is None else mask[None]
    backend.run(reference.moments, images, masks, pixels, means, remainders, deviations)
    return _Moments(*tables.ravel().tolist())


def percentiles(backend: Backend, images: Any, mask: Any, percents: Array, out: Array) -> None:
    for i in range(len(images)):
        out[i] = _percentiles_of(backend, images[i], None if mask is None else mask[i], percents)


def _percentiles_of(backend: Backend, image: Any, mask: Any, percents: Array) -> Any:
    """Groups of values are split until each that holds a wanted rank has only one value."""
    found = range_of(backend, image, mask)
    if found is None:
        return np.nan
    low, high = (np.array([end], float) for end in found)
    levels = levels_within(low, high, image, mask)
    positions = percents / 100 * (levels.counts.sum() - 1)
    ranks = np.stack([np.floor(positions), np.ceil(positions)], axis=1)
    while (chosen := _holds_a_rank(levels, ranks) & (levels.lows < levels.highs)).any():
        levels = levels.split(chosen, image, mask)
    neighbours = levels.lows[_levels_at(levels, ranks)]
    return [np.quantile(pair, share) for pair, share in zip(neighbours, positions % 1, strict=True)]


def _levels_at(levels: Levels, ranks: Array) -> Array:
    return np.searchsorted(np.cumsum(levels.counts), ranks, side="right")


def _holds_a_rank(levels: Levels, ranks: Array) -> Array:
    return np.isin(np.arange(len(levels.counts)), _levels_at(levels, ranks))
