"""Splits that keep each patient on one side."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from lesionkit.core import checks as check
from lesionkit.learn.samples import as_column, as_labels

Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class NoPatientsWarning(UserWarning):
    """Images were split one by one, since no patients were given."""


def split_by_patient(
    labels: Any, groups: Any = None, *, test_fraction: float = 0.2, random_state: int = 0
) -> Split:
    """The positions of the training images and of the test images.

    Each class gives about `test_fraction` of its patients, and keeps at least one. A patient with
    several labels counts for the rarest of them.

    >>> from lesionkit.learn import split_by_patient
    >>> patients = [1, 1, 2, 2, 3, 3, 4, 4]
    >>> train, test = split_by_patient(list("aaaabbbb"), patients, test_fraction=0.5)
    >>> test
    array([0, 1, 4, 5])
    """
    if not 0 < check.number("test_fraction", test_fraction) < 1:
        raise ValueError(f"test_fraction must be above 0 and below 1, not {test_fraction}")
    labels = as_labels(labels, len(labels))
    patients = patient_numbers(groups, len(labels))
    random = np.random.default_rng(check.integer("random_state", random_state, 0, 2**32))
    classes, sizes = np.unique(labels, return_counts=True)
    placed = np.zeros(patients.max() + 1, bool)
    tested = np.zeros_like(placed)
    for name in classes[sizes.argsort(kind="stable")]:
        members = np.unique(patients[labels == name])
        members = random.permutation(members[~placed[members]])
        count = min(max(round(test_fraction * len(members)), 1), len(members) - 1)
        placed[members], tested[members[:count]] = True, True
    train, test = np.flatnonzero(~tested[patients]), np.flatnonzero(tested[patients])
    if len(test) == 0 or len(np.unique(labels[train])) < len(classes):
        raise ValueError(
            f"{len(placed)} patients are too few to hold some out and still train on all "
            f"{len(classes)} classes; add patients, or train without a test set"
        )
    return train, test


def patient_folds(labels: NDArray[Any], groups: Any, most: int, random_state: int) -> list[Split]:
    """Up to `most` folds whose training parts hold every class; none if patients are too few."""
    patients, classes = patient_numbers(groups, len(labels)), np.unique(labels)
    count = min(most, *(len(np.unique(patients[labels == name])) for name in classes))
    if count < 2:
        return []
    # With shuffle=True, older releases of scikit-learn mix up the patients' labels.
    shuffled = np.random.RandomState(random_state).permutation(patients.max() + 1).argsort()
    folds = StratifiedGroupKFold(count).split(labels, labels, shuffled[patients])
    return [
        (train, test)
        for train, test in folds
        if len(test) and len(np.unique(labels[train])) == len(classes)
    ]


def patient_numbers(groups: Any, count: int) -> NDArray[np.intp]:
    if groups is None:
        warnings.warn(
            "no patients were given, so images are split one by one. If a patient has several, "
            "the scores will be too high: pass groups=, or a manifest with a patient column",
            NoPatientsWarning,
            stacklevel=2,
        )
        return np.arange(count)
    _, numbers = np.unique(as_column("groups", groups, count).astype(str), return_inverse=True)
    return numbers
