"""The steps of the FLAIR search, from the scan to an outline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.flair.brain import Brain, sample_brain
from lesionkit.finding.flair.growth import Lesion, grow_lesion
from lesionkit.finding.flair.settings import FlairSettings
from lesionkit.finding.flair.suspects import Suspects, find_suspects, score_alone
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Outline, Seed
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import closing, fill_holes, opening


@dataclass(frozen=True, eq=False)
class FlairFinder:
    array: Array
    spacing: Array
    organ: Organ
    brain: Brain
    suspects: Suspects
    settings: FlairSettings

    @classmethod
    def examine(cls, array: Array, spacing: Array, organ: Organ, settings: FlairSettings) -> Self:
        brain = sample_brain(array, spacing, organ, settings)
        return cls(array, spacing, organ, brain, find_suspects(brain, settings), settings)

    def locate(self) -> list[Seed]:
        """The peak of the anomaly in each of the best parts."""
        suspects, frame, seeds = self.suspects, self.brain.frame, []
        for part in np.argsort(-suspects.scores)[: self.settings.most_seeds]:
            start, stop = suspects.boxes[part].reshape(2, -1)
            box = tuple(map(slice, start, stop))
            own = np.where(suspects.labels[box] == part + 1, suspects.anomaly[box], -np.inf)
            peak = start + np.unravel_index(own.argmax(), own.shape) + 0.5
            size = (stop - start) * frame.step
            seeds.append(Seed(frame.to_scan(peak), size, suspects.scores[part]))
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        lesion = grow_lesion(seed, self.brain, self.suspects, self.settings)
        if lesion is None:
            return None
        if seed.is_hint:
            return self._refined(lesion, score_alone(self.suspects, lesion.inside, self.settings))
        return self._refined(lesion, seed.score)

    def _refined(self, lesion: Lesion, score: float) -> Outline:
        """Takes in the dark centre, and moves the edge to its level on a finer grid."""
        brain, settings = self.brain, self.settings
        box = bounds(lesion.inside, margin=settings.outline_margin)
        solid = _with_cavities(lesion.inside[box], brain.tissue[box], settings)

        coarse = brain.frame.part(box)
        pixels = corners(coarse.footprint(self.array.shape))
        fine = Frame.covering(*pixels, np.maximum(settings.fine_cell_mm / self.spacing, 1))
        to_fine = coarse.within(fine).sample
        depth = to_fine(gaussian_filter(solid.astype(np.float32), settings.outline_sigma))
        contrast = self._fine_levels(fine) - to_fine(lesion.edge[box] * brain.shading[box])
        limit = settings.contrast_limit
        shift = np.clip(settings.contrast_gain * contrast, -limit, limit)
        return Outline(fine, depth - 0.5 + shift, score)

    def _fine_levels(self, fine: Frame) -> Array:
        most = self.settings.most_fine_sigma_mm / (fine.step * self.spacing)
        sigmas = np.minimum(self.settings.fine_sigma, most).tolist()
        return self.organ.relative(gaussian_filter(fine.sample(self.array), sigmas))


def _with_cavities(inside: Array, tissue: Array, settings: FlairSettings) -> Array:
    hollow = opening(_enclosed(inside) & tissue, settings.cavity_radius)
    closed = closing(inside | hollow, settings.gap_radius)
    return fill_holes(closed, batch=inside.ndim == 3)  # slice by slice


def _enclosed(mask: Array) -> Array:
    """The cells outside a mask from which it is seen in more than half of the axis directions."""
    walls = np.zeros(mask.shape, np.uint8)
    for axis in range(mask.ndim):
        walls += np.maximum.accumulate(mask, axis)
        walls += np.flip(np.maximum.accumulate(np.flip(mask, axis), axis), axis)
    return (walls > mask.ndim) & ~mask
