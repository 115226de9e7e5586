"""`lesionkit.radiomics` of a sample, with no need of scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lesionkit.biomarkers.api import Radiomics, measure
from lesionkit.biomarkers.boxes import checked_label
from lesionkit.biomarkers.settings import Settings, checked_settings
from lesionkit.core import checks as check
from lesionkit.core.color import ColorImageError
from lesionkit.core.types import BackendName, Spacing
from lesionkit.ops.filters import to_gray


@dataclass(frozen=True)
class RadiomicsDescriber:
    """Unlike the other describers, it takes an image as it was read, since it needs the spacing."""

    settings: Settings
    label: int | None
    spacing: Spacing
    backend: BackendName

    is_radiomics = True

    @classmethod
    def checked(
        cls, label: Any = None, spacing: Spacing = None, backend: BackendName = None, **options: Any
    ) -> Self:
        if isinstance(label, str) or not check.is_scalar(label):
            raise ValueError(
                f"label must be one number, since each sample has one row, not {label!r}; for "
                "several, join a RadiomicsFeatures for each with scikit-learn's make_union"
            )
        label = None if label is None else checked_label("label", label)
        return cls(checked_settings(**options), label, spacing, backend)

    def options(self) -> dict[str, Any]:
        """As JSON, which `checked` takes again on any machine."""
        spacing = None if self.spacing is None else np.asarray(self.spacing).tolist()
        return self.settings.options() | {"label": self.label, "spacing": spacing}

    def measure(self, image: Any, mask: Any) -> Radiomics:
        if mask is None:
            raise ValueError("radiomics needs a mask; give each sample as a pair (image, mask)")
        options = self.settings, self.label, self.spacing, self.backend
        try:
            return measure(image, mask, *options)
        except ColorImageError as error:
            return measure(to_gray(image, channel_axis=error.axis), mask, *options)

    def __call__(self, image: Any, mask: Any) -> dict[str, float]:
        """The names begin as "3d_mm_" does, so that a model refuses images of another kind."""
        found = self.measure(image, mask)
        kind = f"{len(found.diagnostics['spacing'])}d_{found.diagnostics['unit']}"
        return {f"{kind}_{name}": value for name, value in found.items()}
