"""Masks from RTSTRUCT, DICOM SEG and .seg.nrrd, and results as DICOM SEG."""

import gzip
import shutil

import highdicom
import numpy as np
import pydicom
import pytest

import lesionkit as lk
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.examples import read_examples
from lesionkit.cohort.samples import CaseSample
from lesionkit.learn.samples import Sample
from support import dicom
from support.cohorts import read_rows
from support.commands import DETAILS, SERIES, lesionkit, save_boxes_as_rtstruct, save_series
from support.images import scene

SCAN = scene((5, 24, 28), "uint16")
BOXES = {"GTV 1/2": np.s_[1:3, 4:10, 5:12], "Liver": np.s_[1:4, 6:20, 8:25]}
MASKS = {name: np.zeros(SCAN.shape, bool) for name in BOXES}
for name, where in BOXES.items():
    MASKS[name][where] = True
CONTRAST = ("--features", "contrast", "--no-wavelet", "-j1")
every_kind = pytest.mark.parametrize("mask", ["rt.dcm", "seg.dcm", "a.seg.nrrd", "holder"])


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("contours")
    scan = lk.read(save_series(root / "ct", SCAN))
    for file in ("seg.dcm", "a.seg.nrrd"):
        lk.write(
            root / file, np.stack([*MASKS.values()]), like=scan, names=dict(enumerate(MASKS, 1))
        )
    save_boxes_as_rtstruct(root / "rt.dcm", BOXES)
    save_boxes_as_rtstruct(root / "holder/1-1", BOXES)
    return root


