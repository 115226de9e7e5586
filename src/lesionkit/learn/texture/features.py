"""scikit-learn transformers from images to rows of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lesionkit.core import checks as check
from lesionkit.learn.samples import Pixels, as_samples
from lesionkit.learn.texture.describing import REGIONAL_MAX_SIDE, feature_table, intensity_features
from lesionkit.learn.texture.regional import Values, regional_features
from lesionkit.ops.texture import glcm_features, wavelet_features


class ImageFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Takes images, paths or (image, mask) pairs. A feature that a region is too small for is NaN.

    A scan with a geometry is first turned upright, so its storage order does not matter.
    Fitting learns only the names of the features.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.feature_names_, _ = feature_table([self.describe], as_samples(X)[:1])
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return feature_table([self.describe], as_samples(X), self.feature_names_).rows

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.feature_names_, object)

    def describe(self, image: Pixels, mask: Pixels | None) -> Values:
        """The features of one grey image, by name."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.allow_nan = True
        return tags


@dataclass(repr=False, eq=False)
class GLCMFeatures(ImageFeatures):
    """`lesionkit.glcm_features` of each image, inside its mask."""

    levels: int = 32
    features: str | Sequence[str] | None = "all"
    offsets: Sequence[Sequence[int]] | None = None
    value_range: tuple[float, float] | None = None
    bin_width: float | None = None

    def describe(self, image: Pixels, mask: Pixels | None) -> Values:
        return glcm_features(image, mask=mask, **self.get_params())


@dataclass(repr=False, eq=False)
class WaveletFeatures(ImageFeatures):
    """`lesionkit.wavelet_features` of each image, inside its mask: the published 48 by default.

    >>> from lesionkit.learn import WaveletFeatures
    >>> WaveletFeatures().fit_transform([lk.phantom((64, 64)).image]).shape
    (1, 48)
    """

    scales: int = 4
    levels: int = 32
    features: str | Sequence[str] | None = None

    def describe(self, image: Pixels, mask: Pixels | None) -> Values:
        return wavelet_features(image, mask=mask, **self.get_params())


class IntensityFeatures(ImageFeatures):
    """First-order statistics inside the mask, in the image's own units."""

    def describe(self, image: Pixels, mask: Pixels | None) -> Values:
        return intensity_features(image, mask)


@dataclass(repr=False, eq=False)
class RegionalFeatures(ImageFeatures):
    """Wavelet, GLCM and intensity features of zones of the body, and of zones in and around the
    mask, with the mask's shape and place. They do not depend on the scanner's unit.

    Args:
        max_side: Larger images are halved until they fit, since zones are measured in pixels.
    """

    max_side: int = REGIONAL_MAX_SIDE

    def describe(self, image: Pixels, mask: Pixels | None) -> Values:
        return regional_features(image, mask, check.integer("max_side", self.max_side, 8, 2**31))
