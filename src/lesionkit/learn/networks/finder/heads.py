"""Randomly altered views of heads, for the two "t1ce" networks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lesionkit.core.types import Array
from lesionkit.finding import views
from lesionkit.learn.networks import windows
from lesionkit.learn.networks.batches import Examples
from lesionkit.ops.filters import gaussian_filter

#: The share of close-ups that come with a user's box, and with a click.
_BOX_SHARE, _CLICK_SHARE = 0.25, 0.25
#: The share of boxes that are drawn with room to spare.
_LOOSE_SHARE = 0.35
#: In radians.
_HEAD_TURN, _CLOSE_UP_TURN = 0.2, 0.5
#: The usual level of the brain above the background.
_BRAIN = 1.3


@dataclass(frozen=True, eq=False)
class Example:
    """A slice as `views.head_view` gives it, and how much of each pixel is tumour (float16)."""

    view: Array
    mask: Array
    has_tumor: bool


@dataclass(frozen=True)
class WholeHeads(Examples):
    """Turned, mirrored, stretched and moved."""

    slices: Sequence[Example]

    def __len__(self) -> int:
        return len(self.slices)

    def draw(self, position: int, seed: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng(seed)
        extents = views.HEAD_SIDE * np.exp(random.normal(-0.03, 0.09) + random.normal(0, 0.04, 2))
        axes = windows.turn(random, _HEAD_TURN) * extents
        center = views.HEAD_SIDE * random.normal(0.5, 0.035, 2)
        return _cut(self.slices[position], center, axes, views.LOCATOR_SIDE, random)


class CloseUps(Examples):
    """Of tumours, framed as by the locator, by a user's box or by a click."""

    def __init__(self, slices: Sequence[Example]) -> None:
        self.slices = [example for example in slices if example.has_tumor]

    def __len__(self) -> int:
        return len(self.slices)

    def draw(self, position: int, seed: int) -> tuple[Tensor, Tensor]:
        random, example = np.random.default_rng(seed), self.slices[position]
        center, axes, cue = _close_up(example.mask, random)
        image, mask = _cut(example, center, axes, views.OUTLINER_SIDE, random)
        return torch.cat([image, torch.from_numpy(cue)[None]]), mask


def _close_up(mask: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
    turn = windows.turn(random, _CLOSE_UP_TURN)
    # Comparing the bits of non-negative float16 is much faster than comparing its values.
    pixels = np.flatnonzero(mask.view(np.int16) > np.float16(0.5).view(np.int16))
    inside = np.array(np.divmod(pixels, views.HEAD_SIDE)) + 0.5
    turned = turn.T @ inside
    low, high = turned.min(axis=1) - 0.5, turned.max(axis=1) + 0.5
    kind = random.random()
    if kind < _CLICK_SHARE:
        click = inside[:, random.integers(len(pixels), size=2)].mean(axis=1)
        return click, turn * views.CLICK_EXTENT * np.exp(random.normal(0, 0.15)), views.CLICK_CUE
    is_box = kind < _CLICK_SHARE + _BOX_SHARE
    error = (high - low) * random.uniform(0, 0.06 if is_box else 0.25)
    low, high = low + random.normal(0, error), high + random.normal(0, error)
    if is_box and random.random() < _LOOSE_SHARE:
        slack = (high - low) * random.uniform(0, 0.3)
        low, high = (
            low - slack * random.uniform(0.5, 1, 2),
            high + slack * random.uniform(0.5, 1, 2),
        )
    size = np.abs(high - low)
    extent = views.close_up_extent(size)
    cue = views.box_cue(size, extent) if is_box else views.NO_CUE
    return turn @ (low + high) / 2, turn * extent, cue


def _cut(
    example: Example, center: Array, axes: Array, side: int, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """A window with altered grey levels, and its mask."""
    source = torch.empty(2, views.HEAD_SIDE, views.HEAD_SIDE)
    source[1] = torch.from_numpy(example.mask)
    view = torch.from_numpy(example.view).float().numpy() - views.BACKGROUND
    blur = 0.33 * np.linalg.norm(axes[:, 0]) / side * random.uniform(0.6, 1.2)
    gaussian_filter(view, float(blur), out=source[0].numpy())  # as `Frame.sample` averages
    image, mask = windows.cut(source, center, axes, (side, side)).split(1)
    return windows.relit(image, random, _BRAIN) + views.BACKGROUND, mask
