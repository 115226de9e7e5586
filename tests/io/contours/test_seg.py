import highdicom
import numpy as np
import pydicom
import pytest
from pydicom import uid

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import contours as make
from support.contours import AXIAL, GEOMETRIES, SHAPE, blobs, item, saved, segmentation
from support.images import DATA, needs_scans
from support.scans import assert_same_place

pytestmark = pytest.mark.filterwarnings("error::UserWarning:lesionkit")

NAMES = {1: "a", 2: "b", 3: "c"}


@pytest.fixture
def slices(tmp_path):
    return make.series(tmp_path / "ct")


def measures(data):
    return data.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]


@pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
def test_sparse_frames_of_an_odd_size_on_the_scan_and_alone(tmp_path, geometry):
    slices = make.series(tmp_path / "ct", geometry)
    path = saved(tmp_path / "seg.dcm", segmentation(slices, blobs(), NAMES))
    scan = lk.read(tmp_path / "ct")
    mask = lk.read_mask(path, like=scan)
    np.testing.assert_array_equal(mask.array, blobs())
    assert mask.names == NAMES
    assert_same_place(mask, scan)
    alone = lk.read_mask(path)
    assert alone.shape == (5, *SHAPE[1:]) and (alone == mask[1:6]).all()


def test_overlapping_segments_keep_every_voxel(tmp_path, slices):
    channels = np.random.default_rng(0).random((*SHAPE, 5)) < 0.3
    names = dict(enumerate(["GREEN", "ORANGE", "PURPLE", "LIGHT_BLUE", "DARK_BLUE"], start=1))
    path = saved(tmp_path / "seg.dcm", segmentation(slices, channels, names))
    mask = lk.read_mask(path)
    assert mask.names == names
    for label, name in names.items():
        np.testing.assert_array_equal((mask.array == label).any(axis=0), channels[..., label - 1])
        np.testing.assert_array_equal(lk.read_mask(path, name=name), channels[..., label - 1])


def test_frames_in_any_order(tmp_path, slices):
    data = pydicom.dcmread(
        saved(tmp_path / "a.dcm", segmentation(slices, blobs(), NAMES, "FRACTIONAL"))
    )
    order = [2, 0, 3, 1]
    data.PixelData = data.pixel_array[order].tobytes()
    data.PerFrameFunctionalGroupsSequence = [
        data.PerFrameFunctionalGroupsSequence[i] for i in order
    ]
    mask = lk.read_mask(saved(tmp_path / "b.dcm", data), like=tmp_path / "ct")
    np.testing.assert_array_equal(mask.array, blobs())


def test_read_gives_the_fractions_of_each_segment(tmp_path, slices):
    shares = np.zeros((*SHAPE, 2))
    shares[0, 1:3, :, 0], shares[-1, :, 2, 1] = 0.2, 0.6
    path = saved(tmp_path / "seg.dcm", segmentation(slices, shares, {1: "a", 2: "b"}, "FRACTIONAL"))
    np.testing.assert_allclose(lk.read(path).array, np.moveaxis(shares, -1, 0), atol=1e-7)


def test_fractions_are_cut_at_half_their_maximum(tmp_path, slices):
    shares = np.random.default_rng(0).integers(0, 91, SHAPE) / 100
    data = segmentation(slices, shares, {1: "a"}, "FRACTIONAL", max_fractional_value=100)
    path = saved(tmp_path / "seg.dcm", data)
    np.testing.assert_allclose(lk.read(path).array, shares, atol=1e-7)
    np.testing.assert_array_equal(lk.read_mask(path).array, shares >= 0.5)
    np.testing.assert_array_equal(lk.read_mask(path, threshold=0.07).array, shares >= 0.07)
    with pytest.warns(UserWarning, match="no voxel of 'a' .* reaches the threshold"):
        lk.read_mask(path, threshold=1)
    with pytest.raises(ValueError, match="at most 1"):
        lk.read_mask(path, threshold=128)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_a_label_map_keeps_its_numbers(tmp_path, slices, syntax):
    labels, names = np.array([0, 1, 4, 300], np.uint16)[blobs()], {1: "a", 4: "b", 300: "c"}
    data = segmentation(slices, labels, names, "LABELMAP", transfer_syntax_uid=syntax)
    mask = lk.read_mask(saved(tmp_path / "seg.dcm", data), like=tmp_path / "ct")
    np.testing.assert_array_equal(mask.array, labels)
    assert mask.names == names


def test_a_label_map_with_a_palette_gives_its_indices(tmp_path, slices):
    palette = highdicom.PaletteColorLUTTransformation.from_colors(
        ["black", "red", "green", "blue"], palette_color_lut_uid=uid.generate_uid()
    )
    data = segmentation(
        slices, blobs(), NAMES, "LABELMAP", palette_color_lut_transformation=palette
    )
    mask = lk.read_mask(saved(tmp_path / "seg.dcm", data), like=tmp_path / "ct", name="b")
    np.testing.assert_array_equal(mask.array, blobs() == 2)


def test_zero_in_a_label_map_may_be_a_segment(tmp_path, slices):
    data = segmentation(slices, blobs(), NAMES, "LABELMAP", omit_empty_frames=False)
    data.PixelPaddingValue = 3
    mask = lk.read_mask(saved(tmp_path / "seg.dcm", data))
    np.testing.assert_array_equal(mask.array, np.array([3, 1, 2, 0])[blobs()])


