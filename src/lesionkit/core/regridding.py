"""The grid onto which an image is resampled, and the map from there back to the image."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import Grid
from lesionkit.core.types import Array

#: Headers round their spacings, which must not add a row of voxels.
_LENGTH_TOLERANCE = 1e-4


class Regridding(NamedTuple):
    """`mapping` takes an index of the new grid, with a 1 appended, to a position in the old.

    It counts the axes that are resampled, in array order. If it has three and a grid has two, that
    grid is a volume of one slice.
    """

    grid: Grid
    axes: Sequence[int]
    mapping: Array


def to_spacing(grid: Grid, axes: Sequence[int], spacing: Sequence[float]) -> Regridding:
    """The two grids share their centre, and the new one covers the old, as the IBSI has it."""
    assert grid.spacing
    shape, steps = list(grid.shape), dict(zip(grid.axes, grid.spacing, strict=True))
    starts, strides = [0.0] * len(shape), [1.0] * len(shape)
    for axis, step in zip(axes, spacing, strict=True):
        if shape[axis] == 1:
            continue
        strides[axis], steps[axis] = step / steps[axis], step
        length = min(grid.shape[axis] / strides[axis], 1e18)
        shape[axis] = max(math.ceil(length - _LENGTH_TOLERANCE), 1)
        starts[axis] = (grid.shape[axis] - 1 - (shape[axis] - 1) * strides[axis]) / 2

    moved = grid.viewed(shape, range(len(shape)), starts, strides)
    placement = moved.placement
    assert placement
    exact = (*reversed(steps.values()), *placement.spacing[len(steps) :])
    if exact != placement.spacing:
        placement = Geometry(placement.origin, exact, placement.direction)
    mapping = np.zeros((len(axes), len(axes) + 1))
    for row, axis in enumerate(axes):
        mapping[row, row], mapping[row, -1] = strides[axis], starts[axis]
    return Regridding(moved.at(placement, grid.is_placed), axes, mapping)


def onto(grid: Grid, target: Grid) -> Regridding:
    assert grid.placement and target.placement
    before = [axis for axis in range(grid.axes[-1]) if axis not in grid.axes]
    after = list(range(grid.axes[-1] + 1, len(grid.shape)))
    sources = [*before, *[None] * len(target.axes), *after]
    lengths = iter(target.lengths)
    shape = [next(lengths) if axis is None else grid.shape[axis] for axis in sources]
    axes = tuple([new for new, old in enumerate(sources) if old is None])
    new = grid.viewed(shape, sources)._replace(axes=axes).at(target.placement, target.is_placed)
    new = new._replace(spacing=target.spacing)

    own, wanted = grid.placement.in_3d(), target.placement.in_3d()
    are_slices = len(grid.axes) == len(target.axes) == 2
    if are_slices and len(grid.placement.origin) != len(target.placement.origin):
        wanted = replace(wanted, origin=(*wanted.origin[:2], own.origin[2]))
    offset = np.subtract(wanted.origin, own.origin)
    mapping = np.linalg.solve(own.steps(), np.column_stack([wanted.steps()[:, ::-1], offset]))[::-1]
    if are_slices:
        rows, columns = target.lengths
        corners = [[0, y, x, 1] for y in (0, rows - 1) for x in (0, columns - 1)]
        if np.abs(np.dot(corners, mapping[0])).max() < 0.5:  # they lie in one plane
            mapping = mapping[1:, 1:]
    return Regridding(new, axes, np.ascontiguousarray(mapping))
