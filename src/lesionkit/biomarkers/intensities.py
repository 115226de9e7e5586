"""The features of a region's values: their statistics, histograms and texture."""

from typing import NamedTuple

import numpy as np

from lesionkit.biomarkers.bins import Bins
from lesionkit.biomarkers.region import Region
from lesionkit.biomarkers.settings import Settings
from lesionkit.core.types import Array
from lesionkit.reference.levels import value_range
from lesionkit.reference.radiomics.levels import FEATURES_IN, level_features
from lesionkit.reference.radiomics.records import LevelRequest, Slicing, StatisticColumn
from lesionkit.reference.radiomics.statistics import intensity_statistics


class Statistics(NamedTuple):
    """Of values that are not empty. `features` are the IBSI's 18, if they were asked for."""

    least: float
    greatest: float
    is_whole: bool = False
    features: tuple[float, ...] = ()


def statistics_of(region: Region, values: Array, *, in_full: bool) -> Statistics | None:
    """None if no value is left. Binning needs only the range, which is far quicker."""
    images, mask, run = values[None], region.value_mask[None], region.backend.run
    if not in_full:
        ends = np.empty((1, 2))
        run(value_range, images, mask, ends)
        least, greatest = ends.tolist()[0]
        if least or greatest:  # else it may be empty
            return Statistics(least, greatest)
    table = np.empty((1, StatisticColumn.count))
    run(intensity_statistics, images, mask, table)
    row = table.tolist()[0]
    if not row[StatisticColumn.pixels]:
        return None
    return Statistics(
        row[StatisticColumn.minimum],
        row[StatisticColumn.maximum],
        bool(row[StatisticColumn.whole]),
        tuple(row[: StatisticColumn.pixels]),
    )


def request_for(
    settings: Settings, families: tuple[str, ...], slice_axis: int | None
) -> LevelRequest:
    slicing: Slicing = "merged" if settings.merge_slices else "apart"
    return LevelRequest(
        families, "none" if slice_axis is None else slicing, settings.aggregate == "merge"
    )


def slices_first(array: Array, slice_axis: int | None) -> Array:
    return np.moveaxis(array, slice_axis, 0) if slice_axis else array


def features_of_levels(
    region: Region, values: Array, bins: Bins, request: LevelRequest, slice_axis: int | None
) -> dict[str, list[float]]:
    """By family."""
    sizes = [FEATURES_IN[family] for family in request.families]
    table = np.empty((1, sum(sizes)))
    images, mask, outline = [
        slices_first(array, slice_axis)[None]
        for array in (values, region.value_mask, region.shape_mask)
    ]
    region.backend.run(level_features, images, mask, outline, bins.table(), request, table)
    row, found, start = table.tolist()[0], {}, 0
    for family, size in zip(request.families, sizes, strict=True):
        found[family] = row[start : start + size]
        start += size
    return found
