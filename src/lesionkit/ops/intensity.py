"""Bringing grey values to a common scale."""

from typing import Any, Literal, NamedTuple

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.calls import LocalCall
from lesionkit.core.companions import mask_of
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import require_pixels
from lesionkit.core.running import run_maps
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike, BackendName
from lesionkit.reference import intensity as reference
from lesionkit.reference.records import BoundsColumn

USUAL_PERCENTILES = (1, 99)


class LinearMaps(NamedTuple):
    """For each image, what `reference.rescale` takes."""

    origins: Array
    remainders: Array
    units: Array


def normalize(
    image: ArrayT,
    method: Literal["zscore", "percentile"] = "zscore",
    *,
    mask: ArrayLike | None = None,
    percentiles: tuple[float, float] = USUAL_PERCENTILES,
    clip: bool | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Shifts and scales all pixels by the statistics of the finite values inside the mask.

    Where those values have no spread, the image is only shifted, which brings them to 0. A single
    image with no such value is an error; in a batch it gives zeros.

    Args:
        method: "zscore" subtracts the mean and divides by the population deviation. "percentile"
            brings two percentiles to 0 and 1.
        percentiles: Those two, from 0 to 100. They are exact, and linear between the two nearest
            values as in NumPy. (0, 100) gives the least and the greatest value.
        clip: Whether "percentile" keeps its result within 0 to 1, as it does by default.

    Returns:
        Values without a unit, in the image's shape: float64 for a float64 image, else float32.
        NaN and infinity stay as they are.

    >>> lk.normalize(np.array([[10, 30, 60]], np.uint8), mask=[[1, 1, 0]])
    array([[-1.,  1.,  4.]], dtype=float32)
    >>> lk.normalize(np.array([[0.0, 2, 3, 6, 90]]), "percentile", percentiles=(25, 75))
    array([[0.  , 0.  , 0.25, 1.  , 1.  ]])
    """
    by_percentiles = check.one_of("method", method, ("zscore", "percentile")) == "percentile"
    percents = _checked_percentiles(percentiles)
    clips = by_percentiles if clip is None else bool(check.one_of("clip", clip, (False, True)))
    if not by_percentiles and (clips or percents != USUAL_PERCENTILES):
        raise ValueError('percentiles= and clip= are for method="percentile", not "zscore"')

    stack = Stack(image, batch, backend, takes_dask=True)
    inside = mask_of(stack, mask)
    maps = percentile_maps(stack, inside, percents) if by_percentiles else z_maps(stack, inside)
    return stack.images(_rescaled(stack, maps, clips))


def _checked_percentiles(percentiles: Any) -> tuple[float, float]:
    if percentiles is USUAL_PERCENTILES:
        return USUAL_PERCENTILES
    if check.is_scalar(percentiles) or len(percentiles) != 2:
        raise ValueError(f"percentiles must be (low, high), not {percentiles!r}")
    low, high = (check.number("percentiles", percent) for percent in percentiles)
    if not 0 <= low < high <= 100:
        raise ValueError(f"percentiles must rise within 0 to 100, but they are {percentiles!r}")
    return low, high


def z_maps(stack: Stack, inside: Array | None) -> LinearMaps:
    pixels, maps = stack.table(), LinearMaps(stack.table(), stack.table(), stack.table())
    stack.backend.run(reference.moments, stack.data, inside, pixels, *maps)
    require_pixels(stack, inside, pixels)
    return maps


def percentile_maps(
    stack: Stack, inside: Array | None, percents: tuple[float, float]
) -> LinearMaps:
    framework, found = stack.framework, stack.table(len(percents))
    stack.backend.run(reference.percentiles, stack.data, inside, framework.table(percents), found)
    lows, highs = found[:, BoundsColumn.LOW], found[:, BoundsColumn.HIGH]
    require_pixels(stack, inside, framework.xp.isfinite(lows))
    remainders = stack.table()
    remainders[...] = 0
    return LinearMaps(framework.table(lows), remainders, highs - lows)


def _rescaled(stack: Stack, maps: LinearMaps, clip: bool) -> Array:
    framework, run = stack.framework, stack.backend.run
    is_double = stack.dtype.kind == "f" and stack.dtype.itemsize >= 8
    dtype = np.float64 if is_double else np.float32
    if not framework.is_lazy:
        out = framework.empty_like(stack.data, stack.real)
        run(reference.rescale, stack.data, *maps, clip, out)
        return framework.astype(out, dtype, copy=False)  # wide integers run as float64

    def fill(images: Array, _: Array | None, rows: Array, out: Array) -> None:
        mapped = np.empty(images.shape, np.result_type(images.dtype, np.float32))
        run(reference.rescale, images, *LinearMaps(*rows.T.copy()), clip, mapped)
        out[:, 0] = mapped

    call = LocalCall(fill, (0,) * len(stack.shape), table=np.column_stack(maps))
    return run_maps(stack, call, dtype, 1)[:, 0]
