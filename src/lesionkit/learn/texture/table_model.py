"""The part of a texture model that follows the features: scaling, PCA and the classifier."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from lesionkit.core import checks as check
from lesionkit.learn.splits import patient_folds
from lesionkit.learn.texture import svm
from lesionkit.learn.texture.predictor import SupportVectors
from lesionkit.learn.texture.projection import Projection, Table
from lesionkit.learn.texture.substitutes import Substitute

_TUNING_FOLDS = 4


@dataclass(frozen=True)
class TableRecipe:
    """The checked options of a `TextureClassifier`. All that `fit` chooses comes from its rows."""

    classifier: Any
    n_components: float | None
    class_weight: str | None
    seed: int

    @classmethod
    def of(cls, model: Any) -> Self:
        return cls(
            model.classifier,
            _checked_components(model.n_components),
            check.one_of("class_weight", model.class_weight, ("balanced", None)),
            check.integer("random_state", model.random_state, 0, 2**32 - 1),
        )

    def fit(
        self, table: Table, targets: NDArray[Any], groups: Any
    ) -> tuple[Projection, SupportVectors | Substitute]:
        """`targets` number the classes from 0."""
        shares = compute_sample_weight(self.class_weight, targets)
        projection = Projection.fit(table, self.n_components)
        points = projection(table)
        if self.classifier is None:
            folds = patient_folds(targets, groups, _TUNING_FOLDS, self.seed)
            tuning = svm.tune(table, targets, shares, folds, self.n_components)
            return projection, svm.fit(points, targets, shares, tuning)
        fitted = Substitute.fit(self.classifier, points, targets, shares, self.seed, groups)
        return projection, fitted


def _checked_components(kept: Any) -> float | None:
    if isinstance(kept, Integral):
        return check.integer("n_components", kept, 1, 2**31)
    if kept is not None and not 0 < check.number("n_components", kept) < 1:
        raise ValueError(
            f"n_components must be a share between 0 and 1, an integer or None, not {kept}"
        )
    return kept
