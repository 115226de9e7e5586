"""Randomly altered batches for the two networks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lesionkit.core.types import Array
from lesionkit.finding import views
from lesionkit.ops.filters import gaussian_filter

BATCH = 16
#: The share of close-ups that come with a user's box, and with a click.
_BOX_SHARE, _CLICK_SHARE = 0.25, 0.25
#: The share of boxes that are drawn with room to spare.
_LOOSE_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Example:
    """A slice as `views.head_view` gives it, and how much of each pixel is tumour (float16)."""

    view: Array
    mask: Array
    has_tumor: bool


def locator_batches(
    examples: Sequence[Example], random: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Whole heads, turned, mirrored, stretched and moved."""
    for chosen in _shuffled(examples, random):
        turns = np.array([_turn(random, 0.2) for _ in chosen])
        extents = views.HEAD_SIDE * np.exp(
            random.normal(-0.03, 0.09, (BATCH, 1)) + random.normal(0, 0.04, (BATCH, 2))
        )
        centers = views.HEAD_SIDE * random.normal(0.5, 0.035, (BATCH, 2))
        images, masks = _cut(chosen, centers, turns * extents[:, None], views.LOCATOR_SIDE, random)
        yield images[:, None], masks


def outliner_batches(
    examples: Sequence[Example], random: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Close-ups of tumours, framed as by the locator, by a user's box or by a click."""
    for chosen in _shuffled([e for e in examples if e.has_tumor], random):
        centers, axes, cues = zip(*(_close_up(e.mask, random) for e in chosen), strict=True)
        images, masks = _cut(chosen, np.array(centers), np.array(axes), views.OUTLINER_SIDE, random)
        yield torch.stack([images, torch.from_numpy(np.array(cues))], 1), masks


def _close_up(mask: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
    turn = _turn(random, 0.5)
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


def _shuffled(examples: Sequence[Example], random: np.random.Generator) -> Iterator[list[Example]]:
    order: list[int] = []
    while True:
        while len(order) < BATCH:
            order += random.permutation(len(examples)).tolist()
        yield [examples[i] for i in order[:BATCH]]
        del order[:BATCH]


def _turn(random: np.random.Generator, spread: float) -> Array:
    """A rotation by about `spread` radians, mirrored half of the time."""
    angle, side = random.normal(0, spread), random.choice([-1, 1])
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [1, side]


def _cut(
    examples: Sequence[Example], centers: Array, axes: Array, side: int, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Images with altered grey levels, and their masks. The columns of `axes` span each window."""
    sources = torch.empty(len(examples), 2, views.HEAD_SIDE, views.HEAD_SIDE)
    for (image, mask), example, window in zip(sources, examples, axes, strict=True):
        mask.copy_(torch.from_numpy(example.mask))
        view = torch.from_numpy(example.view).float().numpy() - views.BACKGROUND
        blur = 0.33 * np.linalg.norm(window[:, 0]) / side * random.uniform(0.6, 1.2)
        gaussian_filter(view, float(blur), out=image.numpy())  # as `Frame.sample` averages
    cells = (torch.arange(side) + 0.5) / side - 0.5
    offsets = torch.cartesian_prod(cells, cells)
    # grid_sample wants (column, row), from -1 to 1.
    spans, middles = (
        torch.tensor(2 / views.HEAD_SIDE * a).float().flip(1) for a in (axes, centers)
    )
    grid = (offsets @ spans.mT + (middles[:, None] - 1)).view(-1, side, side, 2)
    images, masks = functional.grid_sample(sources, grid, align_corners=False).unbind(1)

    def draw(spread: float, *shape: int) -> Tensor:
        return torch.from_numpy(spread * random.standard_normal((len(images), *shape), np.float32))

    shading = functional.interpolate(draw(0.06, 1, 3, 3), (side, side), mode="bilinear")[:, 0]
    gain = 1 + draw(0.08, 1, 1) + shading + draw(0.08, 1, 1) * (images - 1.3)
    return images * gain + draw(0.02, 1, 1) * draw(1, side, side) + views.BACKGROUND, masks
