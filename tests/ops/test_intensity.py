from fractions import Fraction

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lesionkit as lk
from lesionkit import _cpu
from support.images import DTYPES, blobs, scene

each_method = pytest.mark.parametrize("method", ["zscore", "percentile"])


def exact_zscores(image):
    values = [Fraction(value) for value in image.ravel().tolist()]
    mean = sum(values) / len(values)
    variance = sum((value - mean) ** 2 for value in values) / len(values)
    squares = [float((value - mean) ** 2 / variance) for value in values]
    signs = [1 if value > mean else -1 for value in values]
    return (np.sqrt(squares) * signs).reshape(image.shape)


@pytest.mark.parametrize(
    ("dtype", "offset", "spread"),
    [
        ("uint16", 65530, 0.4),
        ("int16", -32765, 0.4),
        ("float32", 1e7, 2),
        ("float32", -3e38, 1e36),
        ("float32", 0, 1e-42),
        ("float64", 1e15, 1),
        ("float64", 1e300, 1e290),
        ("float64", 1e-300, 1e-305),
    ],
)
def test_a_large_offset_costs_no_digit(engine, dtype, offset, spread):
    image = (offset + spread * np.random.default_rng(0).normal(size=(40, 50))).astype(dtype)
    found = engine.call(lk.normalize, image)
    assert_allclose(found, exact_zscores(image), atol=1e-12 if dtype == "float64" else 1e-6, rtol=0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16"])
def test_sums_of_extreme_integers_do_not_overflow(dtype):
    limits = np.iinfo(dtype)
    for value in (limits.min, limits.min + 255, limits.max):
        image = np.full((300, 500), value, dtype)
        image[0, 0] = 7
        assert_allclose(lk.normalize(image), (image - image.mean()) / image.std(), rtol=1e-6)


SAMPLES = {
    "normal": lambda random, n: random.normal(size=n),
    "offset": lambda random, n: 1e6 + random.normal(size=n),
    "background": lambda random, n: random.random(n) * (random.random(n) < 0.2),
    "signed zeros": lambda random, n: random.choice([-0.0, 0.0, 1e-40, -1e-40], n),
    "every size": lambda random, n: random.normal(size=n) * 10 ** random.uniform(-30, 30, n),
    "outlier": lambda random, n: np.append(5 + 1e-4 * random.random(n - 1), 1e30),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_percentiles_of_floats_are_exact(sample, dtype):
    image = SAMPLES[sample](np.random.default_rng(0), 200_000).astype(dtype).reshape(1, 400, 500)
    percents = np.array([99, 0, 1, 50, 50, 79.9, 100])
    found = np.empty((1, len(percents)))
    _cpu.percentiles(image, None, percents, found)
    assert_array_equal(found[0], np.percentile(image.astype(float), percents))


@each_method
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_constant_region_is_only_shifted(engine, method, dtype):
    image, mask = np.full((33, 70), 100.1).astype(dtype), blobs((33, 70))
    image[~mask] += 3
    found = engine.call(lk.normalize, image, method, mask=mask, clip=False)
    assert_array_equal(found, np.where(mask, 0, 3))


@each_method
def test_nan_and_infinity_stay_and_take_no_part(engine, method):
    image = scene((20, 45), "float32")
    spoilt = np.concatenate([image, np.resize(np.float32([np.nan, np.inf, -np.inf]), (1, 45))])
    found = engine.call(lk.normalize, spoilt, method)
    assert_array_equal(found[-1], spoilt[-1])
    assert_allclose(found[:-1], engine.call(lk.normalize, image, method), atol=1e-6)


@each_method
def test_no_pixel_is_an_error_alone_and_zeros_in_a_batch(method):
    images, masks = scene((2, 20, 30), "int16"), np.ones((2, 20, 30), bool)
    masks[0] = False
    with pytest.raises(ValueError, match="mask is empty"):
        lk.normalize(images[0], method, mask=masks[0])
    with pytest.raises(ValueError, match="only NaN"):
        lk.normalize(np.full((5, 6), np.nan), method)
    nothing, whole = lk.normalize(images, method, mask=masks, batch=True)
    assert not nothing.any()
    assert_array_equal(whole, lk.normalize(images[1], method))


def test_the_ends_of_the_range_become_exactly_0_and_1():
    for dtype in DTYPES:
        found = lk.normalize(scene((20, 30), dtype), "percentile", percentiles=(0, 100), clip=False)
        assert (found.min(), found.max()) == (0, 1)


def test_wide_integers_give_float32():
    found = lk.normalize(np.array([[2**40, 2**40 + 2]]))
    assert_array_equal(found, np.float32([[-1, 1]]), strict=True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "minmax"}, "method"),
        ({"method": "percentile", "percentiles": 5}, "percentiles"),
        ({"method": "percentile", "percentiles": (50, 50)}, "percentiles"),
        ({"method": "percentile", "percentiles": (1, 101)}, "percentiles"),
        ({"method": "percentile", "clip": (-3, 3)}, "clip"),
        ({"percentiles": (2, 98)}, 'method="percentile"'),
        ({"clip": True}, 'method="percentile"'),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        lk.normalize(scene((5, 6)), **options)


@each_method
def test_an_image_keeps_its_geometry(method):
    geometry = lk.Geometry((5, 6, 7), (0.7, 1, 3), (0, 1, 0, -1, 0, 0, 0, 0, 1))
    scan = lk.Image(scene((9, 14, 25), "int16"), geometry=geometry)
    assert lk.normalize(scan, method, mask=scan > -2000).geometry == geometry


@each_method
@pytest.mark.parametrize(
    ("dtype", "offset"), [("int16", 0), ("int64", 2**40), ("float32", 0), ("float64", 1e12)]
)
def test_a_dask_array_gives_what_memory_gives(method, dtype, offset):
    images, masks = scene((3, 40, 51), "float64") * 900 + offset, blobs((3, 40, 51))
    images = images.astype(dtype)
    masks[0], masks[1, :20] = False, False
    lazy = lk.normalize(da.from_array(images, (2, 17, 20)), method, mask=masks, batch=True)
    assert isinstance(lazy, da.Array)
    expected = lk.normalize(images, method, mask=masks, batch=True)
    assert_allclose(lazy.compute(), expected, rtol=0, atol=1e-12, strict=True)
