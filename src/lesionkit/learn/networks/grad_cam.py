"""Grad-CAM (Selvaraju et al. 2017): which parts of an image speak for a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lesionkit.learn import plots
from lesionkit.learn.networks.architectures import Network
from lesionkit.learn.networks.devices import Device


@dataclass(frozen=True, eq=False)
class GradCam:
    """The result of `grad_cam`.

    Attributes:
        image: The network's input.
        heat: From 0 to 1, in the shape of `image`. It is as coarse as the last layer.
    """

    image: NDArray[np.float32]
    heat: NDArray[np.float32]
    label: Any

    def plot(self) -> Any:
        """A Matplotlib figure of the input, plain and under the heat."""
        return plots.heat_figure(self.image, self.heat, self.label)


def grad_cam(network: Network, device: Device, image: Tensor, target: int, label: Any) -> GradCam:
    with torch.no_grad():
        maps = network.maps(device.send(image[None]))
    with torch.enable_grad():
        logits = network.logits(maps.requires_grad_())[0]
        # Against the mean, since the first of two classes has no logit of its own.
        (slopes,) = torch.autograd.grad(logits[target] - logits.mean(), maps)
    coarse = (slopes.mean((2, 3), keepdim=True) * maps.detach()).sum(1, keepdim=True).relu()
    heat = torch.nn.functional.interpolate(coarse, image.shape[1:], mode="bilinear")[0, 0]
    return GradCam(image[0].numpy(), (heat / (heat.max() or 1)).cpu().numpy(), label)
