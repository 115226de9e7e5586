"""How well predictions match the truth."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lesionkit.core import checks as check
from lesionkit.learn import plots
from lesionkit.learn.intervals import Interval, intervals_by_patient
from lesionkit.learn.samples import as_column, as_labels, numbered

SCORES = ("accuracy", "balanced_accuracy", "auc")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Scores per image.

    Attributes:
        balanced_accuracy: The mean recall of the classes that occur.
        auc: The mean area under the ROC curve of each class that occurs against the rest; None if
            only one occurs.
        confusion: Counts, with a row for each true class and a column for each predicted one.
        patients: How many there are; None if `groups` was not given.
        intervals: With `groups`, each score's 95% confidence interval by patient, as (low, high).

    >>> from lesionkit.learn import Evaluation
    >>> right = [[1, 0]] * 30 + [[0, 1]] * 20
    >>> scores = Evaluation.of([0] * 30 + [1] * 20, right, [0, 1], groups=np.arange(50) // 10)
    >>> scores.accuracy, np.round(scores.intervals["accuracy"], 1).tolist()
    (1.0, [0.5, 1.0])
    """

    classes: list[Any]
    accuracy: float
    balanced_accuracy: float
    auc: float | None
    confusion: NDArray[np.int64]
    patients: int | None = None
    intervals: dict[str, Interval | None] = field(default_factory=dict)

    @classmethod
    def of(cls, labels: Any, probabilities: Any, classes: Any, groups: Any = None) -> Self:
        """From probabilities shaped (images, classes), such as those of a cross-validation."""
        names, probabilities = np.asarray(classes).tolist(), np.asarray(probabilities)
        labels = as_labels(labels, len(probabilities)).tolist()
        truth = np.array([names.index(check.one_of("label", label, names)) for label in labels])
        counts = np.zeros((len(names), len(names)), np.int64)
        np.add.at(counts, (truth, probabilities.argmax(axis=1)), 1)
        present = np.unique(truth)
        recalls = counts.diagonal()[present] / counts.sum(axis=1)[present]
        auc = None
        if len(present) > 1:
            auc = float(
                np.mean([_area_under_roc(truth == c, probabilities[:, c]) for c in present])
            )
        scores = float(counts.trace() / len(truth)), float(recalls.mean()), auc
        if groups is None:
            return cls(names, *scores, counts)
        patients = numbered(as_column("groups", groups, len(truth)).tolist())
        intervals = intervals_by_patient(truth, probabilities, patients)
        return cls(names, *scores, counts, int(patients.max()) + 1, intervals)

    def scores(self) -> dict[str, Any]:
        """As one row. With `groups` it has `patients`, and each score's `_low` and `_high`."""
        row: dict[str, Any] = {"images": int(self.confusion.sum())}
        if self.patients is not None:
            row["patients"] = self.patients
        for name in SCORES:
            row[name] = getattr(self, name)
            if self.intervals:
                row[f"{name}_low"], row[f"{name}_high"] = self.intervals[name] or (None, None)
        return row

    def plot(self) -> Any:
        """A Matplotlib figure of the confusion matrix."""
        return plots.confusion_figure(self.confusion, self.classes)


def _area_under_roc(is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> float:
    """How often a positive outscores a negative, with a tie as a half.

    scikit-learn has it too, but `predict` would spend most of its time on that import.
    """
    if not np.isfinite(scores).all():
        raise ValueError("probabilities must be finite")
    positives, negatives = scores[is_positive], np.sort(scores[~is_positive])
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def evaluate(
    model: Any, images: Any, labels: Any, masks: Any = None, groups: Any = None
) -> Evaluation:
    """Scores a fitted classifier. Give it new patients, and name them in `groups`."""
    if masks is None:  # a scikit-learn pipeline takes no second argument
        probabilities = model.predict_proba(images)
    else:
        probabilities = model.predict_proba(images, masks)
    return Evaluation.of(labels, probabilities, model.classes_, groups)
