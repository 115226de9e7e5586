"""Where a region lies."""

import numpy as np

from lesionkit.reference.radiomics.records import BoxColumn
from lesionkit.reference.types import Array


def pixels_of(labels: Array, label: float) -> Array:
    """True where `labels` is `label`; or with a `label` of 0, where it is finite and not 0."""
    if label:
        return labels == np.float64(label) if labels.dtype.kind == "f" else labels == int(label)
    if labels.dtype.kind == "f":
        return (labels != 0) & np.isfinite(labels)
    return labels.astype(bool)


def bounding_box(labels: Array, label: float, out: Array) -> None:
    """The box of `pixels_of` in z, y, x order, or zeros. `out` is (count, BoxColumn.count)."""
    out[...] = 0
    for i in range(len(labels)):
        positions = np.argwhere(np.array(pixels_of(labels[i], label), ndmin=3))
        if len(positions):
            out[i, BoxColumn.start : BoxColumn.stop] = positions.min(axis=0)
            out[i, BoxColumn.stop :] = positions.max(axis=0) + 1
