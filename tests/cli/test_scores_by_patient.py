"""`train`, `train --cv` and `predict` keep patients apart, and say how sure a score is."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.feature_tables import is_feature_table, read_feature_table
from lesionkit.cohort.table import write_csv
from support import dicom
from support.classes import sliced_scans, textures
from support.cohorts import read_rows
from support.commands import lesionkit

QUICK = ("--features", "glcm,intensity", "--classifier", "knn")
SCORES = ("accuracy", "balanced_accuracy", "auc")


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """A row for each slice of 16 scans, in a shuffled order."""
    root, (images, labels, scans) = tmp_path_factory.mktemp("scans"), sliced_scans(16, 4)
    lk.write(root / "mask.png", np.pad(np.ones((24, 24), bool), 4))
    rows = []
    for name, i in enumerate(np.random.default_rng(0).permutation(len(images))):
        lk.write(root / f"{name}.png", images[i])
        rows.append({"image": str(root / f"{name}.png"), "label": labels[i], "patient": scans[i]})
    return rows


def manifest(path, rows, heading="patient"):
    named = ({heading: row["patient"]} if heading else {} for row in rows)
    plain = ({"image": row["image"], "label": row["label"]} for row in rows)
    write_csv(path, [one | other for one, other in zip(plain, named, strict=True)])
    return path


def record(folder, name="train.json"):
    return json.loads((folder / name).read_text())


def is_by_patient(rows, scans, column):
    sides = {(scan["patient"], row[column]) for row, scan in zip(rows, scans, strict=True)}
    return len(sides) == len({scan["patient"] for scan in scans})


@pytest.mark.parametrize(("heading", "way"), [("subject_id", "patient"), (None, "likeness")])
def test_labels_that_only_a_leak_could_predict(scans, tmp_path, heading, way):
    index = manifest(tmp_path / "index.csv", scans, heading)
    printed = lesionkit("train", index, "-o", tmp_path, *QUICK)
    assert "Grouped 64 images by" in printed and "95% interval" in printed
    assert ("no patients were given" in printed) == (heading is None)
    assert is_by_patient(read_rows(tmp_path / "train-split.csv"), scans, "part")
    test = record(tmp_path)["test"]
    assert all(test[f"{name}_low"] <= test[name] <= test[f"{name}_high"] for name in SCORES)

    lesionkit("train", index, "-o", tmp_path, "--cv", *QUICK)
    rows, cv = read_rows(tmp_path / "train-split.csv"), record(tmp_path)["cv"]
    assert is_by_patient(rows, scans, "fold") and (tmp_path / "model.lkm").is_file()
    assert (record(tmp_path)["split_by"], cv["folds"], cv["patients"]) == (way, 5, 16)
    assert cv["accuracy"] == np.mean([row["prediction"] == row["label"] for row in rows])
    assert cv["accuracy_low"] < 0.5 < cv["accuracy_high"] < 0.95


def test_no_output_depends_on_a_header(tmp_path):
    """Not even through a digest or an order: other ids give the same bytes."""
    images, labels = textures(12, 2)
    written = []
    for codes in (range(1000, 1006), range(9999, 9993, -1)):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        for i, (image, label) in enumerate(zip(images, labels, strict=True)):
            path = tmp_path / "in" / label / f"{i}.dcm"
            dicom.save(path, image, series=f"1.{i}", PatientID=f"MRN{codes[i % 6]}")
        out = tmp_path / "out"
        printed = lesionkit("train", tmp_path / "in", "-o", out, *QUICK[:2])
        printed += lesionkit("predict", tmp_path / "in", "-m", out, "-o", out, "-j1")
        assert "by DICOM headers into 6 patients" in printed
        assert not any(b"MRN" in path.read_bytes() for path in out.iterdir())
        # These two hold digests of whole files, which only the files themselves would match.
        files = [path for path in sorted(out.iterdir()) if path.suffix not in (".jsonl", ".html")]
        written.append([printed, *(path.read_bytes() for path in files)])
    assert written[0] == written[1]


def test_predict_scores_apart_what_the_model_trained_on(scans, tmp_path):
    known = [row for row in scans if row["patient"] < 10]
    unseen = known.pop()  # another slice of a patient who was trained on
    options = ("-o", tmp_path / "model", "--test-fraction", 0, *QUICK[:2])
    lesionkit("train", manifest(tmp_path / "known.csv", known), *options)
    moved = shutil.copy(tmp_path / "model/model.lkm", tmp_path / "moved.lkm")

    def predicted(rows, model, heading="patient"):
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        index = manifest(tmp_path / "index.csv", rows, heading)
        printed = lesionkit("predict", index, "-m", model, "-o", out, "-j1")
        summary = record(out, "predict.json")["summary"]
        assert all(row["accuracy_low"] < row["accuracy_high"] for row in summary)
        assert ("scored apart" in printed) == (summary[-1]["cases"] == "trained on")
        return [(row["cases"], row["images"], row["patients"]) for row in summary]

    for heading in ("patient", None):
        assert predicted(scans, moved, heading) == [("new", 24, 6), ("trained on", 40, 10)]
    seen = [row["image_trained_on"] for row in read_rows(tmp_path / "out/predict.csv")]
    assert seen == ["yes" if row in known else "no" for row in scans]
    assert predicted([unseen], tmp_path / "model") == [("trained on", 1, 1)]
    lk.write(tmp_path / "copy.npy", lk.read(known[0]["image"]).array.astype(np.float64))
    assert predicted([known[0] | {"image": "copy.npy"}], moved, None) == [("trained on", 1, 1)]
    with zipfile.ZipFile(moved) as whole, zipfile.ZipFile(tmp_path / "old.lkm", "w") as old:
        for name in set(whole.namelist()) - {"trained-on.json"}:
            old.writestr(name, whole.read(name))
    assert predicted(known[:1], tmp_path / "old.lkm") == [("unknown", 1, 1)]


@pytest.mark.parametrize(
    ("command", "heading", "count"),
    [
        (("features",), None, 73),
        (("radiomics", "--families", "statistics", "--filter", "log:1"), "patient", 36),
        (("radiomics", "--preset", "pyradiomics"), "patient", 102),
    ],
)
def test_a_table_of_features(scans, tmp_path, command, heading, count):
    index = manifest(tmp_path / "index.csv", scans, heading)
    mask = Path(scans[0]["image"]).with_name("mask.png")
    lesionkit(*command, index, "--mask", mask, "-o", tmp_path, "-j1")
    table = tmp_path / f"{command[0]}.csv"
    assert "left out" not in lesionkit("train", "--cv", table, "-o", tmp_path, *QUICK[2:])
    assert len(record(tmp_path)["features"]) == count and not (tmp_path / "model.lkm").exists()
    assert is_by_patient(read_rows(tmp_path / "train-split.csv"), scans, "fold")


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        {"name": i, "image": f"{i}.nii", "label": "ab"[i // 2 % 2], "patient": i // 2}
        | {"region": i % 2, "unit": "mm", "mask_voxels": i // 2 % 2, "grade": i // 2 % 2}
        | {"stat_mean": random.normal(), "cm_contrast": random.normal(), "error": ""}
        for i in range(40)
    ]

    def written(**changes):
        write_csv(tmp_path / "table.csv", [rows[0] | changes, *rows[1:]])
        return tmp_path / "table.csv"

    return written


def test_only_features_are_learnt_from(table, tmp_path):
    printed = lesionkit("train", "--cv", table(stat_mean="inf"), "-o", tmp_path, "--folds", 2)
    assert "were left out: grade." in printed and "into 20 patients" in printed
    assert record(tmp_path)["features"] == ["stat_mean", "cm_contrast"]
    assert record(tmp_path)["cv"]["auc_low"] < 0.5
    for empty in ({"error": "it is damaged"}, {"stat_mean": "", "cm_contrast": ""}):
        told = []
        assert len(read_feature_table(table(**empty), told.append).labels) == 39
        assert "Left out 1 row" in told[-1]
    (tmp_path / "index.csv").write_text("image,label,contrast\nx.png,a,1")
    assert not is_feature_table(tmp_path / "index.csv")


@pytest.mark.parametrize(
    ("changes", "options", "error"),
    [
        ({"label": ""}, (), "1 row with no label"),
        ({"patient": ""}, (), "1 row with no patient"),
        ({"unit": "px"}, (), "differ in their unit"),
        ({"stat_mean": "1,5"}, (), "'1,5' as the stat_mean"),
        ({}, ("--features", "glcm"), "--features is for images"),
        ({}, ("--test-fraction", 0.3), "leave out --test-fraction"),
        ({}, (3,), "--cv --folds 3"),
    ],
)
def test_mistakes(table, tmp_path, changes, options, error):
    with pytest.raises(ValueError, match=error):
        lesionkit("train", table(**changes), "-o", tmp_path, "--cv", *options)


def test_a_network_is_cross_validated(scans, tmp_path):
    index = manifest(tmp_path / "index.csv", [row for row in scans if row["patient"] < 4])
    options = ("-m", "cnn", "--size", 16, "--epochs", 1, "--workers", 0)
    assert "in 2 folds, as" in lesionkit("train", index, "-o", tmp_path, "--cv", *options)
    assert record(tmp_path)["cv"]["images"] == 16 and not list(tmp_path.glob("*checkpoint*"))
