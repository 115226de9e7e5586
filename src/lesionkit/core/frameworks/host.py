"""The kinds of array that callers bring, and the few things done to them outside a backend."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.backends import BACKENDS, CPU, REFERENCE, Backend
from lesionkit.core.memory import may_be_one_memory
from lesionkit.core.types import Array, BackendName


class Framework:
    """NumPy arrays. Subclasses adapt other kinds."""

    place = "host memory"
    on_host = True
    is_lazy = False
    #: For the few functions that NumPy, CuPy and torch all spell alike.
    xp: Any = np

    def adopt(self, name: str, array: Any) -> Array:
        """The caller's array as the backends take it, without a copy."""
        if type(array) is np.ndarray:
            return array
        if is_dask(array):
            raise TypeError(
                f"{name} is a Dask array, which this call cannot take; pass {name}.compute()"
            )
        refuse_masked(name, array)
        if isinstance(array, str) or hasattr(array, "__fspath__"):
            raise TypeError(f"{name} is the path {array!r}; load it first with lesionkit.read()")
        if hasattr(array, "get_fdata"):
            raise TypeError(f"{name} is a nibabel image; read its file with lesionkit.read()")
        if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
            return np.from_dlpack(array)
        return np.asarray(array)

    def adopt_output(self, array: Any) -> Array:
        """As `adopt`, but what is written into the result must reach the caller's array."""
        adopted = self.adopt("out", array)
        if adopted is array or np.may_share_memory(adopted, self.adopt("out", array)):
            return adopted
        raise cannot_be_written(array)

    def export(self, array: Array) -> Any:
        """A result as the caller's kind of array."""
        return array

    def backend(self, name: BackendName) -> Backend:
        if name is None or name == "cpu":
            return CPU
        if check.one_of("backend", name, BACKENDS) == "numpy":
            return REFERENCE
        raise ValueError(
            f"backend={name!r} needs an array on a GPU, but this one is in {self.place}; "
            "move it there first, for example with cupy.asarray()"
        )

    def dtype(self, array: Array) -> np.dtype[Any]:
        return array.dtype

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return np.empty(shape, dtype)

    def empty_like(self, array: Array, dtype: Any) -> Array:
        """In the memory order of `array`."""
        return np.empty_like(array, dtype)

    def table(self, values: Any) -> Array:
        return np.array(values, np.float64, order="C")

    def astype(self, array: Array, dtype: Any, copy: bool = True) -> Array:
        return array.astype(dtype, copy=copy)

    def permute(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def broadcast(self, array: Array, shape: tuple[int, ...]) -> Array:
        return np.broadcast_to(array, shape)

    def keep_where(self, mask: Array, array: Array) -> Array:
        """`array` inside the mask and zero outside, even where it is NaN."""
        return self.xp.where(mask, array, 0) if self.dtype(array).kind == "f" else array * mask

    def is_aligned(self, array: Array) -> bool:
        return array.flags.aligned

    def can_write(self, array: Array) -> bool:
        return array.flags.writeable and not repeats_a_pixel(array.shape, array.strides)

    def may_overlap(self, a: Array, b: Array) -> bool:
        return np.may_share_memory(a, b) or may_be_one_memory(a, b)

    def to_numpy(self, array: Array) -> Array:
        return array


class TorchOnHost(Framework):
    """CPU tensors share their memory with NumPy arrays in both directions."""

    def adopt(self, name: str, array: Any) -> Array:
        if array.dtype is sys.modules["torch"].bfloat16:
            array = array.float()
        return array.numpy(force=True)

    def export(self, array: Array) -> Any:
        return sys.modules["torch"].from_numpy(array)


NUMPY = Framework()


def is_dask(array: Any) -> bool:
    return hasattr(array, "__dask_keys__") and hasattr(array, "numblocks")


def refuse_masked(name: str, array: Any) -> None:
    """NumPy would drop the mask without a word."""
    if "numpy.ma" in sys.modules and _holds_masked(array):
        raise TypeError(
            f"{name} is or holds a masked array; pass its .data, and the inverse of its .mask "
            "as mask="
        )


def _holds_masked(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and hasattr(value[0], "__len__") and any(map(_holds_masked, value))
    return isinstance(value, np.ma.MaskedArray)


def repeats_a_pixel(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    return 0 in strides and any(n > 1 and not s for n, s in zip(shape, strides, strict=True))


def cannot_be_written(out: Any) -> TypeError:
    return TypeError(
        f"out is a {type(out).__name__} of {getattr(out, 'dtype', 'values')}, which cannot be "
        "written in place; omit out=, and copy the result into it"
    )
