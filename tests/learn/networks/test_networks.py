import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from sklearn.base import clone

import lesionkit as lk
from lesionkit import learn
from lesionkit.learn import CNNClassifier, ResNetClassifier
from lesionkit.learn.networks.checkpoints import Checkpoint
from support.classes import textures
from support.processes import run_python

IMAGES, LABELS = textures(12)


def tiny_cnn(**options):
    return CNNClassifier(**{"width": 4, "size": 32, "epochs": 1, "workers": 0} | options)


def tiny_resnet(**options):
    usual = {"weights": None, "size": 33, "epochs": 1, "workers": 0}
    return ResNetClassifier("resnet10t", **usual | options)


def weights_of(model):
    return {name: value.cpu() for name, value in model.network_.state_dict().items()}


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (tiny_cnn(width=8, epochs=15, batch_size=8, learning_rate=0.01), 2),
        # The third class shows in its direction, which the default rotations would hide.
        (
            tiny_cnn(
                width=8,
                epochs=15,
                batch_size=8,
                learning_rate=0.01,
                precision="bfloat16",
                augment="shear-zoom",
            ),
            3,
        ),
        (tiny_resnet(epochs=6, learning_rate=2e-3), 3),
    ],
    ids=["cnn-2", "cnn-3", "resnet-3"],
)
def test_learns_and_survives_saving(model, classes, tmp_path):
    images, labels = textures(30, classes, seed=1)
    model = clone(model).fit(*textures(64, classes), validation=(images, labels))
    probabilities = model.predict_proba(images)
    assert model.score(images, labels) >= 0.9
    assert (model.predict(images) == model.classes_[probabilities.argmax(axis=1)]).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.history_[-1]["validation_loss"] < model.history_[0]["validation_loss"]
    assert [len(ax.lines) for ax in model.plot_history().axes] == [2, 2]
    assert model.network_.head[-1].out_features == (1 if classes == 2 else 3)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        learn.load(tmp_path / "model").predict_proba(images), probabilities
    )


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    model, path = tiny_cnn(epochs=4, batch_size=5, device="cpu"), tmp_path / "checkpoint"
    unbroken, save, epochs = clone(model).fit(IMAGES, LABELS), Checkpoint.save, []

    def save_then_stop(self, network, optimizer, history):
        save(self, network, optimizer, history)
        epochs.append(len(history))
        if len(history) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        model.fit(IMAGES, LABELS, checkpoint=path)
    model.set_params(workers=2).fit(IMAGES, LABELS, checkpoint=path)
    assert epochs == [1, 2, 3, 4]
    torch.testing.assert_close(weights_of(model), weights_of(unbroken), rtol=0, atol=0)

    with pytest.raises(ValueError, match="other settings or data"):
        model.fit([IMAGES[1], *IMAGES[1:]], LABELS, checkpoint=path)
    with pytest.raises(ValueError, match="other settings or data"):
        model.set_params(epochs=5).fit(IMAGES, LABELS, checkpoint=path)


def test_training_leaves_the_callers_random_state_alone():
    state = torch.get_rng_state()
    tiny_cnn().fit(IMAGES, LABELS)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(("class_weight", "expected"), [(None, 0.125), ("balanced", 0.5)])
def test_class_weights_cancel_the_imbalance(class_weight, expected):
    blank, labels = np.zeros((8, 16, 16)), [0] * 7 + [1]
    model = tiny_cnn(size=16, epochs=60, dropout=0, learning_rate=0.01, class_weight=class_weight)
    model.set_params(augment=None, precision="float32").fit(blank, labels)
    with torch.no_grad():  # with the batch's statistics: identical images have no variance to learn
        logits = model.network_.cpu().train()(torch.zeros(8, 1, 16, 16))
    assert logits.softmax(1)[0, 1].item() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("frozen", [True, False])
def test_local_weights_frozen_or_fine_tuned(frozen, tmp_path):
    torch.manual_seed(0)
    source, path = timm.create_model("resnet10t").state_dict(), tmp_path / "local.safetensors"
    safetensors.torch.save_file(source, path)
    model = tiny_resnet(weights=path, frozen=frozen).fit(IMAGES, LABELS)
    trained = weights_of(model)
    assert torch.equal(trained["body.layer1.0.conv1.weight"], source["layer1.0.conv1.weight"])
    for name in ("layer4.0.bn2.weight", "layer4.0.bn1.running_mean"):
        assert torch.equal(trained[f"body.{name}"], source[name]) == frozen

    model.save(tmp_path / "model")
    path.write_bytes(b"damaged")
    assert (learn.load(tmp_path / "model").predict(IMAGES) == model.predict(IMAGES)).all()
    with pytest.raises(OSError, match="cannot get the weights"):
        model.fit(IMAGES, LABELS)


