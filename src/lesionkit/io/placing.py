"""From what a header states of space to an `Image`. What it does not state stays unknown."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import Grid
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.types import Array

#: Turns RAS coordinates into LPS, and back.
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])

_UNITS = {
    1e-7: "å angstrom",
    1e-6: "nm nanometer nanometre",
    1e-3: "um µm μm \\u00b5m micron micrometer micrometre",
    1.0: "mm millimeter millimetre",
    10.0: "cm centimeter centimetre",
    25.4: "in inch inche",
    1000.0: "m meter metre",
}
_MILLIMETRES = {name: size for size, names in _UNITS.items() for name in names.split()}


def millimetres_in(unit: str) -> float:
    """NaN for what is no length, such as "pixel", so that no spacing follows from it."""
    name = unit.strip().lower()
    return _MILLIMETRES.get(name.removesuffix("s") if len(name) > 3 else name, math.nan)


def from_spacing(spacing: Sequence[float], lengths: Sequence[int]) -> Geometry | None:
    """An upright placement, or None unless each axis has a size. Both are in x, y, z order."""
    sizes = [abs(float(size)) for size in spacing]
    is_stated = [0 < size < math.inf for size in sizes]
    if len(sizes) == 3 and lengths[2] == 1 and not is_stated[2]:
        del sizes[2], is_stated[2]
    return Geometry.upright(tuple(sizes)) if len(sizes) >= 2 and all(is_stated) else None


def from_steps(origin: ArrayLike, steps: Array, lengths: Sequence[int]) -> Geometry | None:
    """None unless the columns of `steps`, for x, y and perhaps z, span a grid."""
    steps = np.array(steps, float)
    is_slice = len(lengths) == 2 or lengths[2] == 1
    if is_slice and len(steps) == 3 and not _spans(steps) and np.isfinite(steps[:, :2]).all():
        normal = np.cross(steps[:, 0], steps[:, 1])
        steps = np.column_stack([steps[:, :2], normal / (np.linalg.norm(normal) or 1)])
    if not (_spans(steps) and np.isfinite(origin).all()):
        return None
    return Geometry.from_steps(origin, steps)


def _spans(steps: Array) -> bool:
    if steps.shape[0] != steps.shape[1] or not np.isfinite(steps).all():
        return False
    return abs(np.linalg.det(steps)) > 1e-6 * np.linalg.norm(steps, axis=0).prod()


def image_of(
    array: Array,
    axes: Sequence[int],
    placement: Geometry | None = None,
    is_placed: bool = False,
    color_axis: int | None = None,
) -> Image:
    """Puts other axes first and colour last, and drops those of length 1, as well as a lone slice.

    Args:
        axes: Those of `array` that run through space: perhaps z, then y and x.
        is_placed: Whether the file states the place, or only the spacing.
    """
    if len(axes) < 2 or array.size == 0:
        raise ValueError(f"its array has shape {array.shape}, which is no image")
    last = [*axes[-2:], *([] if color_axis is None else [color_axis])]
    first = [axis for axis in range(array.ndim) if axis not in (*axes, color_axis)] + [*axes[:-2]]
    shape = [array.shape[axis] for axis in first if array.shape[axis] > 1]
    end = len(shape) + 2
    count = 3 if len(axes) == 3 and array.shape[axes[0]] > 1 else 2
    shape += [array.shape[axis] for axis in last]
    array = np.ascontiguousarray(array.transpose(first + last)).reshape(shape)
    color_axis = None if color_axis is None else end
    grid = Grid(array.shape, tuple(range(end - count, end)), color_axis=color_axis)
    return placed(array, grid if placement is None else grid.at(placement, is_placed))


def is_rgb(dtype: np.dtype, components: int) -> bool:
    """ITK saves a colour picture as plain vectors of 3 or 4 bytes."""
    return dtype == np.uint8 and components in (3, 4)


def laid_out(image: Image) -> tuple[Array, int]:
    """The values as the volume formats take them, and how many of their axes run through space.

    A slice gets a third axis of length 1 if it has a third direction or other axes before it, since
    readers drop the third direction of a 2-D file, and take any third axis for slices.
    """
    grid = grid_of(image)
    assert grid
    dtype = {"bool": "uint8", "float16": "float32"}.get(image.dtype.name, image.dtype)
    array = np.ascontiguousarray(image.array, dtype)
    if len(grid.axes) == 2 and (grid.axes[0] > 0 or len(image.placement().origin) == 3):
        return np.expand_dims(array, grid.axes[0]), 3
    return array, len(grid.axes)
