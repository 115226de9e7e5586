"""Whatever an operation makes of an image lies where the image does, in any kind of array."""

import dask.array as da
import numpy as np
import pytest
import torch
from monai.data import Dataset, MetaTensor, decollate_batch, list_data_collate
from monai.transforms import LoadImage, Orientation, SpatialCrop

import lesionkit as lk
from emulator import emulated_gpu, fake_cupy
from support.engines import EMULATOR, KERNEL_ENGINES
from support.images import scene
from support.scans import assert_lies_true, assert_same_place, map_of_positions, scan

ON_DASK = {
    "box_filter": lambda x: lk.box_filter(x, 3),
    "gaussian_filter": lambda x: lk.gaussian_filter(x, 2),
    "laplacian_of_gaussian": lambda x: lk.laplacian_of_gaussian(x, 2),
    "wavelet_bands": lambda x: list(lk.wavelet_bands(x).values())[1],
    "median_filter": lk.median_filter,
    "bilateral_filter": lambda x: lk.bilateral_filter(x, 300, 1.5),
    "opening": lambda x: lk.opening(x, 4),
    "dilate": lambda x: lk.dilate(x > 0, 4),
    "kmeans": lambda x: lk.kmeans(x).labels,
    "fuzzy_cmeans": lambda x: lk.fuzzy_cmeans(x).labels == 3,
    "glcm_maps": lambda x: lk.glcm_maps(x, window=3, features="energy")["energy"],
}
CALLS = ON_DASK | {
    "clahe": lk.clahe,
    "canny": lk.canny,
    "magnitude": lambda x: lk.gradient(x).magnitude,
    "component": lambda x: lk.gradient(x).components[1],
    "memberships": lambda x: lk.fuzzy_cmeans(x).memberships[0],
    "fill_holes": lambda x: lk.fill_holes(x > 0),
    "label": lambda x: lk.label(x > 0),
    "haar": lambda x: lk.haar_idwt(lk.haar_dwt(x, 2)),
    **{
        f"segment {part}": lambda x, part=part: getattr(lk.segment(x, "otsu-fcm"), part)
        for part in ("labels", "mask", "edges", "image")
    },
    "find_tumor": lambda x: lk.find_tumor(x, "flair").mask,
}


def assert_lies_as(result, image):
    assert isinstance(result, lk.Image)
    assert result.spacing == pytest.approx(image.spacing)
    assert result.geometry.matches(image.geometry, image.shape)


@pytest.mark.parametrize("name", CALLS)
def test_numpy(name):
    for image in (scan(), scan()[4], scan()[:, 7:8]):
        assert_lies_as(result := CALLS[name](image), image)
        assert isinstance(result, np.ndarray) and result.shape == image.shape
    assert type(CALLS[name](scan().array)) is np.ndarray


@pytest.mark.parametrize("name", CALLS)
def test_torch(name):
    image = scan()
    result = CALLS[name](lk.Image(torch.from_numpy(image), image.spacing, image.geometry))
    assert isinstance(result, torch.Tensor)
    assert_lies_as(result.cpu().numpy(), image)
    np.testing.assert_array_equal(result.numpy(), CALLS[name](image))


@pytest.mark.plain_build
@pytest.mark.skipif(EMULATOR not in KERNEL_ENGINES, reason="the emulator is left out")
@pytest.mark.parametrize("name", CALLS)
def test_cupy(name):
    image = scan((5, 12, 13))
    with emulated_gpu():
        on_gpu = lk.Image(fake_cupy.asarray(image.array), image.spacing, image.geometry)
        result = CALLS[name](on_gpu)
        assert isinstance(result.array, fake_cupy.ndarray)
        assert_lies_as(result.get(), image)