@pytest.fixture(autouse=True)
def among_the_files(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def measured(folder):
    rows = read_rows(folder / "out/features.csv")
    return {row["mask_name"]: (int(row["pixels"]), float(row["contrast"])) for row in rows}


def expected(*names):
    return {
        name: (MASKS[name].sum(), lk.glcm_features(SCAN, 32, mask=MASKS[name])["contrast"])
        for name in names
    }


@every_kind
def test_a_segment_is_chosen_or_each_is_measured_but_none_is_merged(tmp_path, mask):
    command = ("features", "ct", "--mask", mask, "-o", "out", *CONTRAST)
    printed = lesionkit(*command, status=1)
    assert all(text in printed for text in (*MASKS, "--mask-name", "--per-label"))
    for name in MASKS:
        lesionkit(*command, "--mask-name", name)
    assert measured(tmp_path) == expected(*MASKS)
    assert "Liver" in lesionkit(*command, "--mask-name", "Lung", status=1)
    shutil.rmtree("out")
    lesionkit(*command, "--per-label")
    assert measured(tmp_path) == expected(*MASKS)


@pytest.mark.parametrize("mask", ["rt.dcm", "a.seg.nrrd"])
def test_a_folder_as_a_mask_means_its_segments_and_not_its_scan(tmp_path, mask):
    shutil.copy(mask, "ct")
    command = ("features", "ct", "--mask", "ct", "--per-label", "-o", "out", *CONTRAST)
    lesionkit(*command)
    assert measured(tmp_path) == expected(*MASKS)
    shutil.copy("seg.dcm", "ct")
    assert "2 files of segments" in lesionkit(*command, status=1)


def test_segments_without_names_are_not_merged_either(tmp_path):
    lk.write("b.seg.nrrd", np.stack([*MASKS.values()]), like="ct")
    header, values = (tmp_path / "b.seg.nrrd").read_bytes().split(b"\n\n", 1)
    lines = [line for line in header.splitlines() if b"_Name" not in line]
    (tmp_path / "b.seg.nrrd").write_bytes(b"\n".join(lines) + b"\n\n" + values)
    command = ("features", "ct", "--mask", "b.seg.nrrd", "-o", "out", *CONTRAST)
    assert "2 segments" in lesionkit(*command, status=1)
    lesionkit(*command, "--mask-name", 2)
    assert measured(tmp_path) == {"2": expected("Liver")["Liver"]}


def test_the_segments_of_one_scan_are_cases_of_their_own(tmp_path):
    (tmp_path / "a.csv").write_text("image,mask,ROI Name\nct,rt.dcm,GTV 1/2\nct,rt.dcm,")
    command = ("segment", "a.csv", "--mask-name", "Liver", "-o", "out", "-j1")
    lesionkit(*command)
    rows, found = read_rows(tmp_path / "out/segment.csv"), lk.segment(SCAN).mask
    assert [row["name"] for row in rows] == ["ct_GTV_1_2", "ct_Liver"]
    assert {row["mask_name"]: float(row["dice"]) for row in rows} == {
        name: lk.dice(found, truth) for name, truth in MASKS.items()
    }
    assert "2 from an earlier run" in lesionkit(*command)


def test_contours_are_placed_by_the_scans_own_spacing(tmp_path):
    lesionkit("features", "ct", "--mask", "rt.dcm", "--per-label", "--spacing", 3, "-o", "out")
    assert measured(tmp_path) == expected(*MASKS)


def test_a_segment_outside_the_scan_keeps_its_row_and_is_reported(tmp_path):
    save_boxes_as_rtstruct(tmp_path / "far.dcm", BOXES | {"Couch": np.s_[1:3, 40:50, 5:12]})
    for _ in range(2):  # the second run reuses the first
        printed = lesionkit("features", "ct", "--mask", "far.dcm", "--per-label", "-o", "out")
        assert "warning: ct: " in printed and "Couch" in printed
    first, _, last = read_rows(tmp_path / "out/features.csv")
    assert (last["mask_name"], last["pixels"], last["contrast"]) == ("Couch", "0", "")
    assert (
        "Couch" in first["warning"] and "Warnings" in (tmp_path / "out/features.html").read_text()
    )


def test_plain_masks_are_not_resampled_and_have_no_names(tmp_path):
    scan = lk.read("ct")
    lk.write("one.nii", MASKS["Liver"], like=scan)
    lk.write("cropped.nii", lk.read_mask("one.nii")[1:])
    lk.write("two.nii", np.where(MASKS["Liver"], 4, MASKS["GTV 1/2"]).astype(np.uint8), like=scan)
    command = ("features", "ct", "-o", "out", *CONTRAST, "--mask")
    assert "different grids" in lesionkit(*command, "cropped.nii", status=1)
    assert "names no segments" in lesionkit(*command, "two.nii", "--mask-name", "Liver", status=1)
    for mask, name in (("one.nii", "Liver"), ("two.nii", "4")):
        lesionkit(*command, mask, "--mask-name", name)
        assert measured(tmp_path)[name] == expected("Liver")["Liver"]
    with pytest.raises(ValueError, match="no image has a mask"):
        lesionkit("features", "ct", "--mask-name", "Liver", "-o", "out")


@pytest.mark.parametrize("mask", ["rt.dcm", "seg.dcm", "a.seg.nrrd"])
def test_segments_are_no_scan(mask):
    assert "not a scan" in lesionkit("segment", mask, "-o", "out", status=1)


@pytest.mark.parametrize(
    ("source", "name"),
    [("seg.dcm", "ct.dcm"), ("a.seg.nrrd", "ct_mask.seg.nrrd"), ("seg.dcm", "ct/1-1")],
)
def test_evaluate_takes_the_segment_that_is_named_as_the_truth(tmp_path, source, name):
    (tmp_path / "theirs" / name).parent.mkdir(parents=True)
    shutil.copy(source, tmp_path / "theirs" / name)
    (tmp_path / "a.csv").write_text("image,mask\nct,rt.dcm")
    command = ("evaluate", "a.csv", "--predictions", "theirs", "-o", "out", "--mask-name")
    assert "--prediction-name" in lesionkit(*command, 2, status=1)
    for options, dice in (([], 1), (["--prediction-name", "GTV 1/2"], lk.dice(*MASKS.values()))):
        lesionkit(*command, "Liver", *options)
        assert float(read_rows(tmp_path / "out/evaluate.csv")[0]["dice"]) == dice


def test_predicted_labels_are_not_merged_against_one_true_segment(tmp_path):
    (tmp_path / "theirs").mkdir()
    lk.write("theirs/ct.nii", np.where(MASKS["Liver"], 4, MASKS["GTV 1/2"]), like="ct")
    (tmp_path / "a.csv").write_text("image,mask,mask_name\nct,rt.dcm,Liver")
    command = ("evaluate", "a.csv", "--predictions", "theirs", "-o", "out")
    assert "--prediction-name" in lesionkit(*command, status=1)
    lesionkit(*command, "--prediction-name", 4)
    assert float(read_rows(tmp_path / "out/evaluate.csv")[0]["dice"]) == 1


def read_by_highdicom(path, folder):
    sources = [pydicom.dcmread(file).SOPInstanceUID for file in sorted(folder.iterdir())]
    return highdicom.seg.segread(path).get_pixels_by_source_instance(
        sources, combine_segments=True, assert_missing_frames_are_empty=True
    )


def test_results_as_seg_lie_on_their_series_and_can_be_scored(tmp_path):
    (tmp_path / "a.csv").write_text("image,mask,mask_name\nct,rt.dcm,Liver\nct,rt.dcm,GTV 1/2")
    options = ("-m", "otsu-fcm", "--spacing", 1, "--format", "dicom-seg", "-j1")
    lesionkit("segment", "a.csv", "-o", "out", *options)
    result = lk.segment(SCAN, "otsu-fcm")
    for kind in ("labels", "mask", "edges"):
        written = read_by_highdicom(f"out/ct_Liver_{kind}.dcm", tmp_path / "ct")
        np.testing.assert_array_equal(written, getattr(result, kind))

    lesionkit("evaluate", "a.csv", "--predictions", "out", "-o", "out", "-j1")
    scored, made = (read_rows(tmp_path / f"out/{name}.csv") for name in ("evaluate", "segment"))
    assert [row["dice"] for row in scored] == [row["dice"] for row in made]
    assert [row["prediction"] for row in scored] == [f"{row['name']}_mask.dcm" for row in made]


def test_a_seg_beside_its_series_is_no_new_case_and_gives_way_to_nifti(tmp_path):
    lesionkit("segment", "ct", "-o", "ct", "--format", "dicom-seg")
    assert "1 done (1 from" in lesionkit("segment", "ct", "-o", "ct", "--format", "dicom-seg")
    lesionkit("segment", "ct", "-o", "ct")
    assert [path.name for path in tmp_path.glob("ct/*_mask.*")] == ["ct_mask.nii.gz"]


def test_find_writes_a_seg_even_of_nothing_but_only_for_dicom(tmp_path):
    save_series(tmp_path / "blank", 0 * SCAN)
    lk.write("a.nii", lk.read("ct"))
    options = ("-m", "flair", "--format", "dicom-seg", "-o", "out", "-j1")
    printed = lesionkit("find", "blank", "a.nii", *options, status=1)
    assert "a.nii: it was not read from DICOM" in printed
    assert not read_by_highdicom("out/blank_mask.dcm", tmp_path / "blank").any()
    assert not list(tmp_path.glob("out/a_*"))


def test_only_a_seg_carries_header_details(tmp_path):
    save_series(tmp_path / "study", SCAN)
    save_series(tmp_path / "study", SCAN, series=f"{SERIES}.1", prefix="other")
    (tmp_path / "a.csv").write_text("image,mask\nct,seg.dcm\nct,rt.dcm\nstudy,rt.dcm")
    common = ("a.csv", "--mask-name", "Liver", "-j1", "-o")
    printed = lesionkit("segment", *common, "out/seg", "--format", "dicom-seg", status=1)
    for command in (
        ["segment"],
        ["features"],
        ["find", "-m", "flair"],
        ["evaluate", "-m", "kmeans"],
    ):
        printed += lesionkit(*command, *common, "out/plain", status=1)

    details = [text.encode() for text in (*DETAILS.values(), SERIES, dicom.PATIENT)]
    assert not any(text in printed.encode() for text in details)
    for path in tmp_path.glob("out/*/*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert any(text in content for text in details) == (path.suffix == ".dcm"), path.name


@every_kind
def test_a_classifiers_sample_takes_one_segment(tmp_path, mask):
    with pytest.raises(ValueError, match=r"2 segments.*'Liver'.*name="):
        Sample("ct", mask).load()
    [case] = collect([tmp_path / "ct"], choices=Choices(mask=tmp_path / mask, mask_name="Liver"))
    save_boxes_as_rtstruct(tmp_path / "one.dcm", {"Liver": BOXES["Liver"]})
    for sample in (CaseSample.of(case), Sample("ct", "one.dcm"), Sample(lk.read("ct"), "one.dcm")):
        image, inside = sample.load()
        np.testing.assert_array_equal(image, SCAN)
        np.testing.assert_array_equal(inside, MASKS["Liver"])


def test_the_finders_examples_take_one_segment(tmp_path):
    cases = collect([tmp_path / "ct"], choices=Choices(mask=tmp_path / "rt.dcm"))
    with pytest.raises(ValueError, match=r"ct: .* 2 segments.*--mask-name"):
        read_examples(cases)
