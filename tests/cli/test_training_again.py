"""A second `train` into one folder."""

import pytest

import lesionkit as lk
from lesionkit.finding.model import SHIPPED
from support.classes import textures
from support.cohorts import write_cohort
from support.commands import lesionkit

QUICK = ("--features", "intensity", "--classifier", "knn")


@pytest.fixture
def train(tmp_path):
    for i, (image, label) in enumerate(zip(*textures(10, 2), strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        lk.write(tmp_path / label / f"{i}.png", image)
    return lambda seed: lesionkit("train", tmp_path, "-o", tmp_path, "--seed", seed, *QUICK)


@pytest.mark.parametrize("is_of_format_1", [False, True])
def test_each_earlier_model_is_kept_with_its_scores(tmp_path, train, is_of_format_1):
    runs = []
    for seed in range(3):
        assert "Training on 8 images" in train(seed)
        runs.append([(tmp_path / name).read_bytes() for name in ("model.lkm", "train.json")])
        if is_of_format_1 and seed == 0:
            (tmp_path / "train.jsonl").unlink()
    for number, files in enumerate(runs[:2], start=1):
        folder = tmp_path / "train-earlier" / str(number)
        assert [(folder / name).read_bytes() for name in ("model.lkm", "train.json")] == files


def test_a_file_of_the_users_own_stays_and_predict_finds_the_new_model(tmp_path, train):
    (tmp_path / "model.lkm").write_text("mine")
    assert "the new one is model-2.lkm" in train(0)
    assert (tmp_path / "model.lkm").read_text() == "mine"
    assert "5 done" in lesionkit(
        "predict", tmp_path / "fine", "-m", tmp_path, "-o", tmp_path, "-j1"
    )


def test_train_finder_keeps_an_earlier_model_and_refuses_another_file(tmp_path):
    manifest, output = write_cohort(tmp_path, 1), tmp_path / "mine.npz"
    command = ("train-finder", manifest, "-o", output, "--steps", 2)
    output.write_text("mine")
    with pytest.raises(ValueError, match="is no model"):
        lesionkit(*command)
    output.write_bytes(SHIPPED.read_bytes())
    assert "mine-earlier.npz" in lesionkit(*command)
    assert (
        (tmp_path / "mine-earlier.npz").read_bytes() == SHIPPED.read_bytes() != output.read_bytes()
    )
