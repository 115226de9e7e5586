"""Contrast-limited adaptive histogram equalisation."""

import itertools
import math

from lesionkit.reference.arrays import namespace, quantize, quiet, store
from lesionkit.reference.records import BoundsColumn
from lesionkit.reference.types import Array, Extent

_BINS = 256


def _curves(bins: Array, tiles: Extent, sizes: list[int], clip_limit: float) -> Array:
    """The curve of each tile, shaped (*tiles, 256). `bins` is -1 where a pixel does not count."""
    xp = namespace(bins)
    widths = [(0, t * s - n) for t, s, n in zip(tiles, sizes, bins.shape, strict=True)]
    bins = xp.pad(bins, widths, mode="reflect")
    owner = xp.arange(math.prod(tiles)).reshape(tiles)
    for axis, size in enumerate(sizes):
        owner = xp.repeat(owner, size, axis)
    counts = xp.bincount(
        (owner * (_BINS + 1) + bins + 1).ravel(), None, math.prod(tiles) * (_BINS + 1)
    )
    counts = counts.reshape(*tiles, _BINS + 1)[..., 1:]
    total = counts.sum(axis=-1, keepdims=True)
    if clip_limit > 0:
        limit = xp.clip(clip_limit * total / _BINS, 1, total + 1).astype(int)
        excess = xp.maximum(counts - limit, 0).sum(axis=-1, keepdims=True)
        rest, position = excess % _BINS, xp.arange(_BINS)
        gap = _BINS // xp.maximum(rest, 1)
        counts = (
            xp.minimum(counts, limit)
            + excess // _BINS
            + ((position % gap == 0) & (position // gap < rest))
        )
    # OpenCV rounds this product in float32, which decides the ties.
    scale = 255 / xp.maximum(total, 1).astype("float32")
    return xp.rint(xp.cumsum(counts, axis=-1).astype("float32") * scale).astype(float)


@quiet
def clahe(images: Array, out: Array, ranges: Array, clip_limit: float, tiles: Extent) -> None:
    """Equalises each tile's clipped histogram, and blends the curves of the nearest tiles.

    `images` and `out` are (count, *space). `ranges`, (count, BoundsColumn.COUNT), bounds the 256
    bins and the result. `tiles` is the number along each axis. A `clip_limit` of 0 clips nothing.
    """
    xp, shape = namespace(images), images.shape[1:]
    uneven = any(n % t for n, t in zip(shape, tiles, strict=True))
    # As in OpenCV, one axis that does not divide lengthens the tiles along every axis.
    sizes = [n // t + 1 if uneven else n // t for n, t in zip(shape, tiles, strict=True)]
    sides = []
    for axis, (n, size, count) in enumerate(zip(shape, sizes, tiles, strict=True)):
        position = (xp.arange(n) / size - 0.5).reshape(
            [-1 if a == axis else 1 for a in range(len(shape))]
        )
        first, share = xp.floor(position).astype(int), position % 1
        sides.append(
            [(xp.clip(first, 0, count - 1), 1 - share), (xp.clip(first + 1, 0, count - 1), share)]
        )

    for i in range(len(images)):
        low = ranges[i, BoundsColumn.LOW]
        span = ranges[i, BoundsColumn.HIGH] - low
        bins = quantize(images[i], None, low, xp.where(span > 0, _BINS / span, 0), _BINS)
        curves, blended = _curves(bins, tiles, sizes, clip_limit), 0
        for corner in itertools.product(*sides):
            blended += curves[(*(tile for tile, _ in corner), bins)] * math.prod(
                share for _, share in corner
            )
        store(out[i], xp.where(bins < 0, images[i], low + blended * (span / 255)))
