"""The breast on a working grid, without its skin, muscle and vessels."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.finding.mammogram.pectoral import pectoral_muscle
from lesionkit.finding.mammogram.settings import MammogramSettings
from lesionkit.finding.organs import Organ
from lesionkit.ops.edges import gradient
from lesionkit.ops.filters import gaussian_filter
from lesionkit.ops.morphology import dilate, erode, opening

#: Keeps a cell far from any tissue from dividing by zero.
_LEAST_SHARE = 1e-4


@dataclass(frozen=True, eq=False)
class Breast:
    """The arrays have the frame's shape, and `uphill` has two such components.

    Attributes:
        tissue: True where a mass may be. `weights` is the same as float32.
        levels: Multiples of the breast's median. `fine` is the same, lightly smoothed.
        uphill: The direction in which `fine` rises, shorter than 1 where it hardly does.
        mean, spread: Of the tissue's levels.
    """

    frame: Frame
    tissue: Array
    weights: Array
    levels: Array
    fine: Array
    uphill: Array
    mean: float
    spread: float

    def smoothed(self, sigma: float) -> Array:
        return _weighted_mean(self.levels, self.weights, sigma)


def sample_breast(
    array: Array, spacing: Array, organ: Organ, settings: MammogramSettings
) -> Breast:
    frame = Frame.covering(organ.start, organ.stop, settings.cell_mm / spacing)
    with_vessels = organ.relative(frame.sample(array))
    tissue = _tissue(with_vessels, frame, organ, settings)
    weights = tissue.astype(np.float32)
    levels = opening(with_vessels, settings.vessel_radius)
    fine = _weighted_mean(levels, weights, settings.fine_sigma)
    slopes = gradient(fine)
    uphill = slopes.components * (weights / (slopes.magnitude + settings.weak_slope))
    values = levels[tissue] if tissue.any() else levels
    spread = values.std() + settings.least_spread
    return Breast(frame, tissue, weights, levels, fine, uphill, values.mean(), spread)


def _tissue(levels: Array, frame: Frame, organ: Organ, settings: MammogramSettings) -> Array:
    inside = organ.frame.within(frame).sample(organ.mask) > 0.5
    # The frame is tight, so its border is the breast's too, and must erode like the rest.
    inside[[0, -1]] = inside[:, [0, -1]] = False
    muscle = dilate(pectoral_muscle(levels, inside, settings.pectoral), settings.muscle_margin)
    return erode(inside & ~muscle, settings.skin_margin)


def _weighted_mean(levels: Array, weights: Array, sigma: float) -> Array:
    """A Gaussian mean over the tissue alone, so that skin and muscle make no edges."""
    total = gaussian_filter(levels * weights, sigma)
    return total / np.maximum(gaussian_filter(weights, sigma), _LEAST_SHARE)
