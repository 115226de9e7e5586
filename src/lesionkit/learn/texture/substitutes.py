"""Lets any scikit-learn classifier take the place of the SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone

from lesionkit.core.extras import require
from lesionkit.learn.storage import UntrustedModelError
from lesionkit.learn.texture.configuring import configure, restore_folds, weight_arguments
from lesionkit.learn.texture.projection import Table

#: Containers of numbers inside scikit-learn's own models, which skops does not list.
_PLAIN_DATA = (
    "sklearn.tree._tree.Tree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
)


@dataclass(frozen=True)
class Substitute:
    estimator: Any

    @classmethod
    def fit(
        cls,
        template: Any,
        points: Table,
        targets: NDArray[Any],
        shares: Table,
        seed: int,
        groups: Any,
    ) -> Self:
        if isinstance(template, type) or not all(hasattr(template, m) for m in ("fit", "predict")):
            raise TypeError(
                "classifier must be a scikit-learn classifier such as RandomForestClassifier(), "
                f"or None for the SVM, not {template!r}"
            )
        estimator = clone(template)
        configure(estimator, targets, groups, seed)
        estimator.fit(points, targets, **weight_arguments(estimator, shares))
        restore_folds(estimator, template)
        return cls(estimator)

    def predict_proba(self, points: Table) -> Table:
        """A classifier with no probabilities gives the softmax of its scores, else 0 and 1."""
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(points)
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(points)
            if scores.ndim == 2 and _scores_pairs(self.estimator):
                return self._decisions(points)
            both = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
            return softmax(both, axis=1)
        return self._decisions(points)

    def _decisions(self, points: Table) -> Table:
        return np.eye(len(self.estimator.classes_))[self.estimator.predict(points)]

    def to_bytes(self) -> bytes:
        return require("skops.io", "learn").dumps(self.estimator)

    @classmethod
    def from_bytes(cls, content: bytes, trusted: Sequence[str]) -> Self:
        skops = require("skops.io", "learn")
        needed = skops.get_untrusted_types(data=content)
        if unknown := sorted({*needed} - {*_PLAIN_DATA, *trusted}):
            raise UntrustedModelError(
                "this model's classifier uses types that could run code. If you trust its "
                f"source, call load(path, trusted={unknown})"
            )
        return cls(skops.loads(content, trusted=needed))


def _scores_pairs(estimator: Any) -> bool:
    """True for an SVC that a search, or an earlier release, left with a column for each pair."""
    options = getattr(estimator, "best_estimator_", estimator).get_params()
    return any(n.endswith("decision_function_shape") and v == "ovo" for n, v in options.items())
