"""What `find_tumor` returns."""

import functools
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lesionkit import plotting
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.frameworks.host import Framework
from lesionkit.core.types import Array
from lesionkit.ops.regions import regions

if TYPE_CHECKING:
    from lesionkit.finding.search import Region


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region that may be a tumour.

    Attributes:
        score: From 0 to 1; 0.5 and above is convincing. It is not a probability.
        size: The area or volume: in square or cubic millimetres, or in pixels without a spacing.
        diameter: That of the disc or ball of the same size, in `unit`.
        unit: "mm", or "px" without a spacing.
        center: The centroid, as array indices.
        box: The first index along each axis, then one past the last along each.
    """

    score: float
    size: float
    diameter: float
    unit: str
    center: tuple[float, ...]
    box: tuple[int, ...]
    _region: "Region" = field(repr=False)
    _shape: tuple[int, ...] = field(repr=False)
    _framework: Framework = field(repr=False)

    @classmethod
    def measured(
        cls,
        region: "Region",
        shape: tuple[int, ...],
        spacing: tuple[float, ...] | None,
        framework: Framework,
    ) -> "Candidate":
        start, stop = [side.start for side in region.box], [side.stop for side in region.box]
        measures = regions(region.inside)
        size = float(measures["pixels"][0]) * math.prod(spacing or ())
        diameter = (2 * len(shape) * size / math.pi) ** (1 / len(shape))
        center = tuple((measures["centroid"][0] + start).tolist())
        unit = "mm" if spacing else "px"
        return cls(
            region.score, size, diameter, unit, center, (*start, *stop), region, shape, framework
        )

    @functools.cached_property
    def mask(self) -> Array:
        """True in the region, in the image's shape."""
        return painted([self._region], self._shape, self._framework)


@dataclass(frozen=True, eq=False)
class Finding:
    """The result of `find_tumor`.

    Attributes:
        mask: True in the tumour, in the image's shape. It is empty if nothing is convincing.
        candidates: Best first, with those that did not convince.
        image: The grey image that was searched.
    """

    mask: Array = field(repr=False)
    candidates: list[Candidate]
    image: Array = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        """Draws the mask over the image, and returns the Matplotlib axes.

        A volume is shown at the slice with the most mask. On a 2-D image each candidate is marked
        with its rank and score.
        """
        ax = plotting.show_overlay(to_numpy(self.image), to_numpy(self.mask), ax)
        for rank, candidate in enumerate(self.candidates if self.mask.ndim == 2 else [], start=1):
            row, column = candidate.center
            ax.plot(column, row, "+", color="yellow")
            ax.text(candidate.box[3], row, f" {rank}: {candidate.score:.2f}", color="yellow")
        return ax


def painted(parts: "list[Region]", shape: tuple[int, ...], framework: Framework) -> Array:
    """The mask of some regions, as the caller's kind of array on the caller's device."""
    mask = np.zeros(shape, bool)
    for region in parts:
        mask[region.box] |= region.inside
    if not framework.on_host:
        mask = framework.astype(framework.table(mask), bool)
    return framework.export(mask)