@pytest.mark.parametrize("view", ["cropped and flipped", "finer"])
def test_a_seg_on_a_grid_of_its_own(tmp_path, slices, view):
    mask = lk.Image(blobs(), geometry=AXIAL)
    if view == "finer":
        own = lk.resample(mask, spacing=(1, 0.55, 0.4))
    else:
        own = mask[1:6, 19:1:-1, 3:26].swapaxes(1, 2)
    affine = np.eye(4)
    affine[:3] = np.column_stack([own.geometry.steps()[:, ::-1], own.geometry.origin])
    volume = highdicom.Volume(own.array, affine, "PATIENT", frame_of_reference_uid=make.FRAME)
    path = saved(tmp_path / "seg.dcm", segmentation(slices, volume, NAMES))
    np.testing.assert_array_equal(lk.read_mask(path, like=tmp_path / "ct").array, blobs())


def test_a_slice_spacing_that_is_not_stated_is_not_invented(tmp_path, slices):
    labels = np.zeros(SHAPE, np.uint8)
    labels[[1, 4], 3:9, 3:9] = 1
    data = segmentation(slices, labels, {1: "a"})
    del measures(data).SpacingBetweenSlices
    path = saved(tmp_path / "seg.dcm", data)
    alone = lk.read_mask(path)
    assert (alone.shape[0], alone.spacing, alone.sum()) == (2, None, 72)
    with pytest.raises(ValueError, match="does not state its slice spacing"):
        lk.resample(alone, spacing=1)
    for like in (tmp_path / "ct", make.blank()):
        np.testing.assert_array_equal(lk.read_mask(path, like=like).array, labels)


def test_frames_that_touch_show_the_slice_spacing(tmp_path, slices):
    data = segmentation(slices, blobs(), NAMES)
    del measures(data).SpacingBetweenSlices
    mask = lk.read_mask(saved(tmp_path / "seg.dcm", data))
    np.testing.assert_array_equal(mask.array, blobs()[1:6])
    assert mask.spacing == pytest.approx((2, 1.1, 0.8))


def test_a_single_frame(tmp_path, slices):
    path = saved(tmp_path / "seg.dcm", segmentation(slices, blobs() == 3, {1: "c"}))
    assert lk.read_mask(path).shape == SHAPE[1:]
    np.testing.assert_array_equal(lk.read_mask(path, like=tmp_path / "ct").array, blobs() == 3)


def test_a_mammogram_has_no_frame_of_reference(tmp_path):
    left = make.mammogram(tmp_path / "left.dcm")
    make.mammogram(tmp_path / "right.dcm")
    path = saved(tmp_path / "seg.dcm", segmentation([left], blobs()[2], {1: "a", 2: "b"}))
    mask = lk.read_mask(path, like=tmp_path / "left.dcm")
    np.testing.assert_array_equal(mask.array, blobs()[2])
    np.testing.assert_array_equal(lk.read_mask(path).array, blobs()[2])
    assert mask.spacing == (0.07, 0.07)
    with pytest.raises(UnreadableFileError, match="drawn on another image"):
        lk.read_mask(path, like=tmp_path / "right.dcm")


def test_another_frame_of_reference(tmp_path, slices):
    make.series(tmp_path / "mr", FrameOfReferenceUID="9.9")
    path = saved(tmp_path / "seg.dcm", segmentation(slices, blobs(), NAMES))
    with pytest.raises(UnreadableFileError, match="frame of reference"):
        lk.read_mask(path, like=tmp_path / "mr")


def test_two_frames_at_one_place_are_not_merged(tmp_path, slices):
    data = segmentation(slices, blobs(), NAMES)
    for groups in data.PerFrameFunctionalGroupsSequence:
        groups.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=1)]
    with pytest.raises(UnreadableFileError, match="at one place"):
        lk.read_mask(saved(tmp_path / "seg.dcm", data))


def test_a_grid_beyond_the_limit_is_refused_from_the_header(tmp_path, slices):
    data = segmentation(slices, blobs(), NAMES)
    measures(data).SpacingBetweenSlices = 1e-6
    with pytest.raises(UnreadableFileError, match="limit"):
        lk.read_mask(saved(tmp_path / "seg.dcm", data))


@needs_scans
def test_dcmqis_files_are_the_label_maps_beside_them():
    folder = DATA / "formats/dcmqi"
    scan = lk.read(folder / "ct-3slice")
    liver = lk.read_mask(folder / "liver.dcm", like=scan)
    assert liver.names == {1: "Liver"} and (liver == lk.read_mask(folder / "liver_seg.nrrd")).all()

    mask = lk.read_mask(folder / "partial_overlaps.dcm", like=scan)
    assert [(mask == label).sum() for label in mask.names] == [9602, 11888, 10743, 6693, 4713]
    maps = [lk.read_mask(folder / f"partial_overlaps-{n}.nrrd", like=scan) for n in (1, 2, 3)]
    np.testing.assert_array_equal((mask.array > 0).sum(axis=0), np.count_nonzero(maps, axis=0))
