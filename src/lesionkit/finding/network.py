"""A small U-Net, evaluated with NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from lesionkit.core.types import Array

LEVELS = 4


class _Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


#: NumPy arrays in use, and torch tensors in training.
Maps = TypeVar("Maps", bound=_Addable)


def layer_shapes(inputs: int, widths: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """The weights of each layer as (out, in, rows, columns), given the channels of each level."""
    shapes: dict[str, tuple[int, ...]] = {"enter": (widths[0], 4 * inputs, 3, 3)}
    for level in range(1, LEVELS):
        fine, coarse = widths[level - 1 : level + 1]
        shapes[f"down{level}"] = (coarse, fine, 3, 3)
        shapes[f"encode{level}"] = (coarse, coarse, 3, 3)
        shapes[f"up{level}"] = (fine, coarse, 1, 1)
        shapes[f"decode{level}"] = (fine, fine, 3, 3)
    return shapes | {"middle": (widths[-1], widths[-1], 3, 3), "leave": (4, widths[0], 1, 1)}


class UNet(Generic[Maps]):
    """The wiring. Training supplies the same four steps in torch."""

    def logits(self, images: Maps) -> Maps:
        # Folding each 2 x 2 block into channels keeps the detail at a quarter of the cost.
        maps, skips = self.layer("enter", self.fold(images)), []
        for level in range(1, LEVELS):
            skips.append(maps)
            maps = self.layer(f"encode{level}", self.layer(f"down{level}", maps, stride=2))
        maps = maps + self.layer("middle", maps)
        for level in range(LEVELS - 1, 0, -1):
            maps = skips.pop() + self.enlarge(self.layer(f"up{level}", maps))
            maps = self.layer(f"decode{level}", maps)
        return self.unfold(self.layer("leave", maps))

    def layer(self, name: str, maps: Maps, stride: int = 1) -> Maps:
        """A convolution, followed by ReLU in all layers but "leave"."""
        raise NotImplementedError

    def fold(self, images: Maps) -> Maps:
        raise NotImplementedError

    def unfold(self, maps: Maps) -> Maps:
        raise NotImplementedError

    def enlarge(self, maps: Maps) -> Maps:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Network(UNet[Array]):
    """A trained network: the weights and the bias of each layer, as float32."""

    layers: Mapping[str, tuple[Array, Array]]

    def predict(self, image: Array) -> Array:
        """The probability of tumour from (channel, row, column), averaged with the mirror image."""
        plain, mirrored = self.logits(image), self.logits(image[..., ::-1])[:, ::-1]
        return 0.5 + (np.tanh(plain / 2) + np.tanh(mirrored / 2)) / 4

    def layer(self, name: str, maps: Array, stride: int = 1) -> Array:
        weights, bias = self.layers[name]
        if weights.shape[-1] == 3:
            maps = _shifted_copies(maps)[..., ::stride, ::stride]
        rows, columns = maps.shape[-2:]
        result = weights.reshape(len(weights), -1) @ maps.reshape(-1, rows * columns)
        result += bias[:, None]
        if name != "leave":
            np.maximum(result, 0, out=result)
        return result.reshape(-1, rows, columns)

    def fold(self, images: Array) -> Array:
        rows, columns = images.shape[1] // 2, images.shape[2] // 2
        blocks = images.reshape(-1, rows, 2, columns, 2)
        return blocks.transpose(0, 2, 4, 1, 3).reshape(-1, rows, columns)

    def unfold(self, maps: Array) -> Array:
        _, rows, columns = maps.shape
        return maps.reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(2 * rows, -1)

    def enlarge(self, maps: Array) -> Array:
        return maps.repeat(2, axis=2).repeat(2, axis=1)


def _shifted_copies(maps: Array) -> Array:
    """A view (channel, 3, 3, row, column) of the padded maps: a convolution is then one product."""
    channels, rows, columns = maps.shape
    padded = np.zeros((channels, rows + 2, columns + 2), np.float32)
    padded[:, 1:-1, 1:-1] = maps
    strides = padded.strides + padded.strides[1:]
    return np.ndarray((channels, 3, 3, rows, columns), np.float32, padded, 0, strides)
