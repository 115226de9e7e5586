import highdicom
import numpy as np
import pydicom
import pytest
from pydicom import uid

import lesionkit as lk
from support import contours as make
from support.contours import AXIAL, GEOMETRIES, SHAPE, blobs, decimals, item
from support.images import DATA, needs_scans
from support.scans import ORDERS

pytestmark = pytest.mark.filterwarnings("error::UserWarning:lesionkit")


@pytest.fixture
def slices(tmp_path):
    return make.series(tmp_path / "ct")


@pytest.fixture
def scan(tmp_path, slices):
    return lk.read(tmp_path / "ct")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "seg.dcm"


def by_highdicom(path, slices, combine=True):
    instances = [each.SOPInstanceUID for each in slices]
    seg = highdicom.seg.segread(path)
    return seg.get_pixels_by_source_instance(instances, combine_segments=combine)


@pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
def test_highdicom_reads_it_back_onto_the_series(tmp_path, path, geometry):
    slices = make.series(tmp_path / "ct", geometry)
    lk.write(path, blobs(), like=tmp_path / "ct", names={2: "oedema"})
    np.testing.assert_array_equal(by_highdicom(path, slices), blobs())
    seg = highdicom.seg.segread(path)
    assert [each.SegmentLabel for each in seg.SegmentSequence] == ["Label 1", "oedema", "Label 3"]
    assert (seg.PatientName, seg.PatientID, seg.StudyInstanceUID) == ("Doe^Jane", "7", make.STUDY)
    assert (seg.FrameOfReferenceUID, seg.SegmentsOverlap) == (make.FRAME, "NO")
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == slices[0].SeriesInstanceUID
    assert (lk.read_mask(path) == lk.Image(blobs(), geometry=geometry)).all()


def test_highdicom_finds_each_voxel_in_its_place(tmp_path, path):
    geometry = GEOMETRIES["oblique"]
    make.series(tmp_path / "ct", geometry)
    lk.write(path, blobs(), like=tmp_path / "ct")
    volume = highdicom.seg.segread(path).get_volume(combine_segments=True)
    found = volume.map_indices_to_reference(np.argwhere(volume.array == 3))
    expected = make.place(geometry, np.argwhere(blobs() == 3))
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-4)


@pytest.mark.parametrize("order", ORDERS[::11])
def test_a_mask_made_from_the_scan_in_any_order_needs_no_like(path, slices, scan, order):
    lk.write(path, lk.reorient(scan, order) > 450)
    np.testing.assert_array_equal(by_highdicom(path, slices), scan.array > 450)


def test_a_crop_is_padded_and_other_voxels_are_refused(path, slices, scan):
    lk.write(path, blobs()[1:6, :1:-1], like=scan[1:6, :1:-1])
    np.testing.assert_array_equal(by_highdicom(path, slices), blobs())
    for other in (lk.resample(scan, spacing=1), scan[::2]):
        with pytest.raises(ValueError, match=r"voxels of the scan's files.*resample"):
            lk.write(path, other > 450)
    with pytest.raises(ValueError, match="outside the scan"):
        lk.write(path, np.pad(scan > 450, 1, constant_values=True))


def test_labels_and_names_that_dicom_cannot_hold_come_back(path, slices, scan):
    labels = np.array([0, 1, 2, 4], np.uint8)[blobs()]
    names = {1: "Läsion 肝", 2: "é" * 90, 4: r"left\right", 9: "absent"}
    lk.write(path, labels, like=scan, names=names)
    np.testing.assert_array_equal(by_highdicom(path, slices), blobs())
    stated = [each.SegmentLabel for each in pydicom.dcmread(path).SegmentSequence]
    assert stated == ["Läsion 肝", "é" * 32, "left/right", "absent"]
    mask = lk.read_mask(path, like=scan)
    np.testing.assert_array_equal(mask.array, labels)
    assert mask.names == names
    lk.write(path, mask)
    assert lk.read_mask(path).names == names


def test_layers_and_channels_of_bool(path, slices, scan):
    channels = np.stack([blobs() == 1, blobs() == 2, scan.array > 450])
    for mask in (channels, np.stack([blobs() % 3, channels[2] * 3])):
        lk.write(path, mask, like=scan)
        np.testing.assert_array_equal(
            by_highdicom(path, slices, False), np.moveaxis(channels, 0, 3)
        )
        assert pydicom.dcmread(path).SegmentsOverlap == "YES"


def test_an_empty_mask(path, slices, scan):
    lk.write(path, scan < 0)
    np.testing.assert_array_equal(by_highdicom(path, slices), np.zeros(SHAPE))
    assert lk.read_mask(path, name=1).shape == SHAPE


@pytest.mark.parametrize("missing", [make.ALL_TYPE_2, ["FrameOfReferenceUID", "StudyInstanceUID"]])
def test_a_source_that_lacks_attributes(tmp_path, path, missing):
    slices = make.series(tmp_path / "ct", **dict.fromkeys([*missing, "Modality", "SliceThickness"]))
    lk.write(path, blobs(), like=tmp_path / "ct")
    np.testing.assert_array_equal(by_highdicom(path, slices), blobs())
    np.testing.assert_array_equal(lk.read_mask(path, like=tmp_path / "ct").array, blobs())
    assert all(keyword in pydicom.dcmread(path) for keyword in make.ALL_TYPE_2)


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
def test_the_patient_is_copied_from_any_character_set_however_odd(tmp_path, path):
    stated = {
        "PatientName": "Müller^Jörg", "PatientSex": "U", "StudyDate": "2020.01.01",
        "StudyDescription": "Schädel", "OtherPatientIDsSequence": [item(PatientID="Ø1")],
    }  # fmt: skip
    make.series(tmp_path / "ct", SpecificCharacterSet="ISO_IR 100", **stated)
    lk.write(path, blobs(), like=tmp_path / "ct", names={1: "肝"})
    data = pydicom.dcmread(path)
    assert {keyword: data.get(keyword) for keyword in stated} == stated


