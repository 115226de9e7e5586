"""Confidence intervals of scores, with the patient as the unit.

Patients are weighted at random, as in Rubin's Bayesian bootstrap. That alone would call five
patients without an error certain, so one more is imagined: with every image wrong for the lower
end, and with every image right for the upper. For accuracy with one image for each patient, this
is the Clopper-Pearson interval.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEVEL = 0.95
_DRAWS = 4000
#: Limits the memory: so many weights of images are held at once.
_WEIGHTS_AT_ONCE = 2**21

Interval = tuple[float, float]
Floats = NDArray[np.float64]


def intervals_by_patient(
    truth: NDArray[np.intp], probabilities: NDArray[Any], patients: NDArray[np.intp]
) -> dict[str, Interval | None]:
    """Of the accuracy, the balanced accuracy and the AUC. `patients` are numbered from 0."""
    present, random = np.unique(truth), np.random.default_rng(0)
    members = truth[:, None] == present
    correct = members & (probabilities.argmax(axis=1) == truth)[:, None]
    drawn = [
        (weights @ members, weights @ correct, _areas(weights, members, probabilities[:, present]))
        for weights in _weights_of_images(patients, random)
    ]
    totals, hits, areas = map(np.vstack, zip(*drawn, strict=True))
    total, imagined = totals.sum(axis=1, keepdims=True), random.exponential(size=(_DRAWS, 1))

    accuracy = hits.sum(axis=1, keepdims=True) / total
    found: dict[str, Interval | None] = {"accuracy": None, "balanced_accuracy": None, "auc": None}
    found["accuracy"] = _ends(accuracy, [total / (total + imagined * _usual_size(patients))])

    # The imagined patient is of each class in turn, and the widest interval holds.
    others, of_recalls, of_areas = total - totals, [], []
    for column, is_member in enumerate(members.T):
        weight, is_own = imagined * _usual_size(patients[is_member]), present == present[column]
        of_recalls.append(totals / (totals + weight * is_own))
        joined = np.where(is_own, totals, others)
        of_areas.append(joined / (joined + weight))
    found["balanced_accuracy"] = _ends(hits / totals, of_recalls)
    if len(present) > 1:
        found["auc"] = _ends(areas / (totals * others), of_areas)
    return found


def _weights_of_images(patients: NDArray[np.intp], random: np.random.Generator) -> Iterator[Floats]:
    step = max(_WEIGHTS_AT_ONCE // len(patients), 1)
    for done in range(0, _DRAWS, step):
        yield random.exponential(size=(min(step, _DRAWS - done), patients.max() + 1))[:, patients]


def _usual_size(patients: NDArray[np.intp]) -> float:
    """How many images the patient of a random image has."""
    return float(np.bincount(patients)[patients].mean())


def _areas(weights: Floats, members: NDArray[np.bool_], scores: NDArray[Any]) -> Floats:
    """For each class, the weight of the pairs in which its image outscores another class's."""
    areas = []
    for is_member, score in zip(members.T, scores.T, strict=True):
        rest = np.flatnonzero(~is_member)
        rest = rest[score[rest].argsort()]
        below = np.pad(weights[:, rest].cumsum(axis=1), ((0, 0), (1, 0)))
        left, right = (score[rest].searchsorted(score[is_member], s) for s in ("left", "right"))
        areas.append(np.vecdot(weights[:, is_member], below[:, left] + below[:, right]) / 2)
    return np.column_stack(areas)


def _ends(terms: Floats, real_shares: list[Floats]) -> Interval:
    """A score is the mean of its terms. Each share is what the imagined patient leaves of them."""
    tail = (1 - LEVEL) / 2
    low = min(np.quantile((terms * share).mean(axis=1), tail) for share in real_shares)
    missed = min(np.quantile(((1 - terms) * share).mean(axis=1), tail) for share in real_shares)
    return round(float(low), 4), round(float(1 - missed), 4)
