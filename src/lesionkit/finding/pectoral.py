"""The pectoral muscle of an oblique mammogram: a bright triangle in the top corner."""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.ops.edges import gradient
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import erode

_ANGLES = np.radians(np.arange(8, 56, 2))
#: Edges that gather fewer votes are not the muscle; a view from above often shows none.
_LEAST_VOTES = 0.35
_STRONG_EDGE = 0.03


def pectoral_muscle(levels: Array, breast: Array) -> Array:
    """The mask of the muscle on an upright film, which may face either way."""
    heights = breast.sum(axis=0)
    heights = heights[heights > 0]
    quarter = max(len(heights) // 4, 1)
    if heights[:quarter].sum() >= heights[-quarter:].sum():
        return _top_left(levels, breast)
    return _top_left(levels[:, ::-1], breast[:, ::-1])[:, ::-1]


def _top_left(levels: Array, breast: Array) -> Array:
    """A Hough transform in which each pixel votes for the lines across which it darkens."""
    rows, columns = np.ogrid[: breast.shape[0], : breast.shape[1]]
    top, left = breast.any(axis=1).argmax(), breast.any(axis=0).argmax()
    width = breast.any(axis=0).sum()
    y, x = (2 * index for index in np.nonzero(erode(breast, 4)[::2, ::2]))
    down, across = gradient(gaussian_filter(levels, 1.5)).components[:, y, x]
    slope = np.hypot(down, across) + 1e-6
    strength = np.sqrt(np.minimum(slope, _STRONG_EDGE))

    most, muscle = _LEAST_VOTES, np.zeros_like(breast)
    for sine, cosine in zip(np.sin(_ANGLES).tolist(), np.cos(_ANGLES).tolist(), strict=True):
        agreement = np.maximum(-(across * cosine + down * sine) / slope, 0)
        lines = (((x - left) * cosine + (y - top) * sine) / 2).astype(int)
        lengths = np.maximum(np.bincount(lines, minlength=1), 15)
        votes = np.bincount(lines, strength * agreement**8, minlength=1) / np.sqrt(lengths)
        distances = 2 * np.arange(len(votes)) + 1
        is_corner = (distances < sine * len(breast)) & (distances < 0.8 * cosine * width)
        votes[~is_corner | (distances < 8)] = 0
        if votes.max() > most:
            most = votes.max()
            muscle = (columns - left) * cosine + (rows - top) * sine < distances[votes.argmax()]
    return muscle & breast
