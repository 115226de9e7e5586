"""Arrays on a GPU: interchange, streams, the fallback, and the emulator's eye for faults."""

import dataclasses
import importlib
import types
from unittest import mock

import numpy as np
import pytest
import torch

import lesionkit as lk
from emulator import controls, emulated_gpu, fake_cupy, kernels
from lesionkit.bench.suite import run_workload
from lesionkit.bench.workloads import WORKLOADS
from lesionkit.core import frameworks as backends
from lesionkit.core.frameworks import devices
from support.engines import EMULATOR, EMULATOR_REVERSED, KERNEL_ENGINES, REFERENCE, DeviceEngine
from support.images import scene, span
from support.processes import run_python
from support.table import ROWS

pytestmark = [
    pytest.mark.plain_build,
    pytest.mark.skipif(EMULATOR not in KERNEL_ENGINES, reason="the emulator is left out"),
]
cupy = fake_cupy


@pytest.fixture
def gpu():
    with emulated_gpu():
        yield


@pytest.mark.parametrize(
    ("file", "call"),
    [
        ("separable.cu", lambda e, x: e.gaussian_filter(x, 1)),
        ("bilateral.cu", lambda e, x: e.bilateral_filter(x, 0.3, 1)),
        ("block.cuh", lambda e, x: e.dice(x > 0, x > 1)),
    ],
)
def test_the_emulator_catches_a_removed_barrier(file, call):
    image = scene((40, 200), "float32")
    expected = call(REFERENCE, image)
    assert np.allclose(call(EMULATOR, image), expected, atol=1e-5)
    controls().emulator_remove_barriers(file.encode())
    try:
        assert not all(
            np.allclose(call(e, image), expected, atol=1e-5) for e in (EMULATOR, EMULATOR_REVERSED)
        )
    finally:
        controls().emulator_remove_barriers(b"")


def test_the_emulator_catches_a_write_out_of_bounds(gpu):
    image, short = cupy.asarray(scene((1, 9, 9))), cupy.empty((1, 8, 9), np.uint8)
    with pytest.raises(RuntimeError, match="CUDA error: a write beyond an allocation"):
        kernels().median_filter(0, 0, bytearray, image, short, (1, 1), "mirror")
    del short


@pytest.mark.parametrize("row", [r for r in ROWS if 2 in r.dims], ids=lambda row: row.name)
def test_the_order_of_threads_changes_no_byte(row):
    image = row.make((35, 41), "float32")
    forward, backward = (
        row.outputs(e, image, span("float32")) for e in (EMULATOR, EMULATOR_REVERSED)
    )
    np.testing.assert_equal(forward, backward)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize(
    "call",
    [
        *(lambda x, m=m: lk.segment(x, m, batch=True) for m in ("kmeans", "kifcm", "otsu-fcm")),
        lambda x: lk.wavelet_features(x, mask=x > 0, batch=True),
    ],
)
def test_pipelines_stay_on_the_callers_stream_and_never_return_to_the_host(gpu, call, dtype):
    images = cupy.asarray(scene((2, 24, 24), dtype))
    controls().emulator_take_stream()
    before = cupy.state.reads, controls().emulator_waits()
    with cupy.cuda.ExternalStream(77), mock.patch.object(devices.DeviceBackend, "_on_cupy", None):
        call(images)
    assert (cupy.state.reads, controls().emulator_waits()) == before
    assert controls().emulator_take_stream() == 77


@pytest.mark.parametrize("backend", ["cuda", "cupy"])
def test_views_are_used_as_they_are(gpu, backend):
    image = scene((30, 40), "int16")
    out = cupy.empty((15, 40), np.int16).T
    assert lk.box_filter(cupy.asarray(image)[::-2].T, 3, out=out, backend=backend) is out
    np.testing.assert_array_equal(out.get(), lk.box_filter(image[::-2].T, 3))


def test_kernels_run_on_the_arrays_device(gpu):
    with cupy.cuda.Device(1):
        image = cupy.asarray(scene((9, 9)))
        lk.box_filter(image)
    assert controls().emulator_last_device() == 1
    with pytest.raises(ValueError, match=r"with cupy\.cuda\.Device\(1\)"):
        lk.box_filter(image)
    with pytest.raises(ValueError, match="GPU 0 but mask is in the memory of GPU 1; move mask"):
        lk.otsu(cupy.asarray(scene((9, 9))), mask=image)


