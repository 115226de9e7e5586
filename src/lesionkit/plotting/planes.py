"""How the planes of a scan lie on a screen: upright, and in true proportions."""

from typing import NamedTuple

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.sizes import AXIS_NAMES
from lesionkit.core.turns import FALLING, RISING, turn_towards
from lesionkit.core.types import Array

#: By the axis of the world that a plane cuts.
_NAMES = ("Sagittal", "Coronal", "Axial")
#: Slices this much further apart than their pixels are those that the scanner took.
_THICK = 1.2


class Direction(NamedTuple):
    """An axis of the array as it runs on the screen."""

    axis: int
    is_flipped: bool

    def reversed(self) -> "Direction":
        return Direction(self.axis, not self.is_flipped)


class Plane(NamedTuple):
    """One way to look at an array, as radiologists do: the patient's left is on the right.

    Attributes:
        axis: The one that it cuts, or None in a 2-D array.
        pixel: Its width, its height, and how far each row lies to the right of the one above.
        sides: The letters for the left, right, top and bottom. Empty if the file states none.
    """

    name: str
    axis: int | None
    down: Direction
    across: Direction
    pixel: tuple[float, float, float]
    sides: str

    def cut(self, array: Array, index: int) -> Array:
        """A view of one slice, as it is shown."""
        axes = (self.down.axis, self.across.axis)
        flat = (
            array.transpose(axes) if self.axis is None else array.transpose(self.axis, *axes)[index]
        )
        return flat[:: -1 if self.down.is_flipped else 1, :: -1 if self.across.is_flipped else 1]


def planes_of(shape: tuple[int, ...], grid: Grid | None) -> list[Plane]:
    """One for an image or a single slice. Three for a volume, that of its slices first."""
    thin = shape.index(1) if len(shape) == 3 and 1 in shape else None
    axes = [axis for axis in range(len(shape)) if axis != thin]
    if grid and len(grid.axes) != len(shape):
        grid = None
    directions = [Direction(axis, False) for axis in axes]
    if grid and grid.is_placed:
        turn = turn_towards(grid, "LPS" if len(axes) == 3 else "LPI", axes)
        directions = [Direction(axis, axis in turn.flipped) for axis in turn.order if axis != thin]
    steps, is_stated = _steps(len(shape), grid), states_a_place(grid)

    def plane(axis: int | None, down: Direction, across: Direction) -> Plane:
        right, bottom = (steps[d.axis] * (-1 if d.is_flipped else 1) for d in (across, down))
        width = float(np.linalg.norm(right))
        normal = np.cross(right, bottom)
        pixel = (width, float(np.linalg.norm(normal)) / width, float(right @ bottom) / width)
        if not is_stated:
            name = "" if len(axes) == 2 or axis is None else f"{AXIS_NAMES[axis].title()}s"
            return Plane(name, axis, down, across, pixel, "")
        sides = "".join(map(_letter, (-right, right, -bottom, bottom)))
        return Plane(_NAMES[np.abs(normal).argmax()], axis, down, across, pixel, sides)

    if len(axes) == 2:
        return [plane(thin, *directions)]
    up, back, left = directions
    planes = [
        plane(up.axis, back, left),
        plane(back.axis, up.reversed(), left),
        plane(left.axis, up.reversed(), back),
    ]
    gaps = np.linalg.norm(steps, axis=1)
    return sorted(planes, key=lambda each: gaps[each.axis] < _THICK * np.median(gaps))


def states_a_place(grid: Grid | None) -> bool:
    """A geometry of two axes does not say how its plane lies in the patient."""
    return grid is not None and grid.geometry is not None and len(grid.geometry.origin) == 3


def _steps(ndim: int, grid: Grid | None) -> Array:
    """A row for each axis: the move in the world from one voxel to the next."""
    if grid and grid.placement:
        return grid.placement.in_3d().steps().T[:ndim][::-1]
    return np.eye(3)[:ndim][::-1]


def _letter(direction: Array) -> str:
    world = int(np.abs(direction).argmax())
    return (RISING if direction[world] > 0 else FALLING)[world]
