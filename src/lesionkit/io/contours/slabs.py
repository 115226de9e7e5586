"""How thick a slab each plane of contours stands for. Heights are millimetres along the normal."""

import numpy as np

from lesionkit.core.geometry import TOLERANCE
from lesionkit.core.types import Array

#: In millimetres. Planes further apart than this are not taken for neighbouring slices.
WIDEST_SLICE_GAP = 10.5
#: In millimetres. Files round their positions, and a slab's face must not fall by that rounding.
_ROUNDING = 0.005
#: Some scanners give positions to one decimal.
_COARSEST_ROUNDING = 0.1


def planes_of(heights: Array, step: float) -> tuple[Array, Array]:
    """The distinct heights in rising order, and for each of `heights` which of them it is."""
    order = np.argsort(heights)
    is_new = np.diff(heights[order], prepend=-np.inf) > TOLERANCE * min(step, 1.0)
    plane_of = np.empty(len(heights), int)
    plane_of[order] = is_new.cumsum() - 1
    return np.bincount(plane_of, heights) / np.bincount(plane_of), plane_of


def fit(planes: Array, step: float) -> bool:
    """True if they could all be slices of one scan with this slice spacing."""
    counts = np.diff(planes) / step
    tolerance = np.clip(_COARSEST_ROUNDING / step, TOLERANCE, 0.25)
    return bool((np.abs(counts - np.maximum(np.rint(counts), 1)) <= tolerance).all())


def even_gaps(planes: Array, widest: float = WIDEST_SLICE_GAP) -> Array:
    """For each gap, whether it lies in a run of three or more evenly spaced planes."""
    gaps = np.diff(planes)
    are_alike = (np.abs(np.diff(gaps)) <= TOLERANCE * gaps[1:]) & (gaps[1:] <= widest)
    is_even = np.zeros(len(gaps), bool)
    is_even[1:] |= are_alike
    is_even[:-1] |= are_alike
    return is_even


def run_spacing(planes: Array) -> float | None:
    """The spacing of the closest run of evenly spaced planes, if there is a run."""
    gaps = np.diff(planes)[even_gaps(planes)]
    return float(np.median(gaps[gaps < 1.5 * gaps.min()])) if len(gaps) else None


def follow(planes: Array, step: float) -> bool:
    """True if they show for themselves that they were drawn on slices of this spacing."""
    are_next = np.diff(planes) < 1.5 * step
    return bool(are_next.any() and are_next[even_gaps(planes)].all()) and fit(planes, step)


def faces(planes: Array, spacing: float, joins_runs: bool) -> tuple[Array, Array]:
    """Where each slab begins and ends. Neighbours meet half way, so no voxel is in two or none."""
    are_neighbours = np.diff(planes) < 1.5 * spacing
    if joins_runs:
        are_neighbours |= even_gaps(planes)
    middles = (planes[1:] + planes[:-1]) / 2
    lows, highs = planes - spacing / 2, planes + spacing / 2
    lows[1:][are_neighbours] = highs[:-1][are_neighbours] = middles[are_neighbours]
    nudge = min(_ROUNDING, spacing / 100)
    return lows - nudge, highs - nudge


def are_striped(planes: Array, lows: Array, highs: Array) -> bool:
    """True if the slabs of evenly spaced planes leave room between them."""
    return bool((lows[1:] > highs[:-1])[even_gaps(planes, widest=np.inf)].any())
