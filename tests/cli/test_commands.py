import json

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cli.benchmark import _as_dtype
from support import dicom
from support.cohorts import read_rows, write_cohort
from support.images import scene
from support.processes import run_command


def test_demo_writes_a_picture_and_timings(tmp_path):
    assert " ms" in run_command("demo", cwd=tmp_path).stdout
    assert lk.read(tmp_path / "lesionkit-demo/demo.png").color


def test_info_names_the_backends():
    assert "baseline" in run_command("info").stdout


@pytest.mark.parametrize(("shape", "suffix"), [((40, 50), ".png"), ((9, 30, 40), ".nii.gz")])
def test_segment_writes_labels_mask_and_overlay(tmp_path, shape, suffix):
    image = lk.Image(scene(shape, "uint16"), (2, 1, 0.5)[-len(shape) :])
    lk.write(tmp_path / f"scan{suffix}", image)
    run_command("segment", f"scan{suffix}", "-o", "out", "--method", "kifcm", "-k", 4, cwd=tmp_path)
    expected = lk.segment(image, "kifcm", k=4)
    labels = lk.read_mask(tmp_path / f"out/scan_labels{suffix}")
    np.testing.assert_array_equal(labels.array, expected.labels)
    np.testing.assert_array_equal(
        lk.read_mask(tmp_path / f"out/scan_mask{suffix}").array != 0, expected.mask
    )
    assert labels.spacing == lk.read(tmp_path / f"scan{suffix}").spacing
    assert lk.read(tmp_path / "out/scan_overlay.png").shape == (*shape[-2:], 3)
    recorded = json.loads((tmp_path / "out/segment.json").read_text())
    assert (recorded["version"], recorded["parameters"]) == (
        lk.__version__,
        {"method": "kifcm", "k": 4},
    )


def test_a_manifest_is_scored_against_its_masks(tmp_path):
    run_command("segment", write_cohort(tmp_path, 4), "-o", tmp_path / "out", "-m", "kifcm")
    rows = read_rows(tmp_path / "out/segment.csv")
    assert [row["patient"] for row in rows] == ["000", "000", "001", "001"]
    head = lk.phantom((64, 64), seed=3)
    assert float(rows[3]["dice"]) == lk.dice(lk.segment(head.image, "kifcm").mask, head.lesion)


def test_dicom_series_in_one_folder_stay_apart_and_anonymous(tmp_path):
    for series, count in (("1.1", 2), ("1.2", 3)):
        for z in range(count):
            dicom.save(tmp_path / f"in/{series}-{z}", scene((20, 20)), z, series=series)
    run_command("segment", tmp_path / "in", "-o", tmp_path / "out", "-j", 1)
    assert [lk.read(path).shape[0] for path in sorted(tmp_path.glob("out/*_mask.nii.gz"))] == [2, 3]
    assert not any(b"Jane" in path.read_bytes() for path in tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("name", "message"), [("gone.png", "does not exist"), (".", "found no image")]
)
def test_nothing_to_do_is_an_error(tmp_path, name, message):
    assert message in run_command("segment", name, "-o", "out", cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_features_writes_a_csv(tmp_path):
    run_command("features", write_cohort(tmp_path, 2), "-o", tmp_path / "out", "--levels", 16)
    head, row = lk.phantom((64, 64), seed=1), read_rows(tmp_path / "out/features.csv")[1]
    expected = lk.glcm_features(head.image, 16, features="all", mask=head.lesion)
    expected |= lk.wavelet_features(head.image, mask=head.lesion)
    np.testing.assert_array_equal([float(row[name]) for name in expected], list(expected.values()))


def test_features_for_each_label(tmp_path):
    head = lk.phantom((64, 64))
    lk.write(tmp_path / "a.png", head.image)
    lk.write(tmp_path / "m.png", head.tissues)
    options = ["--mask", "m.png", "--per-label", "--features", "contrast", "--no-wavelet"]
    run_command("features", "a.png", "-o", "out", *options, cwd=tmp_path)
    contrasts = [float(row["contrast"]) for row in read_rows(tmp_path / "out/features.csv")]
    assert contrasts == lk.glcm_features(head.image, labels=head.tissues)["contrast"].tolist()


def test_bench_writes_a_table_json_and_a_chart(tmp_path):
    shown = run_command(
        "bench", "--only", "mean 7", "--size", 64, "--seconds", 0.01, cwd=tmp_path
    ).stdout
    assert "OpenCV" in shown
    result = json.loads((tmp_path / "lesionkit-bench/bench.json").read_text())["results"][0]
    assert (result["backend"], result["agrees"]) == ("cpu", True)
    assert lk.read(tmp_path / "lesionkit-bench/bench.png").color


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [("uint8", [0, 234, 255]), ("uint16", [0, 60038, 65535]), ("float32", [-32768, 0, 3000])],
)
def test_bench_keeps_the_order_of_signed_values(dtype, expected):
    assert _as_dtype(np.array([-32768, 0, 3000], np.int16), dtype).tolist() == expected
