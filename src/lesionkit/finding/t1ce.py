"""Contrast-enhanced T1: one network locates tumours in the head, and another outlines them."""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding import views
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.finding.model import Model
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Outline, Seed, part_at, saturating
from lesionkit.ops.morphology import fill_holes
from lesionkit.ops.regions import label, regions

#: Seeds are the parts of the locator's map above this share of its peak.
_SEED_LEVEL = 0.4
#: The outline follows this level of the outliner's map, or a lower one if the map is faint.
_LEVEL = 0.45
#: A seed of this many cells has its score halved.
_SPECK = 10
_OVERVIEW = Frame.covering((0, 0), (views.HEAD_SIDE,) * 2, views.HEAD_SIDE / views.LOCATOR_SIDE)


class T1ceFinder:
    def __init__(self, array: Array, spacing: Array, head: Organ, model: Model) -> None:
        self._model = model
        self._frame, self._view = views.head_view(array, spacing, head)
        self._likelihood = model.locator.predict(_OVERVIEW.sample(self._view)[None])

    def locate(self) -> list[Seed]:
        likelihood, frame = self._likelihood, self._frame.nested(_OVERVIEW)
        parts = regions(label(likelihood > _SEED_LEVEL * likelihood.max()), likelihood)
        return [
            Seed.spanning(frame.to_scan(box[:2]), frame.to_scan(box[2:]), _score(mean, pixels))
            for box, mean, pixels in zip(parts["box"], parts["mean"], parts["pixels"], strict=True)
        ]

    def outline(self, seed: Seed) -> Outline | None:
        center, size = self._frame.from_scan(seed.center), seed.size / self._frame.step
        anchor = center
        if seed.source == "point":
            frame, chance = self._close_up(center, views.CLICK_EXTENT, views.CLICK_CUE)
            clicked = part_at(chance >= min(0.5, chance.max() / 2), frame.cell_at(center))
            start, stop = map(frame.to_scan, corners(bounds(clicked)))
            center, size = (start + stop) / 2, stop - start

        extent = views.close_up_extent(size)
        cue = views.box_cue(size, extent) if seed.source == "box" else views.NO_CUE
        frame, chance = self._close_up(center, extent, cue)
        field = chance - min(_LEVEL, 0.7 * chance.max())
        inside = fill_holes(part_at(field > 0, frame.cell_at(anchor)))
        if not inside.any():
            return None
        score = seed.score or self._located(_OVERVIEW.within(frame), inside)
        return Outline.of(self._frame.nested(frame), field, inside, score)

    def _located(self, frame: Frame, inside: Array) -> float:
        """The score of a hinted region: what the locator, which saw no hint, makes of it."""
        return _score(
            frame.sample(self._likelihood)[inside].mean(), inside.sum() * frame.step.prod()
        )

    def _close_up(self, center: Array, extent: float, cue: Array) -> tuple[Frame, Array]:
        frame = Frame.around(center, extent, cue.shape)
        view = frame.sample(self._view, outside=views.BACKGROUND)
        return frame, self._model.outliner.predict(np.stack([view, cue]))


def _score(mean: float, pixels: float) -> float:
    return float(mean) * saturating(pixels, _SPECK)
