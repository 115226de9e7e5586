"""Moving an image onto another grid. Its colours, channels or time points all move alike."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core import dtypes, regridding
from lesionkit.core.frameworks import framework_of
from lesionkit.core.grid import Grid, new_source
from lesionkit.core.images import ArrayT, monai
from lesionkit.core.images.base import with_names_of
from lesionkit.core.images.opening import opened
from lesionkit.core.parameters import make_room, value_ranges
from lesionkit.core.stack import MAX_PIXELS, Stack
from lesionkit.core.turns import FALLING, RISING, turn_towards
from lesionkit.core.types import Array, ArrayLike, BackendName, Extent, Spacing
from lesionkit.reference import layout, sampling

#: Whole numbers from 0 up to this are taken for labels, as no scan has so few grey levels.
MOST_GUESSED_LABEL = 16
_SMALL_LABELS = frozenset(range(MOST_GUESSED_LABEL + 1))


def resample(
    image: ArrayT,
    *,
    spacing: Spacing = None,
    like: ArrayLike | None = None,
    order: Literal[0, 1, 3] | None = None,
    fill: float = 0,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The image at another spacing, or on the grid of another image.

    Args:
        image: An `Image` with a spacing.
        spacing: The new spacing in millimetres: one number, or one per axis. The two grids share
            their centre, as the IBSI has it. An axis of length 1 stays as it is, and a sheared
            grid is made straight.
        like: The image whose grid to take instead. It may be oblique or sheared.
        order: 0 takes the nearest voxel, 1 is linear, and 3 is the cubic B-spline. By default it is
            0 for a mask and 1 for the rest. A mask is bool, what `read_mask` gives, the labels of
            any result, or whole numbers that are all from 0 to 16, or all 0 and 255.
        fill: The value of voxels that lie beyond the image.

    Returns:
        The image on the new grid. Order 0 keeps the dtype. The others give float32, or float64 for
        a float64 image.

    >>> scan = lk.Image(np.array([[0, 40], [0, 40]], np.int16), spacing=(2, 2))
    >>> lk.resample(scan, spacing=(2, 1)).array[0]
    array([ 0., 10., 30., 40.], dtype=float32)
    """
    if (spacing is None) == (like is None):
        raise ValueError("give either spacing= or like=")
    scan = _Scan(image, batch)
    grid = _with_spacing("image", scan.grid)
    if like is None:
        steps = check.each("spacing", spacing, len(scan.axes), "axis", check.positive)
        new = regridding.to_spacing(grid, scan.axes, steps)
    else:
        new = regridding.onto(grid, _checked_target(scan, like))
    shape: Extent = tuple([new.grid.shape[axis] for axis in new.axes])
    if math.prod(shape) > MAX_PIXELS:
        raise ValueError(
            f"the result would have shape {shape}, but one image may have at most "
            f"{MAX_PIXELS:,} pixels; give a larger spacing, in millimetres"
        )

    if order is None:
        order = 0 if _is_mask(scan) else 1
    is_nearest = check.one_of("order", order, (0, 1, 3)) == 0
    stack = scan.stack(backend, dtypes.PIXELS_AND_LABELS if is_nearest else dtypes.PIXELS)
    fill = _checked_fill(stack, fill, is_nearest)
    dtype = stack.framework.dtype(stack.data) if is_nearest else stack.real
    out = stack.framework.empty((stack.layout.count, *shape), dtype)
    images, target = (
        array[:, None] if array.ndim == len(new.mapping) else array for array in (stack.data, out)
    )
    mapping = stack.framework.table(new.mapping)
    stack.backend.run(sampling.resample, images, target, mapping, int(order), fill)
    return scan.result(stack, out, new.grid, new.axes, keeps_dtype=is_nearest)


def reorient(
    image: ArrayT, axes: str = "LPS", *, batch: bool = False, backend: BackendName = None
) -> ArrayT:
    """The same voxels in another storage order, by flips and transposes alone.

    Args:
        image: An `Image` with a geometry.
        axes: The side of the patient towards which x, y and z should run, as in ITK and nibabel. x
            is the array's last axis, so "LPS" gives axial slices from the feet up. An oblique scan
            comes as near as it can, and a slice takes the two letters that lie in its plane. In a
            MetaTensor x is the first spatial axis, as MONAI has it.

    Returns:
        A copy in row-major order, in which every voxel keeps its place in the scanner.

    >>> geometry = lk.Geometry((0, 0), (1, 1), (1, 0, 0, 1))
    >>> turned = lk.reorient(lk.Image([[1, 2], [3, 4]], geometry=geometry), "RAS")
    >>> turned.tolist(), turned.geometry.origin
    ([[4, 3], [2, 1]], (1.0, 1.0))
    """
    scan = _Scan(image, batch)
    if scan.grid is None or not scan.grid.is_placed:
        raise ValueError(
            "image has no geometry, so its orientation is unknown; use lesionkit.read(), or "
            "lesionkit.Image(image, geometry=...)"
        )
    letters = _checked_letters(axes, len(scan.axes))
    turn = turn_towards(
        scan.grid, letters[::-1] if monai.is_metatensor(image) else letters, scan.axes
    )
    grid = turn.of_grid(scan.grid)
    scan.array = turn.of_array(scan.array)
    stack = scan.stack(backend, dtypes.PIXELS_AND_LABELS)
    out = stack.empty(stack.framework.dtype(stack.data))
    stack.backend.run(layout.copy, stack.data, out)
    return scan.result(stack, out, grid._replace(source=new_source()), scan.axes, True)


