"""From scans of any kind with true labels to a segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lesionkit.core.types import Array
from lesionkit.finding.frames import box_between, corners
from lesionkit.finding.model import Segmenter
from lesionkit.finding.network import Design
from lesionkit.finding.purpose import Purpose
from lesionkit.finding.segmenter.view import frame_over, view_of
from lesionkit.learn.networks import windows
from lesionkit.learn.networks.batches import Examples
from lesionkit.learn.networks.checkpoints import History
from lesionkit.learn.networks.finder.fitting import Lesson, Run, digest_of, fit
from lesionkit.learn.networks.finder.survey import Marked, Wishes
from lesionkit.learn.networks.objectives import Outlines

#: The channels of each level, for slices and for volumes.
_WIDTHS = {2: (16, 32, 64, 96), 3: (16, 32, 48, 64)}
#: The share of windows that are laid over a label, where the scan has one.
_AIMED_SHARE = 2 / 3
#: The cells of each label that are kept to aim at.
_MOST_AIMS = 1000
#: The label lies at most this share of a window from its middle.
_OFF_CENTER = 0.35
#: Standard deviations: of turns in radians, of the logarithm of zooms, and of shifts in windows.
_TURN, _ZOOM, _SHIFT = 0.2, 0.1, 0.04


@dataclass(frozen=True, eq=False)
class Prepared:
    """A scan on its working grid.

    Attributes:
        view: As `view_of` gives it, in float16.
        outputs: At each cell, 0 or the place of its label among the model's, from 1.
        aims: For each label that it holds, some of the cells.
    """

    view: Array
    outputs: Array
    aims: dict[int, Array]

    @classmethod
    def of(cls, marked: Marked, purpose: Purpose) -> "Prepared":
        frame = frame_over(marked.scan, purpose)
        outputs, aims = np.zeros(frame.shape, np.uint8), {}
        best = np.zeros(frame.shape, np.float32)
        for output, label in enumerate(purpose.labels, start=1):
            share = frame.sample(marked.labels == label)
            outputs[share > best] = output
            np.maximum(best, share, out=best)
        outputs[frame.sample(marked.labels != 0) < 0.5] = 0
        for output, label in enumerate(purpose.labels, start=1):
            if len(cells := np.argwhere(outputs == output)):
                aims[label] = cells[:: len(cells) // _MOST_AIMS + 1].copy()
        return cls(view_of(marked.scan, frame, purpose).astype(np.float16), outputs, aims)


@dataclass(frozen=True)
class Patches(Examples):
    """Windows that are turned, zoomed and relit. Every scan counts alike, as does every label."""

    scans: Sequence[Prepared]
    purpose: Purpose
    mirror: bool

    def __len__(self) -> int:
        return len(self.scans)

    def draw(self, position: int, seed: int) -> tuple[Tensor, Tensor]:
        random, scan = np.random.default_rng(seed), self.scans[position]
        view, outputs, aim = scan.view, scan.outputs, _aim(scan, random)
        if outputs.ndim > self.purpose.axes:
            view, outputs, aim = view[:, aim[0]], outputs[aim[0]], aim[1:]
        center, axes = self._placed(aim, outputs.shape, random)

        reach = np.abs(axes).sum(axis=1) / 2 + 1
        box = box_between(center - reach, center + reach, outputs.shape)
        masks = np.equal.outer(np.arange(1, len(self.purpose.labels) + 1), outputs[box])
        source = torch.cat([torch.from_numpy(part).float() for part in (view[:, *box], masks)])
        window = windows.cut(source, center - corners(box).start, axes, self.purpose.window)
        return windows.relit(window[: len(view)], random), window[len(view) :]

    def _placed(
        self, aim: Array, shape: tuple[int, ...], random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Much as in use, a window stays within the scan, or has a smaller scan in its middle."""
        window = np.array(self.purpose.window)
        extent = window * np.exp(random.normal(0, _ZOOM))
        center = aim + 0.5 + extent * random.uniform(-_OFF_CENTER, _OFF_CENTER, len(window))
        margin = np.minimum(extent, shape) / 2
        center = center.clip(margin, shape - margin) + random.normal(0, _SHIFT * window)
        turn = np.eye(len(window))
        turn[-2:, -2:] = windows.turn(random, _TURN, self.mirror)
        return center, turn * extent


def train(
    scans: Sequence[Prepared],
    purpose: Purpose,
    wishes: Wishes,
    steps: int,
    run: Run,
    credit: str = "",
    held_out: Sequence[Prepared] = (),
) -> tuple[Segmenter, dict[str, History]]:
    """The model, and the history of its one network, by the name of its architecture."""
    for label, name in purpose.labels.items():
        if not any(label in scan.aims for scan in scans):
            raise ValueError(f"the label {name} is too small for the working grid; raise --size")
    axes, name = purpose.axes, wishes.architecture
    design = Design(len(purpose.sequences), _WIDTHS[axes], len(purpose.labels), axes, name)
    digest = digest_of([purpose, wishes], (a for scan in scans for a in (scan.view, scan.outputs)))
    shown, watched = (Patches(part, purpose, wishes.mirror) for part in (scans, held_out))
    lesson = Lesson(name, design, Outlines(per_image=False), shown, digest, watched)
    network, history = fit(lesson, steps, run)
    return Segmenter(network, purpose, credit), {name: history}


def _aim(scan: Prepared, random: np.random.Generator) -> Array:
    if scan.aims and random.random() < _AIMED_SHARE:
        cells = scan.aims[random.choice(list(scan.aims))]
        return cells[random.integers(len(cells))]
    return random.integers(scan.outputs.shape)
