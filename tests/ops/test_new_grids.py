"""The grids that `resample` and `reorient` choose, and their defaults."""

import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from support.images import scene
from support.scans import (
    ORDERS,
    assert_lies_true,
    assert_same_place,
    map_of_positions,
    oblique,
    scan,
)


def test_reorient_agrees_with_simpleitk(tmp_path):
    lk.write(tmp_path / "a.nrrd", scan())
    stored = sitk.ReadImage(tmp_path / "a.nrrd")
    for order in ORDERS:
        ours, theirs = lk.reorient(scan(), order), sitk.DICOMOrient(stored, order)
        np.testing.assert_array_equal(ours, sitk.GetArrayFromImage(theirs), strict=True)
        assert ours.geometry.origin == pytest.approx(theirs.GetOrigin())
        assert ours.geometry.direction == pytest.approx(theirs.GetDirection())
        assert ours.flags.c_contiguous


def test_channels_and_slices_are_reoriented_in_their_places():
    image = map_of_positions()
    for view in (np.stack([image] * 2), np.stack([image] * 3, -1), image[:, 2]):
        assert_lies_true(lk.reorient(view, "ira"))


def test_a_new_spacing_keeps_the_centre_and_covers_the_scan():
    image = map_of_positions((6, 20, 8))
    result = lk.resample(image, spacing=(3, 0.8, 2))
    assert (result.shape, result.spacing) == ((8, 20, 5), (3, 0.8, 2))
    assert result.mean() == pytest.approx(image.mean())
    assert_lies_true(result[1:-1])
    assert lk.resample(image[2:3], spacing=1).shape == (1, 16, 10)


def test_like_takes_any_grid():
    image = map_of_positions((12, 60, 40))
    steps = np.array([[0.9, 0.3, 0.2], [0, -1.1, 0.4], [0.2, 0, 1.5]])
    sheared = lk.Geometry.from_steps(image[6:, 30:, 20:].geometry.origin, steps)
    target = lk.Image(np.zeros((4, 5, 6), bool), geometry=sheared)
    for like in (target, target[2], target[:, :, 1], image[3, 5:9, ::2]):
        result = lk.resample(image, like=like)
        assert_same_place(result, like)
        assert_lies_true(result)
    assert_lies_true(lk.resample(np.stack([image] * 2, -1), like=target[1]))
    assert_lies_true(lk.resample(image[3], like=image[3, 4::3].T))


def test_a_slice_goes_back_into_its_volume():
    mask = scan() > -2000
    volume = lk.resample(mask[:, 7], like=mask)
    np.testing.assert_array_equal(volume[:, 7], mask[:, 7])
    assert volume.sum() == mask[:, 7].sum()


def test_images_with_a_spacing_alone_stay_in_step():
    image = lk.Image(scene((21, 30), "float32"), (1, 1.5))
    coarse = lk.resample(image, spacing=2.2)
    assert coarse.geometry is None
    np.testing.assert_allclose(lk.resample(image, like=coarse), coarse, atol=1e-6)


def test_masks_are_never_interpolated_by_default(tmp_path):
    image = scan()
    labels = lk.kmeans(image, 40).labels
    lk.write(tmp_path / "a.nii", labels)
    small = lk.Image(labels.array % 5, image.spacing)
    picture = lk.Image((image.array > -2000) * np.uint8(255), image.spacing)
    masks = [image > 0, labels, lk.read_mask(tmp_path / "a.nii")[1:], labels * (image > 0)]
    for mask in (*masks, small, small.astype(np.float32), picture):
        result = lk.resample(mask, spacing=1.1)
        assert result.dtype == mask.dtype and set(np.unique(result)) <= set(np.unique(mask))
    canvas = np.zeros_like(labels, np.int16)
    canvas[...] = image
    for values in (
        image,
        canvas,
        scan(dtype="uint8"),
        labels * image,
        np.where(labels, image.array, 0),
    ):
        assert lk.resample(values, spacing=1.1).dtype == np.float32


def test_fill_may_need_a_wider_dtype():
    image = lk.Image(np.ones((3, 3), np.int64), 1)
    result = lk.resample(image, like=np.pad(image, 1), fill=-(2**40))
    assert (result.dtype, result[0, 0], result[1, 1]) == (np.int64, -(2**40), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: lk.resample(x), "either spacing= or like="),
        (lambda x: lk.resample(x, spacing=1, like=x), "either spacing= or like="),
        (lambda x: lk.resample(x.array, spacing=1), r"no spacing.*lesionkit\.Image"),
        (lambda x: lk.resample(x, like=x.array), "like has no spacing"),
        (lambda x: lk.resample(x, like="scan.nii"), r"lesionkit\.read"),
        (lambda x: lk.resample(x, like=lk.Image(x.array, 1)), "like has none"),
        (lambda x: lk.resample(x, spacing=1e-3), "in millimetres"),
        (lambda x: lk.resample(x, spacing=(1, 1)), "one per axis"),
        (lambda x: lk.resample(x, spacing=1, order=2), "order must be one of 0, 1, 3"),
        (lambda x: lk.resample(x > 0, spacing=1, fill=2), "bool cannot hold"),
        (lambda x: lk.resample(x, spacing=1, order=0, fill=np.nan), "int16 cannot hold"),
        (lambda x: lk.reorient(x.array), "no geometry"),
        (lambda x: lk.reorient(x, "LRS"), "one letter each"),
        (lambda x: lk.reorient(x, "LP"), "one letter each"),
    ],
)
def test_bad_arguments_name_their_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(lk.Image(scan(), geometry=oblique()))
