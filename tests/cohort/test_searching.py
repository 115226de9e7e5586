"""Which files of a folder are cases."""

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.samples import CaseSample
from support import dicom
from support.cohorts import read_rows
from support.commands import lesionkit, save_boxes_as_rtstruct, save_series
from support.images import scene

SCAN = scene((3, 20, 24), "uint8")


def test_a_localizer_is_a_case_and_segments_are_none(tmp_path):
    folder = save_series(tmp_path / "ct", SCAN)
    lk.write(folder / "a.seg.nrrd", SCAN > 100, like=folder)
    save_boxes_as_rtstruct(folder / "rt.dcm", {"GTV": np.s_[0:2, 3:9, 3:9]})
    across = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1], "ImageType": "A\\B\\LOCALIZER"}
    save_series(folder, SCAN[:1], prefix="scout", **across)
    assert "warning" not in lesionkit("segment", folder, "-o", tmp_path / "out", "-j1")
    shapes = {path.name: lk.read(path).shape for path in tmp_path.glob("out/*_mask.*")}
    assert shapes == {"ct_mask.nii.gz": SCAN.shape, "scout0_mask.nii.gz": SCAN.shape[1:]}


def test_series_are_numbered_by_their_first_files_and_a_seg_takes_a_number(tmp_path):
    folder = save_series(tmp_path / "ct", SCAN, prefix="a")
    lk.write(folder / "b.dcm", SCAN > 100, like=folder)
    save_series(folder, SCAN, series="1.2", prefix="c")
    assert [case.stem for case in collect([folder])] == ["ct_series1", "ct_series3"]


@pytest.mark.parametrize(
    ("name", "data"), [("a.mhd", "a.raw"), ("a.nhdr", "a.raw"), ("a.hdr", "a.img")]
)
def test_a_data_file_is_no_case_but_a_change_to_it_is_seen(tmp_path, name, data):
    (folder := tmp_path / "in").mkdir()
    sitk.WriteImage(sitk.GetImageFromArray(SCAN), folder / name)
    command = ("segment", folder, "-o", tmp_path / "out")
    assert "1 done, 0 failed" in lesionkit(*command)
    assert "1 from an earlier run" in lesionkit(*command)
    (folder / data).write_bytes(SCAN[::-1].tobytes())
    assert "1 done, 0 failed" in lesionkit(*command)
    labels = lk.read_mask(tmp_path / "out/a_labels.nii.gz")
    np.testing.assert_array_equal(labels.array, lk.segment(SCAN[::-1]).labels)


def test_a_change_to_a_series_below_the_listed_folder_is_seen(tmp_path):
    save_series(tmp_path / "study/day/ct", SCAN)
    (tmp_path / "a.csv").write_text("image\nstudy")
    command = ("segment", tmp_path / "a.csv", "-o", tmp_path / "study/out", "--format", "dicom-seg")
    lesionkit(*command)
    assert "1 from an earlier run" in lesionkit(*command)
    save_series(tmp_path / "study/day/ct", SCAN[::-1])
    assert "1 done, 0 failed" in lesionkit(*command)


def test_each_format_is_one_case(tmp_path):
    nibabel.save(nibabel.MGHImage(SCAN.T, np.eye(4)), tmp_path / "a.mgz")
    sitk.WriteImage(sitk.GetImageFromArray(SCAN[0]), tmp_path / "b.bmp")
    sitk.WriteImage(sitk.GetImageFromArray(SCAN), tmp_path / "c.mnc")
    lesionkit("segment", tmp_path, "-o", tmp_path / "out", "-j1")
    assert [row["name"] for row in read_rows(tmp_path / "out/segment.csv")] == ["a", "b", "c"]


def test_a_series_needs_no_other_series_files(tmp_path):
    """So the work on a folder grows only in proportion to its series."""
    for series in range(3):
        save_series(tmp_path / "in", SCAN + series, series=f"1.{series}", prefix=f"s{series}-")
    command = ("features", tmp_path / "in", "-o", tmp_path / "out", "--no-wavelet", "-j1")
    lesionkit(*command)
    changed = dicom.with_tags(pydicom.dcmread(tmp_path / "in/s0-0"), {"RescaleIntercept": 1})
    dicom.saved(tmp_path / "in/s0-0", changed)
    assert "3 done (2 from an earlier run)" in lesionkit(*command)

    sample = CaseSample.of(collect([tmp_path / "in"])[2])
    (tmp_path / "in/s0-0").write_bytes(b"")
    np.testing.assert_array_equal(sample.load()[0], SCAN + 2)


def test_a_series_that_is_split_among_folders_is_one_case(tmp_path):
    for z in range(4):
        dicom.save(tmp_path / "split" / "ab"[z // 2] / f"IM{z}", SCAN[0] + z, z, series="1.8")
    for time in "01":
        save_series(tmp_path / "times" / time, SCAN, AcquisitionNumber=time)
    whole, *times = collect([tmp_path])
    assert (whole.image, len(whole.files), len(times)) == (str(tmp_path / "split"), 4, 2)
    assert CaseSample.of(whole).load()[0].shape == (4, *SCAN.shape[1:])
