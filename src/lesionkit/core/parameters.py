"""Arguments whose meaning depends on the image: spacings, value ranges, and one value per image."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.companions import beside
from lesionkit.core.frameworks import framework_of
from lesionkit.core.images.opening import opened
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, Spacing
from lesionkit.reference import levels
from lesionkit.reference.records import BoundsColumn


def spacing_of(stack: Stack, spacing: Spacing) -> tuple[float, ...] | None:
    """Along each of the stack's axes: the caller's, else the image's own."""
    if spacing is not None:
        return stack.layout.per_axis("spacing", spacing, check.positive)
    grid = stack.grid
    if grid is None:
        return None
    if grid.spacing_problem:
        raise ValueError(grid.spacing_problem)
    if grid.spacing is None or grid.axes == stack.layout.directions:
        return grid.spacing
    for axis in stack.layout.directions:
        if axis not in grid.axes and grid.shape[axis] > 1:
            raise ValueError(
                f"the image has shape {grid.shape}, but no spacing along axis {axis}; pass "
                "batch=True if that axis holds separate images, or else give spacing="
            )
    steps = dict(zip(grid.axes, grid.spacing, strict=True))
    return tuple([steps.get(axis, 1.0) for axis in stack.layout.directions])


def shared_spacing(stack: Stack, spacing: Spacing, other: Any) -> Spacing:
    """What to pass as `spacing` when the call's second array may be the one that states it."""
    if spacing is not None or type(other) is np.ndarray or (stack.grid and stack.grid.spacing):
        return spacing
    grid = opened(other, int(stack.layout.batch)).grid
    if grid is None or grid.spacing is None:
        return None
    return grid.spacing[-len(stack.layout.space) :]


def thickness_of(stack: Stack, spacing: Spacing) -> float | None:
    """The spacing along the axis of length 1 that the stack has dropped, if one is stated."""
    thin = stack.layout.thin_axis
    if thin is None:
        return None
    if spacing is not None:
        steps = np.ravel(spacing).tolist()
        return {1: steps[0], 3: steps[thin % len(steps)]}.get(len(steps))
    grid, axis = stack.grid, stack.layout.space[thin]
    if grid is None or grid.spacing is None or axis not in grid.axes:
        return None
    return grid.spacing[grid.axes.index(axis)]


def in_pixels(lengths: tuple[float, ...], spacing: tuple[float, ...] | None) -> tuple[float, ...]:
    if spacing is None:
        return lengths
    return tuple([length / step for length, step in zip(lengths, spacing, strict=True)])


def per_image(stack: Stack, name: str, value: Any, checked: Callable[[str, Any], float]) -> Array:
    """A table of one number per image. One that is on the GPU already stays there, unread."""
    count = stack.layout.count
    if not check.is_scalar(value):
        if not stack.layout.batch:
            raise TypeError(f"{name} must be one number unless batch=True, not {value!r}")
        if not framework_of(value).on_host and tuple(value.shape) == (count,):
            return stack.framework.table(beside(stack, name, value))
    return stack.framework.table(check.each(name, value, count, "image", checked))


def require_ordered(low_name: str, low: Any, high_name: str, high: Any) -> None:
    """Values that are on the GPU are not read."""
    if type(low) in (int, float) and type(high) in (int, float):
        ordered = low <= high
    else:
        on_host = framework_of(low).on_host and framework_of(high).on_host
        ordered = not on_host or np.all(np.asarray(low) <= np.asarray(high))
    if not ordered:
        raise ValueError(f"{low_name} must not exceed {high_name}, but they are {low} and {high}")


def value_ranges(stack: Stack, value_range: Any, images: Array, mask: Array | None) -> Array:
    """A table of (low, high) for each of `images`: the caller's, or that inside the mask."""
    ranges = stack.framework.empty((len(images), BoundsColumn.COUNT), np.float64)
    if value_range is None:
        stack.backend.run(levels.value_range, images, mask, ranges)
        return ranges
    if check.is_scalar(value_range) or len(value_range) != 2:
        raise ValueError(f"value_range must be (low, high), not {value_range!r}")
    low, high = (check.number("value_range", end) for end in value_range)
    if low >= high:
        raise ValueError(f"value_range must rise from low to high, not {value_range!r}")
    ranges[:, BoundsColumn.LOW], ranges[:, BoundsColumn.HIGH] = low, high
    return ranges


def make_room(stack: Stack, name: str, value: Any, low: float, high: float) -> None:
    """Integers that were narrowed to run natively must still hold results from `low` to `high`."""
    if not dtypes.holds(stack.dtype, low, high):
        raise ValueError(f"{name} is {value}, which the image's {stack.dtype} cannot hold")
    if not dtypes.holds(stack.framework.dtype(stack.data), low, high):
        stack.data = stack.framework.astype(stack.data, np.float64)


def refuse_on_dask(stack: Stack, **options: Any) -> None:
    """For the options of an operation that need the whole image at once."""
    if not stack.framework.is_lazy:
        return
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                f"{name}= is not supported for a Dask array; use map_blocks, or compute() it"
            )


def require_pixels(stack: Stack, inside: Array | None, answer: Array) -> None:
    """Backends answer zero for an image with no usable pixel; only then is it looked at again."""
    if stack.layout.batch or not stack.framework.on_host or answer.item(-1) != 0:
        return
    if inside is not None and not inside.any():
        raise ValueError("mask is empty: it has no non-zero pixel")
    if stack.data.dtype.kind == "f":
        usable = np.isfinite(stack.channels).all(axis=1)
        if inside is None and not usable.any():
            raise ValueError("image has only NaN or infinity")
        if inside is not None and not (usable & (inside != 0)).any():
            raise ValueError("image has only NaN or infinity inside mask")
