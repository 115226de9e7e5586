"""Which files are read together."""

import os

import numpy as np
import pydicom
import pytest

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom
from support.dicom import at


def save_series(folder, number, count, prefix="IM"):
    tags = {"SeriesNumber": number, "SeriesDescription": f"Jane {number}", "Modality": "CT"}
    for z in range(count):
        dicom.save(folder / f"{prefix}{z}", [[number, z]], z, series=f"1.{number}", **tags)


def test_other_files_are_no_slices(tmp_path):
    save_series(tmp_path, 1, 3)
    (tmp_path / "notes.txt").write_text("not a slice")
    report = {"SOPClassUID": pydicom.uid.BasicTextSRStorage, "PixelData": None}
    dicom.save(tmp_path / "report", [[0]], **report)
    assert lk.read(tmp_path).shape == (3, 1, 2)
    with pytest.raises(UnreadableFileError, match=r"no image.*'Basic Text SR'"):
        lk.read(tmp_path / "report")


@pytest.mark.parametrize("kept", [0, 100, 200, 400, -9, -12, -16, -1])
def test_a_truncated_last_slice_is_not_dropped(tmp_path, kept):
    save_series(tmp_path, 1, 3)
    (tmp_path / "IM2").write_bytes((tmp_path / "IM2").read_bytes()[:kept])
    with pytest.raises(UnreadableFileError, match=r"IM2.*(truncated|damaged|cut short)"):
        lk.read(tmp_path)


@pytest.mark.parametrize("folders", [("", ""), ("a", "b/c")], ids=["flat", "study"])
def test_several_series_are_listed_and_never_merged(tmp_path, folders):
    save_series(tmp_path / folders[0], 4, 2, "A")
    save_series(tmp_path / folders[1], 7, 3, "B")
    with pytest.raises(
        UnreadableFileError, match=r"(?s)2 series.*series 7 \(CT\): 3 files"
    ) as caught:
        lk.read(tmp_path)
    assert "1.7: 3 files, series 7 Jane 7" in caught.value.__notes__[0]
    assert "Jane" not in str(caught.value)  # which is what tables and reports show
    for name in ("1.7", 7, "7", "jane 7"):
        assert lk.read(tmp_path, series=name).shape == (3, 1, 2)
    with pytest.raises(UnreadableFileError, match="none of its 2 series"):
        lk.read(tmp_path, series=5)

    first, second = lk.list_series(tmp_path)
    assert (second.number, second.description, second.uid) == (7, "Jane 7", "1.7")
    assert lk.read(first.files).array[:, 0].tolist() == [[4, 0], [4, 1]]


def test_the_only_series_of_a_study_is_read(tmp_path):
    save_series(tmp_path / "study" / "series", 1, 2)
    (tmp_path / "study" / "loop").symlink_to(tmp_path)
    index = {"SOPClassUID": pydicom.uid.MediaStorageDirectoryStorage, "PixelData": None}
    dicom.save(tmp_path / "DICOMDIR", [[0]], **index)
    assert lk.read(tmp_path).shape == lk.read(tmp_path / "DICOMDIR").shape == (2, 1, 2)


def test_a_series_in_several_folders_is_one_scan(tmp_path):
    for z in range(4):
        dicom.save(tmp_path / "ab"[z // 2] / f"IM{z}", [[z, z]], z)
    assert lk.read(tmp_path).array[:, 0, 0].tolist() == [0, 1, 2, 3]
    dicom.save(tmp_path / "other" / "IM0", [[4, 4]], 4, PatientID="another")
    assert len(lk.list_series(tmp_path)) == 3


def test_slices_that_each_have_their_own_uid_are_read_from_a_list(tmp_path):
    files = [dicom.save(tmp_path / f"IM{z}", [[z, z]], z, series=f"1.{z}") for z in range(3)]
    with pytest.raises(UnreadableFileError, match="give them as a list"):
        lk.read(tmp_path)
    assert lk.read(files).shape == (3, 1, 2)


def test_a_damaged_series_spares_the_others(tmp_path):
    save_series(tmp_path, 1, 2, "A")
    save_series(tmp_path, 2, 2, "B")
    (tmp_path / "B1").write_bytes((tmp_path / "B1").read_bytes()[:-2])
    assert lk.read(tmp_path, series=1).shape == (2, 1, 2)


def test_a_localizer_is_a_scan_of_its_own(tmp_path):
    scout = at(0, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    found = lk.list_series(dicom.save_slices(tmp_path, [scout, at(2), at(4), at(6)]))
    assert [(len(scan.files), scan.is_localizer) for scan in found] == [(1, True), (3, False)]
    assert lk.read(found[0].files).shape == (3, 4)


def test_the_views_of_a_mammogram_are_no_volume(tmp_path):
    for view in "ab":
        dicom.save(tmp_path / f"{view}.dcm", [[1, 2]], SliceLocation=0)
    with pytest.raises(UnreadableFileError, match=r"(?s)2 separate images.*a\.dcm.*b\.dcm"):
        lk.read(tmp_path)


def test_whole_volumes_that_do_not_fit_together_are_separate(tmp_path):
    for count in (2, 3):
        dicom.save_enhanced(tmp_path, [at(z) for z in range(count)]).rename(tmp_path / f"{count}")
    dicom.save(tmp_path / "projection", [[1, 2]])
    shapes = [lk.read(scan.files).shape for scan in lk.list_series(tmp_path)]
    assert shapes == [(2, 3, 4), (3, 3, 4), (1, 2)]


def test_pictures_from_several_directions_are_separate(tmp_path):
    turns = ([np.cos(angle), np.sin(angle), 0, 0, 0, -1] for angle in (0, 0.5, 1))
    slices = [at(0, ImageOrientationPatient=np.round(turn, 6).tolist()) for turn in turns]
    assert len(lk.list_series(dicom.save_slices(tmp_path, slices))) == 3


@pytest.mark.parametrize("name", ["no_suffix", "a.IMA", "a.img", os.fsdecode(b"\xfc.dcm")])
def test_a_file_is_known_by_its_content(tmp_path, name):
    assert lk.read(dicom.save(tmp_path / name, [[1, 2]])).tolist() == [[1, 2]]


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"text " * 99, "not a DICOM")])
def test_a_file_that_is_only_named_so(tmp_path, content, cause):
    (tmp_path / "a.dcm").write_bytes(content)
    with pytest.raises(UnreadableFileError, match=cause):
        lk.read(tmp_path / "a.dcm")
