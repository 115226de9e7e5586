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
from support.engines import Engine
from support.images import blobs, scene, span, with_channels
from support.processes import command_line
from support.scans import scan
from support.table import ROWS

pytestmark = pytest.mark.plain_build
layouts = pytest.mark.parametrize(
    ("shape", "chunks", "dtype"),
    [((70, 90), (25, 31), "int16"), ((20, 40, 21), (18, 19, 3), "uint8")],
)

ON_DASK = {
    *("box_filter", "gaussian_filter", "median_filter", "bilateral_filter"),
    *("laplacian_of_gaussian", "wavelet_bands"),
    *("erode", "dilate", "opening", "closing", "otsu", "kmeans", "fuzzy_cmeans"),
    *("glcm", "glcm_features", "glcm_maps"),
}


class InChunks(Engine):
    def call(self, operation, image, *args, **options):
        chunks = [max(2 * length // 5, 2) for length in image.shape]
        return super().call(operation, da.from_array(image, chunks), *args, **options)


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
        lambda x: lk.wavelet_bands(x, "db2", border="wrap")["HLH"[: x.ndim]],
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
    assert lk.otsu(lazy) == lk.otsu(image)
    assert lk.kmeans(lazy).inertia == pytest.approx(lk.kmeans(image).inertia)
    np.testing.assert_allclose(
        lk.fuzzy_cmeans(lazy).memberships.compute(), lk.fuzzy_cmeans(image).memberships, atol=1e-4
    )


FLOATS = {
    "plain": lambda x: x,
    "one hot voxel": lambda x: np.where(np.arange(x.size).reshape(x.shape) == 77, 1e9, x),
    "far on both sides": lambda x: np.where(x > 1.7, 1e12, np.where(x < -0.2, -1e6, x)),
    "long tail": lambda x: np.exp(9 * x),
    "narrow": lambda x: 1000 + x / 1000,
    "wide integers": lambda x: (x * 1e7).astype(np.int64),
    "two values": lambda x: (x > 1) * 0.1,
}


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_are_split_as_in_memory(name, dtype):
    image = FLOATS[name](scene((30, 70, 90), dtype))
    lazy, mask = da.from_array(image, (13, 40, 90)), blobs(image.shape)
    assert lk.otsu(lazy, mask=mask) == lk.otsu(image, mask=mask)
    ours, expected = lk.kmeans(lazy, 4), lk.kmeans(image, 4)
    np.testing.assert_array_equal(ours.labels.compute(), expected.labels)
    np.testing.assert_allclose(ours.centers, expected.centers, 1e-6, 1e-6)


@pytest.mark.parametrize("outside", [np.nan, np.inf])
def test_what_is_not_finite_is_outside_a_mask(outside):
    image = scene((70, 90), "int16")
    mask = np.where(blobs(image.shape), 1.0, outside)
    lazy, lazy_mask = da.from_array(image, 32), da.from_array(mask, 25)
    for given in (mask, lazy_mask):
        labels = lk.kmeans(lazy, mask=given).labels.compute()
        np.testing.assert_array_equal(labels, lk.kmeans(image, mask=mask).labels)
        np.testing.assert_array_equal(lk.glcm(lazy, mask=given), lk.glcm(image, mask=mask))
    with pytest.raises(ValueError, match="mask is empty"):
        lk.otsu(lazy, mask=lazy_mask * np.nan)


@pytest.mark.parametrize(
    "row", [row for row in ROWS if row.record.name in ON_DASK], ids=lambda row: row.name
)
def test_every_case_of_the_table_runs_as_in_memory(row):
    for ndim in row.dims:
        for dtype, batch in (("int16", False), ("int64", True)):
            shape = (7, 18, 35)[-ndim:]
            images = np.stack([row.make(shape, "int16", seed=seed) for seed in range(3)])
            image = (images if batch else images[0]).astype(dtype)
            options = {"batch": True} if batch else {}
            try:
                actual = row.outputs(InChunks("dask", None), image, span("int16"), **options)
            except ValueError as error:
                assert "is not supported for a Dask array" in str(error)
                continue
            expected = row.outputs(Engine("memory", None), image, span("int16"), **options)
            for name, value in expected.items():
                np.testing.assert_allclose(actual[name], value, 1e-8, 1e-6, strict=True)


def test_each_image_of_a_batch_may_have_its_own_sigma():
    images = scene((5, 30, 40))
    lazy, sigmas = da.from_array(images, (2, 13, 40)), [1, 1, 2, 0.5, 3]
    for call in (
        lambda x: lk.gaussian_filter(x, sigmas, batch=True),
        lambda x: lk.bilateral_filter(x, [9, 20, 30, 40, 50], sigmas, batch=True),
    ):
        np.testing.assert_array_equal(call(lazy).compute(), call(images))


def test_a_chunk_of_one_slice_is_still_part_of_a_volume():
    image = scene((5, 20, 21))
    for call in (lambda x: lk.box_filter(x, (1, 3, 3)), lambda x: lk.glcm_maps(x)["energy"]):
        np.testing.assert_array_equal(call(da.from_array(image, (1, 20, 3))), call(image))
        np.testing.assert_array_equal(call(da.from_array(image[:1], 9)), call(image[:1]))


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


def test_geometry_on_a_cluster(cluster):
    image = scan()
    wrapped = lk.Image(da.from_array(image.array, 8), geometry=image.geometry)
    with Client(cluster):
        for lazy in (wrapped, da.from_array(image, 8)):
            smooth = lk.gaussian_filter(lazy, 2).persist().compute()
            assert smooth.geometry.matches(image.geometry, image.shape)
            np.testing.assert_array_equal(smooth, lk.gaussian_filter(image, 2))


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
