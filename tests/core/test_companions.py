"""Masks, second images and `out=`: each is used as it is meant, or refused."""

from multiprocessing import shared_memory

import h5py
import numpy as np
import pytest
import torch

import lesionkit as lk
from support.images import blobs, scene
from support.scans import ORDERS, oblique, scan

IMAGE = scan()
MASK = lk.Image(blobs(IMAGE.shape), IMAGE.spacing, IMAGE.geometry)
WITH_A_MASK = {
    "otsu": lambda mask: lk.otsu(IMAGE, mask=mask),
    "kmeans": lambda mask: lk.kmeans(IMAGE, mask=mask).labels.array,
    "features": lambda mask: lk.glcm_features(IMAGE, mask=mask),
    "labels": lambda mask: lk.glcm_features(IMAGE, labels=mask),
    "segment": lambda mask: lk.segment(IMAGE, "kifcm", mask=mask).mask.array,
    "dice": lambda mask: lk.dice(IMAGE > 0, mask),
    "hausdorff": lambda mask: lk.hausdorff(IMAGE > 0, mask, percentile=80),
    "regions": lambda mask: dict(lk.regions(lk.label(IMAGE > 0), mask)),
    "slices": lambda mask: lk.otsu(IMAGE, mask=mask, batch=True),
}


@pytest.mark.parametrize("name", WITH_A_MASK)
def test_a_mask_in_any_storage_order_is_used_as_it_is_meant(name):
    expected = WITH_A_MASK[name](MASK.array)
    for order in ORDERS:
        np.testing.assert_equal(WITH_A_MASK[name](lk.reorient(MASK, order)), expected)


@pytest.mark.parametrize("name", WITH_A_MASK)
@pytest.mark.parametrize(
    "mask",
    [
        lk.Image(MASK.array, geometry=oblique(origin=(-20, 14, 7))),
        lk.Image(MASK.array, geometry=oblique(angle=0.33)),
        lk.Image(MASK, spacing=(4, 1, 1)),
        lk.Image(MASK.array, spacing=(4, 1, 1)),
        MASK[1:],
        MASK[:, ::2],
    ],
    ids=["moved", "tilted", "scaled", "scaled with no place", "cropped", "halved"],
)
def test_any_other_grid_names_the_fix(name, mask):
    with pytest.raises(ValueError, match=r"call lesionkit\.resample\(\w+, like=(image|a|labels)\)"):
        WITH_A_MASK[name](mask)


def test_the_fix_works():
    coarse = lk.reorient(lk.resample(MASK, spacing=(4, 1.2, 1.5)), "RAS")
    assert lk.dice(MASK, lk.resample(coarse, like=IMAGE)) > 0.9


def test_one_slice_serves_a_batch_of_slices_in_any_order():
    expected = lk.otsu(IMAGE.array, mask=MASK.array[4], batch=True)
    np.testing.assert_array_equal(lk.otsu(IMAGE, mask=MASK[4, ::-1].T, batch=True), expected)


def test_a_tensor_is_turned_too():
    turned = lk.reorient(MASK, "IRP")
    tensor = lk.Image(torch.from_numpy(turned), geometry=turned.geometry)
    assert lk.dice(MASK, tensor) == lk.dice(tensor, MASK) == 1


def test_the_second_array_may_state_the_spacing():
    assert lk.regions(MASK.array, IMAGE)["size"] == lk.regions(MASK)["size"]
    assert lk.hausdorff((IMAGE > 0).array, MASK) == lk.hausdorff(IMAGE > 0, MASK)


def test_a_list_of_masked_arrays_is_refused():
    masked = np.ma.masked_less(scene((9, 9)), 50)
    for images in ([masked, masked], [masked.data, masked], [list(masked)] * 2):
        with pytest.raises(TypeError, match="masked array"):
            lk.otsu(images, batch=True)
    with pytest.raises(TypeError, match="masked array"):
        lk.otsu(masked.data, mask=list(masked))


def test_an_out_that_would_never_be_written_is_refused(tmp_path):
    tensor = torch.from_numpy(scene((9, 9), "float32"))
    with pytest.raises(TypeError, match=r"bfloat16.*cannot be written"):
        lk.box_filter(tensor.bfloat16(), out=torch.zeros(9, 9, dtype=torch.bfloat16))
    with pytest.raises(ValueError, match="repeats its pixels"):
        lk.box_filter(tensor, out=torch.zeros(9).expand(9, 9))
    with h5py.File(tmp_path / "a.h5", "w") as file, pytest.raises(TypeError, match="Dataset"):
        lk.box_filter(tensor.numpy(), out=file.create_dataset("out", (9, 9), "float32"))


@pytest.mark.parametrize("kind", [np.asanyarray, np.asarray, torch.from_numpy])
def test_out_may_be_a_second_map_of_the_input(tmp_path, kind):
    image = scene((300, 200), "float32")
    image.tofile(tmp_path / "a")
    (tmp_path / "link").hardlink_to(tmp_path / "a")
    first, second = (
        kind(np.memmap(tmp_path / name, np.float32, "r+", shape=image.shape))
        for name in ("a", "link")
    )
    lk.gaussian_filter(first, 3, out=second)
    np.testing.assert_array_equal(second, lk.gaussian_filter(image, 3))


def test_out_may_be_the_input_in_shared_memory():
    image = scene((300, 200))
    owner = shared_memory.SharedMemory(create=True, size=image.nbytes)
    guest = shared_memory.SharedMemory(owner.name)
    owner.unlink()
    first, second = (np.ndarray(image.shape, np.uint8, each.buf) for each in (owner, guest))
    first[...] = image
    np.testing.assert_array_equal(lk.box_filter(first, out=second), lk.box_filter(image))


def test_out_lies_on_the_images_grid():
    out = np.empty_like(IMAGE)
    assert lk.box_filter(IMAGE, 3, out=out) is out and out.geometry == IMAGE.geometry
    with pytest.raises(ValueError, match="another order"):
        lk.box_filter(IMAGE, 3, out=out[::-1])
    with pytest.raises(ValueError, match="different grids"):
        lk.box_filter(IMAGE, 3, out=lk.Image(out, spacing=1))
