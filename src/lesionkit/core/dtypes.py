"""Brings any real dtype to one that the kernels run on, without loss."""

from typing import Any

import numpy as np

from lesionkit.core.frameworks.host import Framework
from lesionkit.core.types import Array

PIXELS = frozenset(map(np.dtype, ("uint8", "uint16", "int16", "float32", "float64")))
PIXELS_AND_BOOL = PIXELS | {np.dtype("bool")}
PIXELS_AND_LABELS = PIXELS_AND_BOOL | {np.dtype("int32")}
MASKS = frozenset(map(np.dtype, ("bool", "uint8")))

_EXACT_IN_FLOAT64 = 2**53


def require_real(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "buif":
        raise TypeError(f"{name} must hold real numbers, but its dtype is {dtype}")


def holds(dtype: np.dtype[Any], low: float, high: float) -> bool:
    if dtype.kind == "f":
        return True
    values = 2 if dtype.kind == "b" else 256**dtype.itemsize
    least = -values // 2 if dtype.kind == "i" else 0
    return least <= low and high < least + values


def to_native(name: str, array: Array, framework: Framework, native: frozenset[Any]) -> Array:
    """`array` itself if it can be used as it is. A Dask image is converted a chunk at a time."""
    dtype = framework.dtype(array)
    if dtype in native and framework.is_aligned(array):
        return array
    require_real(name, dtype)
    if native is MASKS:
        return (array != 0) & (abs(array) < np.inf) if dtype.kind == "f" else array != 0
    if framework.is_lazy:
        return array
    dtype = dtype.newbyteorder("=")
    if dtype in native:
        return framework.astype(array, dtype)
    if dtype.kind == "b":
        return framework.astype(array, np.uint8)
    if dtype == np.int8:
        return framework.astype(array, np.int16)
    if dtype == np.float16:
        return framework.astype(array, np.float32)
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            narrow = framework.astype(array, np.float64)
        if not np.array_equal(narrow, array, equal_nan=True):
            raise ValueError(f"{name} is {dtype} and would lose digits; convert it to float64")
        return narrow

    low, high = int(array.min()), int(array.max())
    for candidate in map(np.dtype, ("uint16", "int16", "int32")):
        if candidate in native and holds(candidate, low, high):
            return framework.astype(array, candidate)
    if max(-low, high) > _EXACT_IN_FLOAT64:
        raise ValueError(
            f"{name} holds integers from {low} to {high}, and those beyond 2**53 cannot be "
            "processed exactly; rescale it or convert it to float64"
        )
    return framework.astype(array, np.float64)


def from_native(array: Array, dtype: np.dtype[Any], framework: Framework) -> Array:
    """Back to the caller's dtype, rounding to nearest."""
    if dtype.kind != "f" and framework.dtype(array).kind == "f":
        array = array.round()
    return framework.astype(array, dtype)
