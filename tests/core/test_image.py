"""An Image is an array, and its geometry is never stale."""

import collections
import copy
import io
import pickle

import cv2
import joblib
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage
from skimage import filters, measure

import lesionkit as lk
from lesionkit.core.images import named
from support.images import scene
from support.scans import (
    SPACING,
    assert_lies_true,
    assert_same_place,
    map_of_positions,
    oblique,
    scan,
)

KEEPS_THE_PLACE = {
    "copy": lambda x: x.copy(),
    "copy.copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
    "pickle 2": lambda x: pickle.loads(pickle.dumps(x, 2)),
    "astype": lambda x: x.astype(np.longdouble),
    "arithmetic": lambda x: (2 * x - x + 0) / 1,
    "where": lambda x: np.where(x == x, x, 0),
    "clip": lambda x: x.clip(-np.inf, np.inf),
    "round": lambda x: x.round(9),
    "nan_to_num": np.nan_to_num,
    "T": lambda x: x.T,
    "flip": np.flip,
    "flipud": np.flipud,
    "rot90": np.rot90,
    "rot90 back": lambda x: np.rot90(x, 3, (-1, 0)),
    "swapaxes": lambda x: np.swapaxes(x, 0, -1),
    "moveaxis": lambda x: np.moveaxis(x, 0, -1),
    "expand_dims": lambda x: np.expand_dims(x, 1),
    "split": lambda x: np.array_split(x, 2, -1)[0],
    "rejoined": lambda x: np.concatenate([x[:1], x[1:]]),
    "stacked": lambda x: np.stack([x, x], -1),
    "stacked from a deque": lambda x: np.stack(collections.deque([x, x])),
    "even list": lambda x: x[list(range(len(x)))[::-2]],
    "take": lambda x: np.take(x, [0], axis=-1),
}
SCRAMBLES = {
    "roll": lambda x: np.roll(x, 1, 0),
    "sort": lambda x: -np.sort(-x, 0),
    "uneven list": lambda x: x[[0, 1, 3, 2, 4, 5]],
    "two lists": lambda x: x[[0, 1], :, [1, 0]],
    "reshape": lambda x: x.reshape(x.shape[::-1]),
    "tile": lambda x: np.tile(x, 2),
    "repeat": lambda x: x.repeat(2, 0),
    "side by side": lambda x: np.concatenate([x, x], -1),
    "uneven slices": lambda x: np.stack([x[0], x[1], x[3]]),
    "projection": lambda x: x.max(axis=0),
    "cumsum": lambda x: x.cumsum(0),
    "mirror difference": lambda x: x + 0 * x[::-1],
    "broadcast": lambda x: x[:1] + np.zeros(x.shape),
    "matmul": lambda x: x @ np.eye(8)[::-1],
    "diagonal": lambda x: x.diagonal(),
    "argsort": lambda x: x.argsort(0),
    "stride tricks": lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, 0, subok=True),
}


@pytest.mark.parametrize("name", KEEPS_THE_PLACE)
def test_what_keeps_the_place(name):
    for image in (map_of_positions(), map_of_positions()[:, 3]):
        result = KEEPS_THE_PLACE[name](image)
        np.testing.assert_array_equal(result, KEEPS_THE_PLACE[name](image.array), strict=True)
        assert_lies_true(result)


@pytest.mark.parametrize("name", SCRAMBLES)
def test_what_has_no_place_claims_none(name):
    image = map_of_positions()
    result = SCRAMBLES[name](image)
    np.testing.assert_array_equal(result, SCRAMBLES[name](image.array))
    assert getattr(result, "geometry", None) is None


@settings(max_examples=300)
@given(st.data())
def test_no_chain_of_views_goes_stale(data):
    image = map_of_positions()
    array = image.array
    for _ in range(4):
        if data.draw(st.booleans()):
            index = data.draw(arrays.basic_indices(array.shape, min_dims=2, allow_newaxis=True))
            image, array = image[index], array[index]
        else:
            change = KEEPS_THE_PLACE[data.draw(st.sampled_from(sorted(KEEPS_THE_PLACE)))]
            image, array = change(image), change(array)
        np.testing.assert_array_equal(image, array, strict=True)
        if getattr(image, "geometry", None) is None or array.size == 0:
            return
        assert_lies_true(image)


