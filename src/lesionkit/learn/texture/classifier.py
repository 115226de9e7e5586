"""Texture features, scaling, PCA and an SVM."""

import io
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lesionkit.learn.base import ImageClassifier
from lesionkit.learn.samples import Sample
from lesionkit.learn.texture.describing import as_saved, describers_of, feature_table
from lesionkit.learn.texture.predictor import SUBSTITUTE, SupportVectors, arrays_in, is_upright
from lesionkit.learn.texture.projection import Projection, Table
from lesionkit.learn.texture.radiomics import RadiomicsFeatures
from lesionkit.learn.texture.substitutes import Substitute
from lesionkit.learn.texture.table_model import TableRecipe


@dataclass(repr=False, eq=False)
class TextureClassifier(ImageClassifier):
    """Classifies 2-D images or 3-D volumes by their texture. It needs no PyTorch.

    Args:
        features: One or several of "regional" (see `RegionalFeatures`), "published" (the 48 wavelet
            features), "glcm", "intensity", and "radiomics" or a `RadiomicsFeatures`, which need
            masks. A feature that a region is too small for takes its training mean.
        classifier: Any scikit-learn classifier. By default an RBF SVM, whose penalty, width and
            probabilities are tuned by cross-validation over the training patients.
        n_components: The share of variance that PCA keeps, a number of components, or None for
            no PCA.
        class_weight: "balanced" weighs each class by the inverse of its size, if the classifier
            takes weights; None does not.

    Attributes:
        upright_: True if it turns scans upright. A model from a file of format 1 does not.
        feature_names_: In the order of the projection's columns.
        projection_: The fitted scaling and PCA: `mean`, `scale` and `components`.

    >>> from lesionkit.learn import TextureClassifier
    >>> images = [lk.phantom((64, 64), lesion=i % 2, seed=i).image for i in range(14)]
    >>> model = TextureClassifier().fit(images[:12], ["clear", "lesion"] * 6, groups=range(12))
    >>> model.predict(images[12:]).tolist()
    ['clear', 'lesion']
    """

    features: str | RadiomicsFeatures | Sequence[str | RadiomicsFeatures] = "regional"
    classifier: Any = None
    _: KW_ONLY
    n_components: float | None = 0.99
    class_weight: Literal["balanced"] | None = "balanced"
    random_state: int = 0

    def fit(self, images: Any, labels: Any, masks: Any = None, groups: Any = None) -> Self:
        """`groups` names each image's patient. Without it, tuning warns that it splits by image."""
        samples, labels, groups = self._begin_fit(images, labels, masks, groups)
        recipe, targets = TableRecipe.of(self), self.classes_.searchsorted(labels)
        self.upright_ = True
        self.feature_names_, table = feature_table(describers_of(self.features), samples)
        self.projection_, self.classifier_ = recipe.fit(table, targets, groups)
        return self

    def explain(self, images: Any, masks: Any = None) -> dict[str, float]:
        """Which features drove the decisions on these images, the strongest first.

        A feature's value is how far the probability of the predicted class falls, on average, when
        that feature alone is set to its training mean. Features that repeat each other share their
        credit. Pass a list of one image to explain one decision.
        """
        check_is_fitted(self)
        scaled = self.projection_.standardize(self._table(self._as_trained(images, masks)))
        axes = self.projection_.components.T
        points = scaled @ axes
        before = self.classifier_.predict_proba(points)
        chosen = np.arange(len(points)), before.argmax(axis=1)
        falls = {}
        for name, column, axis in zip(self.feature_names_, scaled.T, axes, strict=True):
            after = self.classifier_.predict_proba(points - np.outer(column, axis))
            falls[name] = float((before - after)[chosen].mean())
        return dict(sorted(falls.items(), key=lambda item: -item[1]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classifier_")

    def _table(self, samples: list[Sample]) -> Table:
        describers = describers_of(self.features)
        return feature_table(describers, samples, self.feature_names_, self.upright_).rows

    def _probabilities(self, samples: list[Sample]) -> NDArray[np.float64]:
        return self.classifier_.predict_proba(self.projection_(self._table(samples)))

    def _export(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        arrays, members = asdict(self.projection_), {}
        if isinstance(self.classifier_, Substitute):
            members[SUBSTITUTE] = self.classifier_.to_bytes()
        else:
            arrays |= asdict(self.classifier_)
        for name, array in arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        parameters = self.get_params(deep=False) | {"classifier": None}
        parameters["features"] = as_saved(self.features)
        fitted = {"feature_names": self.feature_names_, "upright": self.upright_}
        return {"parameters": parameters, **fitted}, members

    def _restore(self, header: dict[str, Any], members: dict[str, bytes], trusted: Any) -> None:
        self.set_params(**header["parameters"])
        if isinstance(self.features, list):
            self.features = [
                RadiomicsFeatures(**each) if isinstance(each, dict) else each
                for each in self.features
            ]
        self.upright_ = is_upright(header)
        self.feature_names_ = header["feature_names"]
        self.projection_ = arrays_in(members, Projection)
        if SUBSTITUTE in members:
            self.classifier_ = Substitute.from_bytes(members[SUBSTITUTE], trusted)
            self.classifier = clone(self.classifier_.estimator)
        else:
            self.classifier_ = arrays_in(members, SupportVectors)
