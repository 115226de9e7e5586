"""The steps of the search for masses, from the film to an outline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import box_between
from lesionkit.finding.mammogram.blobs import evidence_at, find_blobs
from lesionkit.finding.mammogram.breast import Breast, sample_breast
from lesionkit.finding.mammogram.settings import MammogramSettings
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Outline, Seed, part_at, saturating
from lesionkit.ops.morphology import fill_holes


@dataclass(frozen=True, eq=False)
class MammogramFinder:
    breast: Breast
    settings: MammogramSettings

    @classmethod
    def examine(
        cls, array: Array, spacing: Array, organ: Organ, settings: MammogramSettings
    ) -> Self:
        return cls(sample_breast(array, spacing, organ, settings), settings)

    def locate(self) -> list[Seed]:
        """The best blobs that lie apart."""
        frame, settings = self.breast.frame, self.settings
        cells, radii, evidence = find_blobs(self.breast, settings)
        seeds: list[Seed] = []
        while len(cells) and len(seeds) < settings.most_seeds:
            best = evidence.argmax()
            size = 2 * radii[best] * frame.step
            seeds.append(Seed(frame.to_scan(cells[best] + 0.5), size, self._score(evidence[best])))
            distances = np.linalg.norm(cells - cells[best], axis=1)
            is_apart = distances > settings.separation * np.maximum(radii, radii[best])
            cells, radii, evidence = cells[is_apart], radii[is_apart], evidence[is_apart]
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        breast, settings = self.breast, self.settings
        cell = np.array(breast.frame.cell_at(seed.center))
        radii, score = seed.size / 2 / breast.frame.step, seed.score
        if seed.source == "point":
            evidence = [evidence_at(cell, radius, breast, settings) for radius in settings.radii]
            radii = np.full(2, settings.radii[np.argmax(evidence)])
            score = self._score(max(evidence))
        elif seed.source == "box":
            radius = np.clip(radii.mean(), settings.least_box_radius, settings.most_box_radius)
            score = self._score(evidence_at(cell, radius, breast, settings))
        return self._contour(cell, np.maximum(radii, 1), score)

    def _contour(self, cell: Array, radii: Array, score: float) -> Outline | None:
        """Midway between the levels of the blob and its surroundings, and kept near the blob."""
        breast, settings = self.breast, self.settings
        reach = settings.outline_reach * radii
        box = box_between(cell - reach, cell + reach + 1, breast.frame.shape)
        rows, columns = (
            (index - c) / r for index, c, r in zip(np.ogrid[box], cell, radii, strict=True)
        )
        distance, levels, tissue = np.hypot(rows, columns), breast.fine[box], breast.tissue[box]
        inner = levels[tissue & (distance < settings.inner)]
        outer = levels[tissue & (distance > settings.outer)]
        if not (inner.size and outer.size):
            return None
        contrast = inner.mean() - outer.mean()
        if contrast < settings.least_contrast:
            return None
        height = (levels - outer.mean()) / contrast - 0.5  # 0.5 at the blob's level, 0 midway
        field = np.minimum(height, 0.5) - np.maximum(distance - settings.free_reach, 0)
        middle = np.unravel_index(distance.argmin(), distance.shape)
        inside = fill_holes(part_at((field > 0) & tissue, tuple(map(int, middle))))
        return Outline.of(breast.frame.part(box), field, inside, score)

    def _score(self, evidence: float) -> float:
        return saturating(evidence, self.settings.convincing)
