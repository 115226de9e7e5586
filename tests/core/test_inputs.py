"""Dtypes that are converted, and arguments that are refused."""

import numpy as np
import pytest

import lesionkit as lk
from support.images import scene

IMAGE = scene((20, 30))


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64", "float16"])
def test_other_dtypes_are_converted_without_loss(engine, dtype):
    image = IMAGE // 2
    np.testing.assert_array_equal(
        engine.kmeans(image.astype(dtype)).labels, engine.kmeans(image).labels
    )
    result = engine.box_filter(image.astype(dtype), 3)
    assert result.dtype == dtype
    np.testing.assert_allclose(result, engine.box_filter(image.astype(float), 3), atol=0.5)


def test_long_doubles_are_taken_only_without_loss():
    assert lk.otsu(IMAGE.astype(np.longdouble)) == lk.otsu(IMAGE)
    with pytest.raises(ValueError, match="would lose digits"):
        lk.otsu(IMAGE.astype(np.longdouble) / 3)


def test_large_integers_stay_exact():
    image = IMAGE.astype(np.int64) + 2**40
    np.testing.assert_array_equal(lk.box_filter(image, 3) - 2**40, lk.box_filter(IMAGE, 3))
    assert lk.otsu(image) == lk.otsu(IMAGE) + 2**40


def test_a_bool_image_stays_bool():
    assert lk.box_filter(np.array([[0, 1, 1, 0, 0]], bool), 3).tolist() == [
        [True, True, True, False, False]
    ]


