"""A folder that lesionkit 0.1.0 wrote: c.png with -k 4, and then index.csv with the defaults."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from support.cohorts import read_rows
from support.commands import lesionkit

WRITTEN = 1_700_000_000


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    for path in Path("out").iterdir():
        os.utime(path, (WRITTEN, WRITTEN))


def segment(*arguments, status=0):
    printed = lesionkit("segment", *arguments, "-o", "out", "-j1", status=status)
    return printed, {row["name"]: row for row in read_rows(Path("out/segment.csv"))}


def test_it_opens_whole():
    lk.write("d.png", lk.read("images/a.png"))
    printed, rows = segment("d.png")
    assert "kept" not in printed
    assert {name: row["pixels"] for name, row in rows.items()} == {
        "c": "72", "a": "337", "b": "328", "d": "337",
    }  # fmt: skip
    assert [rows["a"][key] for key in ("image", "label", "patient")] == ["images/a.png", "x", "'=1"]
    assert [rows[name]["parameters"] for name in "ca"] == [
        "unknown",
        "method=kmeans k=3 version=0.1.0",
    ]


def test_a_rerun_keeps_the_names_and_replaces_what_is_untouched():
    before = Path("out/a_labels.png").read_bytes()
    printed, rows = segment("index.csv", "-k", 5, status=1)
    assert (list(rows), "kept" in printed) == (["c", "a", "b", "gone"], False)
    assert lk.read("out/a_labels.png").max() == 5
    assert Path("out/.format-1-a_labels.png").read_bytes() == before


@pytest.mark.parametrize("hides_its_time", [False, True])
def test_a_mask_that_was_corrected_before_the_upgrade_survives(hides_its_time):
    mask = lk.read("out/a_mask.png").array
    lk.write("out/a_mask.png", mask * np.tri(32, dtype="u1") if hides_its_time else mask[::-1])
    if hides_its_time:
        os.utime("out/a_mask.png", (WRITTEN, WRITTEN))
    corrected = Path("out/a_mask.png").read_bytes()
    for k in (3, 5):
        assert "the new one is a_mask-2.png" in segment("index.csv", "-k", k, status=1)[0]
    assert Path("out/a_mask.png").read_bytes() == corrected


@pytest.mark.parametrize(
    ("old", "new"), [("328", "329"), ("error\r\n", "error,notes\r\n"), (",y,", ",z,")]
)
def test_a_table_that_was_edited_before_the_upgrade_survives(old, new):
    edited = Path("out/segment.csv").read_bytes().replace(old.encode(), new.encode())
    Path("out/segment.csv").write_bytes(edited)
    assert "the new one is segment-2.csv" in segment("index.csv", status=1)[0]
    assert Path("out/segment.csv").read_bytes() == edited


def test_a_table_with_negative_numbers_is_known_as_ours():
    for path in (Path("out/segment.csv"), Path("out/segment.jsonl")):
        path.write_bytes(re.sub(rb"\b328\b", b"-328", path.read_bytes()))
        os.utime(path, (WRITTEN, WRITTEN))
    for _ in range(2):
        printed, rows = segment("images/c.png")
        assert ("kept" in printed, rows["b"]["pixels"]) == (False, "-328")
    assert [path.name for path in Path("out").glob(".*.csv")] == [".format-1-segment.csv"]


def test_its_masks_serve_as_predictions():
    shutil.copy("out/b_mask.png", "truth.png")
    Path("out/b_mask.png").with_name("b.png").touch()  # which the journal must prevail over
    Path("list.csv").write_text("image,mask\nimages/b.png,truth.png")
    lesionkit("evaluate", "list.csv", "--predictions", "out", "-o", "scores", "-j1")
    assert read_rows(Path("scores/evaluate.csv"))[0]["dice"] == "1.0"
