"""The brain on a working grid, freed of shading."""

from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.flair.settings import FlairSettings
from lesionkit.finding.flair.shading import slope
from lesionkit.finding.frames import Frame
from lesionkit.finding.organs import Organ
from lesionkit.ops.filters import gaussian_filter


@dataclass(frozen=True, eq=False)
class Brain:
    """Every array but the last has the frame's shape.

    Attributes:
        levels: Multiples of the tissue's median, after division by `shading`.
        tissue: True where there is more than fluid.
        solid: True where there is no fluid.
        opposite_columns: The mirror image of each column.
    """

    frame: Frame
    levels: Array
    shading: Array
    tissue: Array
    solid: Array
    opposite_columns: Array

    def mirrored(self, values: Array) -> Array:
        """The values at the same place in the other hemisphere."""
        return values.take(self.opposite_columns, axis=-1, mode="clip")


def sample_brain(array: Array, spacing: Array, organ: Organ, settings: FlairSettings) -> Brain:
    margin = settings.margin * organ.frame.step
    start = np.maximum(organ.start - margin, 0)
    stop = np.minimum(organ.stop + margin, array.shape)
    frame = Frame.covering(start, stop, settings.cell_mm / spacing)
    levels = gaussian_filter(organ.relative(frame.sample(array)), settings.noise_sigma)

    usual = min(levels.max(), 1)
    tissue, solid = levels > usual * settings.fluid_level, levels > usual * settings.solid_level
    shading = slope(levels, solid, settings.shading)
    shading *= np.median((levels / shading)[tissue])
    return Brain(frame, levels / shading, shading, tissue, solid, _opposite_columns(tissue))


def _opposite_columns(tissue: Array) -> Array:
    columns = np.arange(tissue.shape[-1])
    midline = np.average(columns, weights=tissue.reshape(-1, len(columns)).sum(axis=0))
    return np.rint(2 * midline - columns).astype(int)
