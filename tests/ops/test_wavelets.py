import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

import lesionkit as lk
from support.engines import ENGINES
from support.images import scene


def test_known_numbers(engine):
    pyramid = engine.haar_dwt(np.array([[1, 2], [3, 5]], np.uint8))
    assert pyramid.approximation.item() == 5.5
    assert {k: band.item() for k, band in pyramid.details[0].items()} == {
        "da": -2.5,
        "ad": -1.5,
        "dd": 0.5,
    }


@pytest.mark.filterwarnings("ignore:Level value")
@given(st.lists(st.integers(1, 40), min_size=2, max_size=3), st.integers(1, 7))
def test_any_size_equals_pywavelets_and_inverts(shape, levels):
    image = scene(shape, "float64")
    expected = pywt.ravel_coeffs(pywt.wavedecn(image, "haar", level=levels))[0]
    for engine in ENGINES:
        pyramid = engine.haar_dwt(image, levels)
        np.testing.assert_allclose(pywt.ravel_coeffs(pyramid.to_pywt())[0], expected, atol=1e-10)
        np.testing.assert_allclose(engine.haar_idwt(pyramid), image, atol=1e-12, strict=True)


def test_an_odd_integer_image_returns_exactly(engine):
    image = scene((3, 5), "uint16")
    np.testing.assert_array_equal(engine.haar_idwt(engine.haar_dwt(image, 2)), image)


def test_edited_bands_are_used_and_checked(engine):
    pyramid = engine.haar_dwt(np.array([[1.0, 2], [3, 6]]))
    pyramid.details[0].update({key: np.zeros((1, 1), int) for key in ("ad", "da", "dd")})
    assert engine.haar_idwt(pyramid).tolist() == [[3, 3], [3, 3]]
    pyramid.details[0]["dd"] = np.zeros((2, 2))
    with pytest.raises(ValueError, match="level 1 of pyramid needs"):
        lk.haar_idwt(pyramid)


@pytest.mark.parametrize("batch", [False, True])
def test_the_inverse_sees_every_kind_of_edit(batch):
    image = np.random.default_rng(0).random((2, 400, 400) if batch else (400, 400))
    edits = [
        lambda bands: None,
        lambda bands: bands["dd"].fill(0),
        lambda bands: bands.update(da=bands["da"] * 2),
        lambda bands: bands.update(ad=bands["da"], da=bands["ad"]),
        lambda bands: bands.update(dd=bands["dd"].swapaxes(-1, -2)),
    ]
    for edit in edits:
        pyramid = lk.haar_dwt(image, batch=batch)
        edit(pyramid.details[0])
        expected = pywt.waverecn(pyramid.to_pywt(), "haar", axes=(-2, -1))
        np.testing.assert_allclose(lk.haar_idwt(pyramid), expected, atol=1e-12)