@pytest.mark.plain_build
@pytest.mark.parametrize("name", ON_DASK)
def test_dask(name):
    image = scan()
    wrapped = lk.Image(da.from_array(image.array, (4, 9, 11)), image.spacing, image.geometry)
    for lazy in (wrapped, da.from_array(image, (4, 9, 11))):
        result = CALLS[name](lazy)
        assert isinstance(result, da.Array)
        assert_lies_as(result, image)
        assert_lies_as(result.compute(), image)
        np.testing.assert_array_equal(result.compute(), CALLS[name](image))


@pytest.mark.plain_build
def test_views_of_dask_arrays_follow():
    image = map_of_positions()
    wrapped = lk.Image(da.from_array(image.array, 3), geometry=image.geometry)
    for lazy in (wrapped, da.from_array(image, 3)):
        view = np.flip((lazy * 1)[1::2, :, 2:].T, 1).astype(float).rechunk(2)
        assert_lies_true(view.compute())
        assert_lies_true(lk.median_filter(view, 1).persist().compute())
    shuffled = da.roll(da.from_array(image, 3), 3, 0)
    assert lk.median_filter(shuffled, 1).geometry is None


@pytest.mark.plain_build
def test_equal_values_on_two_grids_are_two_dask_arrays():
    images = [scan(), lk.Image(scan(), spacing=1)]
    computed = da.compute(*(da.from_array(image, 9) for image in images))
    assert [each.spacing for each in computed] == [image.spacing for image in images]


def test_views_of_tensors_follow():
    image = map_of_positions((7, 7, 7))
    tensor = lk.Image(torch.from_numpy(image), geometry=image.geometry)
    view = torch.flip(tensor[1::2].permute(2, 0, 1), [0]).transpose(0, 1).unsqueeze(0).clone()
    view += 0
    assert_lies_true((1 * view).double().numpy())
    assert type(torch.roll(tensor, 1)) is torch.Tensor
    tensor.transpose_(0, 1)
    assert tensor.geometry is None


def test_the_bands_of_a_pyramid_lie_on_the_image():
    pyramid = lk.haar_dwt(map_of_positions((8, 12, 16)), 2)
    assert_lies_true(pyramid.approximation / 8)
    assert pyramid.details[0]["dad"].spacing == pytest.approx((8, 1.6, 2.5))


def test_channels_batches_and_lists_keep_the_spacing():
    image = scan()
    both = np.stack([image, scan(seed=1)])
    assert_same_place(lk.kmeans(both, channel_axis=0).labels, image)
    assert_same_place(lk.gaussian_filter([image, image], 2, batch=True)[1], image)
    slice_by_slice = lk.gaussian_filter(image, 2, batch=True)
    assert_same_place(slice_by_slice, image)
    np.testing.assert_array_equal(slice_by_slice[3], lk.gaussian_filter(image[3], 2))
    assert_same_place(lk.gradient(image, batch=True).direction, image)
    with pytest.raises(ValueError, match="differ in spacing"):
        lk.gaussian_filter([image, lk.Image(image, 1)], 2, batch=True)
    with pytest.raises(ValueError, match="no spacing along axis 0"):
        lk.gaussian_filter(np.stack([image[0], image[0]]), 2)


@pytest.fixture
def saved(tmp_path):
    lk.write(tmp_path / "scan.nii.gz", scan(dtype="float32"))
    return tmp_path / "scan.nii.gz"


@pytest.mark.parametrize("channel_first", [True, False])
def test_a_metatensors_affine_is_used_and_kept(saved, channel_first):
    tensor, image = LoadImage(ensure_channel_first=channel_first)(saved), lk.read(saved)
    smooth = lk.gaussian_filter(tensor, 2)
    assert isinstance(smooth, MetaTensor) and torch.equal(smooth.affine, tensor.affine)
    assert smooth.meta["filename_or_obj"] == tensor.meta["filename_or_obj"]
    np.testing.assert_allclose(smooth.squeeze().numpy().T, lk.gaussian_filter(image, 2), atol=1e-5)

    mask = lk.fill_holes(tensor > 1)
    assert lk.regions(mask)["size"] == pytest.approx(lk.regions(lk.fill_holes(image > 1))["size"])
    assert lk.dice(lk.fill_holes(image > 1), mask) == 1
    assert lk.wavelet_features(tensor, scales=1) == lk.wavelet_features(image, scales=1)


