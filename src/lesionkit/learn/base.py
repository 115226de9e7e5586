"""What every image classifier does alike."""

import os
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lesionkit.learn import fingerprints, storage
from lesionkit.learn.samples import (
    Sample,
    as_column,
    as_labels,
    as_samples,
    describe,
    have_masks,
    naming,
)


class ImageClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier whose samples are images, paths or (image, mask) pairs.

    Attributes:
        classes_: The sorted class names, in the order of the columns of `predict_proba`.
        uses_masks_: True if it was trained with masks. It then needs them to predict; otherwise
            it ignores them.
        trained_on_: A digest of each training image's pixels, by which `lesionkit predict` knows
            them. None for a model from a file that has none.
    """

    is_network: ClassVar[bool] = False

    classes_: NDArray[Any]
    uses_masks_: bool
    trained_on_: frozenset[str] | None

    def fit(self, images: Any, labels: Any, masks: Any = None, groups: Any = None) -> Self:
        raise NotImplementedError

    def predict_proba(self, images: Any, masks: Any = None) -> NDArray[np.float64]:
        """The probability of each class, shaped (images, classes)."""
        check_is_fitted(self)
        return self._probabilities(self._as_trained(images, masks))

    def predict(self, images: Any, masks: Any = None) -> NDArray[Any]:
        """The most probable class of each image."""
        best = self.predict_proba(images, masks).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file for `load`. If that is interrupted, an older file stays whole."""
        check_is_fitted(self)
        settings, members = self._export()
        members |= fingerprints.as_members(self.trained_on_)
        about = {"classes": self.classes_.tolist(), "uses_masks": self.uses_masks_}
        storage.write(path, {"model": type(self).__name__, **about, **settings}, members)

    def _begin_fit(
        self, images: Any, labels: Any, masks: Any, groups: Any
    ) -> tuple[list[Sample], NDArray[Any], NDArray[Any] | None]:
        """Forgets an earlier fit, and returns the checked samples, labels and groups."""
        samples = as_samples(images, masks)
        labels = as_labels(labels, len(samples))
        classes = np.unique(labels)
        if len(classes) < 2:
            raise ValueError(f"labels has only the class {classes.item()!r}; give at least two")
        groups = None if groups is None else as_column("groups", groups, len(samples))
        uses_masks = have_masks(samples)
        trained_on = set()
        for position, sample in enumerate(samples):
            with naming(samples, position):
                trained_on.add(fingerprints.fingerprint(sample))
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.classes_, self.uses_masks_ = classes, uses_masks
        self.trained_on_ = frozenset(trained_on)
        return samples, labels, groups

    def _as_trained(self, images: Any, masks: Any) -> list[Sample]:
        samples = as_samples(images, masks)
        if not self.uses_masks_:
            return [replace(sample, mask=None) for sample in samples]
        if not have_masks(samples):
            raise ValueError(
                f"this model was trained with masks, but {describe(samples, 0)} has none; "
                "give masks, or train without them"
            )
        return samples

    def _probabilities(self, samples: list[Sample]) -> NDArray[np.float64]:
        raise NotImplementedError

    def _export(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The entries of model.json, and the other members of the saved file."""
        raise NotImplementedError

    def _restore(self, header: dict[str, Any], members: dict[str, bytes], trusted: Any) -> None:
        """The reverse of `_export`, on a new instance that has its classes already."""
        raise NotImplementedError
