"""Masks that lie among their scans, and files that cannot be done."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.collecting import collect, matching
from lesionkit.io.dicom.headers import HeaderReader
from support.cohorts import read_rows
from support.commands import lesionkit, save_boxes_as_rtstruct, save_series
from support.images import scene

SCAN = scene((3, 20, 24), "uint8")
MASK = np.zeros(SCAN.shape, bool)
MASK[:, 4:12, 5:15] = True


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "masks_study").mkdir()
    monkeypatch.chdir(tmp_path / "masks_study")


def write(scans=(), masks=()):
    for names, values in ((scans, SCAN), (masks, MASK)):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            lk.write(path, values if ".n" in path.name else values[0])


def pairs(*inputs, **choices):
    """By each case's path, its problem or else its mask."""
    cases = collect(map(Path, inputs or ["."]), choices=Choices(**choices))
    return {c.title: c.problem or (c.mask and os.path.relpath(c.mask)) for c in cases}


LAYOUTS = [
    {"x.png": "x_mask.png", "x_2.png": "x_2_mask.png"},
    {"x.nii.gz": "x-seg.nii.gz", "y.nrrd": "y.seg.nrrd", "z.png": "Z_Segmentation.tif"},
    {"x.png": "mask_x.png", "y.png": "y_label.png", "z.png": "z_GT.png", "w.png": "w_roi.png"},
    {"case1.png": "case1Mask.png", "case11.png": "case11_liver_mask.png"},
    {"volume-7.nii": "segmentation-7.nii", "img08.png": "mask08.png"},
    {f"B1/B1_{kind}.nii": "B1/B1_seg.nii" for kind in ("flair", "t1", "t1ce", "t2")},
    {"a/imaging.nii": "a/segmentation.nii", "b/knee.nii": "b/mask.nii"},
    {"a/flair.nii": "a/seg.nii", "a/t1ce.nii": "a/seg.nii"},
    {"images/a/1.png": "masks/a/1.png", "images/b/1.png": "masks/b/1_mask.png"},
    {f"imagesTr/la_003_000{n}.nii": "labelsTr/la_003.nii" for n in range(2)},
    {"train_images/1.png": "train_masks/1.png", "test_images/1.png": "test_masks/1.png"},
    {"glioma/1.png": "masks/1.png", "pituitary/2.png": "masks/2.png"},
    {"x.png": "x_mask.png", "x.nii": "x_mask.nii"},
    {"seg_01.png": "seg_01_mask.png"},
    {"x.png": "x_tumor.png", "y.png": "y_m.png", "z.nii": "z_dseg.nii", "w.png": "w_Lesion.tif"},
    {f"7_{kind}.nii": "7_whole_tumour.nii" for kind in ("flair", "t1ce")},
    {"a/t1.nii": "a/tumor.nii", "a/t2.nii": "a/tumor.nii", "b/image.nii": "b/liver.nii"},
    {"images/1.png": "truth/1.png"},
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: next(iter(layout.values())))
def test_masks_are_paired_in_a_folder_and_as_a_shell_gives_them(layout):
    write(layout, layout.values())
    assert pairs() == layout
    files = sorted({*layout, *layout.values()})
    random.Random(0).shuffle(files)
    assert pairs(*files) == layout
    assert pairs(masks="unused") == dict.fromkeys(layout)


def test_features_are_measured_in_the_mask_beside_the_scan():
    write(["x.png"], ["x_mask.png"])
    assert "Paired 1 mask with 1 scan." in lesionkit("features", ".", "-o", "out")
    [row] = read_rows(Path("out/features.csv"))
    assert (row["image"], int(row["pixels"])) == ("x.png", MASK[0].sum())


def test_train_takes_its_classes_from_beside_the_folders_of_masks():
    names = [f"{label}/{number}.png" for label in "ab" for number in range(4)]
    write([f"images/{name}" for name in names], [f"masks/{name}" for name in names])
    for seed, name in enumerate(names):
        lk.write(f"images/{name}", scene(SCAN.shape[1:], "uint8", seed=seed))
    assert "needs masks" in lesionkit("train", ".", "-o", "out", "--test-fraction", 0)
    assert [row["label"] for row in read_rows(Path("out/train-split.csv"))] == [*"aaaabbbb"]


def test_a_scan_that_only_sounds_like_a_mask_is_a_scan():
    names = ["face_mask.png", "x.png", "x_roi.png", "unmasked.png", "gt/1.png", "normal/1.png"]
    write(names)
    assert pairs() == dict.fromkeys(names)


