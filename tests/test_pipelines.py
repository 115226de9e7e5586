import cv2
import numpy as np
import pytest

import lesionkit as lk
from support.images import DATA, needs_scans, scene

METHODS = ["kmeans", "kifcm", "otsu-fcm"]


def test_system_a_matches_opencv():
    image = scene((90, 100))
    smooth = cv2.bilateralFilter(cv2.blur(image, (7, 7)), 9, 75 / 255 * float(np.ptp(image)), 75)
    assert (lk.segment(image).labels != lk.kmeans(smooth).labels).mean() < 0.002


def test_system_b_clusters_above_otsu(engine):
    image = scene((40, 50), "uint16")
    expected = engine.fuzzy_cmeans(image, 4, mask=image > engine.otsu(image))
    result = engine.segment(image, "kifcm", k=4)
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.mask, expected.labels == 4)


@pytest.mark.parametrize("shape", [(256, 256), (96, 96, 96)])
def test_kifcm_finds_the_phantom_lesion(shape):
    head = lk.phantom(shape)
    assert lk.dice(lk.segment(head.image, "kifcm").mask, head.lesion) > 0.99


@pytest.mark.parametrize("smoothing", ["mean", "gaussian"])
def test_kmeans_finds_the_phantom_lesion(smoothing):
    head = lk.phantom()
    assert lk.dice(lk.segment(head.image, smoothing=smoothing).mask, head.lesion) > 0.95


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [np.uint8(0), np.int16(7), np.float32(0.1), np.float32("nan")])
def test_a_constant_image_has_an_empty_mask(engine, method, value):
    assert not engine.segment(np.full((20, 20), value), method).mask.any()


@pytest.mark.parametrize("method", METHODS)
def test_colour_is_turned_grey(method):
    gray = scene((40, 50))
    picture = np.stack([gray] * 3, axis=-1)
    np.testing.assert_array_equal(
        lk.segment(picture, method).labels, lk.segment(gray, method).labels
    )
    assert lk.segment(lk.Image(picture, (1, 1, 1)), method).labels.shape == picture.shape


@pytest.mark.parametrize("method", ["kmeans", "kifcm"])  # CLAHE's tiles reach far
def test_far_pixels_outside_the_mask_change_nothing(method):
    image, inside = scene((60, 60), "uint16") // 4, np.indices((60, 60))[0] < 30
    result = lk.segment(image, method, mask=inside)
    image[50:] = 65535
    np.testing.assert_array_equal(lk.segment(image, method, mask=inside).labels, result.labels)
    assert not result.labels[~inside].any()


def test_plot_shows_the_slice_with_the_most_mask():
    head = lk.phantom((24, 40, 50))
    picture = lk.segment(head.image, "kifcm").plot().images[0].get_array()
    assert picture.shape == (40, 50, 3)
    assert (picture[..., 0] != picture[..., 2]).sum() == head.lesion.sum(axis=(1, 2)).max()


@needs_scans
def test_a_real_slice_matches_the_reference():
    image = lk.read(DATA / "figshare/original/1.mat")
    for method in METHODS:
        assert (
            lk.dice(lk.segment(image, method).mask, lk.segment(image, method, backend="numpy").mask)
            > 0.999
        )


def test_system_c_follows_the_paper():
    image = scene((96, 104))
    enhanced = lk.clahe(lk.median_filter(image))
    threshold = (lk.otsu(enhanced) + lk.fuzzy_cmeans(enhanced).centers[1:].mean()) / 2
    result = lk.segment(image, "otsu-fcm")
    np.testing.assert_array_equal(result.mask, enhanced > threshold)
    np.testing.assert_array_equal(result.edges, lk.canny(enhanced * result.mask))
    assert result.edges.any()


@pytest.mark.parametrize("method", ["kmeans", "kifcm", "otsu-fcm"])
def test_an_empty_mask_is_an_error(method):
    image = lk.phantom((40, 40)).image
    with pytest.raises(ValueError, match="mask is empty"):
        lk.segment(image, method, mask=np.zeros(image.shape, bool))


@pytest.mark.parametrize("method", METHODS)
def test_nan_around_the_head_takes_nothing_from_it(engine, method):
    head = lk.phantom((48, 48), noise=0)
    image, inside = head.image.astype(np.float32), head.tissues > 0
    gapped = engine.segment(np.where(inside, image, np.nan), method)
    expected = engine.segment(np.where(inside, image, image[inside].min()), method, mask=inside)
    np.testing.assert_array_equal(gapped.labels, expected.labels)
