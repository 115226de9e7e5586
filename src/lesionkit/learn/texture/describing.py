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
RADIOMICS = "radiomics"
_NAMES = (*FEATURE_SETS, RADIOMICS)


def describers_of(features: Any) -> list[Describer]:
    """Takes the name of a set, a `RadiomicsFeatures`, or several."""
    sets = [features] if check.is_scalar(features) else features
    if len(sets) == 0:
        raise ValueError(f"features is empty; name one or more of {', '.join(_NAMES)}")
    describers = list(map(_describer_of, sets))
    if sum(map(_is_radiomics, describers)) > 1:
        raise ValueError("features may hold only one set of radiomics, as their names would clash")
    return describers


def as_saved(features: Any) -> Any:
    """As JSON that `describers_of` takes, in which a `RadiomicsFeatures` is a dict of options."""
    if isinstance(features, str):
        return features
    sets = [features] if check.is_scalar(features) else features
    return [each.describer().options() if hasattr(each, "describer") else each for each in sets]


def _describer_of(features: Any) -> Describer:
    if hasattr(features, "describer"):
        return features.describer()
    is_saved = isinstance(features, dict)
    if not is_saved and check.one_of("features", features, _NAMES) != RADIOMICS:
        return FEATURE_SETS[features]
    # `lesionkit predict` starts sooner without it.
    from lesionkit.learn.texture.radiomics_describer import RadiomicsDescriber

    return RadiomicsDescriber.checked(**(features if is_saved else {}))


def _is_radiomics(describer: Describer) -> bool:
    return getattr(describer, "is_radiomics", False)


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
            read = Sample(*sample.read())
            image, mask = read.load(upright)
            values: Values = {}
            for describe in describers:
                if _is_radiomics(describe):
                    values |= describe(read.image, read.mask)
                    continue
                with AlreadyGray():
                    values |= describe(image, mask=mask)
            names = names or list(values)
            if list(values) != names:
                raise ValueError(
                    f"an image of shape {image.shape} gives {len(values)} features where "
                    f"{len(names)} are expected; use only slices or only volumes, and masks for "
                    "all or for none; radiomics also needs a spacing for all or for none"
                )
            rows.append(np.fromiter(values.values(), np.float64))
    return FeatureTable(names or [], np.array(rows))
