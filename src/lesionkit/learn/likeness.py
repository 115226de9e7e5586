"""Guesses which images are of one patient, for cohorts that do not say.

Neighbouring slices are chained into runs. A patient often has several runs, in other planes or from
other visits, and these cannot be matched for sure. So where most images lie in runs, the runs that
look most alike are pooled. Some pools part a patient, which raises a score; others hold out similar
patients together, which lowers it.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionkit.learn.linking import Groups
from lesionkit.learn.looks import look_of
from lesionkit.learn.samples import as_labels, as_samples, naming, numbered

Rows = NDArray[np.floating[Any]]
Numbers = NDArray[np.intp]

#: Two slices are neighbours if each is among so many that are nearest to the other,
_NEIGHBOURS = 4
#: and if their distance is below this share of each one's distance to a stranger.
_STANDING_OUT = 0.7
#: The stranger is the image at this rank of nearness, beyond the reach of one scan's slices.
_STRANGER = 40
#: As 1 - correlation. Nearer images are copies, however many there are.
_COPY = 1e-3
_RUNS_IN_A_POOL = 2.5
#: Pooling leaves each class so many groups, enough for folds within folds.
_FEWEST_POOLS = 10
#: So long a run is a whole scan, and is not pooled.
_WHOLE_SCAN = 40
#: Beside the outline, whose length is 1.
_WEIGHT_OF_TONE = 0.7
#: Of the tones' variance. It keeps what never varies within a run from counting for everything.
_LEAST_VARIANCE = 0.01
#: These limit the memory.
_DISTANCES_AT_ONCE, _RUNS_AT_ONCE = 2**22, 3000


def group_by_likeness(images: Any, labels: Any) -> Numbers:
    """A number for each image, to pass as `groups`. Those that look like one scan share it.

    Neighbouring slices are grouped whatever their labels; runs are pooled only within a class.
    It is a guess: give the real patients wherever they are known.

    >>> from lesionkit.learn import group_by_likeness
    >>> scans = np.random.default_rng(0).random((3, 32, 32))
    >>> group_by_likeness([*scans, scans[0] + 0.1 * scans[1]], ["a", "b", "b", "a"])
    array([0, 1, 2, 0])
    """
    samples = as_samples(images)
    labels, looks = as_labels(labels, len(samples)), []
    for position, sample in enumerate(samples):
        with naming(samples, position):
            looks.append(look_of(replace(sample, mask=None).load(upright=True)[0]))
    details, outlines, tones = map(np.array, zip(*looks, strict=True))
    del looks
    return _pools(_runs(details), outlines, tones, labels)


def _runs(details: Rows) -> Numbers:
    groups = Groups(len(details))
    if len(details) > 1:
        nearest, distances = _nearest(details, min(_STRANGER, (len(details) + 1) // 2))
        near, apart, strange = (
            nearest[:, :_NEIGHBOURS],
            distances[:, :_NEIGHBOURS],
            distances[:, -1],
        )
        is_mutual = apart <= apart[near, -1] + _COPY
        stands_out = apart < _STANDING_OUT * np.minimum(strange[:, None], strange[near])
        for one, rank in np.argwhere((is_mutual & stands_out) | (apart < _COPY)).tolist():
            groups.join(one, int(near[one, rank]))
    return groups.numbers()


def _nearest(details: Rows, count: int) -> tuple[Numbers, Rows]:
    """For each row, the `count` others that are nearest, and their distances, in rising order."""
    nearest, distances = [], []
    step = max(_DISTANCES_AT_ONCE // len(details), 1)
    for start in range(0, len(details), step):
        block = 1 - details[start : start + step] @ details.T
        np.fill_diagonal(block[:, start:], np.inf)
        found = block.argpartition(count - 1, axis=1)[:, :count]
        order = np.take_along_axis(block, found, 1).argsort(axis=1)
        nearest.append(np.take_along_axis(found, order, 1))
        distances.append(np.take_along_axis(block, nearest[-1], 1))
    return np.vstack(nearest), np.vstack(distances)


def _pools(runs: Numbers, outlines: Rows, tones: Rows, labels: NDArray[Any]) -> Numbers:
    sizes, firsts = np.bincount(runs), np.unique(runs, return_index=True)[1]
    sliced = [name for name in np.unique(labels) if np.mean(sizes[runs[labels == name]] > 1) > 0.5]
    if not sliced:  # unrelated images, such as one picture of each patient
        return runs
    means = _means(np.hstack([outlines, _WEIGHT_OF_TONE * _whitened(tones, runs)]), runs)
    pools = Groups(len(sizes))
    for name in sliced:
        own = np.flatnonzero((labels[firsts] == name) & (sizes < _WHOLE_SCAN))
        for part in _in_parts(own, means):
            count = max(math.ceil(len(part) / _RUNS_IN_A_POOL), _FEWEST_POOLS)
            if count < len(part):
                pools.join_equal(zip(part.tolist(), _clusters(means[part], count), strict=True))
    return numbered(pools.numbers()[runs].tolist())


def _clusters(points: Rows, count: int) -> list[int]:
    from scipy.cluster import hierarchy  # it is slow to import

    return hierarchy.fcluster(hierarchy.linkage(points, "ward"), count, "maxclust").tolist()


def _means(rows: Rows, runs: Numbers) -> Rows:
    sums = np.zeros((runs.max() + 1, rows.shape[1]))
    np.add.at(sums, runs, rows)
    return sums / np.bincount(runs)[:, None]


def _whitened(tones: Rows, runs: Numbers) -> Rows:
    """What changes from slice to slice counts for less. The rows' mean square length is 1."""
    tones = (tones - tones.mean(axis=0)) / np.where(tones.std(axis=0) > 0, tones.std(axis=0), 1)
    variances, axes = np.linalg.eigh(np.cov((tones - _means(tones, runs)[runs]).T))
    tones = tones @ axes / np.sqrt(variances + _LEAST_VARIANCE)
    return tones / (np.sqrt(np.vecdot(tones, tones).mean()) or 1)


def _in_parts(members: Numbers, points: Rows) -> list[Numbers]:
    """Halves them across their widest spread, until each part's distances fit in memory."""
    if len(members) <= _RUNS_AT_ONCE:
        return [members]
    widest = np.linalg.eigh(np.cov(points[members].T))[1][:, -1]
    halves = np.array_split(members[(points[members] @ widest).argsort()], 2)
    return [part for half in halves for part in _in_parts(half, points)]
