"""What only a real GPU can show. The table of cases runs on it too, when there is one."""

import numpy as np
import pytest

import lesionkit as lk
from support.engines import EMULATOR, GPU_ENGINES, KERNEL_ENGINES
from support.images import scene

needs_gpu = [
    pytest.mark.gpu,
    pytest.mark.skipif(not GPU_ENGINES, reason="needs CuPy and a CUDA GPU"),
]


def on_gpu(test):
    return needs_gpu[0](needs_gpu[1](test))


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize(
    "engine", [e for e in (EMULATOR, *GPU_ENGINES[:1]) if e in KERNEL_ENGINES], ids=lambda e: e.name
)
@pytest.mark.parametrize(("shape", "batch"), [((600000, 3), False), ((70000, 2, 2), True)])
def test_grid_limits(engine, shape, batch):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    calls = [lambda e: e.box_filter(image, 3, batch=batch)]
    if engine is not EMULATOR:  # which would take minutes
        calls += [
            lambda e: e.otsu(image, batch=batch),
            lambda e: e.kmeans(image, 2, batch=batch).centers.round(6),
            lambda e: e.haar_dwt(image, batch=batch).approximation,
            lambda e: e.glcm(image, 4, batch=batch),
        ]
    for call in calls:
        np.testing.assert_array_equal(call(engine), call(lk))


@on_gpu
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_twenty_runs_give_the_same_bytes(cupy, dtype):
    image = cupy.asarray(lk.phantom().image.astype(dtype))
    for call in (
        lambda: lk.kmeans(image).centers,
        lambda: lk.fuzzy_cmeans(image, window=3).centers,
        lambda: lk.canny(image),
        lambda: lk.glcm_features(image)["entropy"],
    ):
        assert len({call().get().tobytes() for _ in range(20)}) == 1


@on_gpu
def test_two_streams_with_different_sigmas(cupy):
    images = cupy.asarray(scene((64, 256, 256), "float32"))
    expected = [lk.gaussian_filter(images, sigma, batch=True) for sigma in (1, 4)]
    cupy.cuda.Device().synchronize()
    streams, results = [cupy.cuda.Stream(non_blocking=True) for _ in range(2)], []
    for stream, sigma in [*zip(streams, (1, 4), strict=True)] * 4:
        with stream:
            results.append(lk.gaussian_filter(images, sigma, batch=True))
    cupy.cuda.Device().synchronize()
    assert all(bool((result == expected[i % 2]).all()) for i, result in enumerate(results))


@on_gpu
def test_input_that_is_still_being_written_is_waited_for(cupy):
    class Foreign:
        pass

    foreign = Foreign()
    with cupy.cuda.Stream(non_blocking=True) as producer:
        image = cupy.zeros((4096, 4096), np.float32)
        for _ in range(300):
            image += 1
        foreign.__cuda_array_interface__ = {
            **image.__cuda_array_interface__,
            "stream": producer.ptr,
        }
    with cupy.cuda.Stream(non_blocking=True):
        assert float(lk.box_filter(foreign, 3).min()) == 300


@on_gpu
def test_a_cuda_tensor_stays_a_cuda_tensor():
    torch = pytest.importorskip("torch")
    image = lk.phantom().image
    with torch.cuda.stream(torch.cuda.Stream()):
        mask = lk.segment(torch.from_numpy(image).cuda(), "kifcm").mask
        labels = lk.label(mask)
        assert mask.is_cuda and labels.is_cuda
        np.testing.assert_array_equal(labels.cpu(), lk.label(lk.segment(image, "kifcm").mask))
