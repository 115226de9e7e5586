"""The report, in a browser."""

import csv
import re
import shutil
from dataclasses import dataclass, replace

import nibabel
import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort import report as reporting
from lesionkit.cohort.review import pictures
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.store import Entry, State, entries_in
from lesionkit.cohort.task import Task
from lesionkit.plotting import MASK_COLOR, TRUTH_COLOR
from support.cohorts import read_rows
from support.commands import lesionkit, save_series

CANDIDATE_COLOR = (255, 216, 74)
LABEL = '=1+1,"</script><img src=x onerror=alert(1)>é'
SETTINGS = {"command": "find", "version": "0", "parameters": {}}


def find(cohort, *options, output="out"):
    lesionkit(
        "find",
        cohort / "index.csv",
        "-m",
        "t1ce",
        "-o",
        cohort / output,
        "-j",
        1,
        *options,
        status=1,
    )
    return cohort / output / "find.html"


@pytest.fixture
def cohort(tmp_path):
    """Three heads with a tumour, one without, and a file that is no picture."""
    rows = [("image", "mask", "label", "patient")]
    for number, label in enumerate(["glioma", "glioma", LABEL, "none"]):
        head = lk.phantom((128, 128), seed=number, lesion=label != "none")
        lk.write(tmp_path / f"scan{number}.png", head.image)
        lk.write(tmp_path / f"truth{number}.png", np.roll(head.lesion, 4 * (3 - number), axis=0))
        rows.append((f"scan{number}.png", f"truth{number}.png", label, f"p{number}"))
    (tmp_path / "broken.png").write_text("<b>no picture</b>")
    with (tmp_path / "index.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*rows, ("broken.png", "", "", "p4")])
    return tmp_path


@dataclass(frozen=True)
class BoxTask(Task):
    """Finds the brightest voxels, with a truth beside them. A blank scan is not searched."""

    command = "segment"

    def run(self, case, outputs):
        scan = lk.read(case.image)
        if not scan.array.any():
            return [{"pixels": 0, "skipped": "it is blank"}]
        outputs.overlay("overlay", scan, scan == 200, scan == 150)
        return [{"pixels": int((scan.array == 200).sum()), "dice": 0.0}]


def test_a_review_goes_through_features_and_comes_back(cohort, open_report, tmp_path_factory):
    report = open_report(find(cohort))
    assert report.names == ["p0", "p1", "p2", "p3"]  # the worst Dice first
    report.press("a", "a", "u")
    assert (report.chosen, report.marks) == ("p1", {"p0": "accepted"})
    report.press("r", "a", "r", "c")
    decided = {"p0": "accepted", "p1": "rejected", "p2": "accepted"}
    report.page.reload()
    assert report.marks == decided
    assert report.text("#tally") == "2 accepted · 1 rejected · 1 to go"

    saved = tmp_path_factory.mktemp("downloads") / "review.csv"
    rows = report.export(saved)
    assert {row["patient"]: row["review"] for row in rows} == decided
    assert rows[2]["label"] == f"'{LABEL}"
    found = {row["name"]: row for row in reversed(read_rows(cohort / "out/find.csv"))}
    assert [row["point"] for row in rows] == [found[name]["point"] for name in decided]

    lesionkit("features", saved, "-o", cohort / "measured", "-j", 1)
    measured = read_rows(cohort / "measured/features.csv")
    assert [(row["patient"], row["label"], row["pixels"]) for row in measured] == [
        ("p0", "glioma", found["p0"]["pixels"]),
        ("p2", f"'{LABEL}", found["p2"]["pixels"]),
    ]

    shutil.copytree(cohort / "out", cohort / "copy")
    other = open_report(cohort / "copy/find.html")
    assert other.marks == {}
    with saved.open("w", newline="", encoding="utf-8") as file:  # as a spreadsheet may save it
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    other.import_(saved)
    assert other.marks == decided
    other.press("Control+z")
    assert other.marks == {}


def test_a_decision_lasts_as_long_as_its_result(cohort, open_report):
    report = open_report(find(cohort))
    report.press("a", "a", "a")
    (cohort / "out/p0_overlay.png").unlink()  # so it is done again, with the same result
    lk.write(cohort / "scan1.png", lk.phantom((128, 128), seed=9).image)
    lk.write(cohort / "out/p2_mask.png", np.eye(128, dtype=bool))
    find(cohort)
    report.page.reload()
    assert report.marks == {"p0": "accepted"}

    find(cohort, "--spacing", 1.5)  # the new mask goes beside the corrected one
    report.page.reload()
    report.page.fill("[name=text]", "corrected")
    report.press("Enter", "a")
    assert "different parameters" not in report.text("#notices")
    assert re.search(r"\d mm²", report.text("#facts"))
    [row] = report.export(cohort / "review.csv")
    assert row["mask"] == str(cohort / "out/p2_mask.png")


def test_sorting_and_filtering(cohort, open_report):
    report = open_report(find(cohort))
    page, rows = report.page, read_rows(cohort / "out/find.csv")
    sizes = {row["name"]: float(row["size"]) for row in rows if row["rank"] == "1"}
    ordered = sorted(sizes, key=sizes.get)
    page.select_option("[name=column]", "size")
    assert report.names[: len(sizes)] == ordered
    page.click("#heads .sorted")
    assert report.names[: len(sizes)] == ordered[::-1]
    page.fill("[name=least]", str(sizes[ordered[-2]]))
    assert report.names == [ordered[-1], ordered[-2]]

    page.click("#groups >> text=Results")
    page.select_option("[name=finding]", "without")
    assert report.names == ["p3"] and "no finding" in report.text("#facts")
    assert len(report.drawn((0, 0, 0))) and not len(report.drawn(MASK_COLOR))
    page.select_option("[name=finding]", "")
    page.select_option("[name=label]", LABEL)
    assert report.names == ["p2"] and LABEL in report.text("#about")
    page.select_option("[name=label]", "glioma")
    page.select_option("[name=decision]", "undecided")
    first, second = report.names
    report.press("Escape", "a")
    assert (report.names, report.chosen) == ([second], second)
    report.press("u")
    assert report.chosen == first
    report.press("/", "a", "r")  # typing decides nothing
    assert report.text("#tally").startswith("0 accepted · 0 rejected")

    page.click("#groups >> text=Failed")
    assert report.names == ["p4"] and "broken.png" in report.text("#remarks")
    report.press("a", "s")
    assert report.marks == {} and page.is_visible("#overview >> text=Summary")


def test_planes_are_upright_and_in_proportion(tmp_path, open_report):
    """The box is 20 mm from side to side, 30 from front to back, and 24 high."""
    scan = np.full((20, 60, 100), 50, np.uint8)
    scan[12:18, 5:20, 70:90], scan[2:5, 40:50, 10:20] = 200, 150
    placed = lk.Image(scan, geometry=lk.Geometry((0, 0, 0), (1, 2, 4), np.eye(3)))
    lk.write(tmp_path / "box.nii.gz", lk.reorient(placed, "AIR"))
    lk.write(tmp_path / "blank.png", np.zeros((8, 8), np.uint8))
    inputs = [tmp_path / "box.nii.gz", tmp_path / "blank.png"]
    outcome = run_cohort(BoxTask(), inputs, tmp_path / "out", 1, None, lambda *_: None)
    report = open_report(outcome.report)
    assert report.names == ["box"] and "Not searched 1" in report.text("#groups")

    # Slices are thickest from head to foot, so axial comes first. The box is left, front and high.
    for plane, (height, width, is_on_the_right) in enumerate(
        [(30, 20, True), (24, 20, True), (24, 30, False)]
    ):
        outline = report.drawn(MASK_COLOR, plane)
        canvas = report.page.locator("canvas").nth(plane).bounding_box()
        down, across = np.ptp(outline, axis=0)
        assert down * width / height == pytest.approx(across, abs=2.5)
        assert outline[:, 0].max() < canvas["height"] / 2
        assert (outline[:, 1].min() > canvas["width"] / 2) == is_on_the_right

    report.press("o")
    assert not len(report.drawn(MASK_COLOR)) and not len(report.drawn(TRUTH_COLOR))
    report.press("o", "0")
    assert len(report.drawn(TRUTH_COLOR))
    report.press("t")
    assert not len(report.drawn(TRUTH_COLOR))

    report.page.locator("#slider").fill("0")
    has_result = [len(report.drawn(MASK_COLOR)) > 0]
    for _ in range(6):
        report.press("ArrowRight")
        has_result.append(len(report.drawn(MASK_COLOR)) > 0)
    assert has_result == [False] + [True] * 6 and "7 of 13" in report.text("#slice")
    report.page.hover("canvas")
    report.page.mouse.wheel(0, 100)
    report.page.wait_for_selector("#slice:has-text('8 of 13')")
    assert not len(report.drawn(MASK_COLOR))

    plain = open_report(outcome.report, scripts=False).page
    assert plain.is_visible("text=it is blank")


def test_a_candidate_is_shown_where_it_is(tmp_path, open_report):
    lk.write(tmp_path / "head.npy", two_tumours())
    lesionkit("find", tmp_path / "head.npy", "-m", "flair", "--spacing", 3, "-o", tmp_path, "-j", 1)
    rows, report = read_rows(tmp_path / "find.csv"), open_report(tmp_path / "find.html")
    assert len(rows) == 2
    for row in reversed(rows):
        report.page.click(f"[data-place='{row['rank']}'] td")
        assert f"{float(row['size']) / 1000:.3g} mL" in report.text("#facts [aria-selected=true]")
        assert report.text("#slice").startswith(f"slice {round(float(row['slice']))} ")
        assert len(report.drawn(CANDIDATE_COLOR))


def two_tumours():
    grid = np.ogrid[:48, :64, :56]

    def ball(center, radii):
        return sum(((g - c) / r) ** 2 for g, c, r in zip(grid, center, radii, strict=True)) < 1

    brain = ball((24, 32, 28), (21, 28, 24))
    noise = np.random.default_rng(0).normal(100, 5, brain.shape)
    return brain * (noise + 90 * ball((30, 22, 18), (7, 7, 7)) + 80 * ball((15, 42, 36), (5, 5, 5)))


def test_without_storage_or_a_written_mask(cohort, open_report):
    lesionkit(
        "evaluate", cohort / "index.csv", "-m", "t1ce", "-o", cohort / "out", "-j", 1, status=1
    )
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw Error('denied') }})"
    report = open_report(cohort / "out/evaluate.html", before=refuse)
    report.press("a", "r")
    assert "cannot keep your decisions" in report.text("#notices")
    rows = report.export(cohort / "review.csv")
    assert [row["mask"] for row in rows] == [str(cohort / f"truth{n}.png") for n in (0, 1)]