def test_a_metatensor_on_a_new_grid_gets_its_affine(saved, tmp_path):
    image = map_of_positions()
    lk.write(saved, image)
    tensor = LoadImage(ensure_channel_first=True, dtype=np.float64)(saved)
    for result in (lk.reorient(tensor, "AIL"), lk.resample(tensor, spacing=2)[:, 1:-1, 1:-1, 1:-1]):
        assert isinstance(result, MetaTensor)
    assert_lies_true(lk.Image(lk.reorient(tensor, "AIL")), atol=0.05)
    assert_lies_true(lk.Image(lk.resample(tensor, spacing=2))[:, 1:-1, 1:-1, 1:-1], atol=0.05)
    lk.write(tmp_path / "again.nrrd", lk.reorient(tensor, "AIL")[0])
    assert_lies_true(lk.read(tmp_path / "again.nrrd"), atol=0.05)


def test_a_collated_batch_of_metatensors(saved):
    loaded = Dataset([saved] * 2, LoadImage(ensure_channel_first=True))
    batch = list_data_collate([loaded[0], loaded[1]])
    for call in (
        lambda x, **o: lk.gaussian_filter(x, 2, **o),
        lambda x, **o: lk.resample(x, spacing=2, **o),
    ):
        second = decollate_batch(call(batch, batch=True))[1]
        assert torch.equal(second, call(loaded[1]))
        assert torch.allclose(second.affine, call(loaded[1]).affine)


def test_reorient_gives_a_metatensor_the_axes_that_monai_would(saved):
    tensor = LoadImage(ensure_channel_first=True)(saved)
    ours, theirs = lk.reorient(tensor, "AIL"), Orientation("AIL")(tensor)
    assert torch.equal(ours, theirs) and torch.allclose(ours.affine, theirs.affine)


def test_an_affine_that_nothing_stated_or_that_is_stale_is_not_used(saved, tmp_path):
    mask = LoadImage(ensure_channel_first=True)(saved) > 1
    for cut in (mask[0, 5], mask[0, ::2], mask[0].permute(2, 1, 0)):
        with pytest.raises(ValueError, match="does not record in its affine"):
            lk.regions(cut)
    assert lk.regions(SpatialCrop(roi_start=(0, 0, 0), roi_end=(9, 9, 9))(mask))["unit"] == "mm"
    lk.write(tmp_path / "a.png", np.ones((20, 30), bool))
    for plain in (LoadImage()(tmp_path / "a.png"), MetaTensor(torch.ones(4, 5))):
        assert lk.regions(plain)["size_unit"] == "px"
        assert isinstance(lk.box_filter(plain), MetaTensor)
    assert lk.regions(MetaTensor((scan() > 0).array), scan())["size_unit"] == "mm³"


def test_a_metatensor_of_slices_and_a_batch_of_them():
    pixels = scene((20, 30), "float32")
    tensor = MetaTensor(
        torch.from_numpy(pixels)[None], affine=torch.diag(torch.tensor([2.0, 0.5, 1, 1]))
    )
    expected = lk.gaussian_filter(pixels, 2, spacing=(2, 0.5))
    np.testing.assert_array_equal(lk.gaussian_filter(tensor, 2)[0], expected)
    batch = MetaTensor(
        torch.stack([tensor.as_tensor()] * 2), affine=torch.stack([tensor.affine] * 2)
    )
    np.testing.assert_array_equal(lk.gaussian_filter(batch, 2, batch=True).numpy()[1, 0], expected)
    batch.affine[1, 0, 0] = 3
    with pytest.raises(ValueError, match="differ in spacing"):
        lk.gaussian_filter(batch, 2, batch=True)
