"""The IBSI's features of one region: their names, and their values in the same order."""

import functools
import math
from collections.abc import Sequence

from lesionkit.biomarkers import intensities, morphology, volume_histogram
from lesionkit.biomarkers.autocorrelation import autocorrelation
from lesionkit.biomarkers.bins import Bins, bins_for
from lesionkit.biomarkers.families import TAGS
from lesionkit.biomarkers.processing import finite_part
from lesionkit.biomarkers.region import Region
from lesionkit.biomarkers.scan import Scan
from lesionkit.biomarkers.settings import Settings
from lesionkit.biomarkers.surroundings import peaks
from lesionkit.reference.radiomics.levels import FEATURES_IN


def names(scan: Scan, settings: Settings) -> tuple[str, ...]:
    axes = scan.values.ndim
    filtered_axes = axes if scan.slice_axis is None else 2
    prefixes = [prefix for each in settings.filters for prefix in each.names(filtered_axes)]
    return _names(settings.families, axes if scan.thickness is None else 3, tuple(prefixes))


@functools.lru_cache(maxsize=64)
def _names(families: tuple[str, ...], axes: int, prefixes: tuple[str, ...]) -> tuple[str, ...]:
    of_values = [tag for family in families for tag in TAGS[family]]
    return (
        *(morphology.names(axes) if "morphology" in families else ()),
        *of_values,
        *(f"{prefix}_{tag}" for prefix in prefixes for tag in of_values),
    )


def features(scan: Scan, region: Region, settings: Settings) -> tuple[list[float], Bins | None]:
    """And the bins of the unfiltered image, if it was binned."""
    values = morphology.features(scan.solid(region)) if "morphology" in settings.families else []
    of_values, bins = _features_of_values(scan, region, settings, is_filtered=False)
    values += of_values
    for each in settings.filters if of_values else ():
        spacing, backend = region.spacing, scan.backend_name
        for response in each.responses(region.surroundings, spacing, scan.slice_axis, backend):
            kept = finite_part(response[region.box], region.value_mask, f"the filter {each.name}")
            filtered = region._replace(surroundings=response, value_mask=kept)
            values += _features_of_values(scan, filtered, settings, is_filtered=True)[0]
    return values, bins


def _features_of_values(
    scan: Scan, region: Region, settings: Settings, is_filtered: bool
) -> tuple[list[float], Bins | None]:
    families, values, bins = settings.families, region.values, None
    found: dict[str, Sequence[float]] = {}
    binned = tuple([family for family in families if family in FEATURES_IN])
    in_full = "statistics" in families or ("ivh" in families and values.dtype.kind == "f")
    statistics = None
    if families != ("morphology",):
        statistics = intensities.statistics_of(region, values, in_full=in_full)
    if statistics is None:
        return [math.nan for family in families for _ in TAGS[family]], None

    least, greatest, is_whole, found["statistics"] = statistics
    if "autocorrelation" in families:
        found["autocorrelation"] = autocorrelation(region)
    if "local_intensity" in families:
        found["local_intensity"] = peaks(region)
    if "ivh" in families:
        is_whole = (is_whole or values.dtype.kind != "f") and not is_filtered
        scale = volume_histogram.scale_for(settings, least, greatest, is_whole, is_filtered)
        found["ivh"] = volume_histogram.features(values, region.value_mask, scale, region.backend)
    if binned:
        # A response has no unit that a width or a range could be stated in.
        if is_filtered:
            bins = Bins.by_number(least, greatest, settings.filter_levels)
        else:
            bins = bins_for(settings, least, greatest)
        request = intensities.request_for(settings, binned, scan.slice_axis)
        found |= intensities.features_of_levels(region, values, bins, request, scan.slice_axis)
    row: list[float] = []
    for family in families:
        row += found.get(family, ())
    return row, bins
