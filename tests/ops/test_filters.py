import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import lesionkit as lk
from support.engines import CPU_ENGINES, KERNEL_ENGINES, REFERENCE
from support.images import BORDERS, DTYPES, scene, span

shapes = st.lists(st.integers(1, 24), min_size=2, max_size=3).map(tuple)


@given(shapes, st.sampled_from(DTYPES), st.sampled_from(BORDERS), st.data())
def test_any_shape_radius_and_border(shape, dtype, border, data):
    radii = data.draw(st.tuples(*[st.integers(0, 12)] * len(shape)))
    image, limit = scene(shape, dtype), 1 if "int" in dtype else 1e-5
    calls = [
        lambda e: e.box_filter(image, [2 * r + 1 for r in radii], border=border),
        lambda e: e.gaussian_filter(image, 2.5, radius=radii, border=border),
        lambda e: e.bilateral_filter(
            image, span(dtype) / 5, 2, radius=[r // 3 for r in radii], border=border
        ),
    ]
    for call in calls:
        expected = call(REFERENCE).astype(float)
        for engine in KERNEL_ENGINES:
            np.testing.assert_allclose(call(engine), expected, rtol=0, atol=limit)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("size", [3, 13])
def test_nan_reaches_only_the_windows_that_hold_it(engine, size, bad):
    image = np.ones((40, 50), np.float32)
    image[20, 30] = bad
    dy, dx = np.abs(np.indices(image.shape) - np.array([20, 30])[:, None, None])
    r = size // 2
    for result, reached in [
        (engine.box_filter(image, size), np.maximum(dy, dx) <= r),
        (engine.gaussian_filter(image, 3, radius=r), np.maximum(dy, dx) <= r),
        (engine.bilateral_filter(image, 1, 3, radius=r), np.hypot(dy, dx) <= r),
    ]:
        np.testing.assert_array_equal(~np.isfinite(result), reached)


def test_mean_rounds_to_nearest(engine):
    rows = np.tile(np.array([0, 1, 1, 0, 0], np.uint8), (5, 1))
    assert engine.box_filter(rows, 3)[2, 1:4].tolist() == [1, 1, 0]


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 11, 13, 17, 183])
def test_every_constant_survives_every_size(engine, size):
    for constants in (np.arange(256, dtype=np.uint8), np.array([-32768, -1, 32767], np.int16)):
        images = np.broadcast_to(constants[:, None, None], (len(constants), 3, 4))
        np.testing.assert_array_equal(engine.box_filter(images, size, batch=True), images)
        np.testing.assert_array_equal(engine.gaussian_filter(images, size / 6, batch=True), images)


