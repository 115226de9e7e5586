"""The two architectures. The names of their parameters are part of the saved format."""

import itertools
import os
from pathlib import Path
from typing import Any, Self

import timm
from torch import Tensor, nn, tensor

from lesionkit.learn.networks.pretrained import USUAL_NORMALIZATION, normalization_of, require_fit

#: "hub", a file, or None for random weights.
Weights = str | os.PathLike[str] | None


class Network(nn.Module):
    """Feature maps, their averages, and a head. Two classes share one logit, as published.

    Args:
        fixed: The parts of `body` that training leaves alone, batch statistics included.
    """

    #: The mean and the deviation by which its input is scaled.
    normalization: Tensor

    def __init__(
        self, body: nn.Module, width: int, classes: int, dropout: float, fixed: list[nn.Module]
    ) -> None:
        super().__init__()
        self.register_buffer("normalization", tensor(USUAL_NORMALIZATION))
        self.body = body
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(dropout),
            nn.Linear(width, 128),
            nn.ReLU(),
            nn.Linear(128, 1 if classes == 2 else classes),
        )
        self._fixed = fixed
        for part in fixed:
            part.requires_grad_(False)

    def maps(self, images: Tensor) -> Tensor:
        mean, deviation = self.normalization
        return self.body((images - mean) / deviation)

    def logits(self, maps: Tensor) -> Tensor:
        """One column per class. Softmax over (0, x) is the sigmoid of x, and its cross-entropy is
        the binary cross-entropy, so one loss and one decision rule serve both heads."""
        logits = self.head(maps).float()
        return nn.functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(self.maps(images))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self._fixed:
            part.eval()
        return self

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any, **more: Any) -> None:
        """A file of format 1 states no normalisation, and was trained with the usual one."""
        state_dict.setdefault(f"{prefix}normalization", tensor(USUAL_NORMALIZATION))
        super()._load_from_state_dict(state_dict, prefix, *rest, **more)


def small_cnn(classes: int, width: int, dropout: float) -> Network:
    """Four blocks of convolution, batch norm and pooling, each twice as wide as the last."""
    widths = [1, width, 2 * width, 4 * width, 8 * width]
    blocks = [
        nn.Sequential(
            nn.Conv2d(before, after, 3, padding=1, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
        for before, after in itertools.pairwise(widths)
    ]
    return Network(nn.Sequential(*blocks), widths[-1], classes, dropout, fixed=[])


def resnet(classes: int, backbone: str, weights: Weights, frozen: bool) -> Network:
    architecture = str(backbone).partition(".")[0]
    if architecture not in timm.list_models(module="resnet"):
        raise ValueError(
            f"backbone must name a ResNet of timm, such as 'resnet50.a1_in1k', not {backbone!r}"
        )
    body = _create(architecture) if weights is None else _pretrained(backbone, weights)
    # The first stage finds edges as well in scans as in photographs, and is the dearest to train.
    early = [] if weights is None else [body.conv1, body.bn1, body.layer1]
    network = Network(body, body.num_features, classes, 0, [body] if frozen else early)
    if weights is not None:
        path = None if weights == "hub" else Path(weights)
        if path:
            require_fit(body, path, backbone)
        network.normalization = tensor(normalization_of(body, path))
    return network


def _create(name: str, **source: Any) -> Any:
    return timm.create_model(name, in_chans=1, num_classes=0, global_pool="", **source)


def _pretrained(backbone: str, weights: str | os.PathLike[str]) -> Any:
    if weights != "hub" and not Path(weights).is_file():
        raise FileNotFoundError(
            f"weights must be 'hub', None or a file, but {os.fspath(weights)!r} is not a file"
        )
    overlay = None if weights == "hub" else {"file": os.fspath(weights)}
    try:
        return _create(backbone, pretrained=True, pretrained_cfg_overlay=overlay)
    except Exception as error:  # the hub client and the file readers have many of their own
        source = "the model hub" if weights == "hub" else os.fspath(weights)
        raise OSError(
            f"cannot get the weights of {backbone} from {source} ({str(error)[:300]}). Download "
            f"model.safetensors from https://huggingface.co/timm/{backbone} and give that local "
            "file as weights='model.safetensors', or as --weights on the command line"
        ) from error
