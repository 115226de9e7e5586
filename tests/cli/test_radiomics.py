"""`lesionkit radiomics`: its table holds the values of `lesionkit.radiomics`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lesionkit as lk
from support import contours
from support.cohorts import read_rows, write_cohort
from support.commands import DETAILS, lesionkit, save_boxes_as_rtstruct, save_series

VALUES = np.random.default_rng(0).integers(0, 900, contours.SHAPE).astype(np.int16)
SCAN = lk.Image(VALUES, geometry=contours.AXIAL)
LABELS = contours.blobs()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lk.write("scan.nrrd", SCAN)
    lk.write("drawn.nrrd", LABELS, like=SCAN)


def rows_of(*arguments, status=0):
    lesionkit("radiomics", *arguments, "-o", "out", "--jobs", 1, status=status)
    return read_rows(Path("out/radiomics.csv"))


def of_the_scan(*options, status=0):
    return rows_of("scan.nrrd", "--mask", "drawn.nrrd", *options, status=status)


def assert_holds(row, expected):
    assert [name for name in row if name in expected] == list(expected)
    assert_array_equal([float(row[name]) for name in expected], list(expected.values()))


def test_a_manifest_on_two_workers(tmp_path):
    lesionkit("radiomics", write_cohort(tmp_path, 3), "-o", "out", "--jobs", 2, "--filter", "haar")
    rows = read_rows(tmp_path / "out/radiomics.csv")
    assert list(rows[0])[:14] == [
        *("name", "image", "label", "patient", "dimensions", "unit", "spacing", "mask_voxels"),
        *("shape_voxels", "value_voxels", "levels", "bin_origin", "bin_width", "morph_volume"),
    ]
    for seed, row in enumerate(rows):
        head = lk.phantom((64, 64), seed=seed)
        assert_holds(row, lk.radiomics(head.image, head.lesion, filters="haar"))
        assert (row["label"], row["unit"], row["morph_volume"]) == ("ab"[seed % 2], "px", "nan")
    page = (tmp_path / "out/radiomics.html").read_text()
    assert '"cm_contrast"' in page
    assert "haar_LL_cm_contrast" not in page


def test_the_options():
    [row] = of_the_scan(
        *("--families", "shape, stat,glcm", "--bin-width", 0.25, "--resample", "2,1,1"),
        *("--value-range", "-1.5,", "--outliers", 1.5, "--normalize", "zscore"),
        *("--filter", "log:1,2.5", "--filter", "mean:3", "--filter", "wavelet:db2"),
    )
    expected = lk.radiomics(
        SCAN,
        LABELS,
        families=["morphology", "statistics", "glcm"],
        bin_width=0.25,
        resample=(2, 1, 1),
        value_range=(-1.5, None),
        outliers=1.5,
        normalize="zscore",
        filters=[("log", 1), ("log", 2.5), ("mean", 3), "db2"],
    )
    assert_holds(row, expected)
    counts = ("mask_voxels", "shape_voxels", "value_voxels", "levels", "bin_origin")
    assert_holds(row, {name: expected.diagnostics[name] for name in counts})
    assert (row["spacing"], row["scan_spacing"]) == ("2 1 1", "2 1.1 0.8")
    assert row["mask_labels"] == "1 2 3"


def test_a_row_for_each_label():
    rows = of_the_scan("--per-label")
    assert [row["region"] for row in rows] == ["1", "2", "3"]
    for label, row in enumerate(rows, 1):
        assert_holds(row, lk.radiomics(SCAN, LABELS, label=label))
        assert (row["label"], int(row["mask_voxels"])) == ("", np.sum(label == LABELS))


@pytest.mark.parametrize("more", [[], ["--per-label"]])
def test_one_label_by_its_number(more):
    [row] = of_the_scan("--mask-name", 2, *more)
    assert_holds(row, lk.radiomics(SCAN, LABELS, label=2))
    assert (row["mask_name"], row.get("region")) == ("2", None)


def test_the_key_label(tmp_path):
    (tmp_path / "one.toml").write_text("label = 3")
    [row] = of_the_scan("--config", "one.toml")
    assert_holds(row, lk.radiomics(SCAN, LABELS, label=3))

    (tmp_path / "some.toml").write_text("label = [2, 7]")
    *_, two, seven = of_the_scan("--config", "some.toml")
    assert_holds(two, lk.radiomics(SCAN, LABELS, label=2))
    assert two["warning"] == "its mask has no label 7"
    assert (seven["region"], seven["mask_voxels"], seven["stat_mean"]) == ("7", "0", "")

    (tmp_path / "none.toml").write_text("label = [8, 9]")
    error = of_the_scan("--config", "none.toml", status=1)[-1]["error"]
    assert "none of the labels 8 9; it has 1 2 3" in error


def test_pyradiomics_says_that_it_took_label_1():
    [row] = of_the_scan("--preset", "pyradiomics")
    assert_holds(row, lk.radiomics(SCAN, LABELS == 1, preset="pyradiomics"))
    assert row["mask_labels"] == "1"
    assert "has the labels 1 2 3" in row["warning"]

    lk.write("drawn.nrrd", 5 * (LABELS == 2), like=SCAN)
    [row] = of_the_scan("--preset", "pyradiomics")
    assert_holds(row, lk.radiomics(SCAN, LABELS == 2, preset="pyradiomics"))
    assert (row["mask_labels"], row.get("warning")) == ("5", None)

    lk.write("drawn.nrrd", 2 * LABELS, like=SCAN)
    assert "labels 2 4 6" in of_the_scan("--preset", "pyradiomics", status=1)[0]["error"]


def test_a_case_with_no_mask_or_an_empty_one_fails_alone(tmp_path):
    lk.write("empty.nrrd", 0 * LABELS, like=SCAN)
    lines = ["image,mask", "scan.nrrd,drawn.nrrd", "scan.nrrd,", "scan.nrrd,empty.nrrd"]
    (tmp_path / "index.csv").write_text("\n".join(lines))
    for more in ([], ["--per-label"]):
        good, *_, bare, empty = rows_of("index.csv", *more, status=1)
        assert not good["error"]
        assert "it has no mask" in bare["error"]
        assert "mask is empty" in empty["error"]


def test_kinds_of_scan_are_told_apart(tmp_path):
    (tmp_path / "scans").mkdir()
    for name, cut in {"a.nrrd": ..., "b.nrrd": slice(2, 3), "c.png": 2}.items():
        lk.write(f"scans/{name}", SCAN[cut].astype(np.uint16))
        lk.write(f"scans/mask_{name}", LABELS[cut], like=SCAN[cut])
    shown = lesionkit("radiomics", "scans", "-o", "out", "--jobs", 1)
    assert shown.count("does not compare") == 3
    rows = read_rows(tmp_path / "out/radiomics.csv")
    kinds = [[row[name] for name in ("dimensions", "unit", "spacing")] for row in rows]
    assert kinds == [["3", "mm", "2 1.1 0.8"], ["2", "mm", "1.1 0.8"], ["2", "px", ""]]


def test_a_slice_with_a_thickness():
    np.save("slice.npy", VALUES[2:3])
    np.save("drawn.npy", LABELS[2:3])
    [row] = rows_of("slice.npy", "--mask", "drawn.npy", "--spacing", "3,1,1")
    assert (row["dimensions"], row["spacing"], row["scan_spacing"]) == ("2", "1 1", "3 1 1")
    assert float(row["morph_vol_approx"]) == 3 * np.count_nonzero(LABELS[2])


def test_a_volume_and_a_spacing():
    lk.write("echoes.nii", lk.Image(np.stack([0 * VALUES, VALUES]), geometry=contours.AXIAL))
    [row] = rows_of("echoes.nii", "--mask", "drawn.nrrd", "--volume", 1, "--spacing", "3,1,1")
    assert_holds(row, lk.radiomics(SCAN, LABELS, spacing=(3, 1, 1)))


def test_dicom_with_its_rtstruct(tmp_path):
    scan = lk.read(save_series(tmp_path / "study/ct", VALUES))
    boxes = {"Liver": np.s_[1:6, 2:18, 2:20], "GTV": np.s_[2:4, 5:9, 6:12]}
    save_boxes_as_rtstruct(tmp_path / "study/RS.dcm", boxes)
    [row] = rows_of("study", status=1)
    assert "measure each with --per-label" in row["error"]

    for row, (name, box) in zip(rows_of("study", "--per-label"), boxes.items(), strict=True):
        inside = np.zeros(scan.shape, bool)
        inside[box] = True
        assert_holds(row, lk.radiomics(scan, inside))
        assert (row["mask_name"], row["spacing"]) == (name, "2 0.5 0.25")
    (tmp_path / "gtv.toml").write_text('label = "GTV"')
    assert_holds(rows_of("study", "--settings", "gtv.toml")[-1], lk.radiomics(scan, inside))

    written = "".join(path.read_text() for path in (tmp_path / "out").glob("radiomics*"))
    assert not [detail for detail in DETAILS.values() if detail in written]


def test_dicom_with_its_seg(tmp_path):
    slices = contours.series(tmp_path / "study")
    names = {1: "One", 2: "Two", 3: "Three", 4: "Not drawn"}
    contours.segmentation(slices, LABELS, names).save_as(tmp_path / "study/seg.dcm")
    *rows, empty = rows_of("study", "--per-label", "--resample", 1)
    scan = lk.read(sorted((tmp_path / "study").glob("0-*")))
    assert len(rows) == 3
    for label, row in enumerate(rows, 1):
        assert_holds(row, lk.radiomics(scan, label == LABELS, resample=1))
        assert row["mask_name"] == names[label]
    assert (empty["mask_name"], empty["mask_voxels"]) == ("Not drawn", "0")
    assert "Doe" not in "".join(path.read_text() for path in (tmp_path / "out").glob("radiomics*"))


def test_a_rerun_goes_by_the_resolved_settings(tmp_path):
    def reuses(*options):
        command = ["radiomics", "scan.nrrd", "--mask", "drawn.nrrd", "-o", "out", *options]
        return "1 from an earlier run" in lesionkit(*command)

    own = tmp_path / "own.toml"
    assert not reuses()
    own.write_text('# as by default\nlevels = 32\nfamilies = "default"')
    assert reuses("--settings", own)
    own.write_text("bin_width = 25\nvalue_range = [0, inf]")
    assert not reuses("--settings", own)
    assert reuses("--bin-width", 25, "--value-range", "0,")
    assert not reuses("--settings", own, "--levels", 8)
    [row] = read_rows(tmp_path / "out/radiomics.csv")
    assert_holds(row, lk.radiomics(SCAN, LABELS, levels=8, value_range=(0, None)))
    assert len(read_rows(tmp_path / "out/radiomics-earlier.csv")) == 2


@pytest.mark.parametrize(
    "text",
    [
        'preset = "pyradiomics"\nlabel = 2\nslice_axis = 0\nnormalize = true',
        'label = "all"\nspacing = [3, 1, 1]\nresample = 1.5\nround_values = false',
        'label = [1, 3]\nvalue_range = [-inf, 800]\nfamilies = ["ivh"]\nfilters = [["log", 1e-0], '
        '{kind = "wavelet", wavelet = [[0.5, 0.5], [0.5, -0.5]], name = "own", bands = ["LLH"]}]',
    ],
)
def test_the_written_settings_repeat_the_run(tmp_path, text):
    (tmp_path / "own.toml").write_text(text)
    rows = of_the_scan("--settings", "own.toml")
    record = (tmp_path / "out/radiomics.json").read_text()
    json.loads(record, parse_constant=pytest.fail)
    assert of_the_scan("--settings", "out/radiomics.toml") == rows
    assert (tmp_path / "out/radiomics.json").read_text() == record
    assert not (tmp_path / "out/radiomics-earlier.csv").exists()


def test_the_user_s_own_settings_stay(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/radiomics.toml").write_text("levels = 8  # mine")
    of_the_scan("--settings", "out/radiomics.toml")
    assert (tmp_path / "out/radiomics.toml").read_text() == "levels = 8  # mine"
    assert "levels = 8\n" in (tmp_path / "out/radiomics-2.toml").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bin_widht = 25", "unknown key 'bin_widht'; did you mean 'bin_width'"),
        ("binCount = 25", "did you mean 'levels'"),
        ("resampledPixelSpacing = [1, 1, 1]", "did you mean 'resample'"),
        ("[setting]\nlevels = 8", r"with no \[setting\] above"),
        ("removeOutliers = 3", "which outliers does not, and is not offered"),
        ("zzz = 1", "the keys are preset, families"),
        ('backend = "cuda"', "always runs on the CPU"),
        ('levels = "32"', "levels must be an integer"),
        ("order = true", "order cannot be true"),
        ("[families]\nglcm = false", "families cannot be a table"),
        ('families = ["glmc"]', "glmc"),
        ("levels = 8\nbin_width = 2", "not both"),
        ("label = 0", "label must be from 1"),
        ("label = []", "label is an empty list"),
        ('label = ["GTV", "CTV"]', "label of a list must be an integer"),
        ("spacing = [1, 0]", "spacing must be greater than 0"),
        ("levels = 8\nbinWidth: 25\n", "not valid TOML.*line 2.*'binWidth: 25'"),
        ("resample = [1,", r"not valid TOML.*'resample = \[1,'"),
        ("levels = '\udcff'", "not text in UTF-8"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text, errors="surrogateescape")
    with pytest.raises(ValueError, match=f"own.toml.*{message}"):
        of_the_scan("--settings", "own.toml")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--levels 8 --bin-width 2", "not both"),
        ("--value-range 5", "--value-range must be LOW,HIGH"),
        ("--filter log", "--filter must be log:SIGMA_MM"),
        ("--filter log:wide", "sigma must be a number"),
        ("--filter gabor", "--filter must be log:SIGMA_MM"),
        ("--preset pyradiomics --filter haar", "does not take filters"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        of_the_scan(*options.split())
