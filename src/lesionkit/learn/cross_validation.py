"""Predicts each patient with a model that was trained and tuned on the others."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from lesionkit.core import checks as check
from lesionkit.learn.evaluation import Evaluation
from lesionkit.learn.samples import as_labels, as_samples, have_masks
from lesionkit.learn.splits import Split, patient_folds, patient_numbers
from lesionkit.learn.texture.classifier import TextureClassifier
from lesionkit.learn.texture.describing import describers_of, feature_table
from lesionkit.learn.texture.projection import Table
from lesionkit.learn.texture.table_model import TableRecipe

USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Every image, as predicted in the fold that held it out.

    Attributes:
        folds: Each image's fold, from 1.
        probabilities: Shaped (images, classes).
        evaluation: The scores of all folds together, with their intervals by patient.
    """

    folds: NDArray[np.intp]
    probabilities: Table
    evaluation: Evaluation


def cross_validate(
    model: Any,
    images: Any,
    labels: Any,
    masks: Any = None,
    groups: Any = None,
    *,
    folds: int = USUAL_FOLDS,
    checkpoint: str | os.PathLike[str] | None = None,
) -> CrossValidation:
    """The held-out predictions of one of lesionkit's classifiers, which itself stays unfitted.

    Args:
        groups: Each image's patient. The model's `random_state` deals them into folds.
        folds: There are fewer if a class has fewer patients.
        checkpoint: For a network. Each fold keeps its own, under this name and `-1`, `-2`...

    >>> from lesionkit.learn import TextureClassifier, cross_validate
    >>> images = [lk.phantom((64, 64), lesion=i % 2, seed=i).image for i in range(8)]
    >>> model = TextureClassifier("intensity")
    >>> found = cross_validate(model, images, [0, 1] * 4, groups=range(8), folds=2)
    >>> found.probabilities.shape, found.evaluation.patients
    ((8, 2), 8)
    """
    samples = as_samples(images, masks)
    have_masks(samples)
    plan = _Plan.of(as_labels(labels, len(samples)), groups, folds, model.random_state)
    if isinstance(model, TextureClassifier):  # each image is measured alone, so once is enough
        recipe = TableRecipe.of(model)
        return plan.on_table(recipe, feature_table(describers_of(model.features), samples).rows)

    def predict(number: int, train: NDArray[np.intp], test: NDArray[np.intp]) -> Table:
        extra = {} if checkpoint is None else {"checkpoint": f"{os.fspath(checkpoint)}-{number}"}
        known = [samples[i] for i in train]
        fitted = clone(model).fit(known, plan.labels[train], groups=plan.patients[train], **extra)
        return fitted.predict_proba([samples[i] for i in test])

    return plan.run(predict)


def cross_validate_table(
    model: TextureClassifier, table: Any, labels: Any, groups: Any, folds: int = USUAL_FOLDS
) -> CrossValidation:
    """As `cross_validate`, with rows of features in place of the model's own."""
    plan = _Plan.of(as_labels(labels, len(table)), groups, folds, model.random_state)
    return plan.on_table(TableRecipe.of(model), np.asarray(table, np.float64))


@dataclass(frozen=True, eq=False)
class _Plan:
    labels: NDArray[Any]
    patients: NDArray[np.intp]
    splits: list[Split]

    @classmethod
    def of(cls, labels: NDArray[Any], groups: Any, folds: int, seed: int) -> "_Plan":
        classes, patients = np.unique(labels).tolist(), patient_numbers(groups, len(labels))
        if len(classes) < 2:
            raise ValueError(f"labels has only the class {classes[0]!r}; give at least two")
        seed = check.integer("random_state", seed, 0, 2**32 - 1)
        splits = patient_folds(labels, patients, check.integer("folds", folds, 2, 2**31), seed)
        if sum(len(test) for _, test in splits) < len(labels):
            count, name = min((len(set(patients[labels == name])), name) for name in classes)
            raise ValueError(
                f"the class {name!r} has too few patients ({count}) for every fold to train on "
                "it; add patients, or leave that class out"
            )
        return cls(labels, patients, splits)

    def on_table(self, recipe: TableRecipe, table: Table) -> CrossValidation:
        targets = np.unique(self.labels, return_inverse=True)[1]

        def predict(number: int, train: NDArray[np.intp], test: NDArray[np.intp]) -> Table:
            project, classifier = recipe.fit(table[train], targets[train], self.patients[train])
            return classifier.predict_proba(project(table[test]))

        return self.run(predict)

    def run(self, predict: Callable[[int, Any, Any], Table]) -> CrossValidation:
        classes, folds = np.unique(self.labels), np.zeros(len(self.labels), np.intp)
        probabilities = np.zeros((len(folds), len(classes)))
        for number, (train, test) in enumerate(self.splits, 1):
            folds[test], probabilities[test] = number, predict(number, train, test)
        scores = Evaluation.of(self.labels, probabilities, classes, self.patients)
        return CrossValidation(folds, probabilities, scores)
