"""Scratch memory, measured as the growth of a fresh process's peak."""

import pytest

from support.processes import run_python

pytestmark = pytest.mark.plain_build


def megabytes_beyond_output(call, dtype):
    code = f"""
        import re, numpy as np, lesionkit as lk
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3
        lk.set_num_threads(2)
        tile = lk.phantom((40, 60, 60)).image.astype("{dtype}")
        x = np.tile(tile, (4, 4, 4))
        open("/proc/self/clear_refs", "w").write("5")
        before = peak()
        result = {call}
        arrays = result.values() if isinstance(result, dict) else [result]
        print(peak() - before - sum(np.asarray(array).nbytes for array in arrays) / 1e6)
    """
    return float(run_python(code).stdout)


@pytest.mark.parametrize(
    "call",
    [
        "lk.box_filter(x)",
        "lk.gaussian_filter(x.T, 2)",
        "lk.bilateral_filter(x, 50, 1)",
        "lk.median_filter(x)",
        "lk.laplacian_of_gaussian(x, 3)",
        "lk.wavelet_bands(x, bands=['LLH', 'HHL'])",
        "lk.canny(x)",
        "lk.glcm_features(x)",
        "lk.glcm_maps(x, window=3, features=['energy', 'contrast'])",
        "lk.kmeans(x, 8).labels",
        "lk.fuzzy_cmeans(x, 8).labels",
        "lk.fuzzy_cmeans(x, 4, window=3, max_iter=1).labels",
    ],
)
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_scratch_is_far_less_than_a_copy(call, dtype):
    assert megabytes_beyond_output(call, dtype) < 9  # the volume has 9.2 million voxels


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_radiomics_takes_memory_for_the_box_alone(dtype):
    lesion = "np.pad(np.ones((30, 30, 30), bool), [(60, 70), (100, 110), (100, 110)])"
    assert megabytes_beyond_output(f"lk.radiomics(x, {lesion})", dtype) < 9.3 + 6  # with the mask


def test_radiomics_takes_a_few_bytes_for_each_voxel():
    assert megabytes_beyond_output("lk.radiomics(x, x >= 0)", "uint16") < 9.3 * 16


def megabytes_to_resample(target, order, array="x"):
    scan = f"lk.Image({array}, geometry=lk.Geometry.upright((1, 1, 1)))"
    like = f"lk.Image({target})"
    return megabytes_beyond_output(f"lk.resample({scan}, like={like}, order={order})", "uint16")


@pytest.mark.parametrize(
    "direction", ["np.eye(3)", "(.8, -.6, 0, .6, .8, 0, 0, 0, 1)"], ids=["aligned", "oblique"]
)
@pytest.mark.parametrize("array", ["x", "x.T"])
@pytest.mark.parametrize(("order", "float_copies"), [(0, 0), (1, 0), (3, 1)])
def test_resample_takes_a_copy_only_for_a_spline(direction, array, order, float_copies):
    target = f"x, geometry=lk.Geometry((9, -9, 0), (1.1, 1.2, 0.9), {direction})"
    assert megabytes_to_resample(target, order, array) < 9 + 37 * float_copies


def test_a_spline_covers_only_the_part_that_is_resampled():
    target = "x[:40, :40, :40], geometry=lk.Geometry((90, 90, 50), (0.7, 0.7, 0.7), np.eye(3))"
    assert megabytes_to_resample(target, order=3) < 9


def test_running_out_of_memory_raises():
    code = """
        import re, resource, numpy as np, lesionkit as lk
        x = np.broadcast_to(np.arange(4000, dtype=np.uint16)[:, None, None], (4000, 4000, 16))
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, -1))
        try:
            lk.kmeans(x, channel_axis=-1)
        except MemoryError:
            print("refused")
    """
    assert run_python(code).stdout == "refused\n"


def test_calls_leak_nothing():
    """.ci/release raises LESIONKIT_LEAK_CALLS to a million."""
    code = """
        import ctypes, gc, os, sys, numpy as np, lesionkit as lk
        from lesionkit.bench.workloads import WORKLOADS

        class MallocInfo(ctypes.Structure):
            _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped e f used g h".split()]

        mallinfo = ctypes.CDLL(None).mallinfo2
        mallinfo.restype = MallocInfo
        image = lk.phantom((18, 20)).image
        jobs = [(w.run, w.prepare(image)) for w in WORKLOADS.values()]
        jobs.append((lambda x: lk.radiomics(x, x > 0, families="all"), lk.phantom((6, 9, 9)).image))

        def held_after(rounds):
            for _ in range(rounds):
                for run, prepared in jobs:
                    run(prepared)
                try:
                    lk.otsu(image, mask=image < 0)
                except ValueError:
                    pass
            gc.collect()
            info = mallinfo()
            references = sys.getrefcount(image) + sys.getrefcount(image.dtype)
            return np.array([info.used + info.mapped, sys.getallocatedblocks(), references])

        before = held_after(100)
        calls = int(os.environ.get("LESIONKIT_LEAK_CALLS", 15_000))
        print(*held_after(calls // len(jobs)) - before)
    """
    heap_bytes, objects, references = map(int, run_python(code).stdout.split())
    # One leaked block per round would be about 300 objects, or 10 kB.
    assert (heap_bytes < 8000, objects < 150, references) == (True, True, 0), (heap_bytes, objects)
