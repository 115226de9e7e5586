import numpy as np
import pytest

import lesionkit as lk
from lesionkit.cohort.collecting import collect
from lesionkit.finding import model
from support.cohorts import write_cohort
from support.commands import lesionkit

torch = pytest.importorskip("torch")

from lesionkit.cohort.examples import read_examples  # noqa: E402
from lesionkit.learn.networks.checkpoints import Checkpoint  # noqa: E402
from lesionkit.learn.networks.finder import fitting, heads  # noqa: E402
from lesionkit.learn.networks.finder.t1ce import train  # noqa: E402

pytestmark = [pytest.mark.plain_build, pytest.mark.usefixtures("narrow_networks")]


@pytest.fixture
def manifest(tmp_path):
    return write_cohort(tmp_path, 6, (128, 128))


@pytest.mark.parametrize("source", [heads.WholeHeads, heads.CloseUps])
def test_masks_move_with_their_images(manifest, source):
    images, masks = next(source(read_examples(collect([manifest]))).batches([16], 16, seed=0))
    for image, mask in zip(images[:, 0].numpy(), masks[:, 0].numpy(), strict=True):
        level = (np.median(image[mask > 0.5]) + 0.35) / 2  # the brain lies near 0.35
        assert lk.dice(image > level, mask > 0.5) > 0.85


def test_the_command_trains_a_model_that_finds_new_lesions(manifest, tmp_path):
    path = tmp_path / "models/mine.npz"
    options = ("--architecture", "t1ce", "--steps", 70, "--credit", "ours")
    lesionkit("train-finder", manifest, "-o", path, *options)
    assert model.load(path).credit == "ours"
    assert sorted(file.name for file in path.parent.iterdir()) == [
        "mine-locator.png",
        "mine-outliner.png",
        "mine-split.csv",
        "mine.npz",
    ]
    head = lk.phantom((128, 128), seed=99)
    assert lk.dice(lk.find_tumor(head.image, model=path).mask, head.lesion) > 0.8


def test_the_seed_fixes_the_model_even_if_the_run_is_resumed(manifest, tmp_path, monkeypatch):
    examples, save, saved = read_examples(collect([manifest])), Checkpoint.save, []

    def weights(examples, **run):
        trained, _ = train(examples, 3, fitting.Run(device="cpu", **run))
        networks = (trained.locator, trained.outliner)
        return np.concatenate([a.ravel() for n in networks for p in n.layers.values() for a in p])

    def save_then_stop(self, network, optimizer, history):
        save(self, network, optimizer, history)
        saved.append(len(history))
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "_STEPS_PER_EPOCH", 1)
    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        weights(examples, checkpoint=tmp_path / "run")
    resumed = weights(examples, checkpoint=tmp_path / "run")
    assert saved == [1, 2, 1]
    assert np.array_equal(resumed, weights(examples))
    assert not np.array_equal(resumed, weights(examples, seed=1))
    with pytest.raises(ValueError, match="other settings or data"):
        weights(examples[1:], checkpoint=tmp_path / "run")


def test_a_volume_gives_its_slices_with_tumour_and_some_without(tmp_path):
    head = lk.phantom((24, 64, 64))
    lk.write(tmp_path / "a.nii.gz", head.image)
    lk.write(tmp_path / "m.nii.gz", head.lesion)
    (tmp_path / "index.csv").write_text("image,mask\na.nii.gz,m.nii.gz")
    has_tumor = [e.has_tumor for e in read_examples(collect([tmp_path / "index.csv"]))]
    assert sum(has_tumor) == head.lesion.any(axis=(1, 2)).sum() < len(has_tumor) < 24


def test_missing_wrong_and_empty_masks_are_refused(manifest):
    with pytest.raises(ValueError, match=r"0\.png: it has no mask"):
        read_examples(collect([manifest.parent / "images"]))
    lk.write(manifest.parent / "masks/0.png", np.zeros((5, 5), bool))
    with pytest.raises(ValueError, match=r"0\.png: the mask has shape"):
        read_examples(collect([manifest]))
    lk.write(manifest.parent / "masks/0.png", np.zeros((128, 128), bool))
    with pytest.raises(ValueError, match="no mask marks a tumour"):
        train(read_examples(collect([manifest])[:1]), 2, fitting.Run())
