"""Arrays on a GPU. This module is imported only when one is passed."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVarTuple

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.backends import BACKENDS, Backend
from lesionkit.core.extras import require
from lesionkit.core.frameworks.host import Framework, cannot_be_written, repeats_a_pixel
from lesionkit.core.types import Array, BackendName

Arguments = TypeVarTuple("Arguments")


@functools.cache
def cuda_module() -> Any:
    """The compiled kernels, or None if they were not built. Loading them does not start CUDA."""
    try:
        return importlib.import_module("lesionkit._cuda")
    except ModuleNotFoundError:
        return None


class DeviceBackend(Backend):
    """Runs each operation with its CUDA kernel, or else as the reference on CuPy."""

    def __init__(self, framework: "DeviceFramework", kernels: Any, may_fall_back: bool) -> None:
        self._framework, self._kernels, self._may_fall_back = framework, kernels, may_fall_back

    def run(self, definition: Callable[[*Arguments], None], *args: *Arguments) -> None:
        framework, kernel = self._framework, getattr(self._kernels, definition.__name__, None)
        if kernel is not None:
            kernel(framework.index, framework.stream(), framework.scratch, *args)
        elif self._may_fall_back:
            self._on_cupy(definition, *args)
        else:
            raise ValueError(
                f"{definition.__name__} has no CUDA kernel; leave backend=None to run it on CuPy"
            )

    def _on_cupy(self, definition: Callable[..., None], *args: Any) -> None:
        cupy, framework = require("cupy", "cuda13"), self._framework

        def shared(value: Any) -> Any:
            if hasattr(value, "_fields"):
                return type(value)(*map(shared, value))
            return framework.to_cupy(cupy, value) if hasattr(value, "shape") else value

        with cupy.cuda.Device(framework.index), framework.cupy_stream(cupy):
            definition(*map(shared, args))


class DeviceFramework(Framework):
    on_host = False

    def __init__(self, xp: Any, index: int) -> None:
        self.xp, self.index, self.place = xp, index, f"the memory of GPU {index}"

    def backend(self, name: BackendName) -> Backend:
        if name is not None and check.one_of("backend", name, BACKENDS) in ("cpu", "numpy"):
            raise ValueError(
                f"backend={name!r} needs an array in host memory, but this one is in {self.place}; "
                "copy it first, with .get() or .cpu()"
            )
        kernels = None if name == "cupy" else cuda_module()
        if name == "cuda" and kernels is None:
            raise ValueError(
                "backend='cuda' was not built; install lesionkit with nvcc on the PATH"
            )
        return DeviceBackend(self, kernels, may_fall_back=name != "cuda")

    def scratch(self, size: int) -> Array:
        return self.empty((max(size, 1),), np.uint8)

    def empty_like(self, array: Array, dtype: Any) -> Array:
        return self.empty(tuple(array.shape), dtype)

    def is_aligned(self, array: Array) -> bool:
        return True

    def adopt_output(self, array: Any) -> Array:
        if "bfloat16" in str(getattr(array, "dtype", "")):
            raise cannot_be_written(array)
        return self.adopt("out", array)

    def can_write(self, array: Any) -> bool:
        strides = array.stride() if hasattr(array, "stride") else array.strides
        return not repeats_a_pixel(array.shape, strides)

    def stream(self) -> int:
        """The handle of the caller's current stream."""
        raise NotImplementedError

    def to_cupy(self, cupy: Any, array: Array) -> Array:
        return array

    def cupy_stream(self, cupy: Any) -> Any:
        """Makes the caller's stream CuPy's current one."""
        return contextlib.nullcontext()


class CupyFramework(DeviceFramework):
    """CuPy arrays, and through CuPy whatever offers DLPack or the CUDA array interface."""

    def __init__(self, index: int, result_namespace: Any = None) -> None:
        super().__init__(require("cupy", "cuda13"), index)
        self._result_namespace = result_namespace

    def adopt(self, name: str, array: Any) -> Array:
        cupy = self.xp
        current = cupy.cuda.runtime.getDevice()
        if current != self.index:
            raise ValueError(
                f"{name} is on GPU {self.index}, but the current device is {current}; "
                f"make the call inside `with cupy.cuda.Device({self.index}):`"
            )
        if isinstance(array, cupy.ndarray):
            return array
        # Both wait for the stream on which the producer is still writing.
        return cupy.from_dlpack(array) if hasattr(array, "__dlpack__") else cupy.asarray(array)

    def export(self, array: Array) -> Any:
        return self._result_namespace.from_dlpack(array) if self._result_namespace else array

    def stream(self) -> int:
        return self.xp.cuda.get_current_stream().ptr

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype)

    def table(self, values: Any) -> Array:
        return self.xp.array(values, np.float64, order="C")

    def broadcast(self, array: Array, shape: tuple[int, ...]) -> Array:
        return self.xp.broadcast_to(array, shape)

    def may_overlap(self, a: Array, b: Array) -> bool:
        return bool(self.xp.may_share_memory(a, b))

    def to_numpy(self, array: Any) -> Array:
        return array.get()


class TorchFramework(DeviceFramework):
    def __init__(self, device: Any) -> None:
        super().__init__(sys.modules["torch"], device.index)
        self._device = device

    def adopt(self, name: str, array: Any) -> Array:
        return (array.float() if array.dtype is self.xp.bfloat16 else array).detach()

    def stream(self) -> int:
        return self.xp.cuda.current_stream(self._device).cuda_stream

    def dtype(self, array: Array) -> np.dtype[Any]:
        return np.dtype(str(array.dtype).removeprefix("torch."))

    def _own(self, dtype: Any) -> Any:
        return getattr(self.xp, np.dtype(dtype).name)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=self._own(dtype), device=self._device)

    def table(self, values: Any) -> Array:
        values = (
            values
            if isinstance(values, self.xp.Tensor)
            else self.xp.from_numpy(super().table(values))
        )
        return values.to(self._device, self.xp.float64, copy=True).contiguous()

    def astype(self, array: Any, dtype: Any, copy: bool = True) -> Array:
        return array.to(self._own(dtype), copy=copy)

    def permute(self, array: Any, axes: Sequence[int]) -> Array:
        return array.permute(axes)

    def broadcast(self, array: Any, shape: tuple[int, ...]) -> Array:
        return array.expand(shape)

    def keep_where(self, mask: Array, array: Array) -> Array:
        if array.dtype is self.xp.uint16:  # torch can store it, but not compute with it
            return super().keep_where(mask, array.view(self.xp.int16)).view(array.dtype)
        return super().keep_where(mask, array)

    def may_overlap(self, a: Any, b: Any) -> bool:
        return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()

    def to_numpy(self, array: Any) -> Array:
        return array.numpy(force=True)

    def to_cupy(self, cupy: Any, array: Array) -> Array:
        return cupy.from_dlpack(array)

    def cupy_stream(self, cupy: Any) -> Any:
        return cupy.cuda.ExternalStream(self.stream(), self.index)


def cupy_framework_of(array: Any) -> CupyFramework:
    cupy = require("cupy", "cuda13")
    if isinstance(array, cupy.ndarray):
        return CupyFramework(array.device.id)
    if not hasattr(array, "__dlpack_device__"):
        address = array.__cuda_array_interface__["data"][0]
        return CupyFramework(cupy.cuda.runtime.pointerGetAttributes(address).device)
    namespace = array.__array_namespace__() if hasattr(array, "__array_namespace__") else None
    return CupyFramework(array.__dlpack_device__()[1], namespace)
