"""The features of a region's grey levels, and how those of several matrices become one."""

from collections.abc import Iterator

import numpy as np

from lesionkit.reference.arrays import quantize, quiet
from lesionkit.reference.radiomics import formulas, matrices
from lesionkit.reference.radiomics.records import EARLIER_NEIGHBOURS, LevelRequest
from lesionkit.reference.radiomics.statistics import histogram_features
from lesionkit.reference.records import FEATURES, BinsColumn
from lesionkit.reference.texture import WeightedPairs
from lesionkit.reference.types import Array

FEATURES_IN = {
    "histogram": 23,
    "glcm": len(FEATURES),
    "glrlm": 16,
    "glszm": 16,
    "gldzm": 16,
    "ngtdm": 5,
    "ngldm": 17,
}


def _levels(images: Array, mask: Array | None, bins: Array, i: int) -> Array:
    """A volume of levels from 1, with 0 where a pixel does not count."""
    origin, scale, count = bins[i, [BinsColumn.ORIGIN, BinsColumn.SCALE, BinsColumn.LEVELS]]
    levels = quantize(images[i], None if mask is None else mask[i], origin, scale, count) + 1
    return np.array(levels, ndmin=3)


def level_counts(images: Array, mask: Array | None, bins: Array, out: Array) -> None:
    """The pixels in each bin. `bins` is (count, BinsColumn.COUNT), and `out` is (count, levels)."""
    for i in range(len(images)):
        out[i] = np.bincount(_levels(images, mask, bins, i).ravel(), None, out.shape[1] + 1)[1:]


@quiet
def level_features(
    images: Array,
    mask: Array | None,
    shape_mask: Array,
    bins: Array,
    request: LevelRequest,
    out: Array,
) -> None:
    """The features of each family in turn, averaged over its matrices that are not empty.

    `out` is (count, features). Zones take their distance from the edge of `shape_mask`.
    """
    is_deep = images.ndim == 4 and request.slicing == "none"
    for i in range(len(images)):
        levels, level_count = _levels(images, mask, bins, i), int(bins[i, BinsColumn.LEVELS])
        outline = np.array(shape_mask[i] != 0, ndmin=3)
        columns = []
        for family in request.families:
            apart = request.slicing == "apart" and family != "histogram"
            slabs = [slice(z, z + 1) for z in range(len(levels))] if apart else [slice(None)]
            rows = [
                row[: FEATURES_IN[family]]
                for slab in slabs
                if levels[slab].any()
                for row in _rows(family, levels[slab], outline[slab], level_count, is_deep, request)
            ]
            columns.append(np.mean(rows, axis=0) if rows else [np.nan] * FEATURES_IN[family])
        out[i] = np.concatenate(columns)


def _rows(
    family: str,
    levels: Array,
    outline: Array,
    level_count: int,
    is_deep: bool,
    request: LevelRequest,
) -> Iterator[list[float]]:
    """The features of each of a slab's matrices that is not empty."""
    steps = [step for step in EARLIER_NEIGHBOURS if is_deep or step[0] == 0]
    pixels = int(np.count_nonzero(levels))
    if family == "glrlm":
        steps = [s for s in steps if not request.skipped_runs >> EARLIER_NEIGHBOURS.index(s) & 1]
    groups = [steps] if request.merge_directions and steps else [[step] for step in steps]

    if family == "histogram":
        yield histogram_features(levels[levels > 0], level_count)
    elif family == "glcm":
        for group in groups:
            first, second = np.hstack([matrices.pairs(levels, step) for step in group]) - 1
            cells, counts = np.unique(first * level_count + second, return_counts=True)
            if len(cells):
                pairs = WeightedPairs(*np.divmod(cells, level_count), counts, True, level_count)
                yield pairs.features(list(range(len(FEATURES)))).tolist()
    elif family == "glrlm":
        for group in groups:
            run_levels, lengths = np.hstack([matrices.runs(levels, step) for step in group])
            yield formulas.size_features(run_levels, lengths, pixels * len(group))
    elif family in ("glszm", "gldzm"):
        edge = matrices.edge_distances(outline, steps)
        zone_levels, sizes, distances = matrices.zones(levels, edge, is_deep)
        yield formulas.size_features(zone_levels, sizes if family == "glszm" else distances, pixels)
    elif family == "ngldm":
        yield formulas.size_features(*matrices.dependences(levels, steps), pixels)
    else:
        tones, differences = matrices.tone_differences(levels, steps, request.counts_lone_tones)
        if len(tones):
            yield formulas.tone_features(tones, differences)
