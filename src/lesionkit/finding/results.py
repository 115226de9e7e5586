"""What `find_tumor` returns."""

import functools
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np

from lesionkit import plotting
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.frameworks.host import Framework
from lesionkit.core.grid import Grid
from lesionkit.core.images import ArrayT
from lesionkit.core.images.opening import Place
from lesionkit.core.sizes import Sizing
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array
from lesionkit.ops.regions import regions

if TYPE_CHECKING:
    from lesionkit.finding.search import Region


class Canvas(NamedTuple):
    """Makes masks in the shape and on the grid of the caller's image, as that kind of array."""

    shape: tuple[int, ...]
    given_shape: tuple[int, ...]
    framework: Framework
    grid: Grid | None
    place: Place

    @classmethod
    def of(cls, stack: Stack) -> "Canvas":
        return cls(stack.shape, stack.layout.given, stack.framework, stack.grid, stack.place)

    def painted(self, parts: "list[Region]") -> Any:
        mask = np.zeros(self.shape, bool)
        for region in parts:
            mask[region.box] |= region.inside
        return self.filled(mask)

    def filled(self, values: Array) -> Any:
        mask, framework = np.ascontiguousarray(values).reshape(self.given_shape), self.framework
        if not framework.on_host:
            mask = framework.astype(framework.table(mask), values.dtype)
        return self.place(framework.export(mask), self.grid)


@dataclass(frozen=True, eq=False)
class Candidate(Generic[ArrayT]):
    """A region that may be a tumour.

    Attributes:
        score: From 0 to 1; 0.5 and above is convincing. It is not a probability.
        size: The area or volume, in `size_unit`.
        size_unit: "mm²" or "mm³", or "px" without a spacing.
        diameter: That of the disc or ball of the same size, in `unit`.
        unit: "mm", or "px" without a spacing.
        center: The centroid, as array indices.
        box: The first index along each axis, then one past the last along each.
    """

    score: float
    size: float
    size_unit: str
    diameter: float
    unit: str
    center: tuple[float, ...]
    box: tuple[int, ...]
    _region: "Region" = field(repr=False)
    _canvas: Canvas = field(repr=False)

    @classmethod
    def measured(cls, region: "Region", sizing: Sizing, canvas: Canvas) -> "Candidate[Any]":
        start: list[int] = [side.start for side in region.box]
        stop: list[int] = [side.stop for side in region.box]
        measures = regions(region.inside)
        size = float(measures["pixels"][0]) * sizing.pixel
        center = (measures["centroid"][0] + start).tolist()
        # The diameter of a region in a single slice is that of a disc, however thick the slice.
        across = float(measures["pixels"][0]) * math.prod(sizing.steps)
        diameter = (2 * len(start) * across / math.pi) ** (1 / len(start))
        if sizing.thin_axis is not None:
            start.insert(sizing.thin_axis, 0)
            stop.insert(sizing.thin_axis, 1)
            center.insert(sizing.thin_axis, 0.0)
        return cls(
            region.score,
            size,
            sizing.size_unit,
            diameter,
            sizing.unit,
            tuple(center),
            (*start, *stop),
            region,
            canvas,
        )

    @functools.cached_property
    def mask(self) -> ArrayT:
        """True in the region, in the image's shape."""
        return self._canvas.painted([self._region])


@dataclass(frozen=True, eq=False)
class Finding(Generic[ArrayT]):
    """The result of `find_tumor`.

    Attributes:
        mask: True in the tumour, in the image's shape. It is empty if nothing is convincing.
        candidates: Best first, with those that did not convince.
        image: The grey image that was searched. Of several sequences, it is the model's first.
        labels: With a segmenter from `train-finder`, each pixel's label, or 0 outside the mask.
        names: The name of each of that model's labels.
    """

    mask: ArrayT = field(repr=False)
    candidates: list[Candidate[ArrayT]]
    image: ArrayT = field(repr=False)
    labels: ArrayT | None = field(default=None, repr=False)
    names: dict[int, str] = field(default_factory=dict, repr=False)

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
