"""`lesionkit.radiomics` as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from lesionkit.biomarkers.settings import Aggregate, Normalization, NormalizedOver, Preset
from lesionkit.core.types import BackendName, Spacing
from lesionkit.learn.samples import Sample, as_samples, describe, named
from lesionkit.learn.texture.features import ImageFeatures
from lesionkit.learn.texture.radiomics_describer import RadiomicsDescriber

_UNITS = {"mm": "has a spacing in millimetres", "px": "has no spacing"}


@dataclass(repr=False, eq=False, kw_only=True)
class RadiomicsFeatures(ImageFeatures):
    """`lesionkit.radiomics` of each (image, mask) pair, whose options are its parameters.

    A feature that is undefined is NaN, so follow it with an imputer. Samples must be alike: all
    2-D or all 3-D, and with a spacing for all or for none. `TextureClassifier` takes it as its
    `features`.

    Args:
        label: One value of the mask, since each sample has one row.
        n_jobs: How many samples are measured at once, as in scikit-learn. Each call uses every
            core anyway, so this pays where reading the files takes most of the time.

    Attributes:
        feature_names_: The columns.
        kind_: The number of axes, and the unit of lengths: "mm" or "px".

    >>> from lesionkit.learn import RadiomicsFeatures
    >>> head = lk.phantom((32, 64, 64))
    >>> RadiomicsFeatures(bin_width=10).fit_transform([(head.image, head.lesion)]).shape
    (1, 170)
    """

    label: int | None = None
    families: str | Sequence[str] | None = None
    levels: int | None = None
    bin_width: float | None = None
    resample: float | Sequence[float] | None = None
    value_range: Sequence[float | None] | None = None
    outliers: float | None = None
    filters: Any = ()
    preset: Preset = "ibsi"
    normalize: Normalization | None = None
    normalize_over: NormalizedOver = "image"
    normalize_scale: float = 1.0
    order: Literal[0, 1, 3] | None = None
    round_values: bool | None = None
    bin_origin: float | None = None
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    filter_levels: int | None = None
    slice_axis: int | None = None
    merge_slices: bool = False
    aggregate: Aggregate = "mean"
    spacing: Spacing = None
    backend: BackendName = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        describer, samples = self.describer(), as_samples(X)
        with named(describe(samples, 0)):
            found = describer.measure(*samples[0].read())
        self.feature_names_, self.kind_ = list(found), _kind_of(found.diagnostics)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        describer, samples = self.describer(), as_samples(X)
        rows = Parallel(self.n_jobs)(
            delayed(self._row)(describer, sample, describe(samples, position))
            for position, sample in enumerate(samples)
        )
        return np.array(rows)

    def describer(self) -> RadiomicsDescriber:
        """The checked parameters."""
        options = self.get_params()
        del options["n_jobs"]
        return RadiomicsDescriber.checked(**options)

    def _row(self, describer: RadiomicsDescriber, sample: Sample, name: str) -> NDArray[np.float64]:
        with named(name):
            found = describer.measure(*sample.read())
            (axes, unit), (fitted_axes, fitted_unit) = _kind_of(found.diagnostics), self.kind_
            if unit != fitted_unit:
                raise ValueError(
                    f"it {_UNITS[unit]}, but the first image in fitting {_UNITS[fitted_unit]}, so "
                    "their sizes do not compare; give each a spacing, or pass spacing="
                )
            if axes != fitted_axes or list(found) != self.feature_names_:
                raise ValueError(
                    f"it is {axes}-D and gives {len(found)} features, but the first image in "
                    f"fitting is {fitted_axes}-D and gave {len(self.feature_names_)}; use only "
                    "slices or only volumes, and fit again after changing a parameter"
                )
        return np.fromiter(found.values(), np.float64)


def _kind_of(diagnostics: dict[str, Any]) -> tuple[int, str]:
    return len(diagnostics["spacing"]), diagnostics["unit"]
