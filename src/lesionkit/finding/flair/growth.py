"""Grows a lesion from a seed, on the working grid."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.flair.brain import Brain
from lesionkit.finding.flair.settings import FlairSettings
from lesionkit.finding.flair.shading import local_level, mean_nearby
from lesionkit.finding.flair.suspects import Suspects
from lesionkit.finding.search import Seed
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import dilate, opening
from lesionkit.ops.regions import label


@dataclass(frozen=True, eq=False)
class Lesion:
    """A region, and the level at which each cell would lie on its edge."""

    inside: Array
    edge: Array


def grow_lesion(
    seed: Seed, brain: Brain, suspects: Suspects, settings: FlairSettings
) -> Lesion | None:
    allowed = _allowed(seed, brain)
    core = _core(seed, allowed, brain, suspects, settings)
    thinner = settings.hinted_thicknesses if seed.is_hint else ()
    for thickness in (settings.thickness, *thinner):
        lesion = _grow(core, allowed, thickness, brain, suspects, settings)
        if lesion is not None:
            return lesion
    return None


def _allowed(seed: Seed, brain: Brain) -> Array:
    """Cells that may be part of the lesion."""
    if seed.source != "box":
        return brain.tissue
    box = seed.box(brain.frame.shape, brain.frame)
    allowed = np.zeros_like(brain.tissue)
    allowed[box] = brain.tissue[box]
    return allowed


def _core(
    seed: Seed, allowed: Array, brain: Brain, suspects: Suspects, settings: FlairSettings
) -> Array:
    """Cells that are surely part of the lesion. There may be none."""
    labels = suspects.labels
    bright = allowed & (brain.levels > settings.brightest_anatomy)
    if seed.source == "box":
        thick = allowed & (labels > 0)
        return thick if thick.any() else bright
    cell = brain.frame.cell_at(seed.center)
    if labels[cell] > 0:
        return labels == labels[cell]

    click = np.zeros_like(allowed)
    click[cell] = True
    near, far = dilate(click, settings.click_near), dilate(click, settings.click_far)
    beside = np.isin(labels, labels[far & suspects.is_likely])
    for core in (beside | (near & bright), far & bright):
        if core.any():
            return core
    return near & (suspects.anomaly > settings.faint_anomaly)


def _grow(
    core: Array,
    allowed: Array,
    thickness: float,
    brain: Brain,
    suspects: Suspects,
    settings: FlairSettings,
) -> Lesion | None:
    """The region and the level of its edge, each of which is estimated from the other."""
    if not core.any():
        return None
    inside, lesion = core, None
    for _ in range(settings.rounds):
        edge = _edge(inside, brain, suspects, settings)
        votes = np.clip((brain.levels - edge) / settings.sure_contrast, -1, 1)
        share = gaussian_filter(inside.astype(np.float32), settings.pull_reach * thickness)
        pull = settings.pull_weight * (share - settings.neutral_share)
        bright = allowed & (gaussian_filter(votes, thickness) + pull > 0)
        inside = _parts_touching(opening(bright, thickness), core)
        if not inside.any():
            break
        fringe = dilate(inside, settings.fringe) & allowed & (votes + pull > 0)
        lesion = Lesion(inside | fringe, edge)
    return lesion


def _parts_touching(mask: Array, core: Array) -> Array:
    labels = label(mask, connectivity=1)
    is_reached = np.bincount(labels[core], minlength=labels.max() + 1) > 0
    is_reached[0] = False  # the background
    return is_reached[labels]


def _edge(inside: Array, brain: Brain, suspects: Suspects, settings: FlairSettings) -> Array:
    """The level of the edge at each cell. It follows the healthy tissue nearby and opposite."""
    healthy = brain.tissue & ~dilate(inside | suspects.is_likely, settings.clearance)
    if not healthy.any():
        healthy = brain.tissue
    healthy_solid = healthy & brain.solid
    normal = local_level(brain.levels, healthy_solid, settings.shading)
    ratios = brain.levels / normal
    capped = np.minimum(ratios, settings.mirror_ceiling)
    nearby = mean_nearby(capped, healthy_solid, settings.mirror_sigma, settings.mirror_prior)
    anatomy = settings.mirror_share * (brain.mirrored(nearby) - 1)
    ratios -= anatomy
    return normal * (_ratio_between(ratios[healthy], ratios[inside], settings) + anatomy)


def _ratio_between(healthy: Array, lesion: Array, settings: FlairSettings) -> np.float32:
    """The ratio to normal that parts the cells of the lesion from the healthy ones."""
    stride = 1 + len(healthy) // settings.most_healthy_cells
    middle, upper = np.percentile(healthy[::stride], [50, 75]).tolist()
    top, typical = middle + settings.healthy_spreads * (upper - middle), np.median(lesion)
    from_top = top + settings.edge_share * (typical - top)
    from_middle = middle + settings.faint_edge_share * (typical - middle)
    return np.float32(min(from_top, from_middle))
