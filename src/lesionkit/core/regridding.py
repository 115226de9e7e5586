"""The grid onto which an image is resampled, and the map from there back to the image."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import Grid, new_source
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
    assert grid.placement
    if tuple(axes) == grid.axes and grid.is_sheared:
        return onto(grid, _straightened(grid, spacing))
    new = _to_spacing(grid._replace(source=0, dicom=None), tuple(axes), tuple(spacing))
    assert new.grid.placement
    placement = grid.placement if new.grid.placement == grid.placement else new.grid.placement
    moved = new.grid.at(placement, grid.is_placed)
    return Regridding(moved._replace(dicom=grid.dicom) if grid.dicom else moved, axes, new.mapping)


def centred(length: int, stride: float) -> tuple[int, float]:
    """The length of an axis in steps of `stride` voxels, and the position of its first voxel."""
    count = max(math.ceil(min(length / stride, 1e18) - _LENGTH_TOLERANCE), 1)
    return count, (length - 1 - (count - 1) * stride) / 2


def onto(grid: Grid, target: Grid) -> Regridding:
    assert grid.placement and target.placement
    before = [axis for axis in range(grid.axes[-1]) if axis not in grid.axes]
    after = range(grid.axes[-1] + 1, len(grid.shape))
    shape = [grid.shape[axis] for axis in before]
    shape += [*target.lengths, *[grid.shape[axis] for axis in after]]
    axes = tuple(range(len(before), len(before) + len(target.axes)))
    color_axis = grid.color_axis
    if color_axis is not None:
        is_after = color_axis in after
        color_axis = (
            color_axis + len(shape) - len(grid.shape) if is_after else before.index(color_axis)
        )
    new = Grid(
        tuple(shape),
        axes,
        target.spacing,
        target.placement,
        target.is_placed,
        new_source(),
        color_axis,
        grid.inverted,
        holds_labels=grid.holds_labels,
        dicom=target.dicom,
    )
    mapping = _mapping(grid.placement, len(grid.axes), target.placement, target.lengths)
    return Regridding(new, axes, mapping)


def _straightened(grid: Grid, spacing: Sequence[float]) -> Grid:
    """A grid at right angles that covers a sheared one. Its slices are parallel to the old ones."""
    assert grid.placement
    old, count = grid.placement, len(grid.axes)
    directions, steps = np.linalg.qr(old.steps())
    signs = np.sign(np.diag(steps))
    directions, steps = directions * signs, steps * signs[:, None]
    missing = len(old.origin) - count
    lengths = np.array([*grid.lengths[::-1], *[1] * missing])
    wanted = np.array([*spacing[::-1], *np.diag(steps)[count:]])
    extents = np.abs(steps) @ (lengths - 1) + np.diag(steps)
    shape = np.ceil(np.minimum(extents / wanted, 1e18) - _LENGTH_TOLERANCE).clip(1)
    origin = old.origin + (old.steps() @ (lengths - 1) - directions @ (wanted * (shape - 1))) / 2
    placement = Geometry(tuple(origin), tuple(wanted), tuple(directions.ravel()))
    straight = Grid(tuple(map(int, shape[:count][::-1])), tuple(range(count)), dicom=grid.dicom)
    return straight.at(placement, grid.is_placed)


# Working out a grid takes as long as resampling a slice, and the scans of a study share a few.
@functools.lru_cache(maxsize=64)
def _to_spacing(grid: Grid, axes: tuple[int, ...], spacing: tuple[float, ...]) -> Regridding:
    assert grid.spacing
    shape, steps = list(grid.shape), dict(zip(grid.axes, grid.spacing, strict=True))
    starts, strides = [0.0] * len(shape), [1.0] * len(shape)
    for axis, step in zip(axes, spacing, strict=True):
        if shape[axis] == 1:
            continue
        strides[axis], steps[axis] = step / steps[axis], step
        shape[axis], starts[axis] = centred(shape[axis], strides[axis])

    moved = grid.viewed(shape, range(len(shape)), starts, strides)
    assert moved.placement
    exact = (*reversed(steps.values()), *moved.placement.spacing[len(steps) :])
    placement = Geometry(moved.placement.origin, exact, moved.placement.direction)
    mapping = np.zeros((len(axes), len(axes) + 1))
    for row, axis in enumerate(axes):
        mapping[row, row], mapping[row, -1] = strides[axis], starts[axis]
    return Regridding(moved._replace(placement=placement), axes, mapping)


@functools.lru_cache(maxsize=64)
def _mapping(old: Geometry, old_axes: int, new: Geometry, lengths: tuple[int, ...]) -> Array:
    own, wanted = old.in_3d(), new.in_3d()
    are_slices = old_axes == len(lengths) == 2
    if are_slices and len(old.origin) != len(new.origin):
        wanted = replace(wanted, origin=(*wanted.origin[:2], own.origin[2]))
    offset = np.subtract(wanted.origin, own.origin)
    mapping = np.linalg.solve(own.steps(), np.column_stack([wanted.steps()[:, ::-1], offset]))[::-1]
    if are_slices:
        rows, columns = lengths
        corners = [[0, y, x, 1] for y in (0, rows - 1) for x in (0, columns - 1)]
        if np.abs(np.dot(corners, mapping[0])).max() < 0.5:  # they lie in one plane
            return mapping[1:, 1:]
    return mapping
