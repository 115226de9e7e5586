"""`lesionkit train` and `lesionkit predict`. Most run in this process, to import PyTorch once."""

import json
import shutil

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.learn.samples import Sample
from support.classes import hidden_textures, textures
from support.cohorts import read_rows
from support.commands import lesionkit
from support.processes import run_command, run_python


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for i, (image, label) in enumerate(zip(*textures(20, 2), strict=True)):
        folder = root / {"fine": "=1+1", "coarse": "[bold]"}[label]
        folder.mkdir(exist_ok=True)
        lk.write(folder / f"{i}.png", image)
    return root


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    root, lines = tmp_path_factory.mktemp("manifest"), ["image,mask,label,patient"]
    for i, (image, mask, label) in enumerate(zip(*hidden_textures(40), strict=True)):
        lk.write(root / f"{i}.npy", image)
        lk.write(root / f"{i}.png", mask)
        lines.append(f"{i}.npy,{i}.png,{label},{i % 10:03}")
    (root / "index.csv").write_text("\n".join(lines))
    return root / "index.csv"


def test_a_manifest_is_split_by_patient(manifest, tmp_path):
    printed = lesionkit("train", manifest, "-o", tmp_path)
    assert "no patients" not in printed and "needs masks" in printed
    rows = read_rows(tmp_path / "train-split.csv")
    train, test = ({r["patient"] for r in rows if r["part"] == p} for p in ("train", "test"))
    assert (len(train), len(test), train & test) == (8, 2, set())
    record = json.loads((tmp_path / "train.json").read_text())
    assert (record["split_by"], record["test"]["confusion"]) == ("patient", [[4, 0], [0, 4]])
    assert len(read_rows(tmp_path / "train-features.csv")) == 360

    printed = lesionkit(
        "predict", manifest.with_name("0.npy"), "-m", tmp_path, "-o", tmp_path, status=1
    )
    assert "trained with masks" in printed
    lesionkit("train", manifest, "-o", tmp_path, "--no-masks", "--test-fraction", 0)
    assert not (tmp_path / "train-confusion.png").exists()
    lesionkit("predict", manifest.with_name("0.npy"), "-m", tmp_path, "-o", tmp_path)


def test_folders_and_prediction_in_workers(folders, tmp_path):
    printed = lesionkit("train", folders, "-o", tmp_path / "model", "--classifier", "forest")
    assert "no patients were given" in printed and "[bold]" in printed
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    inputs = (folders, tmp_path / "bad.png")
    done = run_command(
        "predict", *inputs, "-m", tmp_path / "model", "-o", tmp_path, "-j2", status=1
    )
    assert "20 done, 1 failed" in done.stdout and "balanced_accuracy" in done.stdout
    *rows, bad = read_rows(tmp_path / "predict.csv")
    assert bad["error"] and {row["prediction"] for row in rows} == {"'=1+1", "[bold]"}
    for row in rows:
        assert row["prediction"] == row["label"]
        assert float(row[f"p_{row['prediction'].lstrip(chr(39))}"]) > 0.5


def test_results_are_reused_only_while_the_model_is_the_same(folders, tmp_path):
    predict = ("predict", folders, "-m", tmp_path / "model.lkm", "-o", tmp_path, "-j1")
    lesionkit("train", folders, "-o", tmp_path, "--features", "glcm")
    assert "earlier run" not in lesionkit(*predict)
    before = read_rows(tmp_path / "predict.csv")
    assert "20 from an earlier run" in lesionkit(*predict)
    lesionkit("train", folders, "-o", tmp_path, "--features", "published, intensity")
    assert "earlier run" not in lesionkit(*predict)
    assert read_rows(tmp_path / "predict.csv") != before
    with pytest.raises(ValueError, match="--grad-cam needs a network"):
        lesionkit(*predict, "--grad-cam")


def test_a_network(folders, tmp_path):
    options = ("-m", "cnn", "--size", 32, "--epochs", 2, "--clustering", "kifcm")
    lesionkit("train", folders, "-o", tmp_path, *options)
    pictures = {f"train-{name}.png" for name in ("history", "gradcam", "confusion")}
    files = {path.name for path in tmp_path.iterdir()}
    assert files == pictures | {"model.lkm", "train.json", "train.jsonl", "train-split.csv"}
    lesionkit("predict", folders, "-m", tmp_path, "-o", tmp_path, "-j1", "--grad-cam")
    assert lk.read(tmp_path / "0_gradcam.png").shape == (32, 64, 3)


def test_mistakes(folders, manifest, tmp_path):
    with pytest.raises(ValueError, match="--epochs does not apply to --model texture"):
        lesionkit("train", folders, "-o", tmp_path, "--epochs", 3)
    with pytest.raises(ValueError, match="10 images have no label"):
        lesionkit("train", folders / "=1+1", "-o", tmp_path)
    with pytest.raises(ValueError, match="20 images have no patient"):
        lesionkit("train", folders, manifest, "-o", tmp_path)
    with pytest.raises(ValueError, match="would overwrite the input"):
        lesionkit("train", shutil.copy(manifest, tmp_path / "train-split.csv"), "-o", tmp_path)
    with pytest.raises(ValueError, match="it is damaged"):
        lesionkit("predict", folders, "-m", manifest, "-o", tmp_path)


def test_help_imports_no_learning_library():
    code = "import sys, lesionkit.cli.app; print({'sklearn', 'torch'} & set(sys.modules))"
    assert run_python(code).stdout.strip() == "set()"


def test_one_volume_and_one_segment_of_each_scan(tmp_path):
    lines = ["image,mask,label,patient"]
    for i, (image, mask, label) in enumerate(zip(*hidden_textures(20), strict=True)):
        lk.write(tmp_path / f"{i}.nii", lk.Image(np.stack([0 * image, image]), (1, 1)))
        layers = lk.Image(np.stack([mask != 0, mask == 0]), (1, 1))
        lk.write(tmp_path / f"{i}.seg.nrrd", layers, names={1: "in", 2: "out"})
        lines.append(f"{i}.nii,{i}.seg.nrrd,{label},{i}")
    (manifest := tmp_path / "index.csv").write_text("\n".join(lines))
    train = ("train", manifest, "-o", tmp_path, "--features", "glcm")
    with pytest.raises(ValueError, match=r"\d.nii: it holds 2 volumes.*--volume"):
        lesionkit(*train)
    with pytest.raises(ValueError, match="--mask-name"):
        lesionkit(*train, "--volume", 1)
    with pytest.raises(ValueError, match="--mask-name"):
        lesionkit("train-finder", manifest, "-o", tmp_path / "finder.npz", "--volume", 1)
    with pytest.raises(ValueError, match=r"2 volumes.*read\(path\)\[0\]"):
        Sample(tmp_path / "0.nii").load()
    choices = ("--volume", 1, "--mask-name", "in")
    lesionkit(*train, *choices)
    first = read_rows(tmp_path / "train-split.csv")[0]
    assert (first["volume_index"], first["mask_name"]) == ("1", "in")
    lesionkit("predict", manifest, "-m", tmp_path, "-o", tmp_path, "-j1", *choices)
    assert all(row["prediction"] == row["label"] for row in read_rows(tmp_path / "predict.csv"))
