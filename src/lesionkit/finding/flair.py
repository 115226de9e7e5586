"""FLAIR without the skull: a tumour with its oedema is a thick region that is brighter than the
tissue around it, and than the same place in the other hemisphere.

Levels are multiples of healthy tissue's median, and lengths are in cells.
"""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame, bounds, corners
from lesionkit.finding.organs import Organ
from lesionkit.finding.search import Outline, Seed, saturating
from lesionkit.finding.shading import local_level, mean_nearby, slope
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import closing, dilate, erode, fill_holes, opening
from lesionkit.ops.regions import label, regions

_CELL_MM = 2.0
#: Fluid is darker than the first level, and tissue with no fluid in it brighter than the second.
_FLUID, _SOLID = 0.5, 0.75
#: Seeds lie this far below the surface, clear of what skull stripping leaves behind.
_DEPTH = 3
#: The radius of a ball that fits into a tumour, but not into cortex or a ventricle's rim.
_SEED_RADIUS = 3
#: The least level of the rim around a dead centre, and the level that the centre counts as.
_SHELL, _CENTRE = 1.35, 1.6
#: This share of the other hemisphere's excess, up to the given level, is taken for anatomy.
_PAIRED_SHARE, _BRIGHTEST_ANATOMY = 0.6, 1.2
#: Seeds have this share of the scan's highest anomaly, which counts within the given limits.
_SEED_SHARE, _ANOMALY_LIMITS = 0.6, (0.08, 0.35)
#: Anomaly times diameter in millimetres, by the number of axes.
_CONVINCING = {2: 3.0, 3: 3.5}

#: Tissue this far from a lesion is healthy.
_CLEARANCE = 4
#: For the outline, this share of the other hemisphere's departure from normal is anatomy.
_MIRROR_SHARE = 0.4
#: Healthy tissue ends this many times as far above its median as its upper quartile.
_HEALTHY_SPREADS = 1.5
#: The edge lies the first share of the way from there to the lesion's median, but at most the
#: second share of the way from the healthy median.
_EDGE_SHARE, _FAINT_EDGE_SHARE = 0.3, 0.55
#: A cell this far from the edge's level is as sure as can be.
_SURE = 0.12
#: Cells vote with this sigma, and links thinner than this radius are cut.
_THICKNESS = 1.5


@dataclass(frozen=True, eq=False)
class _Lesion:
    """A region, and the brightness at which each cell would lie on its edge."""

    inside: Array
    edge: Array


