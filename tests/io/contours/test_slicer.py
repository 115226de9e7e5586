import nrrd
import numpy as np
import pytest

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.contours import GEOMETRIES, SHAPE, blank, blobs
from support.images import DATA, needs_scans

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SCAN = blank(lk.Geometry((0, 0, 0), (1, 1, 2), np.eye(3)))
BALL = np.zeros(SHAPE, np.uint8)
BALL[1:4, 5:14, 6:11] = 1


def slicer_file(tmp_path, layers, segments=(), origin=(0, 0, 0), **fields):
    has_layers = len(layers) > 1
    header = {
        "space": "left-posterior-superior",
        "space origin": origin,
        "space directions": np.array([[np.nan] * 3] * has_layers + np.diag([1, 1, 2]).tolist()),
        "kinds": ["list"] * has_layers + ["domain"] * 3,
    }
    for number, segment in enumerate(segments):
        header |= {f"Segment{number}_{key}": value for key, value in segment.items()}
    array = np.stack(layers, axis=-1) if has_layers else layers[0]
    nrrd.write(str(tmp_path / "a.seg.nrrd"), array, header | fields, index_order="C")
    return tmp_path / "a.seg.nrrd"


def described(*segments):
    return [dict(zip(("Name", "Layer", "LabelValue"), each, strict=True)) for each in segments]


def test_each_segment_by_name_and_all_at_once(tmp_path):
    segments = described(("a", 0, 1), ("b", 0, 2), ("c", 0, 3), ("ball", 1, 1), ("none", 0, 9))
    path = slicer_file(tmp_path, [blobs(), BALL], segments)
    mask = lk.read_mask(path)
    assert mask.names == {1: "a", 2: "b", 3: "c", 9: "none", 10: "ball"}
    np.testing.assert_array_equal(mask.array, [blobs(), BALL * 10])
    assert (mask.spacing, mask.geometry) == (SCAN.spacing, SCAN.geometry)
    np.testing.assert_array_equal(lk.read_mask(path, name="ball").array, BALL)
    np.testing.assert_array_equal(lk.read_mask(path, name="a").array, blobs() == 1)
    assert not lk.read_mask(path, name="none").any()


def test_four_unnamed_layers_are_no_colour_picture(tmp_path):
    layers = np.zeros((4, 6, 20, 20), np.uint8)
    layers[:3, 1:4, 4:12, 4:12] = layers[3, 2, 5:7, 5:7] = 1
    mask = lk.read_mask(slicer_file(tmp_path, layers))
    assert (mask > 0).any(axis=0).sum() == 192
    assert [(mask == label).sum() for label in (1, 2, 3, 4)] == [192, 192, 192, 4]


def test_an_old_file_has_one_cropped_layer_for_each_segment(tmp_path):
    layers = [(blobs() == label)[1:6, 2:19, 3:26] * np.uint8(255) for label in (1, 2, 3)]
    path = slicer_file(tmp_path, layers, [{"Name": name} for name in "abc"], origin=(3, 2, 2))
    mask = lk.read_mask(path, like=SCAN)
    np.testing.assert_array_equal(mask.array, blobs())
    assert mask.names == {1: "a", 2: "b", 3: "c"}


def test_a_label_that_the_header_forgot_is_kept(tmp_path):
    mask = lk.read_mask(slicer_file(tmp_path, [blobs()], described(("b", 0, 2))))
    np.testing.assert_array_equal(mask.array, blobs())
    assert mask.names == {2: "b"}


def test_a_file_of_one_voxel_is_an_empty_segmentation(tmp_path):
    one = np.zeros((1, 1, 1), np.uint8)
    path = slicer_file(tmp_path, [one], described(("a", 0, 1), ("b", 1, 1)))
    mask = lk.read_mask(path, like=lk.Image(np.zeros(SHAPE)))
    assert (mask.shape, mask.sum(), mask.names) == (SHAPE, 0, {1: "a", 2: "b"})


def test_what_cannot_be_read_is_named(tmp_path):
    with pytest.raises(UnreadableFileError, match="in layer 3"):
        lk.read_mask(slicer_file(tmp_path, [BALL], described(("a", 3, 1))))
    path = slicer_file(tmp_path, [BALL], Segmentation_MasterRepresentation="Fractional labelmap")
    with pytest.raises(UnreadableFileError, match="fractional"):
        lk.read_mask(path)


LAYERED = np.stack([blobs().astype(np.uint16) * 200, BALL])
MASKS = {
    "layers": lk.Image(LAYERED, geometry=GEOMETRIES["tilted"]),
    "volume": lk.Image(LAYERED[0], geometry=GEOMETRIES["oblique"]),
    "slice": lk.Image(LAYERED, geometry=GEOMETRIES["sagittal"])[:, 2],
    "spacing alone": lk.Image(LAYERED, spacing=(3, 2, 1)),
    "picture": lk.Image(LAYERED[0, 2], spacing=(0.07, 0.08)),
    "bare": lk.Image(LAYERED[0]),
}


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
def test_what_is_written_reads_back_as_it_was(tmp_path, mask):
    names = {200: "Läsion 肝: a:=b", 400: r"left\node", 77: "absent"}
    lk.write(tmp_path / "a.seg.nrrd", mask, names=names)
    lk.write(tmp_path / "b.seg.nrrd", lk.read_mask(tmp_path / "a.seg.nrrd"))
    found = lk.read_mask(tmp_path / "b.seg.nrrd")
    np.testing.assert_array_equal(found.array, mask.array)
    assert found.names == names
    assert found.spacing == (mask.spacing and pytest.approx(mask.spacing))
    assert found.geometry.matches(mask.geometry, SHAPE) if mask.geometry else not found.geometry


def test_layers_are_written_as_slicer_stores_them(tmp_path):
    lk.write(tmp_path / "a.seg.nrrd", MASKS["layers"], names={1: "ball"})
    array, header = nrrd.read(str(tmp_path / "a.seg.nrrd"))
    assert header["kinds"] == ["list", "domain", "domain", "domain"]
    assert [header[f"Segment0_{key}"] for key in ("Name", "Layer")] == ["ball", "1"]
    np.testing.assert_array_equal(array[1].T, BALL)


def test_other_formats_refuse_names(tmp_path):
    with pytest.raises(ValueError, match=r"only \.dcm and \.seg\.nrrd hold names"):
        lk.write(tmp_path / "a.nii", BALL, names={1: "ball"})


@needs_scans
@pytest.mark.parametrize("name", ["Segmentation", "SegmentationOverlapping"])
def test_slicers_own_files(name):
    path = DATA / f"formats/slicer/{name}.seg.nrrd"
    array, header = nrrd.read(str(path))
    layers, mask = array.reshape(-1, *array.shape[-3:]), lk.read_mask(path)
    assert len(mask.names) == 6 + len(layers)
    for number, (label, name) in enumerate(mask.names.items()):
        layer, value = (int(header[f"Segment{number}_{key}"]) for key in ("Layer", "LabelValue"))
        assert name == header[f"Segment{number}_Name"]
        np.testing.assert_array_equal(lk.read_mask(path, name=name), value == layers[layer].T)
        assert (mask == label).sum() == (layers[layer] == value).sum()
