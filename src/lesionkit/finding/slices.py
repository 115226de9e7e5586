"""Searches a volume with a modality that knows only slices, and joins the results."""

from dataclasses import dataclass, replace

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, bounds
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Modality, Outline, Seed, part_at, search
from lesionkit.ops.regions import label, regions

#: A lesion on slices that add up to less than this many millimetres loses score in proportion.
_FULL_DEPTH = 8.0


@dataclass(eq=False)
class SliceFinder:
    array: Array
    spacing: Array
    organ: Organ
    modality: Modality

    def __post_init__(self) -> None:
        self._scores = np.zeros(self.array.shape, np.float32)
        for index in range(
            int(self.organ.start[0]), min(round(self.organ.stop[0]), len(self.array))
        ):
            self._search_slice(index, None)

    def locate(self) -> list[Seed]:
        labels = label(self._scores > 0, connectivity=1)
        parts, seeds = regions(labels, self._scores), []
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
        if seed.source != "search":
            hint = replace(seed, center=seed.center[1:], size=seed.size[1:])
            if not self._search_slice(cell[0], hint):
                return None
        inside = part_at(self._scores > 0, cell)
        box = bounds(inside)
        score = seed.score or float(self._scores[inside].mean())
        return Outline(frame.part(box), inside[box] - 0.5, score)

    def _search_slice(self, index: int, hint: Seed | None) -> bool:
        found = search(self.array[index], self.spacing[1:], self.modality, hint)
        for region in found:
            self._scores[index][region.box][region.inside] = max(region.score, 1e-6)
        return bool(found)
