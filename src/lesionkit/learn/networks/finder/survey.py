"""Settles a segmenter's purpose from its training scans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.finding.frames import bounds
from lesionkit.finding.network import SIDE_MULTIPLE, Architecture
from lesionkit.finding.purpose import UNNAMED, Purpose
from lesionkit.finding.segmenter.sequences import Scan

#: For slices and for volumes: the most cells along a scan's longest side, and along a window's.
_SIZES = {2: 256, 3: 128}
_WINDOWS = {2: 128, 3: 64}
#: Fixed grey levels are those of the labels' box, widened by this many pixels.
_SURROUNDINGS = 4


@dataclass(frozen=True)
class Wishes:
    """What the user chooses. The scans settle the rest."""

    sequences: tuple[str, ...] = (UNNAMED,)
    architecture: Architecture = "unet"
    axes: int = 2
    size: int | None = None
    normalization: Literal["scan", "fixed"] = "scan"
    mirror: bool = True


@dataclass(frozen=True, eq=False)
class Marked:
    """A scan with its true labels, both upright."""

    scan: Scan
    labels: Array

    @classmethod
    def of(cls, images: Mapping[str, Image], truth: Image, wishes: Wishes) -> "Marked":
        scan = Scan.of(images, wishes.sequences, wishes.axes)
        labels = matching(scan.stack, "mask", truth, dtypes.PIXELS)[0]
        return cls(scan, scan.orientation.upright(labels))


@dataclass(frozen=True, eq=False)
class Survey:
    """Of one scan. `levels` has each sequence's mean and variance around its labels, if any."""

    sides: Array
    spacing: Array | None
    levels: Array | None

    @classmethod
    def of(cls, marked: Marked, axes: int) -> "Survey":
        scan, levels = marked.scan, None
        if marked.labels.any():
            box = bounds(marked.labels != 0, _SURROUNDINGS)
            parts = (channel[box].astype(np.float64) for channel in scan.channels)
            levels = np.array([(part.mean(), part.var()) for part in parts])
        spacing = None if scan.spacing is None else scan.spacing[-axes:]
        return cls(np.array(scan.shape[-axes:]), spacing, levels)


def purpose_of(
    surveys: Sequence[Survey], wishes: Wishes, labels: dict[int, str], marks: dict[str, int]
) -> Purpose:
    """The grid is that of the median scan, made coarser if that has too many cells."""
    most, sides = wishes.size or _SIZES[wishes.axes], np.array([each.sides for each in surveys])
    stated, spacing = [each.spacing for each in surveys if each.spacing is not None], None
    if len(stated) == len(surveys):
        extent = np.median(sides * stated, axis=0)
        steps = np.maximum(np.median(stated, axis=0), extent.max() / most)
        spacing, cells = tuple(steps.tolist()), extent / steps
    else:
        usual = np.median(sides, axis=0)
        cells = usual * min(most / usual.max(), 1)
    whole = SIDE_MULTIPLE * np.ceil(cells.round().clip(1) / SIDE_MULTIPLE).astype(int)
    window = tuple(np.minimum(whole, _WINDOWS[wishes.axes]).tolist())
    levels = _fixed_levels(surveys) if wishes.normalization == "fixed" else None
    return Purpose(wishes.sequences, labels, marks, spacing, round(cells.max()), window, levels)


def _fixed_levels(surveys: Sequence[Survey]) -> tuple[tuple[float, float], ...]:
    """Every scan with a label counts alike."""
    means, variances = np.array([each.levels for each in surveys if each.levels is not None]).T
    spreads = np.sqrt(variances.mean(axis=1) + means.var(axis=1))
    return tuple(
        (float(center), float(spread) or 1.0)
        for center, spread in zip(means.mean(axis=1), spreads, strict=True)
    )
