"""The networks of `finding/network.py` in torch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lesionkit.core.types import Array
from lesionkit.finding.network import Design, Network, Wiring, folding_order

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
                self.norms[name] = norm(shape[0])
        self.bias = nn.Parameter(torch.full(self.weights["leave"].shape[:1], _FIRST_LOGIT))

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(images).float()

    def layer(self, name: str, maps: Tensor, stride: int = 1) -> Tensor:
        if name == "leave":
            return self._convolved(maps, self.weights[name], self.bias, stride)
        return self.norms[name](self._convolved(maps, self.weights[name], None, stride)).relu_()

    def _convolved(self, maps: Tensor, weights: Tensor, bias: Tensor | None, stride: int) -> Tensor:
        convolve = functional.conv2d if self.design.axes == 2 else functional.conv3d
        side = weights.shape[-1]
        if maps.is_cpu and min(maps.shape[2:]) < side:
            # In bfloat16, PyTorch 2.14 gives wrong gradients for maps thinner than the filter.
            with torch.autocast("cpu", enabled=False):
                return convolve(maps.float(), weights, bias, stride, side // 2)
        return convolve(maps, weights, bias, stride, side // 2)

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

    def pool(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        pool = functional.max_pool2d if self.design.axes == 2 else functional.max_pool3d
        return pool(maps, 2, return_indices=True)

    def unpool(self, maps: Tensor, places: Tensor) -> Tensor:
        unpool = functional.max_unpool2d if self.design.axes == 2 else functional.max_unpool3d
        return unpool(maps, places, [2] * self.design.axes)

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
