"""Contrast-enhanced T1: one network locates tumours in the head, and another outlines them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding import views
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.finding.model import Model
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Outline, Seed, part_at, saturating
from lesionkit.ops.morphology import fill_holes
from lesionkit.ops.regions import label, regions

_OVERVIEW = Frame.covering((0, 0), (views.HEAD_SIDE,) * 2, views.HEAD_SIDE / views.LOCATOR_SIDE)


@dataclass(frozen=True)
class T1ceSettings:
    """Levels are the networks' probabilities of tumour."""

    #: Seeds are the parts of the locator's map above this share of its peak.
    seed_share: float = 0.4
    #: A seed of this many of the locator's cells has its score halved.
    speck: float = 10
    #: The close-up is framed on the region around a click that reaches this level,
    click_level: float = 0.5
    #: or this share of the peak if the map is faint.
    faint_click_share: float = 0.5
    #: The outline follows this level of the outliner's map,
    outline_level: float = 0.45
    #: or this share of the peak if the map is faint.
    faint_outline_share: float = 0.7


@dataclass(frozen=True, eq=False)
class T1ceFinder:
    """`view` is the head on `frame`, and `likelihood` the locator's coarser map of that view."""

    frame: Frame
    view: Array
    likelihood: Array
    model: Model
    settings: T1ceSettings

    @classmethod
    def examine(
        cls, array: Array, spacing: Array, head: Organ, model: Model, settings: T1ceSettings
    ) -> Self:
        frame, view = views.head_view(array, spacing, head)
        likelihood = model.locator.predict(_OVERVIEW.sample(view)[None])
        return cls(frame, view, likelihood, model, settings)

    def locate(self) -> list[Seed]:
        likelihood, frame, seeds = self.likelihood, self.frame.nested(_OVERVIEW), []
        parts = regions(label(likelihood > self.settings.seed_share * likelihood.max()), likelihood)
        for box, mean, cells in zip(parts["box"], parts["mean"], parts["pixels"], strict=True):
            start, stop = map(frame.to_scan, box.reshape(2, -1))
            seeds.append(Seed.spanning(start, stop, self._score(mean, cells)))
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        anchor = self.frame.from_scan(seed.center)
        if seed.source == "point":
            center, size = self._clicked_box(anchor)
        else:
            center, size = anchor, seed.size / self.frame.step

        extent = views.close_up_extent(size)
        cue = views.box_cue(size, extent) if seed.source == "box" else views.NO_CUE
        frame, chance = self._close_up(center, extent, cue)
        level = min(self.settings.outline_level, self.settings.faint_outline_share * chance.max())
        field = chance - level
        inside = fill_holes(part_at(field > 0, frame.cell_at(anchor)))
        if not inside.any():
            return None
        score = self._located(_OVERVIEW.within(frame), inside) if seed.is_hint else seed.score
        return Outline.of(self.frame.nested(frame), field, inside, score)

    def _clicked_box(self, click: Array) -> tuple[Array, Array]:
        """The centre and the size of what the outliner finds around a click."""
        frame, chance = self._close_up(click, views.CLICK_EXTENT, views.CLICK_CUE)
        level = min(self.settings.click_level, self.settings.faint_click_share * chance.max())
        clicked = part_at(chance >= level, frame.cell_at(click))
        start, stop = map(frame.to_scan, corners(bounds(clicked)))
        return (start + stop) / 2, stop - start

    def _located(self, frame: Frame, inside: Array) -> float:
        """The score of a hinted region: what the locator, which saw no hint, makes of it."""
        mean = frame.sample(self.likelihood)[inside].mean()
        return self._score(mean, inside.sum() * frame.step.prod())

    def _close_up(self, center: Array, extent: float, cue: Array) -> tuple[Frame, Array]:
        frame = Frame.around(center, extent, cue.shape)
        view = frame.sample(self.view, outside=views.BACKGROUND)
        return frame, self.model.outliner.predict(np.stack([view, cue]))

    def _score(self, mean: float, cells: float) -> float:
        return float(mean) * saturating(cells, self.settings.speck)
