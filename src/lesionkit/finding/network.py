"""Small networks that outline, in two or three dimensions, evaluated with NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, Self, TypeVar

import numpy as np

from lesionkit.core.types import Array

Architecture = Literal["unet", "segnet"]

LEVELS = 4
#: Every side of an input is a multiple of this.
SIDE_MULTIPLE = 2**LEVELS


class _Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


#: NumPy arrays in use, and torch tensors in training.
Maps = TypeVar("Maps", bound=_Addable)


@dataclass(frozen=True)
class Design:
    """The channels that go in, those of each level, and the labels that come out."""

    inputs: int
    widths: tuple[int, ...]
    outputs: int = 1
    axes: int = 2
    architecture: Architecture = "unet"

    def layer_shapes(self) -> dict[str, tuple[int, ...]]:
        """The weights of each layer as (out, in, ...)."""
        widths, block = self.widths, 2**self.axes
        wide, point = (3,) * self.axes, (1,) * self.axes
        shapes = {"enter": (widths[0], block * self.inputs, *wide)}
        for level in range(1, LEVELS):
            fine, coarse = widths[level - 1 : level + 1]
            shapes[f"down{level}"] = (coarse, fine, *wide)
            shapes[f"encode{level}"] = (coarse, coarse, *wide)
            shapes[f"up{level}"] = (fine, coarse, *(point if self.architecture == "unet" else wide))
            shapes[f"decode{level}"] = (fine, fine, *wide)
        shapes["middle"] = (widths[-1], widths[-1], *wide)
        return shapes | {"leave": (block * self.outputs, widths[0], *point)}


class Wiring(Generic[Maps]):
    """The order of the layers. Training supplies the same steps in torch."""

    design: Design

    def logits(self, images: Maps) -> Maps:
        """A map for each label. That of the background is 0 throughout, and is left out."""
        # Folding each 2 x 2 block into channels keeps the detail at a quarter of the cost.
        maps = self.layer("enter", self.fold(images))
        maps = self._unet(maps) if self.design.architecture == "unet" else self._segnet(maps)
        return self.unfold(self.layer("leave", maps))

    def _unet(self, maps: Maps) -> Maps:
        skips = []
        for level in range(1, LEVELS):
            skips.append(maps)
            maps = self.layer(f"encode{level}", self.layer(f"down{level}", maps, stride=2))
        maps = maps + self.layer("middle", maps)
        for level in range(LEVELS - 1, 0, -1):
            maps = skips.pop() + self.enlarge(self.layer(f"up{level}", maps))
            maps = self.layer(f"decode{level}", maps)
        return maps

    def _segnet(self, maps: Maps) -> Maps:
        """The way up is given no maps from the way down, but only where their maxima lay."""
        places = []
        for level in range(1, LEVELS):
            maps, place = self.pool(maps)
            places.append(place)
            maps = self.layer(f"encode{level}", self.layer(f"down{level}", maps))
        maps = self.layer("middle", maps)
        for level in range(LEVELS - 1, 0, -1):
            maps = self.unpool(self.layer(f"up{level}", maps), places.pop())
            maps = self.layer(f"decode{level}", maps)
        return maps

    def layer(self, name: str, maps: Maps, stride: int = 1) -> Maps:
        """A convolution, followed by ReLU in all layers but "leave"."""
        raise NotImplementedError

    def fold(self, images: Maps) -> Maps:
        raise NotImplementedError

    def unfold(self, maps: Maps) -> Maps:
        raise NotImplementedError

    def enlarge(self, maps: Maps) -> Maps:
        raise NotImplementedError

    def pool(self, maps: Maps) -> tuple[Maps, Maps]:
        """The maximum of each block, and its place."""
        raise NotImplementedError

    def unpool(self, maps: Maps, places: Maps) -> Maps:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Network(Wiring[Array]):
    """A trained network: the weights and the bias of each layer, as float32."""

    design: Design
    layers: Mapping[str, tuple[Array, Array]]

    def predict(self, image: Array) -> Array:
        """The probability of tumour from (channel, row, column), averaged with the mirror image."""
        plain, mirrored = self.logits(image)[0], self.logits(image[..., ::-1])[0, :, ::-1]
        return 0.5 + (np.tanh(plain / 2) + np.tanh(mirrored / 2)) / 4

    def layer(self, name: str, maps: Array, stride: int = 1) -> Array:
        weights, bias = self.layers[name]
        axes = self.design.axes
        if weights.shape[-1] == 3:
            strided = (slice(None),) * (1 + axes) + (slice(None, None, stride),) * axes
            maps = _shifted_copies(maps)[strided]
        result = weights.reshape(len(weights), -1) @ maps.reshape(weights[0].size, -1)
        result += bias[:, None]
        if name != "leave":
            np.maximum(result, 0, out=result)
        return result.reshape(-1, *maps.shape[-axes:])

    def fold(self, images: Array) -> Array:
        halves = [side // 2 for side in images.shape[1:]]
        blocks = images.reshape(-1, *(part for half in halves for part in (half, 2)))
        return blocks.transpose(folding_order(len(halves))).reshape(-1, *halves)

    def unfold(self, maps: Array) -> Array:
        halves = maps.shape[1:]
        blocks = maps.reshape(-1, *(2,) * len(halves), *halves)
        blocks = blocks.transpose(np.argsort(folding_order(len(halves))))
        return blocks.reshape(-1, *(2 * half for half in halves))

    def enlarge(self, maps: Array) -> Array:
        for axis in range(self.design.axes, 0, -1):
            maps = maps.repeat(2, axis=axis)
        return maps

    def pool(self, maps: Array) -> tuple[Array, Array]:
        folded = self.fold(maps)
        blocks = folded.reshape(len(maps), -1, *folded.shape[1:])
        return blocks.max(axis=1), blocks.argmax(axis=1)

    def unpool(self, maps: Array, places: Array) -> Array:
        blocks = np.zeros((len(maps), 2**self.design.axes, *maps.shape[1:]), np.float32)
        np.put_along_axis(blocks, places[:, None], maps[:, None], axis=1)
        return self.unfold(blocks.reshape(-1, *maps.shape[1:]))


def folding_order(axes: int) -> list[int]:
    """Takes (channel, rows, 2, columns, 2) to (channel, 2, 2, rows, columns), for any `axes`."""
    return [0, *range(2, 2 * axes + 1, 2), *range(1, 2 * axes, 2)]


def _shifted_copies(maps: Array) -> Array:
    """A view (channel, 3, 3, row, column) of the padded maps: a convolution is then one product."""
    channels, *shape = maps.shape
    padded = np.zeros((channels, *(side + 2 for side in shape)), np.float32)
    padded[:, *[slice(1, -1)] * len(shape)] = maps
    strides = padded.strides + padded.strides[1:]
    return np.ndarray((channels, *(3,) * len(shape), *shape), np.float32, padded, 0, strides)
