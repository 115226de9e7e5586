import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import measure

import lesionkit as lk
from support.engines import ENGINES, cpu_settings
from support.images import DTYPES, blobs, scene

shapes = st.one_of(
    st.tuples(st.integers(1, 30), st.integers(1, 200)),
    st.tuples(st.integers(1, 7), st.integers(1, 7), st.integers(1, 140)),
    st.tuples(st.integers(256, 600), st.integers(1, 20)),
    st.tuples(st.integers(1, 3), st.integers(256, 270), st.integers(1, 9)),
)


@given(shapes, st.floats(0.05, 0.95), st.integers(0, 99))
def test_labels_and_holes_match_scipy(shape, density, seed):
    mask = np.random.default_rng(seed).random(shape) < density
    flat = mask.squeeze(shape.index(1)) if len(shape) == 3 and 1 in shape else mask
    filled = ndimage.binary_fill_holes(flat).reshape(shape)
    for engine in ENGINES:
        np.testing.assert_array_equal(engine.fill_holes(mask), filled)
        for connectivity in range(1, mask.ndim + 1):
            expected = ndimage.label(
                mask, ndimage.generate_binary_structure(mask.ndim, connectivity)
            )[0]
            np.testing.assert_array_equal(
                engine.label(mask, connectivity=connectivity), expected, strict=True
            )


@pytest.mark.parametrize("shape", [(700, 900), (70, 90, 100), (9, 20000)])
def test_regions_join_across_threads(shape):
    mask = np.random.default_rng(0).random(shape) < (0.45 if len(shape) == 2 else 0.65)
    with cpu_settings(threads=5):
        np.testing.assert_array_equal(lk.label(mask), measure.label(mask))
        np.testing.assert_array_equal(lk.fill_holes(mask), ndimage.binary_fill_holes(mask))


@given(shapes, st.sampled_from(DTYPES), st.floats(0, 6), st.sampled_from([1, 0.7, 2.5]))
def test_morphology_matches_scipy(shape, dtype, radius, first_step):
    image, spacing = scene(shape, dtype), (first_step, 1, 1)[: len(shape)]
    grid = np.meshgrid(*[np.arange(-9, 10) * step for step in spacing], indexing="ij")
    ball = sum(axis**2 for axis in grid) <= radius**2 * (1 + 1e-12)
    ball = ball[ndimage.find_objects(ball.astype(int))[0]]
    for engine in ENGINES:
        for ours, theirs in (
            (engine.erode, ndimage.grey_erosion),
            (engine.dilate, ndimage.grey_dilation),
        ):
            np.testing.assert_array_equal(
                ours(image, radius, spacing=spacing), theirs(image, footprint=ball, mode="nearest")
            )


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32"])
def test_the_border_does_not_eat_into_a_closing(engine, dtype):
    ones = np.ones((3, 3), dtype)
    for radius in (1, 5):
        np.testing.assert_array_equal(engine.closing(ones, radius), ones, strict=True)
        np.testing.assert_array_equal(engine.opening(ones, radius), ones, strict=True)


def test_nan_reaches_only_the_discs_that_hold_it(engine):
    image = np.ones((9, 40), np.float32)
    image[4, 20] = np.nan
    for result in (engine.erode(image, 2), engine.dilate(image, 2)):
        assert np.isnan(result).sum() == 13


@pytest.mark.parametrize("shape", [(60, 200), (12, 20, 30)])
def test_statistics_match_skimage(engine, shape):
    labels, image = lk.label(blobs(shape)), scene(shape, "float64") + 1e6
    spacing = (2, 0.5, 3)[: len(shape)]
    found = engine.regions(labels, image, spacing=spacing)
    theirs = measure.regionprops(labels, image, spacing=spacing)
    names = {
        "label": "label",
        "pixels": "num_pixels",
        "size": "area",
        "box": "bbox",
        "centroid": "centroid",
    }
    for ours, name in (
        names | {s: f"intensity_{s}" for s in ("mean", "std", "min", "max")}
    ).items():
        np.testing.assert_allclose(
            found[ours], [region[name] for region in theirs], 1e-8, err_msg=ours
        )


@pytest.mark.parametrize("labels", [[[0, 7, 7, 2**40]], [[3, 7, 7, 10**9]], [[0.0, 7, 7, 9]]])
def test_label_numbers_may_be_sparse(engine, labels):
    found = engine.regions(labels, [[1, 2, np.nan, np.nan]])
    assert found["label"].tolist() == sorted({*labels[0]} - {0})
    assert found["pixels"][-2:].tolist() == [2, 1]
    np.testing.assert_array_equal(found["mean"][-2:], [2, np.nan])


def test_no_regions_give_empty_columns(engine):
    found = engine.regions(np.zeros((3, 4), bool))
    assert (found["label"].shape, found["box"].shape) == ((0,), (0, 4))
