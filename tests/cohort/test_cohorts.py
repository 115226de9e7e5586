import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.tasks.classical import FeaturesTask, SegmentTask
from support import dicom
from support.cohorts import CrashOnFive, read_rows, write_cohort
from support.images import scene
from support.processes import command_line, run_command
from support.scans import oblique

KMEANS = SegmentTask("kmeans", 3)


def run(inputs, folder, task=KMEANS, jobs=1):
    return run_cohort(task, inputs, folder, jobs, None, lambda finished, total: None)


def test_a_bad_file_is_listed_and_the_rest_finish(tmp_path):
    manifest = write_cohort(tmp_path, 5)
    (tmp_path / "images/1.png").write_text("broken")
    (tmp_path / "masks/3.png").unlink()
    done = run_command("segment", manifest, "-o", tmp_path / "out", status=1)
    assert "3 done, 2 failed" in done.stdout
    assert "images/1.png: cannot read" in done.stderr
    assert [bool(row["error"]) for row in read_rows(tmp_path / "out/segment.csv")] == [
        0,
        1,
        0,
        1,
        0,
    ]


def test_a_file_that_kills_its_worker_fails_alone(tmp_path):
    outcome = run([write_cohort(tmp_path, 12)], tmp_path / "out", CrashOnFive(), jobs=2)
    assert [(case.stem, "died" in cause) for case, cause in outcome.failures] == [("5", True)]
    assert outcome.done == 11


def test_an_upgrade_redoes_only_what_it_changed(tmp_path, monkeypatch):
    manifest = write_cohort(tmp_path, 2)
    features = FeaturesTask(32, None, ("contrast",), wavelet=True, per_label=False)
    with monkeypatch.context() as earlier:
        earlier.setattr(FeaturesTask, "results_since", "0.1.0")
        run([manifest], tmp_path / "out")
        run([manifest], tmp_path / "out", features)
    assert run([manifest], tmp_path / "out").reused == 2
    assert run([manifest], tmp_path / "out", features).reused == 0


def test_a_mask_stored_in_another_order_scores_the_same(tmp_path):
    head, geometry = lk.phantom((30, 80, 84)), oblique()
    lk.write(tmp_path / "scan.nii", lk.Image(head.image, geometry=geometry))
    truth = lk.Image(head.lesion, geometry=geometry)
    masks = {"same": truth, "turned": lk.reorient(truth, "SRA"), "cropped": truth[1:]}
    for name, mask in masks.items():
        lk.write(tmp_path / f"{name}.nii", mask)
    manifest = tmp_path / "index.csv"
    manifest.write_text("image,mask\n" + "".join(f"scan.nii,{name}.nii\n" for name in masks))
    same, turned, cropped = read_rows(
        run([manifest], tmp_path / "out", SegmentTask("kifcm", 3)).table
    )
    assert float(same["dice"]) == float(turned["dice"]) > 0.5
    assert "lesionkit.resample(mask, like=image)" in cropped["error"]


