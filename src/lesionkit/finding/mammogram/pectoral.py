"""The pectoral muscle of an oblique mammogram: a bright triangle in the top corner."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.ops.edges import gradient
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import erode

#: Keeps a flat cell from dividing by zero.
_LEAST_SLOPE = 1e-6


@dataclass(frozen=True)
class PectoralSettings:
    """Lengths are in cells, and slopes in multiples of the breast's median for each cell."""

    #: The chest is on the side where the breast is taller, over this share of its width.
    side_share: float = 0.25
    #: Cells nearer than this to the breast's border do not vote.
    border: float = 4
    #: The distance between the cells that vote, and between the lines that they vote for.
    stride: int = 2
    #: Of the smoothing before slopes are taken.
    sigma: float = 1.5
    #: A steeper slope has no more say than this one.
    strong_edge: float = 0.03
    #: The angles from the vertical that the muscle's edge may have.
    degrees: tuple[int, ...] = tuple(range(8, 56, 2))
    #: A vote is weighed by this power of the cosine between its slope and the line's normal.
    sharpness: int = 8
    #: A line's votes are divided by the root of their number, which counts as at least this.
    least_voters: int = 15
    #: The edge lies at least this far from the corner,
    least_distance: float = 8
    #: and meets the top within this share of the breast's width.
    most_width: float = 0.8
    #: Edges that gather fewer votes are not the muscle; a view from above often shows none.
    least_votes: float = 0.35


def pectoral_muscle(levels: Array, breast: Array, settings: PectoralSettings) -> Array:
    """The mask of the muscle on an upright film, which may face either way."""
    heights = breast.sum(axis=0)
    heights = heights[heights > 0]
    side = max(int(settings.side_share * len(heights)), 1)
    if heights[:side].sum() >= heights[-side:].sum():
        return _top_left(levels, breast, settings)
    return _top_left(levels[:, ::-1], breast[:, ::-1], settings)[:, ::-1]


def _top_left(levels: Array, breast: Array, settings: PectoralSettings) -> Array:
    """A Hough transform in which each pixel votes for the lines across which it darkens."""
    rows, columns = np.ogrid[: breast.shape[0], : breast.shape[1]]
    top, left = breast.any(axis=1).argmax(), breast.any(axis=0).argmax()
    width, stride = breast.any(axis=0).sum(), settings.stride
    voters = erode(breast, settings.border)[::stride, ::stride]
    y, x = (stride * index for index in np.nonzero(voters))
    down, across = gradient(gaussian_filter(levels, settings.sigma)).components[:, y, x]
    slope = np.hypot(down, across) + _LEAST_SLOPE
    strength = np.sqrt(np.minimum(slope, settings.strong_edge))

    most, muscle = settings.least_votes, np.zeros_like(breast)
    angles = np.radians(settings.degrees)
    for sine, cosine in zip(np.sin(angles).tolist(), np.cos(angles).tolist(), strict=True):
        agreement = np.maximum(-(across * cosine + down * sine) / slope, 0)
        lines = (((x - left) * cosine + (y - top) * sine) / stride).astype(int)
        lengths = np.maximum(np.bincount(lines, minlength=1), settings.least_voters)
        totals = np.bincount(lines, strength * agreement**settings.sharpness, minlength=1)
        votes = totals / np.sqrt(lengths)
        distances = stride * np.arange(len(votes)) + stride / 2
        farthest = min(sine * len(breast), settings.most_width * cosine * width)
        votes[(distances < settings.least_distance) | (distances >= farthest)] = 0
        if votes.max() > most:
            most = votes.max()
            muscle = (columns - left) * cosine + (rows - top) * sine < distances[votes.argmax()]
    return muscle & breast
