"""The texture matrices of a volume of levels, which count from 1 and are 0 outside the region.

A matrix is given as two arrays, with an entry for each thing that it counts. `steps` are the
directions in which neighbours lie, one of each opposite pair.
"""

from collections.abc import Sequence

import numpy as np

from lesionkit.reference.arrays import pad, shifted
from lesionkit.reference.regions import label
from lesionkit.reference.types import Array, Extent

_ONE_AROUND = (1, 1, 1)


def _opposite(step: Extent) -> Extent:
    return tuple([-d for d in step])


def _beside(volume: Array, step: Sequence[int]) -> Array:
    return shifted(pad(volume, _ONE_AROUND, "constant"), _ONE_AROUND, step)


def _neighbours(levels: Array, steps: Sequence[Extent]) -> Array:
    """Shaped (neighbours, pixels of the region)."""
    both_ways = [*steps, *map(_opposite, steps)]
    return np.array([_beside(levels, step)[levels > 0] for step in both_ways])


def pairs(levels: Array, step: Extent) -> tuple[Array, Array]:
    other = _beside(levels, step)
    both = (levels > 0) & (other > 0)
    return levels[both], other[both]


def runs(levels: Array, step: Extent) -> tuple[Array, Array]:
    """The level and the length of each run."""
    goes_on = (levels > 0) & (levels == _beside(levels, step))
    starts = (levels > 0) & (levels != _beside(levels, _opposite(step)))
    heads, lengths = np.argwhere(starts), np.ones(starts.sum(), int)
    growing = np.arange(len(heads))
    while (growing := growing[goes_on[tuple(heads[growing].T)]]).size:
        heads[growing] += step
        lengths[growing] += 1
    return levels[starts], lengths


def zones(levels: Array, distances: Array, is_deep: bool) -> tuple[Array, Array, Array]:
    """The level, the size and the least distance of each zone."""
    found = []
    for level in np.unique(levels[levels > 0]):
        masks = (levels == level)[None] if is_deep else levels == level
        numbers = np.empty(masks.shape, int)
        label(masks, masks.ndim - 1, numbers)
        images = np.nonzero(masks)[0]
        _, zone = np.unique(images * levels.size + numbers[masks], return_inverse=True)
        nearest = np.full(zone.max() + 1, distances.max())
        np.minimum.at(nearest, zone, distances[levels == level])
        found.append([np.full(len(nearest), level), np.bincount(zone), nearest])
    zone_levels, sizes, nearest = np.hstack(found)
    return zone_levels, sizes, nearest


def edge_distances(mask: Array, steps: Sequence[Extent]) -> Array:
    """The number of erosions across faces that it takes to remove each pixel."""
    faces = [step for step in (*steps, *map(_opposite, steps)) if sum(map(abs, step)) == 1]
    distances = np.zeros(mask.shape, int)
    while mask.any():
        distances += mask
        mask = np.logical_and.reduce([mask, *(_beside(mask, face) for face in faces)])
    return distances


def dependences(levels: Array, steps: Sequence[Extent]) -> tuple[Array, Array]:
    """Each pixel's level, and the number of its neighbours of that level plus one."""
    own = levels[levels > 0]
    return own, (_neighbours(levels, steps) == own).sum(axis=0) + 1


def tone_differences(
    levels: Array, steps: Sequence[Extent], counts_lone: bool
) -> tuple[Array, Array]:
    """Each pixel's level, and how far that is from the mean of its neighbours."""
    own, around = levels[levels > 0], _neighbours(levels, steps)
    count = (around > 0).sum(axis=0)
    differences = abs(own * count - around.sum(axis=0)) / np.maximum(count, 1)
    kept = (count > 0) | counts_lone
    return own[kept], differences[kept]
