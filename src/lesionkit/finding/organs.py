"""Separates the head, brain or breast from its background."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.ops.clustering import otsu
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import fill_holes, opening
from lesionkit.ops.regions import label

#: The cells along the longest side of the overview, by the number of axes.
_OVERVIEW_SIDE = {2: 128, 3: 48}
_LEAST_SIDE = 8
#: Blurring leaves over half of the variance of anatomy, and a twentieth of that of noise.
_LEAST_STRUCTURE = 0.3


@dataclass(frozen=True, eq=False)
class Organ:
    """The largest object of a scan, on a coarse grid.

    Attributes:
        background: The grey level around it.
        typical: Its median grey level.
        empty_share: The share of the scan that is about as dark as the background.
        start, stop: The corners of its box in the scan.
    """

    frame: Frame
    mask: Array
    background: float
    typical: float
    empty_share: float
    start: Array
    stop: Array

    def relative(self, values: Array) -> Array:
        """Grey levels on the scale where the background is 0 and the organ's median 1."""
        return (values - np.float32(self.background)) / np.float32(self.typical - self.background)


def isolate(array: Array, spacing: Array, bridge: float = 1) -> Organ | None:
    """None if the scan is blank or holds only noise.

    Whatever hangs on the organ by a link of less than `bridge` cells in radius is cut off.
    """
    cell = (array.shape * spacing).max() / _OVERVIEW_SIDE[array.ndim]
    frame = Frame.covering(np.zeros(array.ndim), array.shape, np.maximum(cell / spacing, 1))
    overview = frame.sample(array)
    if min(frame.shape[-2:]) < _LEAST_SIDE or not _has_structure(overview):
        return None
    background = float(np.percentile(overview, 2))
    # Otsu's threshold tends to cut through the dimmer tissues, so go well below it. Clipping
    # keeps a few very bright pixels from taking a class for themselves.
    clipped = np.minimum(overview, np.percentile(overview, 97))
    mask = opening(overview > background + 0.4 * (otsu(clipped) - background), bridge)
    if not mask.any():
        return None
    mask = _largest_part(mask)
    typical = float(np.median(overview[mask]))
    empty_share = float(np.mean(overview < background + 0.1 * (typical - background)))
    start, stop = map(frame.to_scan, corners(bounds(mask)))
    return Organ(frame, fill_holes(mask), background, typical, empty_share, start, stop)


def _largest_part(mask: Array) -> Array:
    labels = label(mask)
    return labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax()


def _has_structure(overview: Array) -> bool:
    low, high = float(overview.min()), float(overview.max())
    if high - low <= 1e-5 * max(abs(low), abs(high)):  # no more than resampling's rounding
        return False
    unit = (overview - low) / (high - low)
    return bool(gaussian_filter(unit, 1.5).var() > _LEAST_STRUCTURE * unit.var())
