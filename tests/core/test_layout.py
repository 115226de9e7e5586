"""An axis of length 1 is not a direction, and colour is told from a volume where it enters."""

import numpy as np
import pytest

import lesionkit as lk
from support.images import blobs, scene

IMAGE, MASK = scene((37, 44), "int16"), blobs((37, 44))
RING = np.abs(np.hypot(*np.mgrid[-18:19, -22:22]) - 12) < 2
CALLS = {
    "box_filter": lambda x: lk.box_filter(x(IMAGE), border="constant"),
    "gaussian_filter": lambda x: lk.gaussian_filter(x(IMAGE), 2, border="constant"),
    "bilateral_filter": lambda x: lk.bilateral_filter(x(IMAGE), 300, 2),
    "median_filter": lambda x: lk.median_filter(x(IMAGE), border="constant"),
    "clahe": lambda x: lk.clahe(x(IMAGE), tiles=3),
    "gradient": lambda x: lk.gradient(x(IMAGE)).magnitude,
    "direction": lambda x: lk.gradient(x(IMAGE)).direction,
    "canny": lambda x: lk.canny(x(IMAGE)),
    "closing": lambda x: lk.closing(x(MASK), 2),
    "fill_holes": lambda x: lk.fill_holes(x(RING)),
    "label": lambda x: lk.label(x(MASK), connectivity=4),
    "size": lambda x: lk.regions(x(RING), spacing=(2, 3))["size"],
    "hausdorff": lambda x: lk.hausdorff(x(MASK), x(RING), percentile=70),
    "spatial fcm": lambda x: lk.fuzzy_cmeans(x(IMAGE), window=3, mask=MASK).labels,
    "glcm": lambda x: lk.glcm(x(IMAGE), 4),
    "glcm_features": lambda x: lk.glcm_features(x(IMAGE), aggregate=None)["contrast"],
    "glcm_maps": lambda x: lk.glcm_maps(x(IMAGE), mask=x(MASK))["contrast"],
    "wavelet_features": lambda x: list(lk.wavelet_features(x(IMAGE), mask=x(MASK)).values()),
    **{
        method: lambda x, method=method: lk.segment(x(IMAGE), method).labels
        for method in ("kmeans", "kifcm", "otsu-fcm")
    },
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("axes", [0, 1, 2, (0, 3)])
def test_a_single_slice_gives_the_2d_result(name, axes):
    expected = np.asarray(CALLS[name](lambda array: array))
    actual = CALLS[name](lambda array: np.expand_dims(array, axes))
    if expected.shape == IMAGE.shape:
        expected = np.expand_dims(expected, axes)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_single_slice_is_plotted_as_an_image():
    assert lk.segment(IMAGE[..., None]).plot().images[0].get_array().shape == (*IMAGE.shape, 3)


def test_a_ring_is_filled():
    assert lk.fill_holes(RING[None])[0, 18, 22] and lk.fill_holes(RING[..., None])[18, 22, 0]


def test_arguments_may_count_the_short_axis_or_not():
    expected = lk.gaussian_filter(IMAGE, (1, 2), spacing=(0.5, 2))
    for sigma, spacing in (((1, 2), (0.5, 2)), ((1, 9, 2), (0.5, 7, 2))):
        actual = lk.gaussian_filter(IMAGE[:, None], sigma, spacing=spacing)
        np.testing.assert_array_equal(actual[:, 0], expected)
    slopes = lk.gradient(IMAGE[:, None]).components[:, :, 0]
    np.testing.assert_array_equal(slopes[::2], lk.gradient(IMAGE).components)
    assert not slopes[1].any()


def test_a_slice_of_stated_thickness_has_a_volume():
    found = lk.regions(lk.Image(RING[..., None], (0.5, 0.5, 6)))
    assert (found["size"], found["size_unit"]) == (RING.sum() * 1.5, "mm³")
    assert found["box"].tolist() == [[5, 9, 0, 32, 36, 1]]
    assert found["centroid"].tolist() == [[9, 11, 0]]


@pytest.mark.parametrize("axis", [0, 2])
def test_the_finder_takes_a_single_slice_as_an_image(axis):
    image = lk.phantom((256, 256)).image
    flat = lk.find_tumor(image, "t1ce")
    found = lk.find_tumor(np.expand_dims(image, axis), "t1ce")
    np.testing.assert_array_equal(found.mask, np.expand_dims(flat.mask, axis))
    best = found.candidates[0]
    assert best.box == tuple(lk.regions(best.mask)["box"][0])
    boxed = lk.find_tumor(np.expand_dims(image, axis), "t1ce", box=best.box).mask.squeeze()
    np.testing.assert_array_equal(
        boxed, lk.find_tumor(image, "t1ce", box=flat.candidates[0].box).mask
    )


@pytest.mark.parametrize(
    "store",
    [
        lambda rgb: (rgb / 255).astype(np.float32),
        lambda rgb: np.dstack([rgb / 255, np.ones(rgb.shape[:2])]),
        lambda rgb: rgb.astype(np.float32),
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: lk.Image(rgb / 255),
    ],
    ids=["Matplotlib", "with alpha", "floats to 255", "16 bits", "Image"],
)
def test_a_picture_of_any_dtype_is_turned_grey_or_refused(store):
    gray = (lk.phantom((256, 256)).image // 5).astype(np.uint8)
    picture = store(np.dstack([gray] * 3))
    found = lk.find_tumor(picture, "t1ce").mask
    assert found.shape == gray.shape and lk.dice(found, lk.find_tumor(gray, "t1ce").mask) > 0.99
    assert lk.segment(picture).mask.shape == gray.shape
    with pytest.raises(ValueError, match="colour picture"):
        lk.glcm_features(picture)


@pytest.mark.parametrize(
    "volume",
    [scene((20, 20, 3), "int16"), scene((20, 20, 4), "float32") * 900, np.zeros((20, 20, 3))],
)
def test_a_thin_volume_stays_a_volume(volume):
    assert lk.segment(volume).mask.shape == lk.box_filter(volume).shape == volume.shape


def test_what_a_whole_job_makes_is_never_taken_for_colour():
    volume = lk.Image(scene((20, 24, 3)), color=False)
    assert lk.segment(volume, "otsu-fcm").mask.shape == volume.shape
    assert lk.find_tumor(volume, "flair", box=(2, 2, 0, 19, 22, 3)).mask.shape == volume.shape
