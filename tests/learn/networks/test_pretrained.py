import json

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from lesionkit.learn import ResNetClassifier, load
from lesionkit.learn.networks.architectures import resnet
from support.classes import textures


def weights_of(architecture, folder):
    path = folder / "model.safetensors"
    safetensors.torch.save_file(timm.create_model(architecture).state_dict(), path)
    return path


@pytest.mark.parametrize(
    ("stored", "backbone", "error"),
    [("resnet18", "resnet34", "lacks 80 tensors"), ("resnet34", "resnet18", "has 80 others")],
)
def test_weights_of_another_depth_are_refused(stored, backbone, error, tmp_path):
    model = ResNetClassifier(backbone, weights=weights_of(stored, tmp_path), size=33, workers=0)
    with pytest.raises(ValueError, match=error):
        model.fit(*textures(4, 2))


def input_for_white(network):
    network.body = torch.nn.Identity()
    return network.maps(torch.ones(1, 1, 2, 2)).mean().item()


def test_weights_get_their_own_mean_and_deviation(tmp_path):
    path = weights_of("test_resnet", tmp_path)
    model = ResNetClassifier("test_resnet.r160_in1k", weights=path, size=33, epochs=1, workers=0)
    images, labels = textures(4, 2)
    model.fit(images, labels).save(tmp_path / "model.lkm")
    loaded = load(tmp_path / "model.lkm")
    np.testing.assert_array_equal(loaded.predict_proba(images), model.predict_proba(images))
    assert input_for_white(loaded.network_) == pytest.approx((1 - 0.5) / 0.5)

    config = {"architecture": "test_resnet", "pretrained_cfg": {"mean": [0.2], "std": [0.4]}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert input_for_white(resnet(2, "test_resnet", path, False)) == pytest.approx(2)


def test_a_saved_network_that_states_none_keeps_imagenets():
    network = resnet(2, "test_resnet.r160_in1k", None, False)
    network.load_state_dict({k: v for k, v in network.state_dict().items() if k != "normalization"})
    assert input_for_white(network) == pytest.approx((1 - 0.449) / 0.226)
