"""From images to a table of features, with no need of scikit-learn."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lesionkit.core import checks as check
from lesionkit.core.color import AlreadyGray
from lesionkit.learn.samples import Pixels, Sample, naming
from lesionkit.learn.texture.regional import Values, regional_features
from lesionkit.ops.texture import glcm_features, wavelet_features

#: Takes a grey image, and `mask` by name.
Describer = Callable[..., Values]
REGIONAL_MAX_SIDE = 384


def intensity_features(image: Pixels, mask: Pixels | None) -> Values:
    names = ["mean", "std", "skewness", "kurtosis", "min", "p10", "median", "p90", "max"]
    names = [f"intensity_{name}" for name in names]
    values = (image.ravel() if mask is None else image[mask]).astype(np.float64)
    values = values[np.isfinite(values)]
    if values.size == 0:
        return dict.fromkeys(names, math.nan)
    mean, deviation = values.mean(), values.std()
    scores = (values - mean) / (deviation or 1)
    squares = scores * scores
    moments = [mean, deviation, np.mean(squares * scores), np.mean(squares * squares)]
    ranks = np.percentile(values, [0, 10, 50, 90, 100])
    return dict(zip(names, [*moments, *ranks], strict=True))


FEATURE_SETS: dict[str, Describer] = {
    "regional": functools.partial(regional_features, max_side=REGIONAL_MAX_SIDE),
    "published": wavelet_features,
    "glcm": functools.partial(glcm_features, features="all"),
    "intensity": intensity_features,
}


def describers_of(features: Any) -> list[Describer]:
    """Takes the name of a set, or several."""
    names = [features] if check.is_scalar(features) else features
    if len(names) == 0:
        raise ValueError(f"features is empty; name one or more of {', '.join(FEATURE_SETS)}")
    return [FEATURE_SETS[check.one_of("features", name, FEATURE_SETS)] for name in names]


class FeatureTable(NamedTuple):
    names: list[str]
    rows: NDArray[np.float64]


def feature_table(
    describers: Sequence[Describer],
    samples: list[Sample],
    names: list[str] | None = None,
    upright: bool = True,
) -> FeatureTable:
    """The names, and a row for each sample. Every sample must give the same features."""
    rows = []
    for position, sample in enumerate(samples):
        with naming(samples, position):
            image, mask = sample.load(upright)
            values: Values = {}
            with AlreadyGray():
                for describe in describers:
                    values |= describe(image, mask=mask)
            names = names or list(values)
            if list(values) != names:
                raise ValueError(
                    f"an image of shape {image.shape} gives {len(values)} features where "
                    f"{len(names)} are expected; use only slices or only volumes, and masks for "
                    "all or for none"
                )
            rows.append(np.fromiter(values.values(), np.float64))
    return FeatureTable(names or [], np.array(rows))
