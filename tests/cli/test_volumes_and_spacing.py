"""`--volume` and `--spacing`, on every command that reads cases."""

import json

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from support import dicom
from support.cohorts import read_rows
from support.commands import lesionkit
from support.images import scene
from support.scans import oblique

SHAPE = (6, 20, 24)
VOLUMES = np.stack([scene(SHAPE, "uint16", seed) for seed in range(3)])
CONTRAST = ("--features", "contrast", "--no-wavelet", "-j1")


@pytest.fixture(autouse=True)
def in_a_folder_with_a_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_nifti("scan.nii", VOLUMES)
    save_nifti("box.nii", box(8))


def save_nifti(path, array, spacing=(1, 1, 2)):
    nibabel.save(nibabel.Nifti1Image(array.T, np.diag([*spacing, 1])), path)


def box(width):
    mask = np.zeros(SHAPE, np.uint8)
    mask[1:5, 4:14, 3 : 3 + width] = 1
    return mask


def test_each_volume_has_its_own_result(tmp_path):
    (tmp_path / "a.csv").write_text("image,volume_index\nscan.nii,0\nscan.nii,\nscan.nii,2.0")
    lesionkit("segment", "a.csv", "--volume", 1, "-o", "out", "-j1")
    rows = read_rows(tmp_path / "out/segment.csv")
    assert [(row["name"], row["volume_index"]) for row in rows] == [
        (f"scan_volume{index}", str(index)) for index in range(3)
    ]
    for index, volume in enumerate(VOLUMES):
        written = nibabel.load(f"out/scan_volume{index}_labels.nii.gz")
        np.testing.assert_array_equal(written.get_fdata().T, lk.segment(volume).labels)
        np.testing.assert_array_equal(written.affine, np.diag([1, 1, 2, 1]))
    assert "1 from an earlier run" in lesionkit("segment", "scan.nii", "--volume", 2, "-o", "out")


def test_an_echo_of_a_dicom_series(tmp_path):
    for echo, volume in enumerate(VOLUMES[:2]):
        for z, pixels in enumerate(volume):
            dicom.save(tmp_path / f"mr/{echo}-{z}", pixels, z, EchoTime=10 + 50 * echo)
    lesionkit("segment", "mr", "--volume", 1, "-o", "out")
    labels = lk.read_mask("out/mr_volume1_labels.nii.gz")
    np.testing.assert_array_equal(labels.array, lk.segment(VOLUMES[1]).labels)


@pytest.mark.parametrize(
    "command", [["segment"], ["features"], ["find", "-m", "flair"], ["evaluate", "-m", "kmeans"]]
)
def test_a_volume_must_be_chosen(tmp_path, command):
    (tmp_path / "a.csv").write_text("image,mask\nscan.nii,box.nii")
    for choice in ([], ["--volume", 3]):
        printed = lesionkit(*command, "a.csv", "-o", "out", *choice, status=1)
        assert "3 volumes" in printed and "--volume 0 to 2" in printed and "batch" not in printed
    lesionkit(*command, "a.csv", "-o", "out", "--volume", 2)


def test_a_single_volume_is_volume_0():
    lesionkit("features", "box.nii", "-o", "out", "--volume", 0, *CONTRAST)
    printed = lesionkit("features", "box.nii", "-o", "out", "--volume", 1, *CONTRAST, status=1)
    assert "only one volume" in printed


def test_a_mask_serves_every_volume_or_has_one_for_each(tmp_path):
    masks = np.stack([box(4), box(5), box(6)])
    save_nifti("each.nii", masks)
    np.save("each.npy", masks)
    save_nifti("two.nii", masks[:2])
    names = ("box.nii", "each.nii", "each.npy", "two.nii")
    (tmp_path / "a.csv").write_text("image,mask\n" + "".join(f"scan.nii,{n}\n" for n in names))
    lesionkit("features", "a.csv", "-o", "out", "--volume", 1, *CONTRAST, status=1)
    *rows, wrong = read_rows(tmp_path / "out/features.csv")
    assert [float(row["contrast"]) for row in rows] == [
        lk.glcm_features(VOLUMES[1], 32, mask=box(width))["contrast"] for width in (8, 5, 5)
    ]
    assert "the mask holds 2 volumes" in wrong["error"]


