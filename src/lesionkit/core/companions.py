"""The other arrays of a call: masks, labels and second images."""

from typing import Any

import numpy as np

from lesionkit.core import dtypes, turns
from lesionkit.core.frameworks import framework_of
from lesionkit.core.frameworks.host import NUMPY, Framework
from lesionkit.core.grid import Grid
from lesionkit.core.images.opening import opened
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike


def mask_of(stack: Stack, mask: ArrayLike | None) -> Array | None:
    return None if mask is None else matching(stack, "mask", mask, dtypes.MASKS)


def matching(stack: Stack, name: str, array: ArrayLike, native: frozenset[Any]) -> Array:
    """Another array over the same pixels, shaped (count, *shape). One image may serve for all."""
    values: Any = array
    if type(array) is not np.ndarray or stack.framework is not NUMPY:
        values, grid, _ = opened(array, int(stack.layout.batch))
        values = beside(stack, name, values)
        if turn := turn_onto_stack(stack, name, grid):
            values = turn.of_array(values)

    layout, given = stack.layout.gray, tuple(values.shape)
    values = dtypes.to_native(name, values, stack.framework, native)
    if given == layout.given:
        return layout.for_backend(values, stack.framework)
    full = (layout.count, *layout.shape)
    if given == layout.single or _differs_by_short_axes(given, layout.single):
        return stack.framework.broadcast(values.reshape(layout.shape), full)
    if _differs_by_short_axes(given, layout.given):
        return values.reshape(full)
    raise ValueError(f"{name} has shape {given}, but must match the image's {layout.given}")


def beside(stack: Stack, name: str, array: Any) -> Array:
    """A bare array as the image's framework holds it. It must lie on the same device."""
    if type(array) is np.ndarray and stack.framework is NUMPY:
        return array
    framework = framework_beside(stack, name, array)
    adopted = framework.adopt(name, array)
    if stack.framework.is_lazy:
        return stack.framework.adopt(name, adopted)
    return (
        adopted if framework.xp is stack.framework.xp else stack.framework.xp.from_dlpack(adopted)
    )


def framework_beside(stack: Stack, name: str, array: Any) -> Framework:
    framework = framework_of(array, stack.framework.is_lazy)
    if framework.place != stack.framework.place:
        raise ValueError(
            f"the image is in {stack.framework.place} but {name} is in {framework.place}; "
            f"move {name} to the image's device first"
        )
    return framework


def turn_onto_stack(stack: Stack, name: str, grid: Grid | None) -> turns.Turn | None:
    """What an array needs to lie as the stack's images do, if anything."""
    target, layout = stack.grid, stack.layout
    if grid is None or target is None or grid is target:
        return None
    if layout.channel_axis in target.axes and len(grid.shape) < len(target.shape):
        target = target.without(layout.channel_axis)
    if layout.batch and 0 in target.axes and len(grid.axes) < len(target.axes):
        target = target.without(0)  # one slice serves for all
        if grid.is_placed and target.is_placed:
            target = turns.through(target, grid)
    return turns.turn_to_match(name, grid, target, layout.name)


def _differs_by_short_axes(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Of two 2-D shapes, a row is still not a column."""
    is_alike = [n for n in shape if n != 1] == [n for n in other if n != 1]
    return is_alike and min(len(shape), len(other)) >= 2 and len(shape) + len(other) > 4