@pytest.mark.parametrize("size", range(3, 129, 2))
def test_mean_divides_every_sum_exactly(size):
    ramp = (np.arange(256 * size) // size).astype(np.uint8)[None]
    expected = REFERENCE.box_filter(ramp, (1, size))
    np.testing.assert_array_equal(lk.box_filter(ramp, (1, size)), expected)


def test_bilateral_is_centred_and_symmetric(engine):
    impulse = np.zeros((15, 15))
    impulse[6, 9] = 1
    assert engine.bilateral_filter(impulse, 1e9, 1.5).argmax() == impulse.argmax()
    image = scene((21, 34), "float64")
    result = engine.bilateral_filter(image, 0.3, 2)
    for move in (np.flipud, np.fliplr, np.transpose):
        np.testing.assert_allclose(
            engine.bilateral_filter(move(image), 0.3, 2), move(result), atol=1e-12
        )


@pytest.mark.parametrize(
    ("dtype", "low", "high", "sigma"),
    [
        ("float32", 0, 1, 1e-6),
        ("float64", 0, 1, 1e-200),
        ("float32", 0, 1e30, 1e-44),
        ("int16", -1000, 40, 1),
    ],
)
def test_bilateral_keeps_a_step(engine, dtype, low, high, sigma):
    step = np.where(np.indices((12, 20))[1] < 9, low, high).astype(dtype)
    np.testing.assert_array_equal(engine.bilateral_filter(step, sigma, 2), step)


def test_bilateral_of_a_tiny_image_equals_the_direct_sum(engine):
    image = np.array([[1.0, 5], [2, 9]])
    dy, dx = np.mgrid[-4:5, -4:5]
    expected = np.zeros((2, 2))
    for y, x in np.ndindex(2, 2):
        near = image[(y + dy) % 2, (x + dx) % 2]
        weights = np.exp(-((near - image[y, x]) ** 2) / 18 - (dy**2 + dx**2) / 8) * (
            dy**2 + dx**2 <= 16
        )
        expected[y, x] = (weights * near).sum() / weights.sum()
    np.testing.assert_allclose(engine.bilateral_filter(image, 3, 2, radius=4), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("share", [0.002, 0.1, 0.4, 3])
def test_bilateral_is_within_a_level_of_float64_on_extremes(engine, dtype, share):
    top = np.iinfo(dtype).max
    image = (
        top * np.random.default_rng(1).choice([0, 0.01, 1], (40, 40), p=[0.6, 0.3, 0.1])
    ).astype(dtype)
    exact = REFERENCE.bilateral_filter(image.astype(float), share * top, 9, radius=7)
    assert np.abs(engine.bilateral_filter(image, share * top, 9, radius=7) - exact).max() < 1


def test_bilateral_distance_over_channels_is_euclidean(engine):
    image = scene((20, 30), "float64")
    doubled = engine.bilateral_filter(np.stack([image, image]), 0.2 * 2**0.5, 2, channel_axis=0)
    np.testing.assert_allclose(doubled[1], engine.bilateral_filter(image, 0.2, 2), atol=1e-12)


def test_sigmas_per_image(engine):
    images = np.stack([scene((20, 30), seed=seed) for seed in range(3)])
    ranges, sigmas = [10, 40, 90], [1, 1, 2.5]
    smooth = engine.gaussian_filter(images, sigmas, batch=True)
    kept = engine.bilateral_filter(images, ranges, sigmas, batch=True)
    for i, image in enumerate(images):
        np.testing.assert_array_equal(smooth[i], engine.gaussian_filter(image, sigmas[i]))
        np.testing.assert_array_equal(kept[i], engine.bilateral_filter(image, ranges[i], sigmas[i]))


def test_spacing_scales_sigma_and_comes_with_an_image():
    volume = scene((9, 20, 20), "float32")
    expected = lk.gaussian_filter(volume, (0.5, 2, 4))
    np.testing.assert_array_equal(lk.gaussian_filter(volume, 2, spacing=(4, 1, 0.5)), expected)
    np.testing.assert_array_equal(lk.gaussian_filter(lk.Image(volume, (4, 1, 0.5)), 2), expected)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_out_may_be_strided_or_the_input(dtype):
    image = scene((300, 310)).astype(dtype)
    expected = lk.gaussian_filter(image, 2)
    for out in (np.empty_like(image), np.empty_like(image, order="F"), image):
        assert lk.gaussian_filter(image, 2, out=out) is out
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("size", [3, 49, 81, 107, 109, 125, 729])
def test_mean_divides_the_largest_16_bit_sums_exactly(size):
    ramp = (65535 - np.arange(300 * size) // size).astype(np.uint16)[None]
    np.testing.assert_array_equal(
        lk.box_filter(ramp, (1, size)), REFERENCE.box_filter(ramp, (1, size))
    )


@given(shapes, st.sampled_from(DTYPES), st.sampled_from(BORDERS), st.data())
def test_median_of_any_shape_and_size(shape, dtype, border, data):
    most = 10 if len(shape) == 2 else 3
    size = [2 * data.draw(st.integers(0, most)) + 1 for _ in shape]
    image = scene(shape, dtype)
    expected = REFERENCE.median_filter(image, size, border=border)
    for engine in KERNEL_ENGINES:
        np.testing.assert_array_equal(engine.median_filter(image, size, border=border), expected)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("shape", "size"), [((30, 41), 5), ((30, 41), 19), ((9, 10, 11), 7)])
def test_median_matches_scipy(engine, shape, size, border):
    image = scene(shape)
    np.testing.assert_array_equal(
        engine.median_filter(image, size, border=border),
        ndimage.median_filter(image, size, mode=border),
    )


@pytest.mark.parametrize("size", [3, 9])
def test_median_sorts_nan_last(engine, size):
    image = scene((30, 40), "float32")
    image[5:20, 5:20], image[25, 30], image[2, 2] = np.nan, -np.nan, -np.inf
    expected = ndimage.median_filter(np.where(np.isnan(image), 9, image), size, mode="mirror")
    np.testing.assert_array_equal(
        engine.median_filter(image, size), np.where(expected == 9, np.nan, expected)
    )


@pytest.mark.parametrize("shape", [(128, 96), (101, 96), (67, 131)])
@pytest.mark.parametrize("limit", [0, 2, 7.5])
def test_clahe_matches_opencv(engine, shape, limit):
    image = scene(shape)
    difference = engine.clahe(image, clip_limit=limit).astype(int) - cv2.createCLAHE(
        limit, (8, 8)
    ).apply(image)
    assert np.abs(difference).max() <= 1
    assert np.count_nonzero(difference) < 0.02 * image.size  # only ties round differently


@pytest.mark.parametrize(
    ("factor", "dtype"), [(16, "uint16"), (257, "uint16"), (1 / 255, "float32"), (16, "int64")]
)
def test_clahe_does_not_depend_on_the_scale(engine, factor, dtype):
    image = scene((64, 80))
    scaled = engine.clahe(
        (image.astype(float) * factor).astype(dtype), value_range=(0, 255 * factor)
    )
    np.testing.assert_allclose(scaled / factor, engine.clahe(image), atol=1)


def test_clahe_leaves_nan_where_it_is(engine):
    image = scene((40, 40), "float32")
    image[:9, :9] = np.nan
    np.testing.assert_array_equal(np.isnan(engine.clahe(image)), np.isnan(image))


def test_gray_rounds_every_sum_of_bytes_exactly(engine):
    colors = np.random.default_rng(0).integers(0, 256, (200, 1000, 3), np.uint8)
    np.testing.assert_array_equal(
        engine.to_gray(colors), (colors @ np.array([299, 587, 114]) + 500) // 1000
    )


@pytest.mark.parametrize("engine", CPU_ENGINES, ids=lambda engine: engine.name)
class TestCpuPaths:
    @pytest.mark.parametrize("size", [3, 5, 7, 17, (129, 3), (255, 255)])
    @pytest.mark.parametrize("height", [4, 7])
    def test_median_of_noise(self, engine, size, height):
        width = 9 if size == (255, 255) else 140
        image = np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)
        image[:, 20:50] = 255
        expected = REFERENCE.median_filter(image, size)
        np.testing.assert_array_equal(engine.median_filter(image, size), expected)

    def test_a_nan_anywhere_leaves_the_shortcut_for_small_windows(self, engine):
        image = scene((5, 35), "float32")
        for at in np.ndindex(image.shape):
            spoiled = image.copy()
            spoiled[at] = np.nan
            for operation, size in ((lk.median_filter, 3), (lk.dilate, 1), (lk.erode, 1.5)):
                expected = REFERENCE.call(operation, spoiled, size)
                np.testing.assert_array_equal(engine.call(operation, spoiled, size), expected)

    @pytest.mark.parametrize("dtype", ["float32", "float64"])
    def test_float_means_of_every_width(self, engine, dtype):
        image = scene((2, 700), dtype)
        for size in [*range(9, 71, 2), 145, 163, 651]:
            expected = ndimage.uniform_filter1d(image.astype(float), size, mode="mirror")
            np.testing.assert_allclose(engine.box_filter(image, (1, size)), expected, atol=2e-6)

    @pytest.mark.parametrize("dtype", DTYPES)
    def test_out_may_be_transposed(self, engine, dtype):
        image = scene((70, 90), dtype)
        out = engine.gaussian_filter(image, 1, out=np.zeros_like(image, order="F"))
        np.testing.assert_array_equal(out, engine.gaussian_filter(image, 1))