class FlairFinder:
    def __init__(self, array: Array, spacing: Array, brain: Organ) -> None:
        self._array, self._spacing = array, spacing
        self._brain, margin = brain, 2 * brain.frame.step
        start = np.maximum(brain.start - margin, 0)
        stop = np.minimum(brain.stop + margin, array.shape)
        self._frame = Frame.covering(start, stop, _CELL_MM / spacing)
        levels = gaussian_filter(brain.relative(self._frame.sample(array)), 0.5)
        self._tissue, self._solid = (levels > min(levels.max(), 1) * x for x in (_FLUID, _SOLID))
        self._shading = slope(levels, self._solid)
        self._shading *= np.median((levels / self._shading)[self._tissue])
        self._levels = levels / self._shading

        columns = np.arange(levels.shape[-1])
        midline = np.average(columns, weights=self._tissue.reshape(-1, len(columns)).sum(axis=0))
        self._opposite_columns = np.rint(2 * midline - columns).astype(int)

        self._anomaly = self._anomalies() * erode(fill_holes(self._tissue), _DEPTH)
        highest = np.clip(np.percentile(self._anomaly[self._tissue], 99.75), *_ANOMALY_LIMITS)
        self._seeds = label(self._anomaly > _SEED_SHARE * highest, connectivity=1)
        self._parts = regions(self._seeds, self._anomaly)
        evidence = self._evidence(self._parts["mean"], self._parts["pixels"])
        # A further lesion needs 70% of the evidence of the first, or 2.5 times the usual.
        further = [max((e / evidence.max()) ** 2, self._score(e / 2.5)) for e in evidence]
        self._scores = np.minimum([self._score(e) for e in evidence], further)
        self._is_suspect = np.insert(self._scores > 0.4, 0, False)[self._seeds]

    def locate(self) -> list[Seed]:
        seeds = []
        for i in np.argsort(-self._scores)[:8]:
            start, stop = self._parts["box"][i].reshape(2, -1)
            box = tuple(map(slice, start, stop))
            own = np.where(self._seeds[box] == self._parts["label"][i], self._anomaly[box], -1)
            peak = start + np.unravel_index(own.argmax(), own.shape) + 0.5
            size = (stop - start) * self._frame.step
            seeds.append(Seed(self._frame.to_scan(peak), size, self._scores[i]))
        return seeds

    def outline(self, seed: Seed) -> Outline | None:
        allowed = self._tissue
        if seed.source == "box":
            box = seed.box(allowed.shape, self._frame)
            allowed = np.zeros_like(allowed)
            allowed[box] = self._tissue[box]
        core = self._core(seed, allowed)
        # A hint may point at a lesion that is thinner than any the search would accept.
        for thickness in (_THICKNESS,) if seed.source == "search" else (_THICKNESS, 0.7, 0):
            if lesion := self._grow(core, allowed, thickness):
                anomaly = np.maximum(self._anomaly[lesion.inside], 0)
                own_score = self._score(self._evidence(anomaly.mean(), len(anomaly)))
                return self._refined(lesion, seed.score or own_score)
        return None

    def _anomalies(self) -> Array:
        """How much brighter than expected the thick structure at each cell is."""
        shells = self._levels > _SHELL  # they are as thick as what they enclose
        filled = np.where(fill_holes(shells) & ~shells, np.float32(_CENTRE), self._levels)
        smooth = gaussian_filter(filled, 0.8)
        thick = gaussian_filter(opening(smooth, _SEED_RADIUS), 1)
        # The limit keeps a tumour that crosses the midline from hiding itself.
        paired = np.clip(self._mirrored(dilate(thick, 1)), 1, _BRIGHTEST_ANATOMY) - 1
        # A faint lesion shows as a small but widespread difference between the sides.
        wide = mean_nearby(np.minimum(self._levels, 1.4), self._solid, 4, 0.001)
        asymmetry = np.clip(wide - self._mirrored(wide), -0.1, 0.1)
        return thick - 1 - _PAIRED_SHARE * paired + asymmetry / 2

    def _core(self, seed: Seed, allowed: Array) -> Array:
        """Cells that are surely part of the lesion."""
        bright = allowed & (self._levels > _BRIGHTEST_ANATOMY)
        if seed.source == "box":
            thick = allowed & (self._seeds > 0)
            return thick if thick.any() else bright
        cell = self._frame.cell_at(seed.center)
        if self._seeds[cell]:
            return self._seeds == self._seeds[cell]
        click = np.zeros_like(allowed)
        click[cell] = True
        near, far = dilate(click, 2), dilate(click, 6)
        # A click beside a seed is in the dim or dead part of that lesion.
        beside = np.isin(self._seeds, self._seeds[far & self._is_suspect])
        cores = beside | near & bright, far & bright, near & (self._anomaly > _ANOMALY_LIMITS[0])
        return next(filter(np.any, cores), near & bright)

    def _grow(self, core: Array, allowed: Array, thickness: float) -> _Lesion | None:
        """The region and the level of its edge, each of which is estimated from the other."""
        inside, lesion = core, None
        for _ in range(3):
            if not inside.any():
                break
            edge = self._edge(inside)
            votes = np.clip((self._levels - edge) / _SURE, -1, 1)
            # Cells amid the lesion are drawn in, and those on its spurs pushed out.
            pull = (gaussian_filter(inside.astype(np.float32), 2 * thickness) - 0.3) / 2
            bright = allowed & (gaussian_filter(votes, thickness) + pull > 0)
            parts = label(opening(bright, thickness), connectivity=1)
            is_reached = np.bincount(parts[core], minlength=parts.max() + 1) > 0
            is_reached[0] = False
            inside = is_reached[parts]
            if is_reached.any():
                lesion = _Lesion(inside | dilate(inside, 1) & allowed & (votes + pull > 0), edge)
        return lesion

    def _edge(self, inside: Array) -> Array:
        healthy = self._tissue & ~dilate(inside | self._is_suspect, _CLEARANCE)
        if not healthy.any():
            healthy = self._tissue
        normal = local_level(self._levels, healthy & self._solid)
        ratios = self._levels / normal
        opposite = mean_nearby(np.minimum(ratios, 1.5), healthy & self._solid, 1.5, 0.1)
        anatomy = _MIRROR_SHARE * (self._mirrored(opposite) - 1)
        ratios -= anatomy
        usual = ratios[healthy]
        middle, upper = np.percentile(usual[:: 1 + len(usual) // 20_000], [50, 75]).tolist()
        top, typical = middle + _HEALTHY_SPREADS * (upper - middle), np.median(ratios[inside])
        level = min(
            top + _EDGE_SHARE * (typical - top), middle + _FAINT_EDGE_SHARE * (typical - middle)
        )
        return normal * (np.float32(level) + anatomy)

    def _refined(self, lesion: _Lesion, score: float) -> Outline:
        """Takes in the dark centre, and moves the edge to its level on a finer grid."""
        box = bounds(lesion.inside, margin=4)
        inside, coarse = lesion.inside[box], self._frame.part(box)
        hollow = opening(_enclosed(inside) & self._tissue[box], 2)
        solid = fill_holes(closing(inside | hollow, 1), batch=inside.ndim == 3)
        pixels = corners(coarse.footprint(self._array.shape))
        fine = Frame.covering(*pixels, np.maximum(_CELL_MM / 2 / self._spacing, 1))
        depth = coarse.within(fine).sample(gaussian_filter(solid.astype(np.float32), 0.8))
        sigmas = np.minimum(0.7, 1 / (fine.step * self._spacing))  # thick slices are blurred enough
        levels = self._brain.relative(gaussian_filter(fine.sample(self._array), sigmas.tolist()))
        contrast = levels - coarse.within(fine).sample(lesion.edge[box] * self._shading[box])
        # Contrast decides near the coarse edge; the limits keep it from acting far from there.
        return Outline(fine, depth - 0.5 + np.clip(4 * contrast, -0.45, 0.45), score)

    def _mirrored(self, values: Array) -> Array:
        """The values at the same place in the other hemisphere."""
        return values.take(self._opposite_columns, axis=-1, mode="clip")

    def _evidence(self, anomaly: Array, cells: Array) -> Array:
        return anomaly * _CELL_MM * cells ** (1 / self._levels.ndim)

    def _score(self, evidence: float) -> float:
        return saturating(evidence, _CONVINCING[self._levels.ndim])


def _enclosed(mask: Array) -> Array:
    """The cells outside a mask from which it is seen in more than half of the axis directions."""
    walls = np.zeros(mask.shape, np.uint8)
    for axis in range(mask.ndim):
        walls += np.maximum.accumulate(mask, axis)
        walls += np.flip(np.maximum.accumulate(np.flip(mask, axis), axis), axis)
    return (walls > mask.ndim) & ~mask