def test_the_export_tells_series_and_volumes_apart(tmp_path, open_report):
    random = np.random.default_rng(0)
    for number in (1, 2):
        volume = random.integers(500, size=(3, 16, 16), dtype=np.int16)
        save_series(tmp_path / "study", volume, series=f"1.2.826.{number}", prefix=f"S{number}_")
    echoes = np.stack([volume, volume**2 // 7]).astype(np.float32)
    nibabel.save(nibabel.Nifti1Image(echoes.T, np.eye(4)), tmp_path / "echoes.nii")
    (tmp_path / "echoes.csv").write_text("image,volume_index\nechoes.nii,0\nechoes.nii,1")
    lesionkit("segment", tmp_path / "study", tmp_path / "echoes.csv", "-o", tmp_path / "a", "-j", 1)
    report = open_report(tmp_path / "a/segment.html")
    report.press(*"aaaa")
    report.export(tmp_path / "first.csv")
    lesionkit("features", tmp_path / "first.csv", "-o", tmp_path / "b", "-j", 1)
    direct = lk.glcm_features(volume, 32, mask=lk.segment(volume).mask)["contrast"]
    measured = read_rows(tmp_path / "b/features.csv")
    assert [row["pixels"] for row in measured] == [
        row["pixels"] for row in read_rows(tmp_path / "a/segment.csv")
    ]
    assert float(measured[1]["contrast"]) == pytest.approx(direct)

    report = open_report(tmp_path / "b/features.html")
    assert "contrast" in report.text("#facts") and not report.page.is_visible("#planes")


def test_a_large_mixed_folder(cohort, open_report, monkeypatch):
    find(cohort)
    done = next(entry for entry in entries_in(cohort / "out") if entry.name == "p0")
    older = replace(done.result, files={"overlay": done.files["overlay"]}, parameters={})
    entries = [replace(done, name=f"n{number}") for number in range(1, 1000)]
    entries += [
        replace(done, name="n0", result=older),
        Entry("late", done.case, state=State.NOT_RUN),
    ]
    monkeypatch.setattr(pictures, "BUDGET", 2_000_000)
    reporting.write_report(cohort / "out/many.html", cohort / "out", SETTINGS, entries, [])

    report = open_report(cohort / "out/many.html")
    assert re.search(r"2 MB, this page has 9\d\d cases with fewer", report.text("#notices"))
    assert "Not run 1" in report.text("#groups")
    report.page.click("#heads >> text=name")
    assert report.page.is_visible("#planes img") and "only its overlay" in report.text("#remarks")
    report.press("End")
    assert report.chosen == report.names[-1] == "n999" and len(report.names) < 30
    assert len(report.drawn(MASK_COLOR)) and "modality=t1ce" in report.text("#about")
