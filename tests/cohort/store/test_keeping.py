"""Whatever a user does between two runs, nothing of theirs is lost."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.store import ResultStore
from lesionkit.cohort.store.files import OutputFolder
from support.cohorts import read_rows
from support.commands import lesionkit, save_series
from support.images import scene
from support.processes import command_line

CONTRAST = ("--features", "contrast", "--no-wavelet", "-j1")


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    (tmp_path / "project/in").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    for seed, name in enumerate("ab"):
        lk.write(f"in/{name}.png", scene((24, 24), seed=seed))


def segment(*options, inputs=("in",), status=0):
    return lesionkit("segment", *inputs, "-o", "out", "-j1", *options, status=status)


def features(*arguments, status=0):
    return lesionkit("features", *arguments, "-o", "out", *CONTRAST, status=status)


def rows(name="segment"):
    return read_rows(Path(f"out/{name}.csv"))


def contents():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def correct(name="out/a_mask.png"):
    lk.write(name, np.eye(24, dtype=bool))
    return Path(name).read_bytes()


def copy_over(path):
    shutil.copy(path, "copy")
    Path("copy").replace(path)


@pytest.mark.parametrize("touch", [lambda path: Path(path).chmod(0o600), os.utime, copy_over])
def test_touching_an_input_is_no_change(touch):
    segment()
    corrected = correct()
    touch("in/a.png")
    printed = segment()
    assert "2 from an earlier run" in printed
    assert "kept a_mask.png, which has been changed" in printed
    assert contents()["a_mask.png"] == corrected
    assert [row["kept"] for row in rows()] == ["a_mask.png", ""]


def test_copying_the_inputs_or_the_project_is_no_change(tmp_path, monkeypatch):
    segment()
    shutil.copytree(".", tmp_path / "second", copy_function=shutil.copy)
    monkeypatch.chdir(tmp_path / "second")
    assert "2 done (2 from an earlier run)" in segment()
    shutil.copytree("in", tmp_path / "drive")
    assert "2 done (2 from an earlier run)" in segment(inputs=[tmp_path / "drive"])
    assert [row["image"] for row in rows()] == [str(tmp_path / f"drive/{n}.png") for n in "ab"]


def test_new_bytes_under_the_old_size_and_time_are_a_change():
    np.save("in/c.npy", scene((24, 24)))
    segment()
    before = Path("in/c.npy").stat()
    np.save("in/c.npy", scene((24, 24), seed=5))
    os.utime("in/c.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "3 done (2 from an earlier run)" in segment()


def test_a_correction_outlasts_any_number_of_reruns():
    segment()
    corrected = correct()
    assert "kept a_mask.png as it is; the new one is a_mask-2.png" in segment("-k", 5)
    segment("-k", 4)
    assert contents()["a_mask.png"] == corrected
    assert sorted(name for name in contents() if "a_mask" in name) == ["a_mask-2.png", "a_mask.png"]
    assert np.count_nonzero(lk.read("out/a_mask-2.png")) == int(rows()[0]["pixels"])
    assert lk.read("out/a_labels.png").max() == 4

    Path("out/a_mask.png").unlink()
    segment("-k", 3)
    assert [name for name in contents() if "a_mask" in name] == ["a_mask.png"]


def test_a_correction_that_hides_its_time_is_still_seen():
    segment()
    before = Path("out/a_mask.png").stat()
    changed = contents()["a_mask.png"][:-1] + b"!"
    Path("out/a_mask.png").write_bytes(changed)
    os.utime("out/a_mask.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    segment("-k", 5)
    assert contents()["a_mask.png"] == changed


def test_a_file_that_a_rerun_no_longer_makes_goes_only_if_unchanged():
    segment("-m", "otsu-fcm")
    corrected = correct("out/a_edges.png")
    segment()
    assert (contents()["a_edges.png"], "b_edges.png" in contents()) == (corrected, False)


def test_a_users_file_under_one_of_our_names_is_left():
    segment()
    Path("out/a_edges.png").write_text("mine")
    segment("-m", "otsu-fcm")
    assert contents()["a_edges.png"] == b"mine"
    assert lk.read("out/a_edges-2.png").shape == (24, 24)


@pytest.mark.parametrize("name", ["segment.csv", "segment.json", "segment.html"])
def test_a_table_or_page_that_the_user_has_edited_is_left(name):
    segment()
    edited = contents()[name] + b"my notes"
    Path("out", name).write_bytes(edited)
    for _ in range(2):
        assert f"the new one is {name.replace('.', '-2.')}" in segment()
    assert contents()[name] == edited
    assert not any("-3." in each for each in contents())


@pytest.mark.parametrize("options", [(), ("-k", 5)])
def test_nothing_goes_while_the_inputs_are_away(options):
    Path("list.csv").write_text("image\nin/a.png\nin/b.png")
    segment(inputs=["list.csv"])
    pictures = {name: data for name, data in contents().items() if name.endswith(".png")}
    pixels = [row["pixels"] for row in rows()]
    Path("in").rename("away")
    assert "earlier result is kept" in segment(*options, inputs=["list.csv"], status=1)
    assert pictures.items() <= contents().items()
    assert [(row["pixels"], bool(row["error"])) for row in rows()] == [(n, True) for n in pixels]

    Path("away").rename("in")
    assert "2 from an earlier run" in segment(inputs=["list.csv"])
    assert [row["error"] for row in rows()] == ["", ""]


def test_a_case_that_fails_half_way_keeps_all_its_earlier_files(monkeypatch):
    segment()
    before = contents()
    monkeypatch.setattr("lesionkit.cohort.outputs.Outputs.overlay", lambda *_: 1 / 0)
    segment("-k", 5, status=1)
    assert all(contents()[name] == before[name] for name in before if name.endswith(".png"))


@pytest.mark.parametrize("moves", range(5))
def test_a_run_that_is_killed_among_its_files_is_finished_by_the_next(monkeypatch, moves):
    segment()
    put, done = OutputFolder.put, []

    def put_a_few(*arguments):
        if len(done) == moves:
            raise SystemExit
        done.append(put(*arguments))

    with monkeypatch.context() as killed:
        killed.setattr(OutputFolder, "put", put_a_few)
        segment("-k", 5)
    assert "kept" not in segment("-k", 5)
    assert [lk.read(f"out/{name}_labels.png").max() for name in "ab"] == [5, 5]
    assert not any("-2" in name or name.startswith(".") for name in contents())


def test_rows_of_earlier_runs_stay_and_show_their_parameters():
    features("in/a.png")
    assert "also has 1 from other runs" in features("in/b.png")
    assert [row["name"] for row in rows("features")] == ["a", "b"]
    assert "parameters" not in rows("features")[0]

    first = rows("features")[1]["contrast"]
    features("in/b.png", "--levels", 8)
    assert [row["parameters"] for row in rows("features")] == ["levels=32", "levels=8"]
    [replaced] = rows("features-earlier")
    assert (replaced["contrast"], "levels=32" in replaced["parameters"]) == (first, True)


def test_equal_files_of_other_names_are_other_cases():
    shutil.copy("in/a.png", "twin.png")
    features("in/a.png")
    features("twin.png")
    assert [row["name"] for row in rows("features")] == ["a", "twin"]


def test_another_mask_is_another_row_unless_it_corrects_the_manifest():
    for name, size in (("small", 9), ("large", 20)):
        lk.write(f"{name}.png", np.tri(24, dtype=bool) & (np.arange(24) < size))
        features("in/a.png", "--mask", f"{name}.png")
        Path("list.csv").write_text(f"image,mask\nin/b.png,{name}.png")
        features("list.csv")
    found = [(row["image"], Path(row["mask"]).stem) for row in rows("features")]
    assert found == [("in/a.png", "small"), ("in/a.png", "large"), ("in/b.png", "large")]
    assert Path(rows("features-earlier")[0]["mask"]).stem == "small"


def test_a_series_keeps_its_name_when_another_is_added_before_it():
    volume = scene((3, 20, 20), "uint16")
    for number in (5, 6):
        save_series(Path("ct"), volume + number, series=f"1.{number}", prefix=f"s{number}-")
    segment(inputs=["ct"])
    names = [row["name"] for row in rows()]
    save_series(Path("ct"), volume, series="1.1", prefix="s1-")
    assert "3 done (2 from an earlier run)" in segment(inputs=["ct"])
    assert [row["name"] for row in rows()][1:] == names


@pytest.mark.parametrize(
    ("patients", "names"),
    [
        (("007", "008"), ["007", "008"]),
        (("p1", "p1"), ["p1_a", "p1_b"]),
        (("a", "a"), ["a", "a_b"]),
        (("../up", "-rf /"), ["up", "rf"]),
        (("x/1", "x:1"), ["x_1", "x_1_b"]),
        (("..", ""), ["a", "b"]),
    ],
)
def test_cases_are_named_after_their_patients(patients, names):
    lines = [f"in/{name}.png,{patient}" for name, patient in zip("ab", patients, strict=True)]
    Path("list.csv").write_text("\n".join(["image,patient", *lines]))
    segment(inputs=["list.csv"])
    assert [row["name"] for row in rows()] == names
    assert {f"{name}_mask.png" for name in names} <= set(contents())


def test_a_busy_folder_is_refused():
    with ResultStore.opened(Path("out"), "features"):
        second = subprocess.run(command_line("segment", "in", "-o", "out"), capture_output=True)
    assert (second.returncode, b"another run is using out" in second.stderr) == (2, True)
    assert not any(name.startswith("segment") for name in contents())


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_runs_and_edits_loses_an_edit(seed):
    random, edits = np.random.default_rng(seed), {}
    segment()
    for step in range(8):
        name = random.choice(sorted(set(contents()) - {"segment.jsonl"}))
        if random.random() < 0.7:
            edits[name] = f"edit {step}".encode()
            Path("out", name).write_bytes(edits[name])
        elif name not in edits:
            Path("out", name).unlink()
        lk.write("in/b.png", scene((24, 24), seed=random.integers(2)))
        segment("-k", random.choice([3, 4]), "-m", random.choice(["kmeans", "otsu-fcm"]))
        assert edits.items() <= contents().items()


def test_a_table_shows_which_rows_are_of_whole_images():
    correct("region.png")
    features("in/a.png")
    features("in/b.png", "--mask", "region.png")
    assert [Path(row["mask"]).name for row in rows("features")] == ["", "region.png"]


def test_a_segment_of_a_later_run_is_named_after_it():
    lk.write("labels.png", np.repeat(np.uint8([0, 1, 2]), 192).reshape(24, 24))
    for label in "12":
        features("in/a.png", "--mask", "labels.png", "--mask-name", label)
    assert [row["name"] for row in rows("features")] == ["a", "a_2"]


def test_a_case_that_is_named_after_another_patient_says_so_in_every_run():
    def warnings_with(first, second):
        Path("list.csv").write_text(f"image,patient\nin/a.png,{first}\nin/b.png,{second}")
        return segment(inputs=["list.csv"]).count("warning:")

    assert warnings_with("P1", "P2") == 0
    assert warnings_with("P2", "P1") == warnings_with("P2", "P1") == 2
    warning = "its patient is now P2, but it is still named P1"
    assert warning in rows()[0]["warning"]
    assert warning in Path("out/segment.html").read_text()
    assert warnings_with("p1", "P2") == 0


@pytest.mark.parametrize("patients", [("b", "a"), ("", "")])
def test_a_mask_named_after_a_patient_is_not_scored_for_the_image_of_that_name(patients):
    Path("list.csv").write_text("image,patient\nin/a.png,b\nin/b.png,a")
    segment(inputs=["list.csv"])
    shutil.copytree("out", "truth")
    Path("in").rename("moved")
    Path("list.csv").write_text(
        "image,mask,patient\nmoved/a.png,truth/b_mask.png,{}\nmoved/b.png,truth/a_mask.png,{}".format(
            *patients
        )
    )
    lesionkit("evaluate", "list.csv", "--predictions", "out", "-o", "out", "-j1")
    assert [row["dice"] for row in rows("evaluate")] == ["1.0", "1.0"]
