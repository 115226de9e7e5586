"""Searches a volume with a modality that knows only slices, and joins the results."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, bounds
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Modality, Outline, Seed, part_at, search
from lesionkit.ops.regions import label, regions

#: A lesion on slices that add up to less than this many millimetres loses score in proportion.
_FULL_DEPTH = 8.0
#: Keeps a region that scores 0 apart from the background.
_LEAST_SCORE = 1e-6


@dataclass(frozen=True, eq=False)
class SliceFinder:
    """`scores` holds, at each voxel, the score of the region found there on its slice, or 0."""

    array: Array
    spacing: Array
    modality: Modality
    scores: Array

    @classmethod
    def examine(cls, array: Array, spacing: Array, organ: Organ, modality: Modality) -> Self:
        """Searches every slice that shows the organ."""
        finder = cls(array, spacing, modality, np.zeros(array.shape, np.float32))
        for index in range(int(organ.start[0]), min(round(organ.stop[0]), len(array))):
            finder._search_slice(index, None)
        return finder

    def locate(self) -> list[Seed]:
        labels = label(self.scores > 0, connectivity=1)
        parts, seeds = regions(labels, self.scores), []
        for number, box, mean in zip(parts["label"], parts["box"], parts["mean"], strict=True):
            start, stop = box.reshape(2, 3)
            member = np.argwhere(labels[tuple(map(slice, start, stop))] == number)[0]
            depth = (stop[0] - start[0]) * self.spacing[0]
            score = float(mean * min(depth / min(_FULL_DEPTH, len(labels) * self.spacing[0]), 1))
            seeds.append(Seed(start + member + 0.5, stop - start, score))
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        frame = Frame.covering(np.zeros(3), self.array.shape, 1)
        cell = frame.cell_at(seed.center)
        if seed.is_hint:
            hint = replace(seed, center=seed.center[1:], size=seed.size[1:])
            if not self._search_slice(cell[0], hint):
                return None
        inside = part_at(self.scores > 0, cell)
        box = bounds(inside)
        score = float(self.scores[inside].mean()) if seed.is_hint else seed.score
        return Outline(frame.part(box), inside[box] - 0.5, score)

    def _search_slice(self, index: int, hint: Seed | None) -> bool:
        found = search(self.array[index], self.spacing[1:], self.modality, hint)
        for region in found:
            self.scores[index][region.box][region.inside] = max(region.score, _LEAST_SCORE)
        return bool(found)
