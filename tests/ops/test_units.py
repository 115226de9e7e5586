"""Sizes are in millimetres wherever a scan states them, and say so."""

import pickle

import numpy as np
import pandas as pd
import pytest

import lesionkit as lk
from support.scans import ORDERS, scan


@pytest.fixture
def mask(tmp_path):
    """A hollow box of 3 x 6 x 8 voxels of 4 mm³."""
    values = np.zeros((9, 20, 24), np.uint8)
    values[3:6, 7:13, 8:16], values[4, 9:11, 10:14] = 1, 0
    lk.write(tmp_path / "mask.nii.gz", lk.Image(values, spacing=(4, 1, 1)))
    return lk.read_mask(tmp_path / "mask.nii.gz")


def test_a_filled_mask_is_measured_in_millimetres(mask):
    found = lk.regions(lk.fill_holes(mask))
    assert (found["size"], found["size_unit"], found["unit"]) == (144 * 4, "mm³", "mm")
    assert lk.regions(mask[3])["size_unit"] == "mm²"
    bare = lk.regions(mask.array)
    assert (bare["size"], bare["size_unit"], bare["unit"]) == (136, "px", "px")


def test_a_filled_mask_is_dilated_in_millimetres(mask):
    assert lk.regions(lk.dilate(lk.fill_holes(mask), 5))["box"].tolist() == [[2, 2, 3, 7, 18, 21]]


def test_a_mask_compares_as_an_array(mask):
    assert (mask == 1).sum() == 136 and (mask == 1).spacing == (4, 1, 1)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_a_filtered_scan_is_written_in_its_place(tmp_path, name):
    for image in (scan(), scan()[2:7, ::-2].T, scan()[:, 5]):
        lk.write(tmp_path / name, lk.median_filter(image))
        again = lk.read(tmp_path / name)
        assert again.spacing == pytest.approx(image.spacing)
        assert again.geometry.matches(image.geometry, image.shape)


def test_a_crop_is_not_written_with_its_sources_header(tmp_path):
    lk.write(tmp_path / "a.nii", scan())
    crop = lk.read(tmp_path / "a.nii")[3:, ::-1]
    lk.write(tmp_path / "b.nii", crop)
    assert lk.read(tmp_path / "b.nii").geometry.matches(scan()[3:, ::-1].geometry, crop.shape)


def test_channels_are_not_written_as_slices(tmp_path):
    image = scan()[4]
    lk.write(tmp_path / "a.nii", lk.gradient(image).components)
    again = lk.read(tmp_path / "a.nii")
    assert again.shape == (2, *image.shape)
    assert again.spacing == pytest.approx(image.spacing)
    assert again[1].geometry.matches(image.geometry, image.shape)


def test_a_mask_in_another_order_is_written_like_its_scan(tmp_path):
    lk.write(tmp_path / "a.nii", lk.reorient(scan() > 0, "SLA"), like=scan())
    np.testing.assert_array_equal(lk.read(tmp_path / "a.nii").array, scan().array > 0)


def test_regions_make_a_table(mask):
    found = lk.regions(mask * np.where(np.arange(24) < 12, 1, 7), mask)
    table = pd.DataFrame(found)
    assert table["label"].tolist() == [1, 7] and table["size_unit"].tolist() == ["mm³"] * 2
    assert table.loc[1, ["start_slice", "start_column", "stop_row"]].tolist() == [3, 12, 13]
    centroids = table[["centroid_slice", "centroid_row", "centroid_column"]]
    np.testing.assert_array_equal(centroids, found["centroid"])
    assert "box" in found.copy() and pickle.loads(pickle.dumps(found)).get("box").shape == (2, 6)
    assert pd.DataFrame(lk.regions(mask * 0)).shape == (0, len(found) - 4)


FEATURES = {
    "wavelet": lambda x, mask: lk.wavelet_features(x, scales=2, mask=mask),
    "glcm": lambda x, mask: lk.glcm_features(x, features="all", mask=mask),
    "each offset": lambda x, mask: lk.glcm_features(x, aggregate=None, symmetric=False, mask=mask),
}


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("cut", [np.s_[:], np.s_[4], np.s_[:, 9], np.s_[..., 7:8]])
def test_features_are_the_same_in_any_storage_order(name, cut):
    image = scan()[cut]
    mask = image > -2000
    expected = FEATURES[name](image, mask)
    for order in ORDERS:
        actual = FEATURES[name](lk.reorient(image, order), mask)
        np.testing.assert_allclose(list(actual.values()), list(expected.values()), 1e-12, 1e-12)


def test_a_scan_at_45_degrees_has_one_upright_order():
    steps = np.array([[1, -1, 0], [1, 1, 0], [0, 0, 2.0]])
    image = lk.Image(scan().array, geometry=lk.Geometry.from_steps(np.zeros(3), steps))
    for view in (image.T, image[:, ::-1], image[..., ::-1].swapaxes(1, 2)):
        assert lk.wavelet_features(view, scales=1) == lk.wavelet_features(image, scales=1)


def test_an_upright_scan_has_the_features_of_its_array():
    assert lk.wavelet_features(scan(), scales=2) == lk.wavelet_features(scan().array, scales=2)
