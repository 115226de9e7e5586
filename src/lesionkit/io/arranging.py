"""Brings what is to be written to the form that the file formats take."""

from typing import Any

import numpy as np

from lesionkit.core import dtypes, turns
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.grid import Grid
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.images.opening import opened


def for_a_file(array: Any, like: Any) -> Image:
    """A NumPy image whose axes in space come last, before any colour."""
    values, grid, _ = opened(array)
    values = to_numpy(values)
    dtypes.require_real("array", values.dtype)
    if not 2 <= values.ndim <= 4 or values.size == 0:
        raise ValueError(f"array must be an image or a volume, but its shape is {values.shape}")
    values = values.astype(values.dtype.newbyteorder("="), copy=False)

    image = Image(values) if grid is None else _in_order(placed(values, grid), grid)
    return image if like is None else _placed_like(image, like)


def _in_order(image: Image, grid: Grid) -> Image:
    color = [] if grid.color_axis is None else [grid.color_axis]
    others = [axis for axis in range(image.ndim) if axis not in (*grid.axes, *color)]
    return image.transpose(*others, *grid.axes, *color)


def _placed_like(image: Image, like: Any) -> Image:
    grid, target = opened(image).grid, opened(like).grid
    if target is None:
        raise TypeError(f"like must be an Image or the path of one, not {type(like).__name__}")
    if turn := turns.turn_to_match("array", grid, target, "scan"):
        image = turn.of_array(image)

    shape, lengths = image.shape, target.lengths
    if shape[-len(lengths) :] == lengths:
        axes, color_axis = range(len(shape) - len(lengths), len(shape)), None
    elif shape == (*lengths, 3):
        axes, color_axis = range(len(lengths)), len(lengths)
    else:
        raise ValueError(f"array has shape {shape}, but like= has shape {lengths}")
    if target.spacing is None:
        own = grid_of(image)
        return placed(image.array, own._replace(dicom=target.dicom or own.dicom)) if own else image
    wanted = target._replace(shape=shape, axes=tuple(axes), color_axis=color_axis)
    if wanted.dicom is None and grid is not None:
        wanted = wanted._replace(dicom=grid.dicom)
    return placed(np.asarray(image), wanted)
