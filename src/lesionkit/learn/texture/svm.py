"""The default classifier: an RBF SVM for each class against the rest, and its tuning."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from lesionkit.learn.splits import Split
from lesionkit.learn.texture.predictor import SupportVectors
from lesionkit.learn.texture.projection import Projection, Table

_PENALTIES = (1.0, 10.0, 100.0)
#: As multiples of 1 / features, which is the usual width for scaled features.
_WIDTHS = (0.1, 0.3, 1.0)
#: For patients who are too few to tune on.
_USUAL_PENALTY, _USUAL_WIDTH = 10.0, 0.3
#: Tuning holds a kernel matrix in memory, so it takes at most so many images of a fold.
_MOST_TUNING_IMAGES = 3000


@dataclass(frozen=True)
class Tuning:
    """`sharpness` multiplies the margins before the softmax that makes them probabilities."""

    penalty: float
    gamma: float
    sharpness: float


def fit(points: Table, targets: NDArray[Any], shares: Table, tuning: Tuning) -> SupportVectors:
    machine = SVC(C=tuning.penalty, gamma=tuning.gamma)
    weights, bias = _one_against_rest(machine, points, targets, shares)
    used, sharpness = weights.any(axis=1), tuning.sharpness
    return SupportVectors(points[used], sharpness * weights[used], sharpness * bias, tuning.gamma)


def tune(
    table: Table,
    targets: NDArray[Any],
    shares: Table,
    folds: list[Split],
    n_components: float | None,
) -> Tuning:
    """The setting with the least log loss over the folds. Each fold has its own projection."""
    if not folds:
        return Tuning(_USUAL_PENALTY, _USUAL_WIDTH / table.shape[1], sharpness=1.0)
    gammas = [width / table.shape[1] for width in _WIDTHS]
    margins: dict[tuple[float, float], list[Table]] = {
        setting: [] for setting in itertools.product(gammas, _PENALTIES)
    }
    for train, test in folds:
        train = _thinned(train, targets)
        project = Projection.fit(table[train], n_components)
        known, new = project(table[train]), project(table[test])
        for gamma in gammas:
            within, across = rbf_kernel(known, gamma=gamma), rbf_kernel(new, known, gamma=gamma)
            for penalty in _PENALTIES:
                machine = SVC(C=penalty, kernel="precomputed")
                weights, bias = _one_against_rest(machine, within, targets[train], shares[train])
                margins[gamma, penalty].append(across @ weights + bias)
    tested = np.concatenate([test for _, test in folds])
    fits = {
        s: _calibrate(np.vstack(m), targets[tested], shares[tested]) for s, m in margins.items()
    }
    gamma, penalty = min(fits, key=lambda setting: fits[setting].log_loss)
    return Tuning(penalty, gamma, fits[gamma, penalty].sharpness)


def _thinned(positions: NDArray[np.intp], targets: NDArray[Any]) -> NDArray[np.intp]:
    """Every n-th image of each class."""
    step = math.ceil(len(positions) / _MOST_TUNING_IMAGES)
    return np.concatenate([positions[targets[positions] == t][::step] for t in np.unique(targets)])


def _one_against_rest(
    machine: SVC, points: Table, targets: NDArray[Any], shares: Table
) -> tuple[Table, Table]:
    classes = targets.max() + 1
    weights, bias = np.zeros((len(points), classes)), np.zeros(classes)
    for target in range(classes) if classes > 2 else [1]:  # with two, one margin tells all
        machine.fit(points, targets == target, sample_weight=shares)
        weights[machine.support_, target] = machine.dual_coef_[0]
        bias[target] = machine.intercept_[0]
    return weights, bias


class _Calibration(NamedTuple):
    sharpness: float
    log_loss: float


def _calibrate(margins: Table, targets: NDArray[Any], shares: Table) -> _Calibration:
    """Temperature scaling. Unlike Platt's, it can never contradict the SVM's decision."""

    def log_loss(sharpness: float) -> float:
        logs = log_softmax(sharpness * margins, axis=1)
        return -np.average(logs[np.arange(len(targets)), targets], weights=shares)

    best = minimize_scalar(log_loss, bounds=(0.05, 10), method="bounded")
    return _Calibration(sharpness=float(best.x), log_loss=best.fun)
