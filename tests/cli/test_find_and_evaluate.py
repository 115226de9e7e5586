import json
import math

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.scoring import summarize_scores
from lesionkit.cohort.tasks.finding import EvaluateTask, FindTask
from lesionkit.finding.model import SHIPPED
from support.cohorts import read_rows, write_cohort
from support.lesions import film, scan
from support.processes import run_command


@pytest.fixture
def manifest(tmp_path):
    return write_cohort(tmp_path, 4, (128, 128))


def run(task, source, folder):
    return run_cohort(task, [source], folder, 1, None, lambda finished, total: None)


def test_find_writes_masks_and_evaluate_scores_them_alike(manifest, tmp_path):
    out = tmp_path / "out"
    run_command("find", manifest, "-m", "t1ce", "--spacing", 2, "-o", out, "-j", 2)
    rows = [row for row in read_rows(out / "find.csv") if row["rank"] == "1"]
    expected = lk.find_tumor(lk.read(tmp_path / "images/0.png"), "t1ce", spacing=2)
    assert np.array_equal(lk.read_mask(out / "000_0_mask.png").array > 0, expected.mask)
    assert (float(rows[0]["size"]), rows[0]["unit"]) == (expected.candidates[0].size, "mm")
    assert min(float(row["dice"]) for row in rows) > 0.85

    for options in (["-m", "t1ce"], ["--predictions", out]):
        done = run_command("evaluate", manifest, *options, "--spacing", 2, "-j", 1, cwd=tmp_path)
        assert "hd95" in done.stdout
        scored = read_rows(tmp_path / "lesionkit-evaluate/evaluate.csv")
        for column in ("dice", "iou", "hd95"):
            assert [row[column] for row in scored] == [row[column] for row in rows]


def test_find_has_a_row_for_each_candidate_and_for_a_blank(tmp_path):
    image = film()[0]
    image[90:110, 100:120] += 30
    lk.write(tmp_path / "film.png", image)
    lk.write(tmp_path / "void.png", 0 * image)
    outcome = run(FindTask("mammogram"), tmp_path, tmp_path / "out")
    *rows, blank = read_rows(outcome.table)
    candidates = lk.find_tumor(image, "mammogram").candidates
    assert len(candidates) > 1
    assert [float(row["score"]) for row in rows] == [c.score for c in candidates]
    assert (blank["name"], blank["rank"], blank["pixels"]) == ("void", "", "0")
    assert outcome.summary == [{"cases": 2, "with a finding": 1}]


def test_find_takes_a_box_and_keeps_the_geometry(tmp_path):
    image, truth = scan("flair")
    geometry = lk.Geometry.from_steps((5, 6, 7), np.diag([3.0, -3.0, 3.0]))
    lk.write(tmp_path / "a.nii.gz", lk.Image(image, (3, 3, 3), geometry))
    box = ",".join(map(str, lk.regions(truth)["box"][0]))
    run_command("find", tmp_path / "a.nii.gz", "-m", "flair", "--box", box, "-o", tmp_path)
    mask = lk.read_mask(tmp_path / "a_mask.nii.gz")
    assert mask.geometry.matches(geometry, mask.shape)
    assert lk.dice(mask.array, truth) > 0.85


def test_an_empty_or_absent_prediction_is_a_miss_and_stays_in_the_mean(manifest, tmp_path):
    folder = tmp_path / "theirs"
    folder.mkdir()
    lk.write(folder / "0.npy", lk.read_mask(tmp_path / "masks/0.png").array)
    lk.write(folder / "2_mask.png", lk.read_mask(tmp_path / "masks/2.png").array)
    lk.write(folder / "1.png", np.zeros((128, 128), bool))
    outcome = run(EvaluateTask(None, str(folder)), manifest, tmp_path / "out")
    rows = read_rows(outcome.table)
    assert [float(row["dice"]) for row in rows] == [1, 0, 1, 0]
    assert [float(row["hd95"]) for row in rows] == [0, math.inf, 0, math.inf]
    assert [row["prediction"] for row in rows] == ["0.npy", "1.png", "2_mask.png", ""]
    columns = ("label", "cases", "misses", "dice", "iou", "hd95")
    assert [tuple(row[c] for c in columns) for row in outcome.summary] == [
        ("all", 4, 2, 0.5, 0.5, "inf"),
        ("a", 2, 0, 1, 1, 0),
        ("b", 2, 2, 0, 0, "inf"),
    ]
    assert json.loads((tmp_path / "out/evaluate.json").read_text())["summary"] == outcome.summary

    lk.write(folder / "1.png", lk.read_mask(tmp_path / "masks/1.png").array)
    assert (
        run(EvaluateTask(None, str(folder)), manifest, tmp_path / "out").summary[0]["misses"] == 1
    )


