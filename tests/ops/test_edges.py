import numpy as np
import pytest
from skimage import feature

import lesionkit as lk
from support.engines import REFERENCE, cpu_settings
from support.images import scene

both_operators = pytest.mark.parametrize("directions", [2, 4])


@both_operators
@pytest.mark.parametrize(
    ("slopes", "spacing"),
    [((3, 4), None), ((5, 0), (2, 0.5)), ((0, 3, -4), None), ((4, 0, 3), (3, 1, 0.5))],
)
def test_a_ramp_of_slope_5_has_magnitude_5(engine, directions, slopes, spacing):
    steps = np.multiply(slopes, spacing or 1)
    ramp = np.tensordot(steps, np.indices((6,) * len(slopes)), 1).astype(np.float32)
    result = engine.gradient(ramp, directions=directions, spacing=spacing)
    inner = (..., *[slice(1, -1)] * len(slopes))
    np.testing.assert_allclose(result.magnitude[inner], 5, rtol=1e-6)
    for component, slope in zip(result.components, slopes, strict=True):
        np.testing.assert_allclose(component[inner], slope, rtol=1e-6)
    if len(slopes) == 2:
        np.testing.assert_allclose(
            result.direction[inner], np.arctan2(slopes[1], slopes[0]), rtol=1e-6
        )


def test_reference_follows_the_papers_formula():
    i = scene((20, 30), "float64")
    px, py = i[2:, 1:-1] - i[:-2, 1:-1], i[1:-1, 2:] - i[1:-1, :-2]
    p45, p135 = i[2:, 2:] - i[:-2, :-2], i[:-2, 2:] - i[2:, :-2]
    result = REFERENCE.gradient(i)
    np.testing.assert_allclose(
        result.magnitude[1:-1, 1:-1], np.sqrt((px**2 + py**2 + p45**2 + p135**2) / 12)
    )
    np.testing.assert_allclose(result.direction[1:-1, 1:-1], np.arctan2(py, px))


def test_reference_canny_is_close_to_skimage():
    image = lk.phantom((128, 128)).image.astype(float)
    ours = REFERENCE.canny(image, 15, 40, directions=2)
    theirs = feature.canny(image, 1.4, 15 * 8, 40 * 8, mode="mirror")  # it interpolates directions
    assert lk.dice(ours, theirs) > 0.85
    assert lk.hausdorff(ours, theirs, percentile=99) <= 1


@both_operators
@pytest.mark.parametrize("thresholds", [(), (10, 20)])
def test_a_square_has_the_same_edges_in_every_dtype(engine, directions, thresholds):
    square = np.pad(np.full((14, 14), 200), 9)
    expected = REFERENCE.canny(square, *thresholds, directions=directions)
    assert lk.fill_holes(expected).sum() > 14 * 14 > expected.sum()
    for dtype in ("uint8", "uint16", "int16", "int64", "float32", "float64"):
        np.testing.assert_array_equal(
            engine.canny(square.astype(dtype), *thresholds, directions=directions), expected
        )


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_default_thresholds_follow_the_data(engine, scale):
    image = scene((40, 50), "float32")
    assert (engine.canny(image * np.float32(scale)) != engine.canny(image)).sum() <= 2


@both_operators
@pytest.mark.parametrize("shape", [(8, 8), (5, 8, 8)])
def test_a_step_is_one_pixel_thick(engine, directions, shape):
    step = np.broadcast_to(np.where(np.arange(8) < 4, 0, 100).astype(np.uint8), shape)
    for axis in range(len(shape)):
        edges = engine.canny(np.moveaxis(step, -1, axis), directions=directions)
        assert (edges.sum(axis=axis) == 1).all()


def test_flat_images_and_nan_have_no_edges(engine):
    image = np.full((30, 30), 0.1, np.float32)
    assert not engine.canny(image).any()
    image[10, 10] = np.nan
    assert not engine.canny(image).any()


@pytest.mark.parametrize("threads", [1, 4])
def test_hysteresis_follows_a_weak_edge_from_a_strong_one(threads):
    image = np.zeros((3000, 200), np.float32)
    image[:, 50:] += 10
    image[:, 150:] += 10
    image[:, 50:] += np.clip(np.arange(3000) - 2900, 0, None)[:, None] * 0.2
    with cpu_settings(threads=threads):
        edges = lk.canny(image, 1, 5)
    assert edges[:, 49:51].any(axis=1).all()
    assert not edges[:, 100:].any()


def test_thresholds_and_sigmas_per_image(engine):
    images = np.stack([scene((30, 40), seed=seed) for seed in range(2)])
    together = engine.canny(images, [2, 5], [9, 30], sigma=[1, 2], batch=True)
    np.testing.assert_array_equal(together[0], engine.canny(images[0], 2, 9, sigma=1))
    np.testing.assert_array_equal(together[1], engine.canny(images[1], 5, 30, sigma=2))


@pytest.mark.parametrize("directions", [2, 4])
@pytest.mark.parametrize("shape", [(24, 24), (1, 24, 24), (9, 24, 24)])
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_infinity_makes_no_edge(engine, directions, shape, value):
    image = np.ones(shape, np.float32)
    image[..., 12, 12] = value
    for sigma in (0, 0.3, 1):
        assert not engine.canny(image, 0.1, 0.2, sigma=sigma, directions=directions).any()