def test_unreachable_weights_are_an_error_that_names_the_way_out(tmp_path):
    code = """
        import numpy as np
        from lesionkit.learn import ResNetClassifier
        ResNetClassifier().fit(np.zeros((2, 8, 8)), [0, 1])
    """
    done = run_python(code, check=False, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    last = done.stderr.splitlines()[-1]
    assert last.startswith("OSError") and "local file as weights=" in last


def test_resnet50_from_the_hub_learns():
    model = ResNetClassifier(
        frozen=True, size=64, epochs=5, batch_size=8, learning_rate=3e-3, augment=None, workers=0
    )
    try:
        model.fit(*textures(24, 2))
    except OSError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")
    assert model.score(*textures(10, 2, seed=1)) >= 0.9


def test_grad_cam_points_at_the_evidence():
    def spotted(spot):
        image = np.random.default_rng(0).random((64, 64)).astype(np.float32)
        image[0, :8] = 4  # every image has the same range
        if spot is not None:
            image[spot[0] - 5 : spot[0] + 5, spot[1] - 5 : spot[1] + 5] = 4
        return image

    spots = np.random.default_rng(0).integers(8, 56, (16, 2))
    images = [spotted(spot) for spot in (*spots, *[None] * 16)]
    model = tiny_cnn(width=8, size=64, epochs=8, batch_size=8, learning_rate=0.01, augment=None)
    model.fit(images, ["spot"] * 16 + ["clear"] * 16)
    for spot in [(24, 56), (56, 8)]:
        found = model.grad_cam(spotted(spot))
        peak = np.unravel_index(found.heat.argmax(), found.heat.shape)
        assert found.label == "spot" and np.abs(np.subtract(peak, spot)).max() <= 16
    assert "spot" in found.plot().axes[0].get_title()


def test_progress_bar(capsys):
    tiny_cnn(epochs=2, progress=True).fit(IMAGES, LABELS)
    assert "epoch 2/2" in capsys.readouterr().err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_model_from_the_gpu_predicts_on_the_cpu(tmp_path):
    model = tiny_cnn(device="cuda").fit(IMAGES, LABELS)
    model.save(tmp_path / "model")
    on_cpu = learn.load(tmp_path / "model").set_params(device="cpu")
    np.testing.assert_allclose(on_cpu.predict_proba(IMAGES), model.predict_proba(IMAGES), atol=1e-2)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (tiny_cnn(epochs=0), "epochs must be"),
        (tiny_cnn(size=8), "size must be from 16"),
        (tiny_cnn(dropout=1), "dropout must be"),
        (tiny_cnn(augment="all"), "augment must be one of"),
        (tiny_cnn(clustering="otsu"), "clustering must be one of"),
        (tiny_cnn(device="cuda:99"), "device must be one of"),
        (tiny_cnn(learning_rate=1e30, epochs=3), "training diverged"),
        (tiny_resnet(weights="absent.pth"), "'absent.pth' is not a file"),
        (ResNetClassifier("vit_base_patch16_224"), "backbone must name a ResNet"),
    ],
)
def test_bad_options(model, message):
    with pytest.raises((ValueError, OSError), match=message):
        model.fit(IMAGES, LABELS)


def test_a_volume_is_refused_before_training():
    with pytest.raises(ValueError, match=r"^images\[1\]: a network takes 2-D images"):
        tiny_cnn(workers=1).fit([IMAGES[0], lk.phantom((8, 8, 8)).image], [0, 1])


def test_predictions_average_the_logits_of_four_views():
    model = tiny_resnet(size=35).fit(IMAGES, LABELS)
    batch = learn.Preprocess(35)(IMAGES[0])[None]
    larger = torch.nn.functional.interpolate(batch, 40, mode="bilinear")
    with torch.no_grad():
        logits = [model.network_(v) for view in (batch, larger) for v in (view, view.flip(-1))]
    expected = (sum(logits) / 4).softmax(1)
    np.testing.assert_allclose(model.predict_proba(IMAGES[:1]), expected, atol=1e-5)
