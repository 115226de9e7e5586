import itertools

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.contours import AXIAL, SHAPE, blank, blobs, box, on_slice, rtstruct


def drawn(tmp_path, boxes, **options):
    structures = [(name, [on_slice(AXIAL, 2, box(*edges))]) for name, edges in boxes]
    return rtstruct(tmp_path / "rs.dcm", structures, **options)


@pytest.fixture
def path(tmp_path):
    names = ["GTV", "gtv", "Lung", "node", "node", "7"]
    boxes = [(name, (3 * n, 0, 3 * n + 2, n + 1)) for n, name in enumerate(names)]
    return drawn(tmp_path, boxes, numbers=[4, 0, 300, 7, 8, 9])


def test_labels_are_the_files_own_where_they_can_be(path):
    mask = lk.read_mask(path, like=blank())
    assert mask.names == {4: "GTV", 301: "gtv", 300: "Lung", 7: "node", 8: "node", 9: "7"}
    assert (mask.dtype, mask.shape, (mask == 300).sum()) == (np.uint16, SHAPE, 6)


@pytest.mark.parametrize(
    ("name", "found", "count"),
    [("GTV", "GTV", 2), ("gtv", "gtv", 4), ("LUNG", "Lung", 6), (7, "node", 8), ("8", "node", 10),
     ("7", "7", 12), (np.uint16(300), "Lung", 6)],
)  # fmt: skip
def test_one_name_gives_zeros_and_ones(path, name, found, count):
    mask = lk.read_mask(path, like=blank(), name=name)
    assert (mask.names, mask.sum(), mask.max(), mask.dtype) == ({1: found}, count, 1, np.uint8)


def test_a_list_of_names_keeps_their_labels(path):
    mask = lk.read_mask(path, like=blank(), name=["lung", 4, "Lung"])
    assert mask.names == {4: "GTV", 300: "Lung"} and np.unique(mask).tolist() == [0, 4, 300]


@pytest.mark.parametrize(
    ("name", "message"),
    [("liver", r"no segment named 'liver'.*'GTV' \(4\).*'Lung' \(300\)"),
     ("node", r"several segments: 'node' \(7\), 'node' \(8\)"),
     ("Gtv", "several segments"), (5, "no segment with the label 5"), ([], "empty list")],
)  # fmt: skip
def test_a_name_that_fits_no_one_segment_lists_the_choices(path, name, message):
    with pytest.raises(ValueError, match=message):
        lk.read_mask(path, like=blank(), name=name)


def test_a_name_of_the_wrong_type(path):
    with pytest.raises(TypeError, match="name must be"):
        lk.read_mask(path, like=blank(), name=1.5)


def test_a_file_with_no_names_is_chosen_from_by_label(tmp_path):
    lk.write(tmp_path / "a.nii", blobs())
    np.testing.assert_array_equal(lk.read_mask(tmp_path / "a.nii", name=2), blobs() == 2)
    assert np.unique(lk.read_mask(tmp_path / "a.nii", name=["1", 3])).tolist() == [0, 1, 3]
    with pytest.raises(UnreadableFileError, match=r"names no segments.*label 1, label 2, label 3"):
        lk.read_mask(tmp_path / "a.nii", name="tumour")


def test_a_chain_of_overlaps_needs_two_layers_in_any_order(tmp_path):
    links = [(str(n), (0, 4 * n, 3, 4 * n + 5)) for n in (0, 3, 1, 2)]
    assert lk.read_mask(drawn(tmp_path, links), like=blank()).shape == (2, *SHAPE)


@pytest.mark.parametrize("seed", range(8))
def test_no_segment_loses_a_voxel_to_another(tmp_path, seed):
    random = np.random.default_rng(seed)
    corners = random.integers(0, (14, 20), (7, 2))
    edges = np.hstack([corners, corners + random.integers(2, 8, (7, 2))])
    mask = lk.read_mask(drawn(tmp_path, [("s", each) for each in edges]), like=blank())
    expected = np.zeros((7, *SHAPE), bool)
    for own, (top, left, bottom, right) in zip(expected, edges, strict=True):
        own[2, top:bottom, left:right] = True
    layers = mask.array.reshape(-1, *SHAPE)
    for label, own in zip(itertools.count(1), expected):
        np.testing.assert_array_equal((layers == label).sum(axis=0), own)
    assert len(layers) == expected.sum(axis=0).max() and mask.spacing == blank().spacing
