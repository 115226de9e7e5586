"""Values as labels: whole numbers in the smallest type that holds them."""

from typing import Any

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.types import Array

#: Few enough to stay in the cache.
_VALUES_AT_ONCE = 2**19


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
    planes = labels.reshape(-1, *labels.shape[-2:])
    step = max(_VALUES_AT_ONCE // max(planes[:1].size, 1), 1)
    for start in range(0, len(planes), step):
        values = planes[start : start + step].ravel()
        # `np.unique` would import `numpy.ma`, which takes as long as reading a scan.
        found.update(_run_starts(np.sort(_run_starts(values))).tolist())
    return found - {0}


def _run_starts(values: Array) -> Array:
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
