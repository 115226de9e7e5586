"""The grid of several images that are stacked or joined into one array."""

from collections.abc import Sequence

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.turns import spacings_agree

_MIXED = "the images of the batch differ in spacing; pass them one by one, or resample them"


def concatenated(grids: Sequence[Grid | None], axis: int) -> Grid | None:
    """It has a place if each part lies where the whole would put it, and else only a spacing."""
    parts = [grid for grid in grids if grid is not None]
    if not parts or len(parts) < len(grids) or len({grid.axes for grid in parts}) > 1:
        return None
    axis %= len(parts[0].shape)
    whole = _extended(parts, axis)
    if not all(_same_spacing(grid, parts[0]) for grid in parts):
        problem = parts[0].spacing_problem or _MIXED
        return whole._replace(spacing=None, spacing_problem=problem).unplaced()
    return whole if _follow_on(parts, axis) else whole.unplaced()


def stacked(grids: Sequence[Grid | None], axis: int) -> Grid | None:
    """The new axis runs through space if the images are evenly spaced slices of a volume."""
    parts = [grid for grid in grids if grid is not None]
    if not parts or len(parts) < len(grids):
        return None
    axis %= len(parts[0].shape) + 1
    if len(parts) > 1 and all(_is_slice(grid, parts[0]) for grid in parts):
        step = _slices_between(parts[0], parts[1])
        slabs = [_as_slab(grid, axis, step or 1) for grid in parts]
        if step and _follow_on(slabs, axis):
            return _extended(slabs, axis)
    return concatenated([grid.with_axis(axis, 1) for grid in parts], axis)


def _extended(parts: Sequence[Grid], axis: int) -> Grid:
    """The first part, made as long as all of them."""
    shape = list(parts[0].shape)
    shape[axis] = sum(grid.shape[axis] for grid in parts)
    return parts[0].viewed(shape, range(len(shape)))


def _follow_on(parts: Sequence[Grid], axis: int) -> bool:
    axes = range(len(parts[0].shape))
    starts = [0] * len(axes)
    for grid in parts:
        if not lie_alike(grid, parts[0].viewed(grid.shape, axes, starts)):
            return False
        starts[axis] += grid.shape[axis]
    return True


def lie_alike(grid: Grid, other: Grid) -> bool:
    if grid.placement is None or other.placement is None:
        return grid.placement is other.placement
    matches = grid.placement.matches(other.placement, grid.lengths)
    return matches and grid.is_placed == other.is_placed


def _same_spacing(grid: Grid, other: Grid) -> bool:
    if grid.spacing_problem or (grid.spacing is None) != (other.spacing is None):
        return False
    return spacings_agree(grid, other)


def _is_slice(grid: Grid, first: Grid) -> bool:
    has_third_axis = bool(grid.spacing and grid.placement and len(grid.placement.origin) == 3)
    return has_third_axis and len(grid.axes) == 2 and grid.axes == first.axes


def _slices_between(first: Grid, second: Grid) -> int:
    assert first.placement and second.placement
    offset = np.subtract(second.placement.origin, first.placement.origin)
    return round(np.linalg.solve(first.placement.steps(), offset)[2])


def _as_slab(grid: Grid, axis: int, step: int) -> Grid:
    """A slice with its third axis back, at `axis` and with length 1."""
    assert grid.spacing and grid.placement
    leading = grid.with_axis(0, 1)
    leading = leading._replace(
        axes=(0, *leading.axes), spacing=(grid.placement.spacing[2], *grid.spacing)
    )
    order = list(range(1, len(leading.shape)))
    order.insert(axis, 0)
    shape = [leading.shape[old] for old in order]
    return leading.viewed(shape, order, strides=[step] + [1] * len(grid.shape))
