"""Where a region lies."""

import numpy as np

from lesionkit.reference.radiomics.records import BoxColumn
from lesionkit.reference.types import Array


def pixels_of(labels: Array, label: float) -> Array:
    """True where `labels` is `label`; or with a `label` of 0, where it is finite and not 0."""
    if label:
        return labels == np.min_scalar_type(int(label)).type(label)
    if labels.dtype.kind == "f":
        return (labels != 0) & np.isfinite(labels)
    return labels.astype(bool)


def bounding_box(labels: Array, label: float, out: Array) -> None:
    """The box of `pixels_of` in z, y, x order, their number, and how many of them are 1.

    `out` is (count, BoxColumn.count), and all 0 if there is no such pixel.
    """
    out[...] = 0
    for i in range(len(labels)):
        inside = pixels_of(labels[i], label)
        positions = np.argwhere(np.array(inside, ndmin=3))
        if len(positions):
            out[i, BoxColumn.start : BoxColumn.stop] = positions.min(axis=0)
            out[i, BoxColumn.stop : BoxColumn.pixels] = positions.max(axis=0) + 1
            out[i, BoxColumn.pixels] = len(positions)
            out[i, BoxColumn.ones] = (inside & (labels[i] == 1)).sum()