def test_mixing_host_and_device_names_the_fix(gpu):
    image = scene((9, 9))
    with pytest.raises(ValueError, match="mask is in host memory; move mask"):
        lk.otsu(cupy.asarray(image), mask=image)
    with pytest.raises(ValueError, match=r"\.get\(\) or \.cpu\(\)"):
        lk.otsu(cupy.asarray(image), backend="cpu")
    with pytest.raises(ValueError, match="label has no CUDA kernel"):
        lk.label(cupy.asarray(image), backend="cuda")
    with emulated_gpu(with_kernels=False), pytest.raises(ValueError, match="nvcc"):
        lk.otsu(cupy.asarray(image), backend="cuda")


def test_a_foreign_array_is_taken_through_its_interface(gpu):
    image = scene((9, 9))
    foreign = types.SimpleNamespace(
        __cuda_array_interface__={**image.__array_interface__, "stream": 42}
    )
    np.testing.assert_array_equal(lk.box_filter(foreign).get(), lk.box_filter(image))
    assert cupy.state.awaited[-1] == 42


def test_a_dlpack_array_comes_back_as_its_own_kind(gpu):
    class Foreign:
        def __init__(self, array, device=2):
            self.array, self.__dlpack__ = array, getattr(array, "__dlpack__", None)
            self.__dlpack_device__ = lambda: (device, 0)

        def __array_namespace__(self):
            return types.SimpleNamespace(from_dlpack=Foreign)

    image = scene((9, 9))
    np.testing.assert_array_equal(lk.box_filter(Foreign(image)).array.get(), lk.box_filter(image))
    np.testing.assert_array_equal(lk.box_filter(Foreign(image, device=1)), lk.box_filter(image))


class TensorsAsIfOnGpu(devices.TorchFramework):
    """Takes CPU tensors down the path of CUDA tensors, into the emulator."""

    def __init__(self):
        super().__init__(torch.device("cpu", 0))

    def stream(self):
        return 0


@pytest.mark.parametrize("row", [r for r in ROWS if 2 in r.dims], ids=lambda row: row.name)
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_torch_tensors_take_the_device_path(row, dtype):
    engine = DeviceEngine(
        "torch",
        None,
        emulated_gpu,
        torch.Tensor,
        lambda a: torch.from_numpy(a.copy()),
        torch.Tensor.numpy,
    )
    image = row.make((19, 23), dtype)
    with mock.patch.object(backends, "_TORCH_ON_HOST", TensorsAsIfOnGpu()):
        actual = row.outputs(engine, image, span(dtype))
    np.testing.assert_equal(actual, row.outputs(EMULATOR, image, span(dtype)))


def test_cpu_tensors_go_in_and_out_without_copies():
    tensor = torch.from_numpy(scene((20, 30), "float32")).requires_grad_()
    out = torch.empty(20, 30)
    assert lk.gaussian_filter(tensor, 1, out=out) is out
    assert lk.segment(tensor).image.data_ptr() == tensor.data_ptr()
    assert torch.equal(lk.gaussian_filter(tensor, 1), out)
    assert lk.kmeans(tensor, mask=np.ones((20, 30))).labels.dtype == torch.uint8


def test_the_stand_in_offers_nothing_that_cupy_lacks():
    real = pytest.importorskip("cupy")
    assert all(hasattr(real, name) for name in fake_cupy.FUNCTIONS)
    assert all(hasattr(real.ndarray, name) for name in fake_cupy.METHODS)
    assert hasattr(importlib.import_module("cupy.cuda.runtime"), "pointerGetAttributes")


@pytest.mark.parametrize(
    "order", ["lesionkit torch sklearn.svm cv2", "cv2 sklearn.svm torch lesionkit"]
)
def test_import_order_is_free_and_cuda_is_not_started(order):
    code = f"""
        import sys, {", ".join(order.split())}
        lesionkit.segment(torch.rand(300, 300))
        print(torch.cuda.is_initialized(), "lesionkit._cuda" in sys.modules, "cupy" in sys.modules)
    """
    assert run_python(code).stdout == "False False False\n"


@pytest.mark.parametrize("name", WORKLOADS)
def test_every_benchmark_runs_and_agrees_on_every_backend(gpu, name):
    workload = dataclasses.replace(WORKLOADS[name], peers={})
    results = list(run_workload(workload, [scene((32, 32))], 0, with_cpu=True, batch=2))
    assert all(result["agrees"] and result["ms"] > 0 for result in results)
    assert len(results) == 1 or results[1]["backend"] == (
        "cuda" if workload.has_cuda_kernel else "cupy"
    )