def test_a_volume_that_looks_like_a_picture_needs_spacing():
    volume = scene((20, 20, 3))
    with pytest.raises(ValueError, match=r"to_gray.*channel_axis.*spacing"):
        lk.gaussian_filter(volume, 1)
    assert lk.gaussian_filter(volume, 1, spacing=(1, 1, 1)).shape == volume.shape


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lk.otsu(np.zeros((0, 4))), ValueError, r"empty.*\(0, 4\)"),
        (lambda: lk.otsu(np.zeros(4)), ValueError, r"2-D image or a 3-D.*\(4,\)"),
        (lambda: lk.otsu(np.zeros((2, 2, 2, 2))), ValueError, "batch=True"),
        (lambda: lk.otsu(IMAGE, batch=True), ValueError, "batch axis"),
        (lambda: lk.otsu(IMAGE + 1j), TypeError, "complex128"),
        (lambda: lk.otsu(None), TypeError, "real numbers"),
        (lambda: lk.otsu("scan.png"), TypeError, r"lesionkit\.read"),
        (lambda: lk.otsu(np.ma.masked_less(IMAGE, 9)), TypeError, "masked array"),
        (lambda: lk.otsu(np.full((2, 2), 2**60)), ValueError, r"2\*\*53"),
        (
            lambda: lk.otsu(np.broadcast_to(np.uint8(1), (2**16, 2**15))),
            ValueError,
            "2,147,483,647",
        ),
        (lambda: lk.otsu(IMAGE, mask=IMAGE.T), ValueError, r"mask has shape \(30, 20\)"),
        (lambda: lk.otsu(IMAGE, backend="fast"), ValueError, "backend must be one of"),
        (lambda: lk.otsu(IMAGE, backend="cuda"), ValueError, "on a GPU"),
        (lambda: lk.box_filter(IMAGE, 4), ValueError, "size must be odd"),
        (lambda: lk.box_filter(IMAGE, 3.0), TypeError, "size must be an integer"),
        (lambda: lk.box_filter(IMAGE, (3, 3, 3)), ValueError, "one per axis"),
        (lambda: lk.box_filter(IMAGE, border="edge"), ValueError, "border must be one of"),
        (lambda: lk.box_filter(IMAGE, out=IMAGE * 1.0), ValueError, "out has shape .* float64"),
        (
            lambda: lk.box_filter(IMAGE, out=np.broadcast_to(IMAGE, IMAGE.shape)),
            ValueError,
            "read-only",
        ),
        (lambda: lk.gaussian_filter(IMAGE, -1), ValueError, "sigma must be 0 or more"),
        (lambda: lk.gaussian_filter(IMAGE, np.nan), ValueError, "sigma must be a finite"),
        (lambda: lk.gaussian_filter(IMAGE, 1e6), ValueError, "sigma gives a window"),
        (
            lambda: lk.gaussian_filter(IMAGE, 1, spacing=(1, 0)),
            ValueError,
            "spacing must be greater",
        ),
        (lambda: lk.bilateral_filter(IMAGE, 0, 1), ValueError, "sigma_range must be greater"),
        (lambda: lk.bilateral_filter(IMAGE, 1, 1, radius=300), ValueError, "limit is 262,144"),
        (
            lambda: lk.bilateral_filter(IMAGE[None], [1, 2], 1, batch=True),
            ValueError,
            "one per image",
        ),
        (lambda: lk.to_gray(scene((4, 4, 2))), ValueError, "2 channels"),
        (lambda: lk.kmeans(IMAGE, 0), ValueError, "k must be from 1 to 255"),
        (lambda: lk.kmeans(IMAGE, init=[1, 2]), ValueError, r"init .* shape \(3,\)"),
        (lambda: lk.kmeans(IMAGE, init="random"), ValueError, "init must be finite centres"),
        (lambda: lk.kmeans(IMAGE[None], channel_axis=3), ValueError, "channel_axis must be from"),
        (lambda: lk.fuzzy_cmeans(IMAGE, window=2), ValueError, "window must be odd"),
        (lambda: lk.dice(IMAGE, IMAGE[1:]), ValueError, "b has shape"),
        (lambda: lk.segment(IMAGE, "unet"), ValueError, "method must be one of 'kmeans'"),
        (lambda: lk.median_filter(IMAGE, 257), ValueError, "limit is 65,535"),
        (lambda: lk.clahe(IMAGE, value_range=(0, 4095)), ValueError, "uint8 cannot hold"),
        (lambda: lk.clahe(IMAGE, value_range=(9, 9)), ValueError, "value_range must rise"),
        (lambda: lk.canny(IMAGE, 9, 2), ValueError, "low must not exceed high"),
        (lambda: lk.gradient(IMAGE, directions=8), ValueError, "directions must be one of 2, 4"),
        (lambda: lk.haar_dwt(IMAGE, 0), ValueError, "levels must be from 1"),
        (lambda: lk.haar_idwt(IMAGE), TypeError, "result of haar_dwt"),
        (lambda: lk.glcm(IMAGE, 65536), ValueError, "levels must be from 1 to 4096"),
        (lambda: lk.glcm(IMAGE, bin_width=1e-3), ValueError, "limit is 4096"),
        (lambda: lk.glcm(np.zeros((99, 2, 2)), 4096, batch=True), ValueError, "536,870,912 cells"),
        (lambda: lk.glcm(IMAGE, offsets=[(0, 0, 1)]), ValueError, "steps of 2 integers"),
        (lambda: lk.glcm(IMAGE, offsets=[(0, 0.5)]), TypeError, "an offset must be an integer"),
        (lambda: lk.glcm_features(IMAGE, features=["ASM"]), ValueError, "one of 'joint_maximum'"),
        (lambda: lk.glcm_features(IMAGE, slice_axis=0), ValueError, "needs a volume"),
        (lambda: lk.glcm_maps(IMAGE, 257), ValueError, "levels must be from 1 to 256"),
        (lambda: lk.glcm_maps(IMAGE, window=201), ValueError, "limit is 32,768"),
        (lambda: lk.glcm_maps(IMAGE, window=3, offsets=[(0, 3)]), ValueError, "too small"),
        (lambda: lk.erode(IMAGE, -1), ValueError, "radius must be 0 or more"),
        (lambda: lk.label(IMAGE, connectivity=3), ValueError, "connectivity must be one of"),
        (lambda: lk.regions(IMAGE / 7), ValueError, "whole numbers"),
        (lambda: lk.regions([[-1, 1]]), ValueError, "0 or more"),
        (lambda: lk.hausdorff(IMAGE, IMAGE, percentile=101), ValueError, "percentile must be"),
        (lambda: lk.set_num_threads(0), ValueError, "n must be from 1"),
    ],
)
def test_bad_arguments_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