def test_a_scan_that_is_named_after_another_is_a_scan():
    names = ["x.png", "x_tumor.png", "x_denoised.png", "tumor/1.png", "no_tumor/1.png"]
    write(names)
    assert pairs() == dict.fromkeys(names)


@pytest.mark.parametrize("command", ["features", "segment"])
def test_a_mask_of_any_name_is_never_taken_as_a_scan(command):
    write(["images/21_training.png"], ["first_reader/21_drawn1.png"])
    lk.write("blank.png", np.zeros((20, 24), np.uint8))
    lk.write("classes.nii", MASK * np.float32([1, 2, 4])[:, None, None])
    lesionkit(command, ".", "-o", "out", "-j1", status=1)
    errors = {row["name"]: row["error"] for row in read_rows(Path(f"out/{command}.csv"))}
    failed = {name for name, error in errors.items() if "as a mask does" in error}
    assert failed == {"21_drawn1", "classes"}
    assert not errors["21_training"]
    Path("a.csv").write_text("image\nclasses.nii\nfirst_reader/21_drawn1.png")
    assert "2 done" in lesionkit(command, "a.csv", "-o", "out", "-j1")


def test_a_folder_of_originals_beside_its_masks_is_no_class():
    write(["Original/a/1.png"], ["Ground Truth/a/1.png"])
    assert [case.label for case in collect([Path()])] == ["a"]


def test_an_input_that_gives_nothing_is_named():
    write(["scans/x.png"])
    Path("empty").mkdir()
    Path("none.csv").write_text("image\n")
    lesionkit("segment", "scans", "-o", "found")
    output = lesionkit("segment", "scans", "empty", "none.csv", "found", "-o", "found")
    assert "Found no image in empty.\nFound no image in none.csv.\n" in output
    assert "image in found" not in output


def test_a_folder_of_results_does_not_leave_whole_images_to_be_measured():
    write(["scans/x.png"])
    lesionkit("segment", "scans", "-o", "found")
    with pytest.raises(ValueError, match=r"name them: found/\*_mask"):
        pairs("scans", "found")
    lesionkit("features", "scans", *Path("found").glob("*_mask.*"), "-o", "out")
    [made], [measured] = map(read_rows, (Path("found/segment.csv"), Path("out/features.csv")))
    assert measured["pixels"] == made["pixels"]


def test_a_folder_as_the_one_mask_and_a_spreadsheet_get_their_fixes():
    write(["images/1.png"], ["masks/1.png"])
    with pytest.raises(ValueError, match="give the folder as another input"):
        pairs("images", mask=Path("masks"))
    Path("cohort.xlsx").write_bytes(b"PK\3\4")
    assert "CSV UTF-8" in pairs("cohort.xlsx")["cohort.xlsx"]


def test_what_cannot_be_paired_is_listed_and_no_whole_image_is_measured():
    write(
        ["a/x.png", "a/y.png", "b/x.png", "c/x.png", "c/case_a.png"],
        ["a/mask.png", "b/x_mask.png", "b/x_seg.png", "c/x_mask.png", "c/case_b_mask.png"],
    )
    found = pairs()
    assert "fits 2 scans: a/x.png, a/y.png" in found["a/mask.png"]
    assert "2 masks fit it" in found["b/x.png"]
    assert "its scan was not found" in found["c/case_b_mask.png"]
    assert all("it has no mask" in found[name] for name in ("a/x.png", "c/case_a.png"))
    assert "1 done, 6 failed" in lesionkit("features", ".", "-o", "out", "-j1", status=1)
    assert "5 done, 2 failed" in lesionkit("segment", ".", "-o", "out", "-j1", status=1)


def test_earlier_results_are_no_masks_and_a_mask_alone_may_be_an_image():
    write(["x.png"])
    lesionkit("segment", ".", "-o", ".")
    assert pairs() == pairs(*Path().glob("*.png")) == {"x.png": None}
    assert pairs("x_mask.png") == {"x_mask.png": None}


def test_segments_go_to_the_series_that_they_refer_to():
    for number in (1, 2):
        save_series(Path("ct"), SCAN, f"1.{number}", f"s{number}-")
    second = collect([Path("ct")])[1]
    Path("other").mkdir()
    lk.write("other/a.dcm", MASK, like=lk.read(second.files))
    assert pairs(masks="scored") == {"ct (series 1)": None, "ct (series 2)": "other/a.dcm"}