def test_outputs_never_collide(tmp_path):
    for i, name in enumerate(["a/x.png", "b/x.png", "b/x.pgm", "c/a/X.png", "later/x.png"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        lk.write(tmp_path / name, scene((20 + i, 20)))
    run([tmp_path / name for name in "abc"], tmp_path / "out")
    run([tmp_path / "later"], tmp_path / "out")
    masks = list(tmp_path.glob("out/*_mask.png"))
    assert sorted(lk.read(path).shape[0] for path in masks) == [20, 21, 22, 23, 24]
    assert len({path.name.lower() for path in masks}) == 5


def test_writing_beside_the_inputs_overwrites_none(tmp_path):
    lk.write(tmp_path / "x.png", scene((20, 20)))
    lk.write(tmp_path / "x_mask.png", scene((20, 20), seed=1) > 100)
    before = (tmp_path / "x_mask.png").read_bytes()
    assert run([tmp_path], tmp_path).done == 1
    assert run([tmp_path], tmp_path).reused == 1
    assert (tmp_path / "x_mask.png").read_bytes() == before
    (tmp_path / "segment.csv").write_text("image\nx.png")
    with pytest.raises(ValueError, match="would overwrite the input"):
        run([tmp_path / "segment.csv"], tmp_path)


def test_results_are_reused_only_while_they_hold(tmp_path):
    inputs, out = [write_cohort(tmp_path, 4)], tmp_path / "out"
    assert run(inputs, out).reused == 0
    table = (out / "segment.csv").read_text()
    assert run(inputs, out).reused == 4
    assert (out / "segment.csv").read_text() == table
    shutil.copy(tmp_path / "images/0.png", tmp_path / "images/1.png")
    (out / "001_2_mask.png").unlink()
    assert run(inputs, out).reused == 2
    assert run(inputs, out, SegmentTask("kmeans", 4)).reused == 0
    assert run(inputs, out).reused == 0


def test_a_killed_run_resumes(tmp_path):
    manifest, out = write_cohort(tmp_path, 400), tmp_path / "out"
    with subprocess.Popen(
        command_line("segment", manifest, "-o", out, "-j", 2), stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()  # the first line of progress
        process.kill()
        process.stderr.read()  # ends when the workers have gone too
    with (out / "segment.jsonl").open("a") as journal:
        journal.write('{"name": "half a li')
    first = (out / "000_0_mask.png").stat().st_mtime_ns
    time.sleep(0.01)
    outcome = run([manifest], out)
    assert 40 <= outcome.reused < outcome.done == 400
    assert (out / "000_0_mask.png").stat().st_mtime_ns == first
    assert len(list(out.glob("*.png"))) == 1200


def test_a_journal_of_a_newer_format_is_left_alone(tmp_path):
    manifest = write_cohort(tmp_path, 1)
    (tmp_path / "segment.jsonl").write_text('{"format": 99}\n')
    with pytest.raises(ValueError, match="newer lesionkit"):
        run([manifest], tmp_path)
    assert "99" in (tmp_path / "segment.jsonl").read_text()


def test_user_text_stays_text(tmp_path):
    name = "=1+1<img src=x onerror=alert(1)>.png"
    lk.write(tmp_path / name, scene((20, 20)))
    (tmp_path / "index.csv").write_text(
        f"image,label,patient\n{name},<script>,@SUM(A1)\n<b>.png,-2+3,[red]"
    )
    outcome = run([tmp_path / "index.csv"], tmp_path / "out")
    assert not any(tag in outcome.report.read_text() for tag in ("<img src=x", "<script>", "<b>"))
    first, second = read_rows(outcome.table)
    assert (first["image"], first["patient"], second["label"]) == (f"'{name}", "'@SUM(A1)", "'-2+3")


def test_one_file_under_two_names_is_one_case(tmp_path, monkeypatch):
    write_cohort(tmp_path, 1)
    monkeypatch.chdir(tmp_path)
    assert len(collect([tmp_path / "images/0.png", Path("masks/../images")])) == 1


def test_a_manifest_behind_a_link_finds_the_files_beside_its_real_folder(tmp_path):
    write_cohort(tmp_path / "real", 1)
    (tmp_path / "real/masks/list.csv").write_text("image\n../images/0.png")
    (tmp_path / "link").symlink_to(tmp_path / "real/masks")
    assert collect([tmp_path / "link/list.csv"])[0].image == str(tmp_path / "real/images/0.png")


@pytest.mark.parametrize("output", ["images", "images/out"])
def test_the_results_of_another_command_are_not_inputs(tmp_path, output):
    write_cohort(tmp_path, 2)
    (tmp_path / "images/notes.jsonl").write_text("{}")
    run([tmp_path / "images"], tmp_path / output)
    assert [case.stem for case in collect([tmp_path / "images"])] == ["0", "1"]


def test_an_array_of_colours_is_turned_grey(tmp_path):
    np.save(tmp_path / "a.npy", np.stack([scene((30, 40), seed=c) for c in range(3)], axis=-1))
    for task in (KMEANS, FeaturesTask(32, None, ("contrast",), True, False)):
        assert run([tmp_path / "a.npy"], tmp_path / "out", task).failures == []
    assert lk.read(tmp_path / "out/a_mask.png").shape == (30, 40)


@pytest.mark.parametrize("per_label", [False, True])
def test_features_of_an_empty_mask_fail(tmp_path, per_label):
    manifest = write_cohort(tmp_path, 1)
    lk.write(tmp_path / "masks/0.png", np.zeros((64, 64), bool))
    task = FeaturesTask(32, None, ("contrast",), False, per_label)
    assert "empty" in run([manifest], tmp_path / "out", task).failures[0][1]


def test_a_rerun_replaces_the_results_of_the_same_image(tmp_path):
    write_cohort(tmp_path / "old", 2)
    run([tmp_path / "old/images"], tmp_path / "old/out", SegmentTask("otsu-fcm", 3))
    project = (tmp_path / "old").rename(tmp_path / "new")
    (project / "images/1.png").write_text("broken")
    run([project / "index.csv"], project / "out")
    names = sorted(path.name for path in project.glob("out/*.png"))
    assert names[:3] == ["0_labels.png", "0_mask.png", "0_overlay.png"]
    assert names[3:] == ["1_edges.png", "1_labels.png", "1_mask.png", "1_overlay.png"]


def test_one_image_with_two_masks_is_two_cases(tmp_path):
    manifest = write_cohort(tmp_path, 2)
    manifest.write_text("image,mask\nimages/0.png,masks/0.png\nimages/0.png,masks/1.png")
    first, second = read_rows(run([manifest], tmp_path / "out").table)
    assert first["dice"] != second["dice"]
    assert run([manifest], tmp_path / "out").reused == 2


def test_the_files_of_an_unfinished_run_are_not_inputs(tmp_path):
    write_cohort(tmp_path, 3)
    images = tmp_path / "images"
    run([images], images)

    def stop(finished, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_cohort(SegmentTask("kmeans", 4), [images], images, 1, None, stop)
    assert run([images], images).done == 3


def test_a_table_of_the_users_own_is_not_overwritten(tmp_path):
    manifest = write_cohort(tmp_path, 1)
    (tmp_path / "segment.csv").write_text("mine")
    with pytest.raises(ValueError, match="not from an earlier run"):
        run([manifest], tmp_path)
    assert (tmp_path / "segment.csv").read_text() == "mine"


def test_features_need_masks_for_all_or_for_none(tmp_path):
    manifest = write_cohort(tmp_path, 2)
    manifest.write_text(manifest.read_text().replace("masks/1.png", ""))
    with pytest.raises(ValueError, match="no mask for 1 image,"):
        run([manifest], tmp_path / "out", FeaturesTask(32, None, ("contrast",), False, False))


def test_letter_case_makes_no_new_label_or_patient(tmp_path):
    (tmp_path / "a.csv").write_text("image,label,patient\na,Glioma,p1\nb,glioma,P1\nc,glioma,p1")
    assert {(c.label, c.patient) for c in collect([tmp_path / "a.csv"])} == {("glioma", "p1")}


def test_a_scan_with_no_spacing_is_not_given_one(tmp_path):
    run([dicom.save(tmp_path / "a.dcm", scene((20, 20)))], tmp_path / "out")
    assert lk.read(tmp_path / "out/a_mask.png").spacing is None


def test_a_result_that_is_now_the_truth_is_not_overwritten(tmp_path):
    manifest, out = write_cohort(tmp_path, 1), tmp_path / "out"
    run([manifest], out)
    before = (out / "000_mask.png").read_bytes()
    for truth, k in (("out/000_mask.png", 4), ("out/000_mask.png", 5), ("masks/0.png", 6)):
        manifest.write_text(f"image,mask\nimages/0.png,{truth}")
        assert float(read_rows(run([manifest], out, SegmentTask("kmeans", k)).table)[0]["dice"]) > 0
        assert (out / "000_mask.png").read_bytes() == before
    assert sorted(path.name for path in out.glob("*_mask*")) == ["000_mask-2.png", "000_mask.png"]
