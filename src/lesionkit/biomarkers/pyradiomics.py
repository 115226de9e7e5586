"""PyRadiomics' default features of one region, by its names and with its conventions."""

import functools
import math

import numpy as np

from lesionkit.biomarkers import intensities
from lesionkit.biomarkers.bins import Bins, bins_for
from lesionkit.biomarkers.families import TAGS
from lesionkit.biomarkers.pyradiomics_names import CLASSES, NAMES, SHAPE_NAMES
from lesionkit.biomarkers.pyradiomics_shape import pyradiomics_features
from lesionkit.biomarkers.region import Region
from lesionkit.biomarkers.scan import Scan
from lesionkit.biomarkers.settings import Settings
from lesionkit.core.types import Array, Extent
from lesionkit.reference.radiomics.levels import FEATURES_IN
from lesionkit.reference.radiomics.records import EARLIER_NEIGHBOURS
from lesionkit.reference.records import Pairing
from lesionkit.reference.texture import glcm

#: Counts of pairs are held for this many cells at a time.
_MOST_CELLS = 2**22


def names(scan: Scan, settings: Settings) -> tuple[str, ...]:
    return _names(settings.families, scan.values.ndim if scan.thickness is None else 3)


@functools.cache
def _names(families: tuple[str, ...], axes: int) -> tuple[str, ...]:
    shape = "shape" if axes == 3 else "shape2D"
    return (
        *(f"original_{shape}_{name}" for name in SHAPE_NAMES[axes] if "morphology" in families),
        *(
            f"original_{CLASSES[family]}_{name}"
            for family in NAMES
            if family in families
            for name in NAMES[family]
        ),
    )


def features(scan: Scan, region: Region, settings: Settings) -> tuple[list[float], Bins | None]:
    """And the bins, if the region was binned."""
    families, solid = settings.families, scan.solid(region)
    row: list[float] = []
    if "morphology" in families:
        shape = pyradiomics_features(solid)
        row += [shape[name] for name in SHAPE_NAMES[solid.shape_mask.ndim]]
    tags = [tag for family in NAMES if family in families for tag in NAMES[family].values()]
    statistics = intensities.statistics_of(region, region.values, in_full=True) if tags else None
    if statistics is None:
        return row + [math.nan] * len(tags), None

    bins = bins_for(settings, statistics.least, statistics.greatest)
    if statistics.least == statistics.greatest and settings.levels:
        # NumPy's histogram widens a flat range by half a unit each way.
        bins = Bins.by_number(statistics.least - 0.5, statistics.least + 0.5, settings.levels)
    found = dict(zip(TAGS["statistics"], statistics.features, strict=True))
    found |= _level_features(scan, region, settings, bins)
    found["total_energy"] = found["stat_energy"] * math.prod(solid.spacing)
    found["kurtosis"] = found["stat_kurt"] + 3 if found["stat_var"] else 0.0
    if math.isnan(found.get("ngt_busyness", 0)):
        found["ngt_busyness"] = 0.0
    return row + [found[tag] for tag in tags], bins


def _level_features(scan: Scan, region: Region, settings: Settings, bins: Bins) -> dict[str, float]:
    binned = ("histogram", *(family for family in settings.families if family in FEATURES_IN))
    request = intensities.request_for(settings, binned, scan.slice_axis)
    values, mask = (
        np.array(intensities.slices_first(array, scan.slice_axis), ndmin=3, copy=None)
        for array in (region.values, region.value_mask)
    )
    is_deep = region.values.ndim == 3 and scan.slice_axis is None
    steps = [step for step in EARLIER_NEIGHBOURS if is_deep or step[0] == 0]
    lone = [step for step in steps if "glrlm" in binned and _has_no_line(mask, step)]
    request = request._replace(
        skipped_runs=sum(1 << EARLIER_NEIGHBOURS.index(step) for step in lone),
        counts_lone_tones=True,
    )
    by_family = intensities.features_of_levels(
        region, region.values, bins, request, scan.slice_axis
    )
    found = {
        tag: value
        for family, row in by_family.items()
        for tag, value in zip(TAGS[family], row, strict=True)
    }
    if "glcm" in binned:
        found["mcc"] = _maximal_correlation(region, values, mask, bins, list(steps))
    return found


def _has_no_line(mask: Array, step: Extent) -> bool:
    """PyRadiomics counts no runs in a direction in which no line meets the region twice."""
    here, there = (
        tuple(
            slice(max(sign * d, 0), n + min(sign * d, 0))
            for d, n in zip(step, mask.shape, strict=True)
        )
        for sign in (1, -1)
    )
    if (mask[here] & mask[there]).any():
        return False
    points, axis = np.argwhere(mask), np.flatnonzero(step)[0]
    feet = points - np.outer(points[:, axis] * step[axis], step)
    return len(np.unique(feet, axis=0)) == len(points)


def _maximal_correlation(
    region: Region, values: Array, mask: Array, bins: Bins, steps: list[Extent]
) -> float:
    """The second largest singular value of each direction's matrix, scaled by its marginals."""
    found, together = [], max(_MOST_CELLS // bins.levels**2, 1)
    for first in range(0, len(steps), together):
        pairing = Pairing(bins.table(), bins.levels, steps[first : first + together], True)
        counts = np.empty((1, len(pairing.offsets), bins.levels, bins.levels), np.int64)
        region.backend.run(glcm, values[None], mask[None], pairing, counts)
        for matrix in counts[0]:
            marginal = matrix.sum(axis=0)
            used = np.flatnonzero(marginal)
            if len(used):
                scale = marginal[used] ** -0.5
                scaled = matrix[np.ix_(used, used)] * scale * scale[:, None]
                found.append(np.sort([0, *abs(np.linalg.eigvalsh(scaled))])[-2])
    inside = values[mask]
    if inside.max() - inside.min() == 0 or bins.levels == 1:
        return 1.0
    return float(np.mean(found)) if found else math.nan
