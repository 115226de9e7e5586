"""Flips and changes of axis order: onto another grid, or towards the patient's own axes."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.geometry import TOLERANCE
from lesionkit.core.grid import Grid

#: The letter for each world axis, as its coordinate rises and as it falls.
RISING, FALLING = "LPS", "RAI"


class Turn(NamedTuple):
    """Reverses the axes in `flipped`, and then puts all the axes in `order`."""

    order: tuple[int, ...]
    flipped: tuple[int, ...] = ()

    @classmethod
    def none(cls, ndim: int) -> "Turn":
        return cls(tuple(range(ndim)))

    @classmethod
    def among(cls, ndim: int, moved: Sequence[int], flipped: Sequence[int]) -> "Turn":
        """Puts the axes `moved` in that order, in the places that they had."""
        remaining = iter(moved)
        order = [next(remaining) if axis in moved else axis for axis in range(ndim)]
        return cls(tuple(order), tuple(sorted(flipped)))

    @property
    def changes_nothing(self) -> bool:
        return not self.flipped and self.order == tuple(range(len(self.order)))

    def of_array(self, array: Any) -> Any:
        """A view, except for a flipped tensor, since PyTorch has no negative strides."""
        if hasattr(array, "permute"):
            return (array.flip(self.flipped) if self.flipped else array).permute(self.order)
        index = [slice(None, None, -1 if axis in self.flipped else 1) for axis in range(array.ndim)]
        return array[tuple(index)].transpose(self.order)

    def of_grid(self, grid: Grid) -> Grid:
        return grid.transposed(self.order, self.flipped)

    def of_a_batch(self) -> "Turn":
        order = (0, *[axis + 1 for axis in self.order])
        return Turn(order, tuple([axis + 1 for axis in self.flipped]))

    def back(self, step: Sequence[int]) -> tuple[int, ...]:
        """A step in the turned array, as a step in the array before the turn."""
        steps = [step[self.order.index(axis)] for axis in range(len(step))]
        return tuple([-d if axis in self.flipped else d for axis, d in enumerate(steps)])


def turn_onto(grid: Grid, target: Grid) -> Turn | None:
    """What brings `grid` onto `target`, or None if no turn does. Both have a geometry."""
    if grid.placement == target.placement and grid.lengths == target.lengths:
        return Turn.none(len(grid.shape))
    own, wanted = long_axes(grid), long_axes(target)
    if len(own) != len(wanted):
        return None
    cosines = target.directions(wanted).T @ grid.directions(own)
    nearest = np.abs(cosines).argmax(axis=1).tolist() if own else []
    if len(set(nearest)) != len(own):
        return None
    moved = [own[i] for i in nearest]
    flipped = [own[i] for row, i in enumerate(nearest) if cosines[row, i] < 0]
    if len(grid.axes) == len(target.axes):  # so that the axes of length 1 find their places too
        short = [axis for axis in grid.axes if axis not in own]
        moved = [moved.pop(0) if axis in wanted else short.pop(0) for axis in target.axes]
    turn = Turn.among(len(grid.shape), moved, flipped)

    turned, target = _squeezed(turn.of_grid(grid)), _squeezed(target)
    assert turned.placement and target.placement
    if turned.shape == target.shape and target.placement.matches(turned.placement, target.shape):
        return turn
    return None


def turn_to_match(
    name: str, grid: Grid | None, target: Grid | None, target_name: str = "image"
) -> Turn | None:
    """The turn that an array needs, if any. Raises if it lies on another grid altogether."""
    if grid is None or target is None:
        return None
    if not (grid.is_placed and target.is_placed):
        if spacings_agree(grid, target):
            return None
    elif turn := turn_onto(grid, target):
        return None if turn.changes_nothing else turn
    raise different_grids(name, grid, target_name, target)


def spacings_agree(grid: Grid, other: Grid) -> bool:
    """True too if either has no spacing, or if their shapes are too unlike to compare."""
    if grid.spacing is None or other.spacing is None or grid.spacing == other.spacing:
        return True
    grid, other = _squeezed(grid), _squeezed(other)
    if not (grid.spacing and other.spacing) or len(grid.axes) != len(other.axes):
        return True
    drift = np.abs(np.subtract(grid.spacing, other.spacing)) * (np.array(grid.shape) - 1)
    return bool(drift.max() <= TOLERANCE * min(grid.spacing))


def through(plane: Grid, other: Grid) -> Grid:
    """A slice of a volume, moved along the volume's third axis until it meets `other`."""
    assert plane.placement and other.placement
    steps = plane.placement.in_3d().steps()
    offset = np.subtract(other.placement.in_3d().origin, plane.placement.in_3d().origin)
    origin = plane.placement.in_3d().origin + steps[:, 2] * np.linalg.solve(steps, offset)[2]
    return plane._replace(placement=replace(plane.placement.in_3d(), origin=origin))


def different_grids(name: str, grid: Grid, target_name: str, target: Grid) -> ValueError:
    def described(each: Grid) -> str:
        return f"shape {each.shape}, {each.geometry or f'spacing {each.spacing}'}"

    error = ValueError(
        f"{target_name} and {name} lie on different grids; if they show the same place, call "
        f"lesionkit.resample({name}, like={target_name}) first.\n"
        f"  {target_name}: {described(target)}\n  {name}: {described(grid)}"
    )
    error.add_note(f"To pair them index by index, wherever they lie, pass {name}.array.")
    return error


def turn_towards(grid: Grid, letters: str, axes: Sequence[int]) -> Turn:
    """Makes `axes` run as nearly as they can towards `letters`, the last axis towards the first.

    Of three letters, two axes take the two that lie nearest to their plane.
    """
    worlds = [(RISING + FALLING).index(letter) % 3 for letter in letters]
    signs = [1 if letter in RISING else -1 for letter in letters]
    # Sorting and rounding make the choice at exactly 45 degrees the same for any storage order.
    columns = dict(zip(axes, grid.directions(axes).T.round(4), strict=True))
    ranked = sorted(axes, key=lambda axis: max(columns[axis].tolist(), (-columns[axis]).tolist()))
    best = max(
        itertools.permutations(range(len(letters)), len(axes)),
        key=lambda chosen: sum(
            abs(columns[axis][worlds[i]]) for axis, i in zip(ranked, chosen, strict=True)
        ),
    )
    letter_of = dict(zip(ranked, best, strict=True))
    flipped = [axis for axis, i in letter_of.items() if columns[axis][worlds[i]] * signs[i] < 0]
    return Turn.among(len(grid.shape), sorted(axes, key=lambda axis: -letter_of[axis]), flipped)


def upright_turn(grid: Grid | None, axes: Sequence[int]) -> Turn | None:
    """The turn of an array made of `axes` alone that undoes the order in which a scan is stored.

    A volume becomes LPS. A slice gets the top of the head, or else the face, at its top.
    None if no turn is needed, or if the orientation is unknown.
    """
    return _upright_turn(grid, tuple(axes)) if grid and grid.is_placed else None


@functools.lru_cache(maxsize=64)
def _upright_turn(grid: Grid, axes: tuple[int, ...]) -> Turn | None:
    if not set(axes) <= set(grid.axes):
        return None
    own = grid.transposed(axes)
    turn = turn_towards(own, "LPS" if len(axes) == 3 else "LPI", own.axes)
    return None if turn.changes_nothing else turn


def long_axes(grid: Grid) -> list[int]:
    return [axis for axis in grid.axes if grid.shape[axis] > 1]


def _squeezed(grid: Grid) -> Grid:
    return grid.transposed(long_axes(grid))
