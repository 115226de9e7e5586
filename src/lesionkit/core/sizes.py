"""How pixels become millimetres, and what the result is called."""

import math
from typing import NamedTuple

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
        return cls(steps, thin_axis, math.prod(sides), len(sides), "mm")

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
