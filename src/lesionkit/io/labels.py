"""Values as labels: whole numbers in the smallest type that holds them."""

from typing import Any

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.types import Array


def as_labels(values: Array) -> Array:
    if values.dtype.kind == "f":
        rounded = np.rint(values)
        if not np.isfinite(values).all() or (np.abs(values - rounded) > 0.01).any():
            raise ValueError("its values are not whole numbers; threshold it first")
        values = rounded
    return values.astype(dtype_for(int(values.min()), int(values.max())), copy=False)


def dtype_for(low: int, high: int) -> np.dtype[Any]:
    for dtype in map(np.dtype, (np.uint8, np.uint16, np.int32)):
        if dtypes.holds(dtype, low, high):
            return dtype
    raise ValueError(f"its labels run from {low} to {high}, which is beyond 32 bits")


def labels_in(labels: Array) -> set[int]:
    """A label begins wherever a value differs from the one before it, and those places are few."""
    found: set[int] = set()
    for values in map(np.ravel, labels.reshape(-1, *labels.shape[-2:])):
        found.update([values[0].item(), *np.unique(values[1:][values[1:] != values[:-1]]).tolist()])
    return found - {0}
