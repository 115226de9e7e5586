import tracemalloc

import numpy as np
import pydicom
import pytest
from matplotlib.path import Path

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from lesionkit.io.masks import holds_segments
from support import contours as make
from support.contours import AXIAL, GEOMETRIES, SHAPE, blank, box, on_slice, rtstruct
from support.images import DATA, needs_scans
from support.scans import ORDERS, assert_same_place

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

STAR = np.array([(2.2, 3.1), (8.3, 12.6), (3.4, 23.7), (17.6, 20.2), (11.1, 13.3), (18.7, 4.4)])
IN_STAR = Path(STAR).contains_points(np.indices(SHAPE[1:]).reshape(2, -1).T).reshape(SHAPE[1:])


def stack(polygon, slices, geometry=AXIAL):
    return [on_slice(geometry, index, polygon) for index in slices]


def star_on(slices):
    expected = np.zeros(SHAPE, np.uint8)
    expected[list(slices)] = IN_STAR
    return expected


@pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
def test_a_folder_of_contours_lies_on_its_series(tmp_path, geometry):
    make.series(tmp_path / "image", geometry)
    rtstruct(tmp_path / "mask/RS.dcm", {"Läsion": stack(STAR, [1, 2, 5], geometry)})
    mask = lk.read_mask(tmp_path / "mask", like=tmp_path / "image")
    np.testing.assert_array_equal(mask.array, star_on([1, 2, 5]))
    assert_same_place(mask, lk.read(tmp_path / "image"))
    assert mask.names == {1: "Läsion"}


@pytest.mark.parametrize("name", ["oblique", "tilted"])
def test_any_storage_order_and_rounded_points(tmp_path, name):
    geometry = GEOMETRIES[name]
    contours = [each.round(2) for each in stack(STAR, [1, 2, 5], geometry)]
    path = rtstruct(tmp_path / "rs.dcm", {"a": contours})
    expected = lk.read_mask(path, like=blank(geometry))
    assert (expected.array != star_on([1, 2, 5])).sum() <= 3  # centres that rounding has passed
    for order in ORDERS[::3]:
        scan = lk.reorient(blank(geometry), order)
        found = lk.read_mask(path, like=scan)
        np.testing.assert_array_equal(found.array, lk.reorient(expected, order).array)


def test_one_slice_and_a_leading_axis(tmp_path):
    path = rtstruct(tmp_path / "rs.dcm", {"a": stack(STAR, [3])})
    np.testing.assert_array_equal(lk.read_mask(path, like=blank()[3]).array, IN_STAR)
    echoes = lk.read_mask(path, like=np.stack([blank(), blank()]))
    np.testing.assert_array_equal(echoes.array, star_on([3]))
    with pytest.warns(UserWarning, match="reaches outside the scan"):
        across = lk.read_mask(path, like=blank()[:, 9])
    np.testing.assert_array_equal(across.array, star_on([3])[:, 9])


def test_xor_cuts_out_an_overlap_that_plain_contours_keep(tmp_path):
    contours = {"a": [on_slice(AXIAL, 2, box(1, 1, 9, 9)), on_slice(AXIAL, 2, box(5, 5, 14, 14))]}
    plain = lk.read_mask(rtstruct(tmp_path / "a.dcm", contours), like=blank())
    xor = lk.read_mask(rtstruct(tmp_path / "b.dcm", contours, "CLOSEDPLANAR_XOR"), like=blank())
    assert (plain.sum(), xor.sum()) == (64 + 81 - 16, 64 + 81 - 32)


def test_a_hole_is_cut_only_from_its_own_structure_and_slice(tmp_path):
    outer, inner = box(1, 1, 19, 20), box(4, 4, 15, 16)
    wall = [*stack(outer, [1, 2]), *stack(inner, [2, 3])]
    path = rtstruct(tmp_path / "rs.dcm", {"wall": wall, "filling": stack(inner, [2])})
    mask = lk.read_mask(path, like=blank())
    assert (mask == 1).sum(axis=(1, 2))[:4].tolist() == [0, 342, 342 - 132, 132]
    assert (mask.shape, (mask == 2).sum()) == (SHAPE, 132)


def cone(heights):
    """Circles about the z axis whose radius tells their height."""
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return [circle * (4.03 + z / 3) + (0, 0, z) for z in heights]


OTHER_GRIDS = {
    "finer": ((1, 1, 0.5), np.eye(3), (0, 0, 0)),
    "thrice as fine": ((1, 1, 1), np.eye(3), (0, 0, 0)),
    "shifted by half a slice": ((1, 1, 3), np.eye(3), (0, 0, 1.5)),
    "PET": ((2, 2, 4.25), np.eye(3), (0.3, 0, 0.4)),
    "sagittal": ((1, 1.2, 2), GEOMETRIES["sagittal"].direction, (0.1, 0.2, 0.3)),
    "oblique": ((1, 1.2, 2), GEOMETRIES["oblique"].direction, (0.1, 0.2, 0.3)),
    "sheared": ((1, 1, 2), GEOMETRIES["tilted"].direction, (0.1, 0.2, 0.3)),
}


