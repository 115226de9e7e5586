import os

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom
from support.images import DATA, needs_scans, scene


def save_series(folder, positions, **tags):
    for i, z in enumerate(positions):
        dicom.save(folder / f"{tags.get('series', '')}IM{i}", np.full((3, 4), z), z, **tags)


def test_rescale_tags_give_true_values(tmp_path):
    image = lk.read(
        dicom.save(tmp_path / "no_suffix", [[0, 1024]], 0, RescaleIntercept=-1024, RescaleSlope=1)
    )
    assert (image.array.tolist(), image.spacing) == ([[-1024, 0]], (0.5, 0.25))


def test_monochrome1_is_inverted_once(tmp_path):
    stored = np.full((20, 20), 4000)
    stored[5:15, 5:15], stored[8:12, 8:12] = 2000, 100
    image = lk.read(dicom.save(tmp_path / "a.dcm", stored, PhotometricInterpretation="MONOCHROME1"))
    assert image.inverted
    assert image.spacing is None
    np.testing.assert_array_equal(lk.segment(image, "kifcm", k=2).mask, stored == 100)


def test_slices_come_in_geometric_order(tmp_path):
    save_series(tmp_path, [4, 0, 2])
    (tmp_path / "notes.txt").write_text("not a slice")
    image = lk.read(tmp_path)
    assert (image.array[:, 0, 0].tolist(), image.spacing) == ([0, 2, 4], (2, 0.5, 0.25))
    assert image.geometry.origin == (1, 2, 0)


def test_each_slice_has_its_own_rescale(tmp_path):
    dicom.save(tmp_path / "a", [[3]], 0, RescaleSlope=1, RescaleIntercept=0)
    dicom.save(tmp_path / "b", [[3]], 1, RescaleSlope=0.5, RescaleIntercept=-2)
    assert lk.read(tmp_path).array.ravel().tolist() == [3, -0.5]


@pytest.mark.parametrize(
    ("positions", "message"),
    [([0, 2, 6, 8], "missing.*4 mm"), ([0, 2, 6], "missing"), ([0, 2, 2], "share a position")],
)
def test_a_broken_series_is_reported(tmp_path, positions, message):
    save_series(tmp_path, positions)
    with pytest.raises(UnreadableFileError, match=message):
        lk.read(tmp_path)


def test_a_truncated_last_slice_is_not_dropped(tmp_path):
    save_series(tmp_path, [0, 1, 2])
    (tmp_path / "IM2").write_bytes((tmp_path / "IM2").read_bytes()[:-9])
    with pytest.raises(UnreadableFileError, match="IM2: it is truncated"):
        lk.read(tmp_path)


def test_several_series_are_never_merged(tmp_path):
    save_series(tmp_path, [0, 1], series="1.1")
    save_series(tmp_path, [2, 3, 4], series="1.2")
    with pytest.raises(
        UnreadableFileError, match=r"(?s)2 series.*1\.1: 2 files.*1\.2: 3 files"
    ) as caught:
        lk.read(tmp_path)
    assert "1.2:" not in str(caught.value)  # which is what tables and reports show
    assert lk.read(tmp_path, series="1.2").shape == (3, 3, 4)


def test_multi_frame(tmp_path):
    frames = scene((4, 6, 8), "uint16")
    multi_frame_words = pydicom.uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    path = dicom.save(tmp_path / "a.dcm", frames, SOPClassUID=multi_frame_words)
    np.testing.assert_array_equal(lk.read(path).array, frames)


def test_jpeg_2000(tmp_path):
    pixels = scene((64, 80), "uint16")
    writer = sitk.ImageFileWriter()
    writer.SetCompressor("JPEG2000")
    writer.Execute(sitk.GetImageFromArray(pixels), str(tmp_path / "a.dcm"), True, -1)
    assert (
        pydicom.dcmread(tmp_path / "a.dcm").file_meta.TransferSyntaxUID
        == pydicom.uid.JPEG2000Lossless
    )
    np.testing.assert_array_equal(lk.read(tmp_path / "a.dcm").array, pixels)


@pytest.mark.parametrize("side", [9000, 65535])
def test_a_header_that_claims_more_than_is_there(tmp_path, side):
    path = dicom.save(tmp_path / "a.dcm", [[1, 2]], Rows=side, Columns=side)
    with pytest.raises(UnreadableFileError, match=r"header|truncated"):
        lk.read(path)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_results_carry_no_patient_details(tmp_path, suffix):
    save_series(tmp_path / "series", [0, 1])
    image = lk.read(tmp_path / "series")
    lk.write(tmp_path / f"out{suffix}", image.array, like=image)
    assert b"Jane" not in (tmp_path / f"out{suffix}").read_bytes()
    assert lk.read(tmp_path / f"out{suffix}").geometry.matches(image.geometry, image.shape)


@needs_scans
def test_a_real_series_equals_its_nifti():
    series = lk.read(DATA / "dicom/mr_series/dicom/image")
    nifti = lk.read(next((DATA / "dicom/mr_series/nifti/image").iterdir()))
    np.testing.assert_allclose(series.array, nifti.array, atol=1e-3)
    assert series.geometry.matches(nifti.geometry, series.shape)
    assert lk.read(DATA / "dicom/mammogram/1-1.dcm").spacing is None


def test_an_empty_end_slice_is_reported(tmp_path):
    save_series(tmp_path, [0, 1, 2])
    (tmp_path / "IM2").write_bytes(b"")
    with pytest.raises(UnreadableFileError, match="IM2 is named like a slice"):
        lk.read(tmp_path)


def test_a_path_that_is_not_text_is_an_error(tmp_path):
    path = dicom.save(tmp_path / "a.dcm", [[1, 2]]).rename(tmp_path / os.fsdecode(b"\xfc.dcm"))
    with pytest.raises(UnreadableFileError, match="not valid UTF-8"):
        lk.read(path)


def test_contours_are_named_as_such(tmp_path):
    path = dicom.save(tmp_path / "a.dcm", [[1]], SOPClassUID=pydicom.uid.RTStructureSetStorage)
    with pytest.raises(UnreadableFileError, match="RTSTRUCT"):
        lk.read_mask(path)
