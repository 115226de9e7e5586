"""Runs the CUDA kernels on the host, under a strict stand-in for CuPy."""

import contextlib
import sys
from unittest import mock

from emulator import fake_cupy
from emulator.build import controls, kernels
from lesionkit.core.frameworks import devices

__all__ = ["controls", "emulated_gpu", "fake_cupy", "kernels"]


@contextlib.contextmanager
def emulated_gpu(reverse=False, with_kernels=True):
    """Inside, `fake_cupy` is CuPy and the emulator is lesionkit's CUDA module."""
    controls().emulator_reverse(reverse)
    module, real_cupy = kernels() if with_kernels else None, sys.modules.get("cupy")
    sys.modules["cupy"] = fake_cupy
    try:
        with mock.patch.object(devices, "cuda_module", lambda: module):
            yield
    finally:
        del sys.modules["cupy"]
        if real_cupy:
            sys.modules["cupy"] = real_cupy