@pytest.mark.parametrize(("spacing", "direction", "shift"), OTHER_GRIDS.values(), ids=OTHER_GRIDS)
def test_another_grid_gets_the_same_solid(tmp_path, spacing, direction, shift):
    shape = tuple(2 * round(24 / step) + 1 for step in spacing[::-1])
    steps = np.reshape(direction, (3, 3)) * spacing
    geometry = lk.Geometry.from_steps(shift - steps @ (np.array(shape[::-1]) // 2), steps)
    scan = blank(geometry, shape)
    mask = lk.read_mask(rtstruct(tmp_path / "rs.dcm", {"a": cone(range(0, 13, 3))}), like=scan)

    x, y, z = np.moveaxis(make.centres(scan), -1, 0)
    plane = np.floor((z + 0.005) / 3 + 0.5) * 3
    beyond = np.where((plane >= 0) & (plane <= 12), np.hypot(x, y) - (4.03 + plane / 3), 1)
    is_clear = np.abs(beyond) > 1e-3  # the polygon is not quite the circle
    np.testing.assert_array_equal(mask.array[is_clear], (beyond < 0)[is_clear])
    assert mask.any()


def test_a_lone_contour_is_as_thick_as_the_slice_that_it_was_drawn_on(tmp_path):
    slices = make.series(tmp_path / "ct")
    finer = lk.resample(lk.read(tmp_path / "ct"), spacing=(0.5, 1.1, 0.8))
    lone, run = stack(STAR, [3]), stack(box(0, 0, 2, 2), [0, 1, 2])
    by_reference = rtstruct(tmp_path / "a.dcm", {"lone": lone}, drawn_on=slices)
    by_the_others = rtstruct(tmp_path / "b.dcm", {"lone": lone, "run": run})
    for path in (by_reference, by_the_others):
        assert lk.read_mask(path, like=finer, name="lone").sum() == 4 * IN_STAR.sum()


def test_slices_that_were_skipped_stay_empty_on_the_scan_that_was_drawn_on(tmp_path):
    slices = make.series(tmp_path / "ct")
    path = rtstruct(tmp_path / "rs.dcm", {"a": stack(STAR, [1, 3, 5])}, drawn_on=slices)
    for scan in (tmp_path / "ct", blank()):
        with pytest.warns(UserWarning, match="skips slices"):
            np.testing.assert_array_equal(lk.read_mask(path, like=scan).array, star_on([1, 3, 5]))


def test_what_the_file_states_of_its_slabs_counts(tmp_path):
    data = pydicom.dcmread(rtstruct(tmp_path / "rs.dcm", {"a": stack(STAR, [2])}))
    contour = data.ROIContourSequence[0].ContourSequence[0]
    contour.ContourSlabThickness, contour.ContourOffsetVector = 6, [0, 0, 2]
    mask = lk.read_mask(make.saved(tmp_path / "a.dcm", data), like=blank())
    np.testing.assert_array_equal(mask.array, star_on([2, 3, 4]))
    planes = [make.item(SpacingBetweenSlices=10)]
    data.ROIContourSequence[0].SourcePixelPlanesCharacteristicsSequence = planes
    mask = lk.read_mask(make.saved(tmp_path / "b.dcm", data), like=blank())
    np.testing.assert_array_equal(mask.array, star_on(range(1, 6)))


def test_parts_that_lie_apart_are_not_joined(tmp_path):
    path = rtstruct(tmp_path / "rs.dcm", {"a": stack(STAR, [1, 4])})
    np.testing.assert_array_equal(lk.read_mask(path, like=blank()).array, star_on([1, 4]))


def test_uneven_slices_give_one_solid(tmp_path):
    path = rtstruct(tmp_path / "rs.dcm", {"a": cone([0, 4, 8, 10, 12, 14])})
    scan = blank(lk.Geometry((-12, -12, -4), (1, 1, 1), np.eye(3)), (24, 25, 25))
    assert np.flatnonzero(lk.read_mask(path, like=scan).array[:, 12, 12]).tolist() == [
        *range(3, 19)
    ]


def test_what_encloses_nothing_is_named_and_blocks_nothing(tmp_path):
    structures = {
        "iso": [("POINT", on_slice(AXIAL, 1, [(3, 3)]))],
        "wire": [("OPEN_PLANAR", on_slice(AXIAL, 1, STAR))],
        "blank": [],
        "far": stack(STAR, [40, 41]),
        "gtv": stack(STAR, [2]),
    }
    path = rtstruct(tmp_path / "rs.dcm", structures)
    with pytest.warns(UserWarning, match="'iso'.*POINT.*'wire'.*OPEN_PLANAR.*'blank'.*'far'"):
        mask = lk.read_mask(path, like=blank())
    np.testing.assert_array_equal(mask.array, star_on([2]) * 5)
    assert list(mask.names.values()) == list(structures)
    causes = {"iso": "only POINT", "wire": "OPEN", "blank": "no contours", "far": "wholly outside"}
    for name, cause in causes.items():
        with pytest.raises(UnreadableFileError, match=cause):
            lk.read_mask(path, like=blank(), name=name)


def test_a_scan_is_needed_and_must_be_the_right_one(tmp_path):
    path = rtstruct(tmp_path / "rs.dcm", {"gtv": stack(STAR, [2])}, frame="9.9")
    with pytest.raises(UnreadableFileError, match=r"like=scan.*'gtv'"):
        lk.read_mask(path)
    with pytest.raises(UnreadableFileError, match="scan states none"):
        lk.read_mask(path, like=lk.Image(np.zeros(SHAPE), spacing=1))
    make.series(tmp_path / "ct")
    scan = lk.read(tmp_path / "ct")
    with pytest.raises(UnreadableFileError, match="frame of reference") as error:
        lk.read_mask(path, like=scan)
    assert "9.9" not in str(error.value)
    assert lk.read_mask(path, like=lk.Image(scan.array, scan.spacing, scan.geometry)).any()


def test_a_faulty_structure_is_named_and_the_others_can_be_read(tmp_path):
    crossed = [*stack(STAR, [2]), make.place(AXIAL, [(0, 4, 1), (5, 4, 1), (5, 4, 9)])]
    structures = {"crossed": crossed, "cut": [np.zeros(8)], "good": stack(STAR, [2])}
    path = rtstruct(tmp_path / "rs.dcm", structures)
    with pytest.raises(UnreadableFileError, match=r"'crossed'.*parallel planes"):
        lk.read_mask(path, like=blank())
    with pytest.raises(UnreadableFileError, match=r"'cut'.*ContourData"):
        lk.read_mask(path, like=blank(), name="cut")
    assert lk.read_mask(path, like=blank(), name="good").sum() == IN_STAR.sum()


def test_a_contour_too_long_for_its_vr(tmp_path):
    dense = np.concatenate(
        [np.linspace(a, b, 500) for a, b in zip(STAR, np.roll(STAR, -1, 0), strict=True)]
    )
    data = pydicom.dcmread(rtstruct(tmp_path / "rs.dcm", {"a": stack(dense, [2])}))
    data.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    with pytest.warns(UserWarning, match="changed from 'DS' to 'UN'"):
        make.saved(tmp_path / "long.dcm", data)
    mask = lk.read_mask(tmp_path / "long.dcm", like=blank())
    np.testing.assert_array_equal(mask.array, star_on([2]))


def test_many_structures_need_little_more_memory_than_the_result(tmp_path):
    scan = blank(AXIAL, (16, 400, 400))
    structures = {f"s{n}": stack(box(20 * n, 0, 20 * n + 20, 400), range(16)) for n in range(20)}
    path = rtstruct(tmp_path / "rs.dcm", structures)
    lk.read_mask(path, like=scan, name=1)
    tracemalloc.start()
    mask = lk.read_mask(path, like=scan)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mask.all() and peak < 1.6 * mask.nbytes


def test_which_paths_hold_segments(tmp_path):
    path = rtstruct(tmp_path / "study/no_suffix", {"a": stack(STAR, [2])})
    (tmp_path / "study/notes.txt").write_text("drawn on Monday")
    assert holds_segments(path) and holds_segments(path.parent)
    rtstruct(tmp_path / "study/second.dcm", {"a": []})
    with pytest.raises(UnreadableFileError, match=r"2 files of segments.*no_suffix, second\.dcm"):
        lk.read_mask(path.parent, like=blank())
    make.series(path.parent)
    others = ["study", "study/0-001.dcm", "study/notes.txt", "missing.dcm", "."]
    assert not any(holds_segments(tmp_path / other) for other in others)


@needs_scans
def test_the_sarcoma_contour_is_the_nifti_mask_beside_it():
    folder = DATA / "dicom/mr_series"
    expected = lk.read_mask(folder / "nifti/mask/mask.nii.gz")
    for scan in ("dicom/image", "nifti/image/image.nii.gz"):
        mask = lk.read_mask(folder / "dicom/mask", like=folder / scan)
        assert (mask == expected).all() and mask.names == {1: "GTV_Mass_MR_T1"}
