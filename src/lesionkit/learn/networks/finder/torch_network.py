"""The network in torch, and the loop that fits it."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lesionkit.core.types import Array
from lesionkit.finding.network import Network, UNet, layer_shapes
from lesionkit.learn.networks.torch_setup import has_bfloat16

_FILTER_RATE = 0.02
_OTHER_RATE = 0.01
_DECAY = 0.02


class TrainableNetwork(UNet[Tensor]):
    """Takes batches, and has batch normalisation after every layer but the last."""

    def __init__(self, inputs: int, widths: tuple[int, ...], random: np.random.Generator) -> None:
        self.weights, self.norms = {}, torch.nn.ModuleDict()
        for name, shape in layer_shapes(inputs, widths).items():
            start = random.standard_normal(shape, np.float32) / float(np.prod(shape[1:])) ** 0.5
            weights = torch.from_numpy(start).contiguous(memory_format=torch.channels_last)
            self.weights[name] = weights.requires_grad_()
            if name != "leave":
                self.norms[name] = torch.nn.BatchNorm2d(shape[0], momentum=0.05)
        self.bias = torch.full((4,), -3.0, requires_grad=True)  # most pixels are not tumour

    def layer(self, name: str, maps: Tensor, stride: int = 1) -> Tensor:
        weights = self.weights[name]
        if name == "leave":
            return functional.conv2d(maps, weights, self.bias)
        maps = functional.conv2d(maps, weights, None, stride, weights.shape[-1] // 2)
        return self.norms[name](maps).relu_()

    def fold(self, images: Tensor) -> Tensor:
        return functional.pixel_unshuffle(images, 2).contiguous(memory_format=torch.channels_last)

    def unfold(self, maps: Tensor) -> Tensor:
        return functional.pixel_shuffle(maps, 2)[:, 0].float()

    def enlarge(self, maps: Tensor) -> Tensor:
        return functional.interpolate(maps, scale_factor=2)

    def frozen(self) -> Network:
        """With the normalisation folded into the weights."""
        layers: dict[str, tuple[Tensor, Tensor]] = {"leave": (self.weights["leave"], self.bias)}
        for name, norm in self.norms.items():
            assert isinstance(norm, torch.nn.BatchNorm2d)
            assert norm.running_mean is not None and norm.running_var is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights = self.weights[name] * gain[:, None, None, None]
            layers[name] = (weights, norm.bias - gain * norm.running_mean)
        return Network({name: (_array(w), _array(b)) for name, (w, b) in layers.items()})


def fit(
    network: TrainableNetwork,
    batches: Iterator[tuple[Tensor, Tensor]],
    steps: int,
    on_step: Callable[[], None],
) -> Network:
    """Muon for the filters, as it needs far fewer steps than Adam, which takes the rest."""
    filters = [weights for name, weights in network.weights.items() if name != "leave"]
    others = [network.weights["leave"], network.bias, *network.norms.parameters()]
    adam = torch.optim.Adam(others, foreach=True)
    momenta = [torch.zeros_like(weights) for weights in filters]
    halved = has_bfloat16(torch.device("cpu"))
    for step in range(steps):
        pace = min((step + 1) / 30, 1, (1 - step / steps) / 0.7)
        images, masks = next(batches)
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            logits = network.logits(images)
        _loss(logits, masks).backward()
        adam.param_groups[0]["lr"] = _OTHER_RATE * pace
        adam.step()
        adam.zero_grad()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=halved):
            for weights, momentum in zip(filters, momenta, strict=True):
                assert weights.grad is not None
                momentum.lerp_(weights.grad, 0.1)
                direction = _orthogonalized(weights.grad.lerp(momentum, 0.9))
                weights.mul_(1 - _FILTER_RATE * pace * _DECAY)
                weights.sub_(direction, alpha=_FILTER_RATE * pace)
                weights.grad = None
        on_step()
    return network.frozen()


def _loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Dice per image, so that small tumours count as much as large ones, plus cross-entropy."""
    found = logits.sigmoid()
    dice = (2 * (found * masks).sum((1, 2)) + 10) / ((found + masks).sum((1, 2)) + 10)
    return 1 - dice.mean() + 3 * functional.binary_cross_entropy_with_logits(logits, masks)


def _orthogonalized(update: Tensor) -> Tensor:
    """Newton-Schulz steps that bring all singular values near 1 (Jordan et al. 2024)."""
    matrix = update.flatten(1) / (update.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix.view(update.shape)


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy().copy()
