"""Finds the framework, and so the backends, that suit a caller's array."""

import importlib
import sys
from typing import Any

import numpy as np

from lesionkit.core.frameworks.host import NUMPY, Framework, TorchOnHost, is_dask
from lesionkit.core.types import Array

#: DLPack's numbers for device memory and managed memory.
_DLPACK_CUDA = (2, 13)
_TORCH_ON_HOST = TorchOnHost()


def framework_of(array: Any, takes_dask: bool = False) -> Framework:
    if type(array) is np.ndarray:
        return NUMPY
    if is_dask(array):
        return _lazy().DASK if takes_dask else NUMPY
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        if array.device.type == "cpu":
            return _TORCH_ON_HOST
        if array.device.type != "cuda":
            raise TypeError(
                f"a tensor on {array.device} cannot be used; move it with .cpu() or .cuda()"
            )
        return _devices().TorchFramework(array.device)
    if hasattr(array, "__dlpack_device__"):
        on_gpu = array.__dlpack_device__()[0] in _DLPACK_CUDA
    else:
        on_gpu = hasattr(array, "__cuda_array_interface__")
    return _devices().cupy_framework_of(array) if on_gpu else NUMPY


def _lazy() -> Any:
    return importlib.import_module("lesionkit.core.chunked.framework")


def _devices() -> Any:
    return importlib.import_module("lesionkit.core.frameworks.devices")


def to_numpy(array: Any) -> Array:
    """The values as a bare NumPy array."""
    framework = framework_of(array)
    return framework.to_numpy(framework.adopt("array", array))
