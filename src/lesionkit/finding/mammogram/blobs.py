"""The dense blobs of a breast, and how much each looks like a mass."""

import functools
from typing import NamedTuple

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.mammogram.breast import Breast
from lesionkit.finding.mammogram.settings import MammogramSettings
from lesionkit.ops.morphology import dilate, erode

#: Keeps a blob with no ray that ends in tissue from dividing by zero.
_LEAST_RAYS = 1e-3


class Blobs(NamedTuple):
    """A row for each blob. `cells` holds the row and the column of its centre."""

    cells: Array
    radii: Array
    evidence: Array


def find_blobs(breast: Breast, settings: MammogramSettings) -> Blobs:
    """The blobs of every radius. Those of different radii may overlap."""
    cells, radii, evidence = [], [], []
    for radius in settings.radii:
        center = breast.smoothed(settings.center_sigma * radius)
        peaks = _peaks(radius, center, breast, settings)
        cells.append(peaks)
        radii.append(np.full(len(peaks), radius))
        evidence.append(_evidence(peaks, radius, center, breast, settings))
    return Blobs(np.concatenate(cells), np.concatenate(radii), np.concatenate(evidence))


def evidence_at(cell: Array, radius: float, breast: Breast, settings: MammogramSettings) -> float:
    """How much one cell, which need be no peak, looks like the middle of a mass of this radius."""
    center = breast.smoothed(settings.center_sigma * radius)
    return _evidence(cell[None], radius, center, breast, settings).item()


def _peaks(radius: float, center: Array, breast: Breast, settings: MammogramSettings) -> Array:
    heights = (center - breast.smoothed(settings.surround_sigma * radius)) * breast.weights
    reach = max(settings.peak_reach * radius, settings.least_peak_reach)
    is_peak = (heights == dilate(heights, reach)) & (heights > settings.least_contrast)
    is_deep = erode(breast.tissue, settings.depth + settings.depth_in_radii * radius)
    return np.argwhere(is_peak & is_deep)


def _evidence(
    cells: Array, radius: float, center: Array, breast: Breast, settings: MammogramSettings
) -> Array:
    rows, columns = cells.T
    level = center[rows, columns]
    contrast = _contrast(cells, radius, level, breast, settings)
    convergence = _convergence(cells, radius, breast, settings)
    density = np.minimum((level - breast.mean) / breast.spread, settings.most_density)
    weighted = settings.convergence_weight * convergence + settings.density_weight * density
    return contrast * np.exp(weighted) * radius**settings.size_weight


def _contrast(
    cells: Array, radius: float, level: Array, breast: Breast, settings: MammogramSettings
) -> Array:
    """How far each blob's level lies above its surroundings."""
    ring = _ring(cells, settings.ring * radius, breast, settings)
    surroundings = breast.smoothed(settings.ring_sigma * radius)
    drops = level[:, None] - surroundings[ring.rows, ring.columns]
    is_known = breast.tissue[ring.rows, ring.columns]
    usual = (drops * is_known).sum(axis=1) / (is_known.sum(axis=1) + _LEAST_RAYS)
    drops = np.where(is_known, drops, settings.unknown_share * usual[:, None])
    return np.sort(drops, axis=1)[:, settings.ignored_rays] + settings.usual_weight * usual


def _convergence(cells: Array, radius: float, breast: Breast, settings: MammogramSettings) -> Array:
    """From -1 to 1: how well the slopes on each blob's flanks point to its centre."""
    rings = (_ring(cells, flank * radius, breast, settings) for flank in settings.flanks)
    uphill = np.mean([breast.uphill[:, ring.rows, ring.columns] for ring in rings], axis=0)
    return -(uphill * _rays(settings.rays)[:, None]).sum(axis=0).mean(axis=1)


class _Ring(NamedTuple):
    """Both are shaped (blobs, rays)."""

    rows: Array
    columns: Array


def _ring(cells: Array, distance: float, breast: Breast, settings: MammogramSettings) -> _Ring:
    last = np.subtract(breast.frame.shape, 1)[:, None]
    ends = np.rint(cells[:, :, None] + distance * _rays(settings.rays)).astype(int).clip(0, last)
    rows, columns = ends.swapaxes(0, 1)
    return _Ring(rows, columns)


@functools.cache
def _rays(count: int) -> Array:
    """Unit steps in evenly spread directions, shaped (2, count)."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.sin(angles), np.cos(angles)])
