import os
import signal
import subprocess
import time

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import lesionkit as lk
from support.cohorts import read_rows, write_cohort
from support.images import blobs, scene, with_channels
from support.processes import command_line

pytestmark = pytest.mark.plain_build
layouts = pytest.mark.parametrize(
    ("shape", "chunks", "dtype"),
    [((70, 90), (25, 31), "int16"), ((20, 40, 21), (18, 19, 3), "uint8")],
)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


@layouts
@pytest.mark.parametrize(
    "call",
    [
        lambda x: lk.box_filter(x, 7, border="wrap"),
        lambda x: lk.box_filter(x, 61, border="reflect"),
        lambda x: lk.gaussian_filter(x, 1.5, spacing=(2, 1, 1)[: x.ndim], border="constant"),
        lambda x: lk.median_filter(x, 5),
        lambda x: lk.bilateral_filter(x, 60, 1.5),
        lambda x: lk.opening(x, 2.5),
        lambda x: lk.dilate(x, 3),
        lambda x: lk.glcm_maps(x, window=5, mask=blobs(x.shape))["correlation"],
        lambda x: lk.glcm_maps(x, bin_width=40, window=3, border="constant")["homogeneity"],
        lambda x: lk.kmeans(x, 4, mask=blobs(x.shape)).labels,
        lambda x: lk.fuzzy_cmeans(x).labels,
    ],
)
def test_lazy_results_equal_those_in_memory(shape, chunks, dtype, call):
    image = scene(shape, dtype)
    lazy = call(da.from_array(image, chunks))
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy.compute(), call(image), strict=True)


@layouts
@pytest.mark.parametrize(
    "call",
    [
        lambda x: lk.otsu(x, mask=blobs(x.shape)),
        lambda x: (lk.kmeans(x).centers, lk.kmeans(x).inertia),
        lambda x: (lk.fuzzy_cmeans(x, m=1.7, init=[0, 50, 90]).centers, lk.fuzzy_cmeans(x).n_iter),
        lambda x: lk.glcm(x, mask=blobs(x.shape)),
        lambda x: lk.glcm(x * 0 + 5),
        lambda x: lk.glcm(
            x, offsets=[(-4, 0, 5)[-x.ndim :], (-30, 2, -1)[: x.ndim]], symmetric=False
        ),
    ],
)
def test_summed_tables_equal_those_in_memory(shape, chunks, dtype, call):
    image = scene(shape, dtype)
    np.testing.assert_equal(call(da.from_array(image, chunks)), call(image))


def test_features_memberships_and_floats_are_close():
    image = scene((70, 90), "float32")
    image[3, 4] = np.nan
    lazy = da.from_array(image, 32)
    assert lk.glcm_features(lazy, features="all") == pytest.approx(
        lk.glcm_features(image, features="all")
    )
    assert lk.otsu(lazy) == pytest.approx(lk.otsu(image), abs=1e-4)
    assert lk.kmeans(lazy).inertia == pytest.approx(lk.kmeans(image).inertia)
    np.testing.assert_allclose(
        lk.fuzzy_cmeans(lazy).memberships.compute(), lk.fuzzy_cmeans(image).memberships, atol=1e-4
    )


def test_batches_and_channels():
    images = with_channels((4, 30, 40), "uint8", 3)
    options = {"batch": True, "channel_axis": -1}
    lazy = lk.bilateral_filter(da.from_array(images, (1, 9, 40, 3)), 30, 1, **options)
    np.testing.assert_array_equal(lazy.compute(), lk.bilateral_filter(images, 30, 1, **options))


def test_an_array_far_larger_than_memory_stays_lazy():
    huge = da.ones((40000, 2000, 2000), np.uint16, chunks=(100, 2000, 2000))
    assert lk.gaussian_filter(huge, 1).shape == huge.shape


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lk.canny, r"image\.compute\(\)"),
        (lambda x: lk.fuzzy_cmeans(x, window=3), "window= is not supported"),
        (lambda x: lk.box_filter(x, 4), "size must be odd"),
    ],
)
def test_what_cannot_be_chunked_is_refused_at_once(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(da.ones((9, 9)))


def test_arrays_on_a_cluster(cluster):
    image = scene((100, 120), "uint16")
    with Client(cluster):
        labels = lk.kmeans(lk.gaussian_filter(da.from_array(image, 40), 2)).labels.compute()
    np.testing.assert_array_equal(labels, lk.kmeans(lk.gaussian_filter(image, 2)).labels)


def test_a_cohort_survives_a_killed_worker(cluster, tmp_path):
    command = command_line(
        "segment", write_cohort(tmp_path, 300), "-o", tmp_path / "out", "-m", "kifcm"
    )
    with Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))
    with subprocess.Popen(
        [*command, "--scheduler", cluster.scheduler_address], stdout=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/*_mask.png"))) < 20:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        assert len(list(tmp_path.glob("out/*_mask.png"))) < 300
        assert "300 done, 0 failed" in process.communicate(timeout=120)[0]
    assert all(float(row["dice"]) > 0.9 for row in read_rows(tmp_path / "out/segment.csv"))