def test_slices_have_the_spacing_of_their_own_axes():
    image = scan()
    assert image[2].spacing == (0.8, 1.25)
    assert image[2:7, ::2].spacing == (4, 1.6, 1.25)
    assert image[:, :, 5].T.spacing == (0.8, 4)
    assert image.max(axis=1).spacing == (4, 1.25)
    assert type(image[2, 3]) is np.ndarray and type(image[image > 0]) is np.ndarray


def test_slices_stack_into_their_volume():
    image = map_of_positions()
    for axis in range(3):
        for slices in (list(np.moveaxis(image, axis, 0)), list(np.moveaxis(image, axis, 0))[::-2]):
            volume = np.stack(slices, axis)
            assert len(volume.spacing) == 3
            assert_lies_true(volume)


def test_padding_moves_the_origin():
    image = map_of_positions()
    assert_lies_true(np.pad(image, [(1, 2), (0, 3), (4, 0)])[1:-2, :-3, 4:])


def test_an_assigned_shape_drops_the_geometry():
    image = map_of_positions()
    image.shape = (8, 7, 6)
    assert (image.spacing, image.geometry) == (None, None)


def test_reductions_give_plain_numbers():
    image = scan(dtype="float32")
    for reduce in (np.mean, np.std, np.max, np.median, np.ptp, lambda x: np.percentile(x, 9)):
        assert type(reduce(image)) is type(reduce(image.array))
        assert reduce(image) == reduce(image.array)
    assert np.mean(image, where=image > 1) == np.mean(image.array, where=image.array > 1)


def test_a_reduction_over_channels_keeps_the_place():
    image = scan()
    memberships = lk.fuzzy_cmeans(image).memberships
    for result in (memberships[0], memberships.argmax(0), memberships.sum(axis=0)):
        assert_same_place(result, image)


def test_work_in_place_keeps_the_image():
    image = before = scan()
    image += 1
    image[image > 0] = 0
    np.negative(image, out=image)
    assert image is before and image.min() == 0
    assert_same_place(image, scan())


def test_other_libraries_take_results():
    image = lk.median_filter(scan((30, 40), "uint8"))
    mask, plain = image > 100, image.array
    np.testing.assert_array_equal(cv2.blur(image, (3, 3)), cv2.blur(plain, (3, 3)))
    assert cv2.countNonZero(mask.view(np.uint8)) == ndimage.sum_labels(mask) == (plain > 100).sum()
    np.testing.assert_array_equal(ndimage.zoom(image, 2), ndimage.zoom(plain, 2))
    np.testing.assert_array_equal(filters.sobel(image), filters.sobel(plain))
    assert measure.regionprops(lk.label(mask), image)[0].intensity_mean > 100
    assert torch.from_numpy(image).data_ptr() == plain.ctypes.data
    assert np.ma.masked_where(~mask, image).mean() == plain[plain > 100].mean()
    np.save(file := io.BytesIO(), image)
    file.seek(0)
    np.testing.assert_array_equal(np.load(file, allow_pickle=False), plain)


def test_images_pair_by_place():
    image = map_of_positions()
    turned, mask = lk.reorient(image, "SRA"), lk.reorient(image > image.mean(), "IPR")
    assert not (image - turned).any()
    assert_same_place(image * mask, image)
    np.testing.assert_array_equal(image[mask], image.array[image.array > image.mean()])
    np.testing.assert_array_equal(np.where(image > 0, turned, 0), np.maximum(image, 0))
    with pytest.raises(ValueError, match=r"lesionkit\.resample"):
        image - map_of_positions(geometry=oblique(origin=(0, 0, 0)))


def test_every_way_of_masking_pairs_by_place():
    image, mask = scan(), lk.reorient(scan() > -2000, "IPR")
    inside = image.array[image.array > -2000]
    assert np.average(image, weights=mask) == pytest.approx(inside.mean())
    np.testing.assert_array_equal(np.sort(np.extract(mask, image)), np.sort(inside))
    copied = np.zeros_like(image, bool)
    copied[...] = mask
    np.testing.assert_array_equal(copied.array, image.array > -2000)
    tensor, selection = (lk.Image(torch.from_numpy(x), geometry=x.geometry) for x in (image, mask))
    np.testing.assert_array_equal(torch.masked_select(tensor, selection), inside)