def test_hd95_is_in_millimetres(tmp_path):
    truth, found = np.zeros((2, 3, 20, 40), np.uint8)
    truth[1, 5, 10], found[1, 5, 16] = 1, 1
    (tmp_path / "theirs").mkdir()
    for name, array in {"a": truth, "truth": truth, "theirs/a": found}.items():
        lk.write(tmp_path / f"{name}.nii.gz", lk.Image(array, (5, 1, 0.5)))
    (tmp_path / "index.csv").write_text("image,mask\na.nii.gz,truth.nii.gz")
    task = EvaluateTask(None, str(tmp_path / "theirs"))
    [summary] = run(task, tmp_path / "index.csv", tmp_path / "out").summary
    assert (summary["hd95"], summary["unit"], summary["dice_low"]) == (3, "mm", None)


def test_intervals_resample_patients_not_slices():
    def interval(patient_of):
        rows = [
            {"name": i, "label": "", "patient": patient_of(i), "dice": i // 50, "iou": i // 50}
            for i in range(100)
        ]
        [summary] = summarize_scores(rows)
        return summary["dice_low"], summary["dice_high"]

    assert interval(lambda i: f"p{i // 50}") == (0, 1)
    assert interval(lambda i: f"p{i}") == pytest.approx((0.4, 0.6), abs=0.011)


def test_evaluate_runs_the_published_pipelines(manifest, tmp_path):
    rows = read_rows(run(EvaluateTask("kifcm"), manifest, tmp_path / "out").table)
    mask = lk.segment(lk.read(tmp_path / "images/3.png"), "kifcm").mask
    assert float(rows[3]["dice"]) == lk.dice(mask, lk.read_mask(tmp_path / "masks/3.png"))


def test_cases_that_cannot_be_scored_fail(manifest, tmp_path):
    manifest.write_text(
        "image,mask\nimages/0.png,masks/0.png\nimages/1.png,\nimages/2.png,masks/2.png"
    )
    (tmp_path / "theirs").mkdir()
    lk.write(tmp_path / "theirs/0.png", np.ones((128, 128), bool))
    lk.write(tmp_path / "theirs/2.png", np.ones((9, 9), bool))
    outcome = run(EvaluateTask(None, str(tmp_path / "theirs")), manifest, tmp_path / "out")
    first, second = (cause for _, cause in outcome.failures)
    assert "no true mask" in first
    assert "has shape (9, 9)" in second


def test_images_are_not_taken_for_their_own_predictions(manifest, tmp_path):
    with pytest.raises(ValueError, match="holds no prediction"):
        run(EvaluateTask(None, str(tmp_path / "images")), manifest, tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate"], "give either --method"),
        (["find", "-m", "t1ce", "--point", "3;4"], "--point must be 2 or 3 numbers"),
        (["find", "-m", "t1ce", "--spacing", "0"], "--spacing must be greater than 0"),
        (["find", "-m", "t1ce", "--model", "index.csv"], "as a model"),
        (["find", "-m", "flair", "--model", SHIPPED], "only t1ce"),
        (["train-finder"], "--output must end in .npz"),
    ],
)
def test_bad_options_are_refused_before_any_work(manifest, tmp_path, arguments, message):
    done = run_command(*arguments, manifest, "-o", "out", status=2, cwd=tmp_path)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_truth_is_never_taken_for_a_prediction(manifest, tmp_path):
    with pytest.raises(ValueError, match="holds no prediction"):
        run(EvaluateTask(None, str(tmp_path / "masks")), manifest, tmp_path / "out")


def test_sizes_and_distances_each_keep_their_unit(manifest, tmp_path):
    truth = lk.read_mask(tmp_path / "masks/0.png").array
    lk.write(tmp_path / "truth.nii", lk.Image(truth, (2.0, 2.0)))
    manifest.write_text("image,mask\nimages/0.png,truth.nii")
    run(FindTask("t1ce"), manifest, tmp_path / "out")
    first = read_rows(tmp_path / "out/find.csv")[0]
    assert (first["unit"], first["hd95_unit"]) == ("px", "mm")


def test_images_of_one_name_each_get_their_own_prediction(tmp_path):
    lines = ["image,mask"]
    for patient in range(3):
        head = lk.phantom((128, 128), seed=patient)
        for root, array in (("scans", head.image), ("truth", head.lesion), ("theirs", head.lesion)):
            (tmp_path / f"{root}/{patient}/T1").mkdir(parents=True)
            lk.write(tmp_path / f"{root}/{patient}/T1/a.png", array)
        lines.append(f"scans/{patient}/T1/a.png,truth/{patient}/T1/a.png")
    (manifest := tmp_path / "index.csv").write_text("\n".join(lines))

    def dice_of(folder):
        return run(
            EvaluateTask(None, str(tmp_path / folder)), manifest, tmp_path / "scores"
        ).summary

    assert dice_of("theirs")[0]["dice"] == 1
    assert run(FindTask("t1ce"), manifest, tmp_path / "found").summary == dice_of("found")
    with pytest.raises(ValueError, match=r"could be for scans/0/\S+ or for scans/1"):
        dice_of("theirs/0")