def test_contours_that_nobody_named_stop_only_a_command_that_needs_them():
    save_series(Path("ct"), SCAN)
    save_boxes_as_rtstruct(Path("rt.dcm"), {"A": np.s_[0:2, 3:9, 3:9], "B": np.s_[0:1, 1:3, 1:3]})
    assert "it was not scored" in lesionkit("segment", "ct", "rt.dcm", "-o", "out")
    assert "--mask-name" in lesionkit("features", ".", "-o", "out", status=1)
    lesionkit("features", ".", "-o", "a", "--mask-name", "A")
    assert read_rows(Path("a/features.csv"))[0]["pixels"] == "72"


def test_a_mat_file_may_hold_its_own_mask():
    scipy.io.savemat("1.mat", {"cjdata": {"image": SCAN[0], "tumorMask": MASK[0]}})
    scipy.io.savemat("2.mat", {"image": SCAN[0]})
    assert pairs(masks="scored") == {"1.mat": "1.mat", "2.mat": None}


def test_every_scan_is_done_or_listed_and_notes_are_passed_over():
    for name in ("a.mhd", "b.nhdr", "c.hdr", "d.bmp"):
        sitk.WriteImage(sitk.GetImageFromArray(SCAN[0]), name)
    assert len(pairs(*Path().iterdir())) == 4
    unreadable = ["e.gif", "f.webp", "g.PAR", "h.svs", "i.h5", "j.zip", "k.img", "l.vendor"]
    for name in (*unreadable, "table.xlsx", "paper.pdf", "Thumbs.db"):
        Path(name).write_bytes(bytes(range(200)))
    for name in ("README", "notes.txt", "a.bval"):
        Path(name).write_text("text")
    Path("m").symlink_to("away")
    assert "4 done, 9 failed" in lesionkit("segment", ".", "-o", "out", "-j1", status=1)
    failed = {row["image"] for row in read_rows(Path("out/segment.csv")) if row["error"]}
    assert failed == {*unreadable, "m"}


def test_a_folder_that_cannot_be_read_is_listed(monkeypatch):
    write(["x.png", "shut/y.png"])
    scandir = os.scandir

    def refusing(path):  # the tests may run as root, whom no permission stops
        if Path(path).name == "shut":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert pairs() == {"x.png": None, "shut": "the folder cannot be read: Permission denied"}


@pytest.mark.parametrize("prefixes", [("a", "b", "c"), ("s1-", "s2-", "s3-"), ("I1", "I2", "I3")])
@pytest.mark.parametrize("kept_bytes", [0, 200, -600])
def test_a_damaged_slice_fails_only_its_own_series(prefixes, kept_bytes):
    for number, prefix in enumerate(prefixes):
        save_series(Path("ct"), SCAN, f"1.{number}", prefix)
    slice_ = Path(f"ct/{prefixes[1]}1")
    slice_.write_bytes(slice_.read_bytes()[:kept_bytes])
    output = lesionkit("features", "ct", "-o", "out", "-j1", "--no-wavelet", status=1)
    assert "2 done, 1 failed" in output
    assert "failed: ct (series 2)" in output


def test_a_damaged_file_of_no_series_is_listed_alone():
    save_series(Path("ct"), SCAN)
    Path("ct/report.dcm").touch()
    assert pairs() == {"ct": None, "ct/report.dcm": "it is empty"}


def calls_of(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(None) or function(*given))
    return calls


def test_headers_are_read_in_proportion_to_the_series(monkeypatch):
    opened, counts = calls_of(monkeypatch, HeaderReader, "open"), []
    for count in (10, 20, 40):
        for number in range(count):
            save_series(Path(f"in{count}"), SCAN[:2], f"1.{number}", f"s{number}-")
        opened.clear()
        lesionkit("features", f"in{count}", "-o", f"out{count}", "-j1", "--no-wavelet")
        counts.append(len(opened) / count)
    assert 0 < counts[0] == counts[1] == counts[2]


def test_names_are_compared_in_proportion_to_the_files(monkeypatch):
    compared, counts = calls_of(monkeypatch, matching.words, "key_of"), []
    for count in (20, 200):
        for number in range(count):
            Path(f"{number}.png").touch()
            Path(f"{number}_mask.png").touch()
        compared.clear()
        assert all(mask == f"{Path(name).stem}_mask.png" for name, mask in pairs().items())
        counts.append(len(compared) / count)
    assert 0 < counts[0] == counts[1]
