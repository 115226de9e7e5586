"""Which columns of a manifest are taken for what."""

from pathlib import Path

import pytest

import lesionkit as lk
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.collecting import collect
from support.cohorts import read_rows, write_cohort
from support.commands import lesionkit, save_series
from support.images import scene

SCAN = scene((3, 20, 24), "uint8")


@pytest.fixture
def listed(tmp_path):
    write_cohort(tmp_path, 2)

    def cases(text, **choices):
        (tmp_path / "a.csv").write_text(text)
        return collect([tmp_path / "a.csv"], choices=Choices(**choices))

    return cases


@pytest.mark.parametrize(
    "heading",
    ["segmentation", "Seg", "ROI", "label_path", "label", "Labels", "LabelMap", "annotation-file",
     "Ground Truth", "GT", "contour", "RTSTRUCT", "mask.path", "tumor_mask", "segFileName",
     "truth", "mask_name", "ROI name"],
)  # fmt: skip
def test_the_headings_of_a_mask(tmp_path, listed, heading):
    [case] = listed(f"image,{heading}\nimages/0.png,masks/0.png")
    assert (case.mask, case.label, case.mask_name) == (str(tmp_path / "masks/0.png"), "", None)


def test_a_segment_without_its_file_is_not_taken_for_the_whole_image(listed):
    with pytest.raises(ValueError, match="names segments, but has no mask column"):
        listed("image,roi_name\nimages/0.png,GTV")
    assert listed("image,roi_name,mask\nimages/0.png,GTV,")[0].mask is None
    assert listed("image,roi_name\nimages/0.png,GTV", masks="scored")[0].mask is None


def test_a_rejection_may_be_typed_by_hand(listed):
    [case] = listed("image,review\nimages/0.png,Reject\nimages/1.png,accept")
    assert case.shown == "images/1.png"


@pytest.mark.parametrize("heading", ["segmentation", "ROI", "label_path"])
def test_features_are_measured_in_a_mask_under_another_heading(tmp_path, listed, heading):
    listed(f"image,{heading}\nimages/0.png,masks/0.png")
    lesionkit("features", tmp_path / "a.csv", "-o", tmp_path / "out")
    [row] = read_rows(tmp_path / "out/features.csv")
    assert int(row["pixels"]) == lk.phantom((64, 64), seed=0).lesion.sum()


@pytest.mark.parametrize("heading", ["img", "Scan Path", "filename", "file_path", "image.file"])
def test_the_headings_of_an_image(tmp_path, listed, heading):
    [case] = listed(f"Our scans\nid,{heading},seg\n7,images/0.png,masks/0.png")
    assert case.paths[:2] == (str(tmp_path / "images/0.png"), str(tmp_path / "masks/0.png"))


@pytest.mark.parametrize(
    ("header", "cells", "patient"),
    [
        ("subject_id", "007", "007"),
        ("Case ID,Participant-ID", "c,p", "p"),
        ("MRN,PID", "m,p", "p"),
        ("subject,patient", "s,p", "p"),
        ("patient,subject", ",s", "s"),
        ("case", "control", ""),
    ],
)
def test_the_person_comes_before_the_case(listed, header, cells, patient):
    assert listed(f"image,{header}\nimages/0.png,{cells}")[0].patient == patient


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("ROI,segmentation", "liver,n/a"),
        ("label,split", "masks,images"),
        ("filename", "0.png"),
        ("drawn,mask", "masks/0.png,"),
        ("name,prediction,kept,error", "0,0.png,0_mask.png,cannot read 0.png"),
    ],
)
def test_columns_that_hold_no_mask(listed, header, cells):
    assert listed(f"image,{header}\nimages/0.png,{cells}")[0].mask is None


@pytest.mark.parametrize("cell", ["masks/0.png", "masks", "away/0.nii.gz", "0.gif"])
def test_another_column_of_files_is_asked_about(listed, cell):
    text = f"image,drawn\nimages/1.png,\nimages/0.png,{cell}"
    with pytest.raises(ValueError, match=r"what is the column 'drawn'\? Head"):
        listed(text)
    assert len(listed(text, masks="unused")) == 2


def test_another_sequence_is_no_question_where_masks_only_score(listed):
    text = "image,t1ce\nimages/0.png,images/1.png"
    assert listed(text, masks="scored")[0].mask is None
    with pytest.raises(ValueError, match="'t1ce'"):
        listed(text)


def test_of_two_columns_of_masks_one_must_be_headed_mask(listed):
    cells = "\nimages/0.png,masks/0.png,masks/1.png"
    with pytest.raises(ValueError, match="'seg' and 'roi', and each could be the mask"):
        listed("image,seg,ROI" + cells)
    assert Path(listed("image,seg,mask" + cells)[0].mask).name == "1.png"


def test_a_missing_mask_is_not_taken_for_text(tmp_path, listed):
    assert listed("image,rtstruct\nimages/0.png,masks/rt")[0].mask == str(tmp_path / "masks/rt")


def test_rejected_rows_are_left_out_and_counted(listed):
    lines = []
    text = "image,label,review\nimages/0.png,'=a,accepted\nimages/1.png,b,Rejected"
    assert [case.label for case in listed(text, tell=lines.append)] == ["=a"]
    assert "Left out 1 rejected row of" in lines[0]


def test_a_series_is_chosen_by_its_id_or_number(tmp_path, listed):
    for number in (4, 5):
        save_series(tmp_path / "ct", SCAN, f"1.{number}", f"s{number}-", SeriesNumber=number)
    first, second = collect([tmp_path / "ct"])
    cases = listed(f"image,series\nct,{second.series_id}\nct,4.0\nct,6")
    assert [(case, case.files) for case in cases[:2]] == [(c, c.files) for c in (second, first)]
    assert "none of its 2 series" in cases[2].problem
    save_series(tmp_path / "one", SCAN)
    assert not any(case.problem for case in listed("image,series\none,T1\nimages/0.png,T2"))


def test_each_row_is_searched_as_its_modality(tmp_path, listed):
    listed("image,mask,modality\nimages/0.png,masks/0.png,FLAIR\nimages/1.png,masks/1.png,MR")
    for command in ("find", "evaluate"):
        arguments = (command, tmp_path / "a.csv", "-o", tmp_path / command, "-j1")
        assert "its modality 'MR' is unknown" in lesionkit(*arguments, status=1)
        assert "2 done" in lesionkit(*arguments, "-m", "t1ce")
        rows = read_rows(tmp_path / command / f"{command}.csv")
        assert {row["name"]: row["modality"] for row in rows} == {"0": "flair", "1": "t1ce"}
    with pytest.raises(ValueError, match="give --modality"):
        lesionkit("find", tmp_path / "images", "-o", tmp_path / "out")


def test_predictions_may_be_named_after_the_patient(tmp_path, listed):
    listed("image,mask,subject\nimages/0.png,masks/0.png,P7\nimages/1.png,masks/1.png,P8")
    (theirs := tmp_path / "theirs").mkdir()
    for number, name in enumerate(("P7.png", "P8_seg.png")):
        (theirs / name).write_bytes((tmp_path / f"masks/{number}.png").read_bytes())
    lesionkit("evaluate", tmp_path / "a.csv", "--predictions", theirs, "-o", tmp_path / "o", "-j1")
    assert [row["dice"] for row in read_rows(tmp_path / "o/evaluate.csv")] == ["1.0", "1.0"]