def test_two_files_on_one_grid_are_not_views_of_each_other():
    image, mask = scan(), scan() > -2000
    np.testing.assert_array_equal(np.sort(image[::-1][mask]), np.sort(image[mask]))
    with pytest.raises(ValueError, match="different grids"):
        image[1:5][mask[2:6]]
    image[1:5] = mask[2:6]
    np.testing.assert_array_equal(image.array[1:5], mask.array[2:6])


@pytest.mark.plain_build
def test_joblib_workers_get_the_geometry():
    mask = lk.Image(np.ones((40, 200, 200), bool), geometry=oblique())
    [found] = joblib.Parallel(2)([joblib.delayed(lk.regions)(mask)])
    assert (found["size"], found["size_unit"]) == (pytest.approx(mask.size * 4), "mm³")


def test_views_of_one_image_pair_by_index():
    image = map_of_positions()
    np.testing.assert_array_equal(image[1:] - image[:-1], np.diff(image.array, axis=0))
    assert (image - image[::-1]).any()


def test_what_is_not_given_stays():
    image = scan()
    assert_same_place(lk.Image(image), image)
    corrected = lk.Image(image, spacing=(2, 1, 1))
    assert corrected.geometry.spacing == (1, 1, 2)
    assert corrected.geometry.origin == image.geometry.origin
    assert lk.Image(image.array, geometry=image.geometry).spacing == pytest.approx(SPACING)
    assert lk.Image(image.array, 2).spacing == (2, 2, 2)
    assert np.shares_memory(corrected, image)


def test_a_spacing_alone_states_no_place():
    image = lk.Image(scene((8, 9)), (2, 3))
    assert image.placement() == lk.Geometry((0, 0), (3, 2), (1, 0, 0, 1))
    assert image[4:].geometry is None
    assert image[4:].placement().origin == (0, 8)


def test_colour_follows_its_axis():
    picture = lk.Image(scene((20, 30, 3)), (0.5, 0.25))
    assert picture.color and picture[2:5].color and picture.T.T.color
    assert not picture[..., 0].color and not picture.T.color
    assert picture.mean(axis=-1).spacing == lk.to_gray(picture).spacing == (0.5, 0.25)
    np.testing.assert_array_equal(lk.segment(picture.T).image, lk.to_gray(picture).T)
    volume = lk.Image(scene((20, 30, 9)), color=False)
    assert lk.box_filter(volume[..., :3], 3).shape == (20, 30, 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lk.Image(np.zeros(4)), "at least two axes"),
        (lambda: lk.Image(np.zeros((4, 4)), (1, 1, 1)), "spacing has 3 values"),
        (lambda: lk.Image(np.zeros((4, 4)), (1, 0)), "spacing must be greater"),
        (lambda: lk.Image(np.zeros((4, 4)), color=True), "ends in an axis of 3 or 4"),
        (lambda: lk.Image(np.zeros((4, 4)), geometry=np.eye(4)), "must be a lesionkit.Geometry"),
        (lambda: lk.Image(np.ma.zeros((4, 4))), "masked array"),
        (lambda: lk.Geometry((0, 0), (1, 1, 1), (1, 0, 0, 1)), "2 or 3 axes"),
        (lambda: lk.Geometry((0, np.nan), (1, 1), (1, 0, 0, 1)), "must be finite"),
    ],
)
def test_bad_arguments_name_their_cause(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_names_last_as_long_as_the_labels_do():
    names = {1: "core", 2: "rim"}
    mask = named(lk.Image(np.arange(24).reshape(2, 3, 4) % 3, spacing=2), names)
    kept = [mask[1], mask.T, mask.copy(), mask.astype("u1"), pickle.loads(pickle.dumps(mask))]
    kept += [lk.resample(mask, spacing=1), lk.Image(mask, spacing=3)]
    assert [each.names for each in kept] == [names] * len(kept)
    lost = [mask + 1, mask == 2, mask.astype(bool), mask.sum(0), mask.argmax(0), lk.label(mask)]
    lost += [lk.resample(mask, spacing=1, order=1), np.zeros_like(mask)]
    assert [each.names for each in lost] == [{}] * len(lost)
