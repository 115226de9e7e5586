"""The search that all modalities share: isolate the organ, locate, outline and rank."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Box, Frame, bounds, box_between, corners
from lesionkit.finding.organs import USUAL_ORGAN, Organ, OrganSettings, isolate
from lesionkit.ops.regions import label

#: Every modality scales its scores so that a finding starts here.
CONVINCING = 0.5
#: Seeds that score less are not worth an outline.
PLAUSIBLE = 0.1
#: A scan with a smaller share of background shows texture, not a whole organ.
_LEAST_BACKGROUND = 0.06
#: In pixels. A box that ends on a pixel's edge must not take in the next one by rounding.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Seed:
    """A place to outline, in the pixels of the scan. A click has no size, and a hint no score."""

    center: Array
    size: Array
    score: float = 0
    source: Literal["search", "point", "box"] = "search"

    @classmethod
    def spanning(cls, start: Array, stop: Array, score: float = 0) -> "Seed":
        return cls((start + stop) / 2, stop - start, score)

    @property
    def is_hint(self) -> bool:
        return self.source != "search"

    def box(self, shape: tuple[int, ...], frame: Frame | None = None) -> Box:
        """Its pixels in the scan, or its cells in `frame`."""
        ends = [self.center - self.size / 2, self.center + self.size / 2]
        start, stop = map(frame.from_scan, ends) if frame else ends
        return box_between(start + _ROUNDING, stop - _ROUNDING, shape)


@dataclass(frozen=True, eq=False)
class Outline:
    """A region on a working grid. `field` is positive inside, so it interpolates smoothly."""

    frame: Frame
    field: Array
    score: float

    @classmethod
    def of(cls, frame: Frame, field: Array, inside: Array, score: float) -> "Outline":
        """With the sign of `field` corrected, where parts were dropped or holes filled."""
        return cls(frame, np.where(inside, np.abs(field), -np.abs(field)), score)


@dataclass(frozen=True, eq=False)
class Region:
    """A region in the pixels of the scan: `inside` covers `box`."""

    box: Box
    inside: Array
    score: float

    def within(self, box: Box) -> Array:
        """Its mask over another box."""
        (start, stop), (first, last) = corners(self.box), corners(box)
        mask = np.zeros(last - first, bool)
        low, high = np.maximum(start, first), np.minimum(stop, last)
        if (low < high).all():
            source = self.inside[tuple(map(slice, low - start, high - start))]
            mask[tuple(map(slice, low - first, high - first))] = source
        return mask


class Finder(Protocol):
    """What a modality knows about one scan."""

    def locate(self) -> list[Seed]: ...

    def outline(self, seed: Seed) -> Outline | None: ...


@dataclass(frozen=True)
class Modality:
    """How to search one kind of scan.

    Attributes:
        finder: Takes the upright scan, its spacing in millimetres and the organ.
        field_of_view: The usual length of the longest side in millimetres, for want of a spacing.
        candidates: The most seeds to outline.
        findings: The most candidates that enter the mask.
        organ: How to isolate the organ.
    """

    finder: Callable[[Array, Array, Organ], Finder]
    field_of_view: float
    candidates: int
    findings: int
    organ: OrganSettings = USUAL_ORGAN


def search(array: Array, spacing: Array, modality: Modality, hint: Seed | None) -> list[Region]:
    """Regions that do not overlap, best first."""
    organ = isolate(array, spacing, modality.organ)
    if organ is None or not _is_searchable(organ, hint):
        return []
    finder = modality.finder(array, spacing, organ)
    if hint:
        seeds = [hint]
    else:
        seeds = sorted(finder.locate(), key=lambda seed: -seed.score)[: modality.candidates]
        seeds = [seed for seed in seeds if seed.score >= PLAUSIBLE]
    outlines = [outline for outline in map(finder.outline, seeds) if outline]
    regions: list[Region] = []
    for outline in sorted(outlines, key=lambda outline: -outline.score):
        box, field = outline.frame.restore(outline.field, array.shape)
        region = Region(box, field > 0, float(outline.score))
        if hint and hint.source == "box":
            limit = hint.box(array.shape)
            region = Region(limit, region.within(limit), region.score)
        if remainder := _apart_from(regions, region):
            regions.append(remainder)
    return regions


def part_at(mask: Array, cell: tuple[int, ...]) -> Array:
    """The connected part of a mask that holds `cell`, or else the nearest part."""
    labels = label(mask, connectivity=1)
    if not mask[cell]:
        cells = np.argwhere(mask)
        if not len(cells):
            return mask
        cell = tuple(cells[np.square(cells - cell).sum(axis=1).argmin()])
    return labels == labels[cell]


def saturating(evidence: float, convincing: float) -> float:
    """A score from 0 to 1 that is `CONVINCING` when the evidence reaches `convincing`."""
    evidence = max(float(evidence), 0)
    return evidence / (evidence + convincing)


def _is_searchable(organ: Organ, hint: Seed | None) -> bool:
    """A hint must touch the organ. Without one, the scan must show the whole organ."""
    if hint is None:
        return organ.empty_share >= _LEAST_BACKGROUND
    return bool(organ.mask[hint.box(organ.frame.shape, organ.frame)].any())


def _apart_from(better: list[Region], region: Region) -> Region | None:
    """What better regions leave of this one, in a tight box; None if that is not most of it."""
    inside = region.inside
    for other in better:
        inside = inside & ~other.within(region.box)
    if 2 * np.count_nonzero(inside) <= np.count_nonzero(region.inside):
        return None
    tight = bounds(inside)
    origin = corners(region.box).start
    start, stop = (origin + corner for corner in corners(tight))
    return replace(
        region, box=tuple(map(slice, start.tolist(), stop.tolist())), inside=inside[tight]
    )
