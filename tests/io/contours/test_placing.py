import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.contours import GEOMETRIES, SHAPE, blank, blobs
from support.scans import ORDERS, assert_same_place

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SCAN = blank(GEOMETRIES["oblique"])
MASK = lk.Image(blobs(), geometry=SCAN.geometry)


def through_a_file(tmp_path, mask, like, name="mask.nii"):
    lk.write(tmp_path / name, mask)
    return lk.read_mask(tmp_path / name, like=like)


@pytest.mark.parametrize("order", ORDERS[::7])
def test_a_mask_is_turned_padded_and_cut_without_loss(tmp_path, order):
    for stored in (MASK, MASK[1:6, 2:19, 3:26], np.pad(MASK, 3)):
        found = through_a_file(tmp_path, lk.reorient(stored, order), SCAN)
        np.testing.assert_array_equal(found.array, MASK.array)
        assert_same_place(found, SCAN)


def test_one_slice_goes_into_a_volume_and_back(tmp_path):
    found = through_a_file(tmp_path, MASK[2], SCAN)
    assert (found[2] == MASK[2]).all() and found.sum() == MASK[2].sum()
    assert (through_a_file(tmp_path, found, SCAN[2]) == MASK[2]).all()


def test_another_grid_takes_the_nearest_voxel_as_itk_does(tmp_path):
    lk.write(
        tmp_path / "scan.nii", blank(lk.Geometry((-25, -25, 5), (0.93,) * 3, np.eye(3)), (60,) * 3)
    )
    found = through_a_file(tmp_path, MASK, tmp_path / "scan.nii")
    mask, scan = (sitk.ReadImage(tmp_path / name) for name in ("mask.nii", "scan.nii"))
    expected = sitk.Resample(mask, scan, interpolator=sitk.sitkNearestNeighbor)
    np.testing.assert_array_equal(found.array, sitk.GetArrayFromImage(expected))


def test_what_is_lost_is_told(tmp_path):
    with pytest.warns(UserWarning, match="15 of its 259 voxels lie outside.*label 3"):
        assert through_a_file(tmp_path, MASK, SCAN[:4]).max() == 2
    with pytest.warns(UserWarning, match="no voxel of the scan has its centre in label 3"):
        through_a_file(tmp_path, MASK, SCAN[::2])
    with pytest.raises(UnreadableFileError, match=r"wholly outside.*without like="):
        through_a_file(tmp_path, MASK, SCAN[3:5])
    assert not through_a_file(tmp_path, MASK * 0, SCAN[3:5]).any()


def test_a_picture_pairs_index_by_index(tmp_path):
    found = through_a_file(tmp_path, blobs()[2], SCAN[2], "mask.png")
    np.testing.assert_array_equal(found.array, blobs()[2])
    assert_same_place(found, SCAN[2])
    color = lk.Image(np.zeros((*SHAPE[1:], 3), np.uint8), color=True)
    assert lk.read_mask(tmp_path / "mask.png", like=color).shape == SHAPE[1:]
    with pytest.raises(UnreadableFileError, match=r"shape \(21, 27\).*mask states no place"):
        lk.read_mask(tmp_path / "mask.png", like=SCAN)
    with pytest.raises(TypeError, match="like must be an Image"):
        lk.read_mask(tmp_path / "mask.png", like=np.zeros(SHAPE[1:]))


def test_spacings_must_agree_where_there_is_no_place(tmp_path):
    with pytest.raises(UnreadableFileError, match="spacing"):
        through_a_file(tmp_path, MASK, lk.Image(np.zeros(SHAPE), spacing=5))
