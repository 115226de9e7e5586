import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import lesionkit as lk
from support.engines import CPU_ENGINES
from support.images import blobs


@pytest.mark.parametrize("spacing", [None, 0.3, (3, 0.9, 0.7)])
@pytest.mark.parametrize(
    "shape", [(5000, 330), (40, 9000), (33_000, 5), (1, 70_000), (4500, 3, 9), (3, 4200, 270)]
)
def test_long_sides_lose_no_digit(shape, spacing):
    """Squares beyond 4096² do not fit float32."""
    spacing = spacing[-len(shape) :] if isinstance(spacing, tuple) else spacing
    steps = np.broadcast_to(spacing or 1.0, len(shape))
    holes = [
        [0] * len(shape),
        [length // 17 for length in shape],
        [n - 1 if n < 400 else 9 for n in shape],
    ]
    mask, squares = np.ones(shape, bool), np.inf
    for hole in holes:
        mask[tuple(hole)] = False
        along = zip(np.indices(shape, sparse=True), hole, steps, strict=True)
        squares = np.minimum(squares, sum(((i - at) * step) ** 2 for i, at, step in along))
    exact = np.sqrt(squares)
    for engine in CPU_ENGINES:
        found = engine.call(lk.distance_transform, mask, spacing=spacing)
        assert (abs(found - exact) <= np.spacing(found)).all(), engine.name


@pytest.mark.parametrize("shape", [(700, 900), (60, 130, 150)])
@pytest.mark.parametrize("share", [1e-4, 0.5])
def test_scattered_holes_match_scipy(shape, share):
    mask = np.random.default_rng(0).random(shape) > share
    for spacing in [None, (0.5, 4, 1.1)[: len(shape)], (0.1, 0.2, 9)[-len(shape) :]]:
        expected = ndimage.distance_transform_edt(mask, spacing)
        assert_allclose(lk.distance_transform(mask, spacing=spacing), expected, rtol=2.0**-23)


@pytest.mark.parametrize("spacing", [None, 2, (1, 2, 3)])
def test_full_and_empty_masks(engine, spacing):
    masks = np.stack([np.ones((5, 9, 37), bool), np.zeros((5, 9, 37), bool)])
    full, empty = engine.call(lk.distance_transform, masks, spacing=spacing, batch=True)
    assert np.isposinf(full).all()
    assert not empty.any()


def test_what_is_not_finite_is_outside():
    found = lk.distance_transform([[np.nan, -1, 0.1, 7, np.inf]])
    assert_array_equal(found, np.float32([[0, 1, 2, 1, 0]]), strict=True)


def test_an_image_gives_millimetres_on_its_own_grid():
    geometry = lk.Geometry((5, 6, 7), (0.7, 1, 3), (0, 1, 0, -1, 0, 0, 0, 0, 1))
    mask = blobs((9, 14, 25))
    found = lk.distance_transform(lk.Image(mask, geometry=geometry))
    assert found.geometry == geometry
    assert_array_equal(found, lk.distance_transform(mask, spacing=(3, 1, 0.7)))


def test_spacings_too_far_apart_are_refused():
    with pytest.raises(ValueError, match="spacing"):
        lk.distance_transform(blobs((9, 14)), spacing=(1e-7, 1e7))
