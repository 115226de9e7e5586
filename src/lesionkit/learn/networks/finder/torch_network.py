"""The networks of `finding/network.py` in torch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lesionkit.core.types import Array
from lesionkit.finding.network import Design, Network, Wiring, folding_order

_NORM_MOMENTUM = 0.05
#: Most pixels are background.
_FIRST_LOGIT = -3.0


class TrainableNetwork(Wiring[Tensor], nn.Module):
    """Takes batches, and has batch normalisation after every layer but the last."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.weights, self.norms = design, nn.ParameterDict(), nn.ModuleDict()
        norm = nn.BatchNorm2d if design.axes == 2 else nn.BatchNorm3d
        for name, shape in design.layer_shapes().items():
            self.weights[name] = nn.Parameter(torch.randn(shape) / float(np.prod(shape[1:])) ** 0.5)
            if name != "leave":
                self.norms[name] = norm(shape[0], momentum=_NORM_MOMENTUM)
        self.bias = nn.Parameter(torch.full(self.weights["leave"].shape[:1], _FIRST_LOGIT))

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(images).float()

    def layer(self, name: str, maps: Tensor, stride: int = 1) -> Tensor:
        weights = self.weights[name]
        convolve = functional.conv2d if self.design.axes == 2 else functional.conv3d
        if name == "leave":
            return convolve(maps, weights, self.bias)
        return self.norms[name](
            convolve(maps, weights, None, stride, weights.shape[-1] // 2)
        ).relu_()

    def fold(self, images: Tensor) -> Tensor:
        halves = [side // 2 for side in images.shape[2:]]
        blocks = images.reshape(-1, *(part for half in halves for part in (half, 2)))
        return blocks.permute(folding_order(len(halves))).reshape(len(images), -1, *halves)

    def unfold(self, maps: Tensor) -> Tensor:
        halves = maps.shape[2:]
        blocks = maps.reshape(-1, *(2,) * len(halves), *halves)
        blocks = blocks.permute(np.argsort(folding_order(len(halves))).tolist())
        return blocks.reshape(len(maps), -1, *(2 * half for half in halves))

    def enlarge(self, maps: Tensor) -> Tensor:
        return functional.interpolate(maps, scale_factor=2)

    def frozen(self) -> Network:
        """With the normalisation folded into the weights."""
        layers: dict[str, tuple[Tensor, Tensor]] = {"leave": (self.weights["leave"], self.bias)}
        for name, norm in self.norms.items():
            assert isinstance(norm, nn.BatchNorm2d | nn.BatchNorm3d)
            assert norm.running_mean is not None and norm.running_var is not None
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights = self.weights[name] * gain.view(-1, 1, *(1,) * self.design.axes)
            layers[name] = (weights, norm.bias - gain * norm.running_mean)
        arrays = {name: (_array(weights), _array(bias)) for name, (weights, bias) in layers.items()}
        return Network(self.design, arrays)


def _array(tensor: Tensor) -> Array:
    return tensor.detach().cpu().contiguous().numpy().copy()
