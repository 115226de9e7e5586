"""How pixels become millimetres, and what the result is called."""

import math
from typing import NamedTuple

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.parameters import spacing_of, thickness_of
from lesionkit.core.stack import Stack
from lesionkit.core.types import Spacing

#: The names of a volume's axes. An image has the last two.
AXIS_NAMES = ("slice", "row", "column")


class Sizing(NamedTuple):
    """For one image of a stack.

    Attributes:
        steps: The length of a pixel along each of the stack's axes.
        thin_axis: Where the caller's array has a further axis, of length 1.
        pixel: The area or volume of one pixel. A slice whose thickness is stated has a volume.
        axes: 2 if that is an area, and 3 if it is a volume.
        unit: Of lengths: "mm", or "px" without a spacing.
    """

    steps: tuple[float, ...]
    thin_axis: int | None
    pixel: float
    axes: int
    unit: str

    @classmethod
    def of(cls, stack: Stack, spacing: Spacing) -> "Sizing":
        steps, thin_axis = spacing_of(stack, spacing), stack.layout.thin_axis
        if steps is None:
            return cls((1.0,) * len(stack.shape), thin_axis, 1.0, len(stack.shape), "px")
        thickness = thickness_of(stack, spacing)
        sides = steps if thickness is None else (*steps, thickness)
        pixel = math.prod(sides)
        if spacing is None and (grid := _on_sheared_placement(stack)):
            axes = stack.layout.directions if thickness is None else stack.layout.space
            directions = grid.directions([axis for axis in axes if axis in grid.axes])
            pixel *= math.sqrt(np.linalg.det(directions.T @ directions))
        return cls(steps, thin_axis, pixel, len(sides), "mm")

    def given_steps(self) -> list[float]:
        """`steps` for each of the caller's axes."""
        steps = list(self.steps)
        if self.thin_axis is not None:
            steps.insert(self.thin_axis, 1.0)
        return steps

    @property
    def size_unit(self) -> str:
        if self.unit == "px":
            return "px"
        return "mm²" if self.axes == 2 else "mm³"


def steps_for_distances(stack: Stack, spacing: Spacing, name: str) -> tuple[float, ...]:
    """The length of a pixel along each of the stack's axes, which must be at right angles."""
    steps = spacing_of(stack, spacing) or (1.0,) * len(stack.shape)
    if spacing is not None or not (grid := _on_sheared_placement(stack)):
        return steps
    grid = grid.transposed(stack.layout.directions)
    if grid.is_sheared:
        raise ValueError(
            f"{name} lies on a sheared grid, as from a tilted gantry; for distances, first "
            f"straighten it with lesionkit.resample({name}, spacing={name}.spacing)"
        )
    lengths = dict(zip(grid.axes, np.linalg.norm(grid.directions(grid.axes), axis=0), strict=True))
    return tuple([step * float(lengths.get(axis, 1)) for axis, step in enumerate(steps)])


def _on_sheared_placement(stack: Stack) -> Grid | None:
    grid = stack.grid
    return grid if grid and grid.placement and grid.placement.is_sheared else None