class _Scan:
    """An image whose `axes` are to change. All its other axes together make a batch."""

    def __init__(self, image: Any, batch: bool) -> None:
        values, self.grid, self._place = opened(image, int(batch))
        self._image, self._framework = image, framework_of(values)
        self.array = self._framework.adopt("image", values)
        self.axes = [axis for axis in self.grid.axes if axis or not batch] if self.grid else []
        if self.grid and len(self.axes) < 2:
            raise ValueError(f"batch=True needs several images, but the shape is {self.grid.shape}")

    def stack(self, backend: BackendName, native: frozenset[Any]) -> Stack:
        if 0 in self.array.shape:
            raise ValueError(f"image is empty: its shape is {tuple(self.array.shape)}")
        images = self._framework.permute(self.array, _space_last(self.array.ndim, self.axes))
        images = images.reshape(-1, *images.shape[-len(self.axes) :])
        return Stack(images, True, backend, native=native, keeps_thin_axis=True, may_be_color=False)

    def result(
        self, stack: Stack, out: Array, grid: Grid, axes: Sequence[int], keeps_dtype: bool
    ) -> Any:
        framework, order = self._framework, _space_last(len(grid.shape), axes)
        if keeps_dtype and framework.dtype(out) != stack.dtype:
            out = dtypes.from_native(out, stack.dtype, framework)
        out = out.reshape([grid.shape[axis] for axis in order])
        if order != sorted(order):
            moved = framework.permute(out, np.argsort(order).tolist())
            out = framework.empty(grid.shape, framework.dtype(out))
            out[...] = moved
        result = self._place(framework.export(out), grid)
        return with_names_of(self._image, result) if keeps_dtype else result


def _space_last(ndim: int, axes: Sequence[int]) -> list[int]:
    return [*(axis for axis in range(ndim) if axis not in axes), *axes]


def _with_spacing(name: str, grid: Grid | None) -> Grid:
    if grid is not None and grid.spacing_problem:
        raise ValueError(grid.spacing_problem)
    if grid is None or grid.spacing is None:
        raise ValueError(
            f"{name} has no spacing; give it one with lesionkit.Image({name}, spacing=...)"
        )
    return grid


def _checked_target(scan: _Scan, like: ArrayLike) -> Grid:
    if not hasattr(like, "shape"):
        raise TypeError(f"like must be an Image, as lesionkit.read() gives, not {like!r:.80}")
    grid, target = _with_spacing("image", scan.grid), _with_spacing("like", opened(like).grid)
    if list(grid.axes) != scan.axes:
        raise ValueError("like= takes a volume as a whole; omit batch=True")
    if grid.is_placed != target.is_placed:
        has, lacks = ("image", "like") if grid.is_placed else ("like", "image")
        raise ValueError(
            f"{has} has a geometry and {lacks} has none, so where one lies in the other is "
            f"unknown; give spacing= instead, or lesionkit.Image({lacks}, geometry=...)"
        )
    return target


def _is_mask(scan: _Scan) -> bool:
    array, framework = scan.array, framework_of(scan.array)
    dtype = framework.dtype(array)
    if dtype.kind == "b" or (dtype.kind in "ui" and scan.grid and scan.grid.holds_labels):
        return True
    if dtype.kind not in "uif" or 0 in array.shape:
        return False
    # A few voxels show most scans for what they are.
    few = array[tuple([slice(n // 10, None, n // 5 + 1) for n in array.shape])]
    seen = set(few.ravel().tolist())
    if not (seen <= _SMALL_LABELS or seen <= {0, 255}):
        return False

    stack = scan.stack(None, dtypes.PIXELS_AND_LABELS)
    images, bounds = stack.data, value_ranges(stack, None, stack.data, None)
    low, high = float(bounds.min()), float(bounds.max())
    if low >= 0 and high == 255:
        return bool(((images == 0) | (images == 255)).all())
    if low < 0 or high > MOST_GUESSED_LABEL:
        return False
    return dtype.kind != "f" or bool((images == images.round()).all())


def _checked_fill(stack: Stack, fill: Any, keeps_dtype: bool) -> float:
    if not isinstance(fill, int | float | np.integer | np.floating | np.bool_):
        raise TypeError(f"fill must be a number, not {fill!r}")
    value = float(fill)
    if keeps_dtype and stack.dtype.kind != "f":
        if not value.is_integer():
            raise ValueError(f"fill is {fill}, which the image's {stack.dtype} cannot hold")
        make_room(stack, "fill", fill, value, value)
    return value


def _checked_letters(axes: Any, count: int) -> str:
    letters = axes.upper() if isinstance(axes, str) else ""
    worlds = {(RISING + FALLING).find(letter) % 3 for letter in letters}
    if not set(letters) <= set(RISING + FALLING) or not count <= len(worlds) == len(letters):
        raise ValueError(
            f"axes must have one letter each of L or R, P or A, and S or I, such as 'LPS', "
            f"not {axes!r}"
        )
    return letters