def test_an_enhanced_file_with_its_frames_out_of_order(tmp_path, path):
    order = [3, 0, 6, 1, 5, 2, 4]
    data = make.image(np.zeros(SHAPE), uid.EnhancedCTImageStorage)
    data.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=decimals(position))],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
            PixelMeasuresSequence=[item(PixelSpacing=[1.1, 0.8], SliceThickness=2)],
        )
        for position in make.place(AXIAL, [(index, 0, 0) for index in order])
    ]
    lk.write(path, blobs(), like=make.saved(tmp_path / "ct.dcm", data))
    seg = highdicom.seg.segread(path)
    found = seg.get_pixels_by_source_frame(data.SOPInstanceUID, range(1, 8), combine_segments=True)
    np.testing.assert_array_equal(found, blobs()[order])


@pytest.mark.parametrize("spacing", [[0.07, 0.07], None])
def test_a_mammogram(tmp_path, path, spacing):
    data = make.mammogram(tmp_path / "left.dcm", ImagerPixelSpacing=spacing)
    scan = lk.read(tmp_path / "left.dcm")
    lk.write(path, blobs()[2], like=scan)
    np.testing.assert_array_equal(by_highdicom(path, [data])[0], blobs()[2])
    assert lk.read_mask(path).spacing == scan.spacing
    if spacing:
        lk.write(path, scan[:, ::-1] > 450)
        np.testing.assert_array_equal(by_highdicom(path, [data])[0], scan.array > 450)


def test_the_frames_of_a_film(tmp_path, path):
    stated = {"FrameOfReferenceUID": None, "FrameIncrementPointer": 0x00181063, "FrameTime": 20}
    data = make.image(blobs(), uid.UltrasoundMultiFrameImageStorage, **stated)
    film = lk.read(make.saved(tmp_path / "film.dcm", data))
    lk.write(path, blobs(), like=film)
    np.testing.assert_array_equal(lk.read_mask(path, like=film).array, blobs())
    lk.write(path, blobs()[2], like=film[2])
    np.testing.assert_array_equal(lk.read_mask(path, like=film).array[2], blobs()[2])


def test_of_several_echoes_it_refers_to_the_one_given(tmp_path, path):
    echoes = [
        make.series(
            tmp_path / "mr", seed=n, SeriesInstanceUID="1.2", EchoTime=10 * n, EchoNumbers=n
        )
        for n in (1, 2)
    ]
    scan = lk.read(tmp_path / "mr")
    for like, echo in ((scan, 0), (scan[1], 1), (scan[0], 0), (scan[1, ::-1, 2:], 1)):
        lk.write(path, lk.resample(lk.Image(blobs(), geometry=AXIAL), like=like), like=like)
        np.testing.assert_array_equal(by_highdicom(path, echoes[echo]), blobs())
    with pytest.raises(ValueError, match=r"like=scan\[i\]"):
        lk.write(path, scan > 450)


def test_the_scans_files_are_checked_and_never_overwritten(tmp_path, path, scan):
    own = tmp_path / "ct/0-001.dcm"
    before = own.read_bytes()
    with pytest.raises(ValueError, match="scan's own files"):
        lk.write(tmp_path / "ct/../ct/0-001.dcm", scan > 0)
    assert own.read_bytes() == before
    make.series(tmp_path / "ct")
    with pytest.raises(ValueError, match="replaced"):
        lk.write(path, scan > 0)
    own.unlink()
    with pytest.raises(FileNotFoundError, match="no longer there"):
        lk.write(path, scan > 0)
    assert not path.exists()


@pytest.mark.parametrize(
    ("mask", "names", "message"),
    [(blobs() / 2, None, "whole numbers"), (blobs() * np.int16(-1), None, "below 0"),
     (np.stack([blobs()] * 2), None, "label 1 occurs in several layers"),
     (blobs(), {0: "air"}, "above 0"), (blobs(), {1: "a\nb"}, "one line"),
     (blobs(), {1: "a" * 2000}, "too long")],
)  # fmt: skip
def test_what_is_no_mask_is_refused(path, scan, mask, names, message):
    with pytest.raises(ValueError, match=message):
        lk.write(path, mask, like=scan, names=names)


def test_a_scan_is_not_taken_for_a_mask(path, scan):
    with pytest.raises(ValueError, match="looks like a scan"):
        lk.write(path, scan)


def test_a_scan_that_is_not_from_dicom_is_refused(path):
    for like in (make.blank(), None):
        with pytest.raises(ValueError, match="read from DICOM"):
            lk.write(path, blobs(), like=like)


@needs_scans
def test_a_mosaic(path):
    scan = lk.read(DATA / "formats/mosaic")[1]
    lk.write(path, scan > 500, like=scan)
    assert (lk.read_mask(path) == (scan > 500)).all()
    seg = highdicom.seg.segread(path)
    assert seg.get_volume().array.sum() == (scan > 500).sum()
    source = pydicom.dcmread(DATA / "formats/mosaic/2.dcm")
    assert [uids[2] for uids in seg.get_source_image_uids()] == [source.SOPInstanceUID]
