"""The thick, bright parts of a brain, and how much each looks like a tumour."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.flair.brain import Brain
from lesionkit.finding.flair.settings import FlairSettings
from lesionkit.finding.flair.shading import mean_nearby
from lesionkit.finding.search import saturating
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import dilate, erode, fill_holes, opening
from lesionkit.ops.regions import label, regions

_Numbers = TypeVar("_Numbers", float, Array)


@dataclass(frozen=True, eq=False)
class Suspects:
    """The parts of a brain with a high anomaly.

    Attributes:
        anomaly: How much brighter than expected the thick structure at each cell is.
        labels: The number of each cell's part from 1, or 0.
        is_likely: True at the cells of the parts that score above `suspect_score`.
        boxes, scores: A row for each part, in the order of their numbers.
    """

    anomaly: Array
    labels: Array
    is_likely: Array
    boxes: Array
    scores: Array


def find_suspects(brain: Brain, settings: FlairSettings) -> Suspects:
    is_deep = erode(fill_holes(brain.tissue), settings.seed_depth)
    anomaly = _anomaly(brain, settings) * is_deep
    highest = np.percentile(anomaly[brain.tissue], settings.highest_percentile)
    highest = np.clip(highest, settings.faint_anomaly, settings.strong_anomaly)
    labels = label(anomaly > settings.seed_share * highest, connectivity=1)
    parts = regions(labels, anomaly)
    evidence = _evidence(parts["mean"], parts["pixels"], anomaly.ndim, settings)
    scores = _scores_together(evidence, anomaly.ndim, settings)
    is_likely_label = np.insert(scores > settings.suspect_score, 0, False)
    return Suspects(anomaly, labels, is_likely_label[labels], parts["box"], scores)


def score_alone(suspects: Suspects, inside: Array, settings: FlairSettings) -> float:
    """The score of any region, whatever else the brain holds."""
    anomaly = np.maximum(suspects.anomaly[inside], 0)
    evidence = _evidence(anomaly.mean(), len(anomaly), inside.ndim, settings)
    return _score(evidence, inside.ndim, settings)


def _anomaly(brain: Brain, settings: FlairSettings) -> Array:
    thick = _thick_levels(brain.levels, settings)
    opposite = brain.mirrored(dilate(thick, settings.pairing_reach))
    paired = np.clip(opposite, 1, settings.brightest_anatomy) - 1
    asymmetry = _asymmetry(brain, settings)
    return thick - 1 - settings.paired_share * paired + settings.asymmetry_weight * asymmetry


def _thick_levels(levels: Array, settings: FlairSettings) -> Array:
    """The levels without thin bright structures. A shell is as thick as what it encloses."""
    shells = levels > settings.shell_level
    filled = np.where(fill_holes(shells) & ~shells, np.float32(settings.centre_level), levels)
    smooth = gaussian_filter(filled, settings.sigma_before_opening)
    return gaussian_filter(opening(smooth, settings.seed_radius), settings.sigma_after_opening)


def _asymmetry(brain: Brain, settings: FlairSettings) -> Array:
    capped = np.minimum(brain.levels, settings.asymmetry_ceiling)
    wide = mean_nearby(capped, brain.solid, settings.asymmetry_sigma, settings.asymmetry_prior)
    return np.clip(wide - brain.mirrored(wide), -settings.asymmetry_limit, settings.asymmetry_limit)


def _evidence(anomaly: _Numbers, cells: _Numbers, axes: int, settings: FlairSettings) -> _Numbers:
    """The mean anomaly times the side, in millimetres, of a square or cube of as many cells."""
    return anomaly * settings.cell_mm * cells ** (1 / axes)


def _scores_together(evidence: Array, axes: int, settings: FlairSettings) -> Array:
    """Beside the best part, a further one must be nearly as good, or far better than usual."""
    scores = []
    for own in evidence:
        against_best = (own / evidence.max()) ** settings.further_power
        against_usual = _score(own / settings.further_factor, axes, settings)
        scores.append(min(_score(own, axes, settings), max(against_best, against_usual)))
    return np.array(scores)


def _score(evidence: float, axes: int, settings: FlairSettings) -> float:
    convincing = settings.convincing_in_slice if axes == 2 else settings.convincing_in_volume
    return saturating(evidence, convincing)
