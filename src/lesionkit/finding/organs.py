"""Separates the head, brain or breast from its background."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.ops.clustering import otsu
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import fill_holes, opening
from lesionkit.ops.regions import label

#: Values that differ by a smaller share of their size differ by no more than resampling's rounding.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class OrganSettings:
    """Lengths are in cells of the overview, a coarse grid over the whole scan."""

    #: The overview's longest side.
    slice_side: int = 128
    volume_side: int = 48
    #: A scan whose overview has fewer rows or columns shows no organ.
    least_side: int = 8
    #: Blurring by this sigma leaves over half of the variance of anatomy, and a twentieth of that
    #: of noise.
    structure_sigma: float = 1.5
    #: The share of the variance that must be left.
    least_structure: float = 0.3
    #: The percentile that is taken for the background's level.
    background_percentile: float = 2
    #: Clipping at this one keeps a few very bright pixels from taking a class for themselves.
    bright_percentile: float = 97
    #: Otsu's threshold tends to cut through the dimmer tissues, so the organ starts this share of
    #: the way to it from the background.
    threshold_share: float = 0.4
    #: Whatever hangs on the organ by a link of less than this radius is cut off.
    bridge: float = 1
    #: A cell is empty up to this share of the way from the background to the organ's median.
    empty_level: float = 0.1


USUAL_ORGAN = OrganSettings()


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


def isolate(array: Array, spacing: Array, settings: OrganSettings = USUAL_ORGAN) -> Organ | None:
    """None if the scan is blank or holds only noise."""
    side = settings.slice_side if array.ndim == 2 else settings.volume_side
    cell = (spacing * array.shape).max() / side
    frame = Frame.covering(np.zeros(array.ndim), array.shape, np.maximum(cell / spacing, 1))
    overview = frame.sample(array)
    if min(frame.shape[-2:]) < settings.least_side or not _has_structure(overview, settings):
        return None
    background = float(np.percentile(overview, settings.background_percentile))
    clipped = np.minimum(overview, np.percentile(overview, settings.bright_percentile))
    threshold = background + settings.threshold_share * (otsu(clipped) - background)
    mask = opening(overview > threshold, settings.bridge)
    if not mask.any():
        return None
    mask = _largest_part(mask)
    typical = float(np.median(overview[mask]))
    is_empty = overview < background + settings.empty_level * (typical - background)
    empty_share = float(np.mean(is_empty))
    start, stop = map(frame.to_scan, corners(bounds(mask)))
    return Organ(frame, fill_holes(mask), background, typical, empty_share, start, stop)


def _largest_part(mask: Array) -> Array:
    labels = label(mask)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0  # the background
    return labels == sizes.argmax()


def _has_structure(overview: Array, settings: OrganSettings) -> bool:
    low, high = float(overview.min()), float(overview.max())
    if high - low <= _ROUNDING * max(abs(low), abs(high)):
        return False
    unit = (overview - low) / (high - low)
    blurred = gaussian_filter(unit, settings.structure_sigma)
    return bool(blurred.var() > settings.least_structure * unit.var())