def test_evaluate_pairs_each_volume_with_its_own_prediction(tmp_path):
    (tmp_path / "a.csv").write_text(
        "image,mask,volume_index\nscan.nii,box.nii,0\nscan.nii,box.nii,1"
    )
    lesionkit("segment", "a.csv", "-o", "ours", "-j1")
    (tmp_path / "theirs").mkdir()
    save_nifti("theirs/scan.nii", box(4))
    save_nifti("theirs/scan_volume1.nii", box(8))
    for folder, expected in (
        ("ours", [float(row["dice"]) for row in read_rows(tmp_path / "ours/segment.csv")]),
        ("theirs", [2 / 3, 1]),
    ):
        lesionkit("evaluate", "a.csv", "--predictions", folder, "-o", "out", "-j1")
        rows = read_rows(tmp_path / "out/evaluate.csv")
        assert [float(row["dice"]) for row in rows] == pytest.approx(expected)


def test_spacing_overrides_the_files_own(tmp_path):
    truth, found = np.zeros((2, *SHAPE), np.uint8)
    truth[2, 5, 10], found[2, 5, 16] = 1, 1
    (tmp_path / "theirs").mkdir()
    scan = lk.Image(VOLUMES[0], geometry=oblique())
    lk.write("a.nii", scan)
    lk.write("truth.nii", lk.reorient(lk.Image(truth, geometry=oblique()), "SRA"))
    lk.write("theirs/a.nii", found, like=scan)
    (tmp_path / "a.csv").write_text("image,mask\na.nii,truth.nii")
    for options, step in (([], 1.25), (["--spacing", "1,1,3"], 3), (["--spacing", 0.5], 0.5)):
        lesionkit("evaluate", "a.csv", "--predictions", "theirs", "-o", "out", *options)
        [row] = read_rows(tmp_path / "out/evaluate.csv")
        assert float(row["hd95"]) == pytest.approx(6 * step)
    assert json.loads((tmp_path / "out/evaluate.json").read_text())["parameters"]["spacing"] == [
        0.5
    ]


def test_sizes_follow_the_spacing_and_the_mask_lies_on_its_source(tmp_path):
    head = lk.phantom((128, 128))
    lk.write("a.nii", lk.Image(head.image, (0.8, 1.25), oblique()))
    lesionkit("find", "a.nii", "-m", "t1ce", "--spacing", 2, "-o", "out")
    expected = lk.find_tumor(lk.Image(lk.read("a.nii"), 2), "t1ce").candidates[0]
    assert float(read_rows(tmp_path / "out/find.csv")[0]["size"]) == expected.size
    scan, mask = sitk.ReadImage("a.nii"), sitk.ReadImage("out/a_mask.nii.gz")
    for part in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(mask, part)() == getattr(scan, part)()


def test_a_volume_that_states_no_spacing_takes_the_one_given():
    lk.write("bare.nii", VOLUMES[0])
    lesionkit("segment", "bare.nii", "--spacing", "3,1,0.5", "-o", "out")
    assert nibabel.load("out/bare_mask.nii.gz").header.get_zooms() == (0.5, 1, 3)
    printed = lesionkit("segment", "bare.nii", "--spacing", "1,2", "-o", "out", status=1)
    assert "--spacing" in printed


def test_spacing_reconciles_a_mask_that_differs_in_nothing_else():
    save_nifti("unit.nii", box(8), (1, 1, 1))
    save_nifti("flipped.nii", box(8), (-1, 1, 1))
    command = ("features", "scan.nii", "--volume", 0, "-o", "out", *CONTRAST)
    assert "different grids" in lesionkit(*command, "--mask", "unit.nii", status=1)
    lesionkit(*command, "--mask", "unit.nii", "--spacing", "2,1,1")
    printed = lesionkit(*command, "--mask", "flipped.nii", "--spacing", "2,1,1", status=1)
    assert "different grids" in printed
