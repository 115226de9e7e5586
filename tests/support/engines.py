"""Every way that an operation can run, behind one interface on NumPy arrays."""

import contextlib
import copy
import dataclasses
import functools
import importlib
import inspect
import os

import numpy as np

import lesionkit as lk
from emulator import emulated_gpu
from lesionkit import _cpu
from lesionkit.bench.gpu import usable_cupy


@contextlib.contextmanager
def cpu_settings(isa=None, threads=None):
    before = _cpu.isa(), lk.get_num_threads()
    _cpu.set_isa(isa or before[0])
    lk.set_num_threads(threads or before[1])
    try:
        yield
    finally:
        _cpu.set_isa(before[0])
        lk.set_num_threads(before[1])


class Engine:
    """`engine.kmeans(...)` is `lk.kmeans(...)` on this engine."""

    def __init__(self, name, backend, isa=None, threads=None):
        self.name, self.backend, self.isa, self.threads = name, backend, isa, threads

    def __getattr__(self, operation):
        if operation not in lk.__all__:
            raise AttributeError(operation)
        return functools.partial(self.call, getattr(lk, operation))

    def call(self, operation, *args, **options):
        with cpu_settings(self.isa, self.threads):
            result = operation(*args, **options, **self.choice_of_backend(operation))
            getattr(result, "memberships", None)  # lazy, so it must be computed here
            return result

    def choice_of_backend(self, operation):
        return {"backend": self.backend} if takes_backend(operation) else {}


@functools.cache
def takes_backend(operation):
    return "backend" in inspect.signature(operation).parameters


class DeviceEngine(Engine):
    """Moves the arguments to a GPU, real or emulated, and checks that the results stay there."""

    def __init__(self, name, backend, gpu, *arrays):
        """`arrays` are the array type and the moves to and from the GPU; by default CuPy's."""
        super().__init__(name, backend)
        self.gpu, self.arrays = gpu, arrays

    def call(self, operation, *args, **options):
        with self.gpu():
            cupy = importlib.import_module("cupy")
            kind, to_gpu, to_host = self.arrays or (cupy.ndarray, cupy.asarray, cupy.ndarray.get)

            def upload(value):
                if isinstance(value, lk.Image):
                    return lk.Image(upload(value.array), value.spacing, value.geometry)
                return to_gpu(value) if isinstance(value, np.ndarray) else value

            def download(value):
                if isinstance(value, lk.Image):
                    return lk.Image(download(value.array), value.spacing, value.geometry)
                if isinstance(value, np.ndarray):  # a GPU holds no text
                    assert value.dtype.kind == "U", "a result came back on the host"
                if not isinstance(value, kind):
                    return value
                return to_host(value) if value.ndim else to_host(value).item()

            images = 2 if operation in (lk.dice, lk.iou, lk.hausdorff, lk.regions) else 1
            args = [
                np.array(a) if isinstance(a, list) and i < images else a for i, a in enumerate(args)
            ]
            options = map_arrays(upload, options) | self.choice_of_backend(operation)
            result = operation(*map_arrays(upload, args), **options)
            return map_arrays(download, result)


def map_arrays(convert, value):
    """Converts the arrays inside lists, dicts and lesionkit's results."""
    if isinstance(value, list):
        return [map_arrays(convert, item) for item in value]
    if isinstance(value, dict):
        converted = copy.copy(value)
        converted.update({key: map_arrays(convert, item) for key, item in value.items()})
        if hasattr(value, "__dict__"):
            vars(converted).update(map_arrays(convert, vars(value)))
        return converted
    if isinstance(value, lk.Image) or not dataclasses.is_dataclass(value):
        return convert(value)
    getattr(value, "memberships", None)
    converted = object.__new__(type(value))
    vars(converted).update(map_arrays(convert, vars(value)))
    return converted


REFERENCE = Engine("numpy", "numpy")
CPU_ENGINES = [Engine(isa, "cpu", isa, threads=3) for isa in _cpu.available_isas()]
EMULATOR = DeviceEngine("emulator", None, emulated_gpu)
EMULATOR_REVERSED = DeviceEngine("emulator reversed", None, lambda: emulated_gpu(reverse=True))
FALLBACK = DeviceEngine("fake cupy", None, lambda: emulated_gpu(with_kernels=False))
GPU_ENGINES = [
    DeviceEngine(name, backend, contextlib.nullcontext)
    for name, backend in (("cuda", None), ("cupy", "cupy"))
    if usable_cupy()
]

_SETS = {
    "cpu": CPU_ENGINES,
    "emulator": [EMULATOR, EMULATOR_REVERSED, FALLBACK],
    "gpu": GPU_ENGINES,
    "cuda": GPU_ENGINES[:1],
}
#: LESIONKIT_TEST_ENGINES narrows a run to some of these sets, as in "cpu" or "cpu,gpu".
_CHOSEN = os.environ.get("LESIONKIT_TEST_ENGINES", "cpu,emulator,gpu").split(",")
KERNEL_ENGINES = [engine for name in _CHOSEN for engine in _SETS[name]]
assert KERNEL_ENGINES, f"no engine of {_CHOSEN} runs here, so the tests would compare nothing"
ENGINES = [REFERENCE, *KERNEL_ENGINES]
