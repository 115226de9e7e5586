"""The intensity-volume histogram: which share of a region is at least as bright as each value."""

import math
from typing import NamedTuple

import numpy as np

from lesionkit.biomarkers.bins import Bins, stated_range
from lesionkit.biomarkers.settings import MAX_IVH_LEVELS, Settings
from lesionkit.core.backends import Backend
from lesionkit.core.types import Array
from lesionkit.reference.radiomics.levels import level_counts
from lesionkit.reference.records import BIN_NUDGE

#: The IBSI's advice for values that are not whole numbers.
DEFAULT_IVH_LEVELS = 1000


class Scale(NamedTuple):
    """Bins, of which the first stands for the intensity `first`, and each next for `step` more."""

    bins: Bins
    first: float
    step: float


def scale_for(
    settings: Settings, least: float, greatest: float, is_whole: bool, is_filtered: bool
) -> Scale:
    """A stated range or width is in the image's units, and so does not hold for a filtered one."""
    if settings.ivh_levels:
        return Scale(Bins.by_number(least, greatest, settings.ivh_levels), 1, 1)
    low, high = (least, greatest) if is_filtered else stated_range(settings, least, greatest)
    if not is_filtered and (width := settings.ivh_bin_width):
        # The range's upper end closes the last bin.
        top = max(high - 2 * BIN_NUDGE * width, low)
        bins = Bins.by_width("ivh_bin_width", low, top, width, MAX_IVH_LEVELS)
        return Scale(bins, low + width / 2, width)
    if is_whole and high - low < MAX_IVH_LEVELS - 1:
        first = math.ceil(low)
        return Scale(Bins(first - 0.5, 1, math.floor(high) - first + 1), first, 1)
    bins = Bins.by_number(low, high, DEFAULT_IVH_LEVELS)
    return Scale(bins if bins.width else bins._replace(levels=1), low + bins.width / 2, bins.width)


def features(values: Array, mask: Array, scale: Scale, backend: Backend) -> list[float]:
    levels = scale.bins.levels
    counts = np.empty((1, levels), np.int64)
    backend.run(level_counts, values[None], mask[None], scale.bins.table(), counts)
    up_to = np.add.accumulate(counts[0])
    total = up_to.item(-1)

    def share_from(percent: int) -> float:
        """Of the region, at or above this percentage of the range."""
        level = -(-percent * (levels - 1) // 100)
        return 1 - up_to.item(level - 1) / total if level else 1.0

    def intensity_of(percent: int) -> float:
        """The least that at most this percentage reaches. It may be one step above them all."""
        level = int(up_to.searchsorted(total - percent * total // 100)) + 1
        return float(scale.first + level * scale.step)

    v10, v90, i10, i90 = share_from(10), share_from(90), intensity_of(10), intensity_of(90)
    shares = levels + 1 - int(up_to.sum()) / total  # summed over all levels
    area = (shares - (1 + counts.item(-1) / total) / 2) / (levels - 1) if levels > 1 else math.nan
    return [v10, v90, i10, i90, v10 - v90, i10 - i90, area]
