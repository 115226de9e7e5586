"""Otsu, K-means and fuzzy C-means on the grey levels of all the chunks.

Values are first merged into bins. Those beside a cut between classes, and those too wide to stand
for their values, are then split until every cut lies between real values.
"""

from typing import Any, NamedTuple

import numpy as np

from lesionkit._native import cpu
from lesionkit.core.backends import Backend
from lesionkit.core.chunked.levels import Levels, levels_within, range_of
from lesionkit.core.types import Array
from lesionkit.reference.levels import midpoints
from lesionkit.reference.records import Clusters, Fuzziness, Iteration, SummaryColumn

_OPTIMUM = Iteration(None, False, 0, 0)
_LEVELS_SPLIT_PER_SIDE = 4
#: As a share of the spread within classes.
_WIDEST_LEVEL = 0.05


def otsu(backend: Backend, images: Any, mask: Any, out: Array) -> None:
    for i in range(len(images)):
        levels = _exact_levels(backend, images[i], None if mask is None else mask[i], 2)
        out[i] = 0 if levels is None else levels.highs[_optimum(levels, 2).cuts[0] - 1]


def kmeans(backend: Backend, channels: Any, mask: Any, iteration: Iteration, out: Clusters) -> None:
    fuzzy_cmeans(backend, channels, mask, iteration, None, out)


def fuzzy_cmeans(
    backend: Backend,
    channels: Any,
    mask: Any,
    iteration: Iteration,
    fuzziness: Fuzziness | None,
    out: Clusters,
) -> None:
    """Fills the centres and the summary. Labels are a local call, which the operation makes."""
    for i in range(len(channels)):
        centers, summary = out.centers[i], out.summary[i]
        levels = _exact_levels(
            backend, channels[i, 0], None if mask is None else mask[i], len(centers)
        )
        if levels is None:
            centers[...], summary[...] = 0, 0
            summary[SummaryColumn.CONVERGED] = 1
            continue
        cpu.cluster_histogram(levels.means, levels.counts, iteration, fuzziness, centers, summary)
        if fuzziness is None:
            summary[SummaryColumn.INERTIA] += levels.squares.sum()


def _exact_levels(backend: Backend, image: Any, mask: Any, k: int) -> Levels | None:
    """Levels whose best split into `k` classes is that of the pixels. None if there are none."""
    found = range_of(backend, image, mask)
    if found is None:
        return None
    low, high = (np.array([end], float) for end in found)
    levels = levels_within(low, high, image, mask)
    while (chosen := _in_doubt(levels, k)).any():
        levels = levels.split(chosen, image, mask)
    return levels


class _Split(NamedTuple):
    #: The first level of each class but the lowest.
    cuts: Array
    inertia: float


def _optimum(levels: Levels, k: int) -> _Split:
    centers, summary = np.empty(k), np.empty(SummaryColumn.COUNT)
    cpu.cluster_histogram(levels.means, levels.counts, _OPTIMUM, None, centers, summary)
    cuts = np.searchsorted(levels.means, midpoints(centers), side="right")
    return _Split(cuts, summary[SummaryColumn.INERTIA] + levels.squares.sum())


def _in_doubt(levels: Levels, k: int) -> Array:
    is_merged = levels.lows < levels.highs
    if len(levels.means) <= k or not is_merged.any():
        return is_merged
    cuts, inertia = _optimum(levels, k)
    chosen = levels.highs - levels.lows > _WIDEST_LEVEL * np.sqrt(inertia / levels.counts.sum())
    for cut in cuts:
        if is_merged[cut - 1 : cut + 1].any():
            chosen[max(cut - _LEVELS_SPLIT_PER_SIDE, 0) : cut + _LEVELS_SPLIT_PER_SIDE] = True
    return chosen & is_merged
