"""Mammograms: a mass is a dense blob that stands out on nearly every side."""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, box_between
from lesionkit.finding.organs import Organ
from lesionkit.finding.pectoral import pectoral_muscle
from lesionkit.finding.search import Outline, Seed, part_at, saturating
from lesionkit.ops.edges import gradient
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import dilate, erode, fill_holes, opening

_CELL_MM = 0.8
#: In cells: masses from 6 to 35 mm across.
_RADII = (4, 5.6, 8, 11, 16, 22)
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RAYS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])
#: In radii: where a blob's surroundings are sampled, and where its slopes are.
_RING, _FLANKS = 1.6, (0.5, 0.7, 0.9, 1.1, 1.3)
#: The evidence is the contrast times exp of these weights times their features.
_CONVERGENCE_WEIGHT, _DENSITY_WEIGHT, _SIZE_WEIGHT = 2.5, 0.25, 0.25
#: The contrast is the drop on the weakest sides, plus this share of the mean drop.
_USUAL_WEIGHT = 0.5
#: A quarter of normal films have a blob with this much evidence.
_CONVINCING = 3.3
_MOST_SEEDS = 8


class MammogramFinder:
    def __init__(self, array: Array, spacing: Array, breast: Organ) -> None:
        self._frame = Frame.covering(breast.start, breast.stop, _CELL_MM / spacing)
        levels = breast.relative(self._frame.sample(array))
        inside = breast.frame.within(self._frame).sample(breast.mask) > 0.5
        # The frame is tight, so its border is the breast's too, and must erode like the rest.
        inside[[0, -1]] = inside[:, [0, -1]] = False
        self._tissue = erode(inside & ~dilate(pectoral_muscle(levels, inside), 2), 2)
        self._weights = self._tissue.astype(np.float32)
        self._levels = opening(levels, 2)  # removes vessels, ligaments and calcifications
        self._fine = self._smoothed(1.2)
        slopes = gradient(self._fine)
        self._uphill = slopes.components * (self._weights / (slopes.magnitude + 1e-3))
        values = self._levels[self._tissue] if self._tissue.any() else self._levels
        self._mean, self._spread = values.mean(), values.std() + 0.02

    def locate(self) -> list[Seed]:
        found = []
        for radius in _RADII:
            center = self._smoothed(0.5 * radius)
            blobs = (center - self._smoothed(1.1 * radius)) * self._weights
            is_peak = (blobs == dilate(blobs, max(radius / 2, 3))) & (blobs > 1e-3)
            cells = np.argwhere(is_peak & erode(self._tissue, 1 + 0.3 * radius))
            evidence = self._evidence(cells, radius, center)
            found.append(np.column_stack([cells, np.full(len(cells), radius), evidence]))

        remaining, seeds = np.vstack(found), list[Seed]()
        while len(remaining) and len(seeds) < _MOST_SEEDS:
            best = remaining[remaining[:, 3].argmax()]
            size, score = 2 * best[2] * self._frame.step, saturating(best[3], _CONVINCING)
            seeds.append(Seed(self._frame.to_scan(best[:2] + 0.5), size, score))
            distances = np.linalg.norm(remaining[:, :2] - best[:2], axis=1)
            remaining = remaining[distances > 1.2 * np.maximum(remaining[:, 2], best[2])]
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        """The contour midway between the blob and its surroundings, kept near the blob."""
        cell = np.array(self._frame.cell_at(seed.center))
        radii, score = seed.size / 2 / self._frame.step, seed.score
        if seed.source != "search":
            sizes = _RADII if seed.source == "point" else [np.clip(radii.mean(), 2, 40)]
            evidence = [self._evidence(cell[None], r, self._smoothed(0.5 * r))[0] for r in sizes]
            score = saturating(max(evidence), _CONVINCING)
            if seed.source == "point":
                radii = np.full(2, sizes[np.argmax(evidence)])
        radii = np.maximum(radii, 1)

        box = box_between(cell - 2 * radii, cell + 2 * radii + 1, self._frame.shape)
        rows, columns = (
            (index - c) / r for index, c, r in zip(np.ogrid[box], cell, radii, strict=True)
        )
        distance, levels, tissue = np.hypot(rows, columns), self._fine[box], self._tissue[box]
        inner, outer = levels[tissue & (distance < 0.6)], levels[tissue & (distance > 1.2)]
        if not (inner.size and outer.size) or inner.mean() - outer.mean() < 1e-3:
            return None
        field = (levels - outer.mean()) / (inner.mean() - outer.mean()) - 0.5
        field = np.minimum(field, 0.5) - np.maximum(distance - 0.9, 0)
        middle = np.unravel_index(distance.argmin(), distance.shape)
        inside = fill_holes(part_at((field > 0) & tissue, tuple(map(int, middle))))
        return Outline.of(self._frame.part(box), field, inside, score)

    def _smoothed(self, sigma: float) -> Array:
        """A Gaussian mean over the tissue alone, so that skin and muscle make no edges."""
        total = gaussian_filter(self._levels * self._weights, sigma)
        return total / np.maximum(gaussian_filter(self._weights, sigma), 1e-4)

    def _evidence(self, cells: Array, radius: float, center: Array) -> Array:
        """How much each of `cells` looks like the middle of a mass of this radius."""
        last = np.subtract(self._frame.shape, 1)[:, None]

        def around(image: Array, radii: float) -> Array:
            ring = np.rint(cells[:, :, None] + radii * radius * _RAYS).astype(int).clip(0, last)
            return image[..., ring[:, 0], ring[:, 1]]

        level = center[cells[:, 0], cells[:, 1]]
        drops = level[:, None] - around(self._smoothed(0.3 * radius), _RING)
        known = around(self._tissue, _RING)
        usual = (drops * known).sum(axis=1, keepdims=True) / (
            known.sum(axis=1, keepdims=True) + 1e-3
        )
        # A ridge of glandular tissue has two sides on which it does not drop.
        contrast = np.sort(np.where(known, drops, usual / 2), axis=1)[:, len(_ANGLES) // 5]
        contrast += _USUAL_WEIGHT * usual[:, 0]
        uphill = np.mean([around(self._uphill, radii) for radii in _FLANKS], axis=0)
        convergence = -(uphill * _RAYS[:, None]).sum(axis=0).mean(axis=1)
        density = np.minimum((level - self._mean) / self._spread, 4)
        weighted = _CONVERGENCE_WEIGHT * convergence + _DENSITY_WEIGHT * density
        return contrast * np.exp(weighted) * radius**_SIZE_WEIGHT
