"""Runs resolved calls: at once on an array in memory, and lazily on the chunks of a Dask array."""

import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.calls import LocalCall
from lesionkit.core.companions import framework_beside, turn_onto_stack
from lesionkit.core.frameworks.host import NUMPY
from lesionkit.core.images.opening import opened
from lesionkit.core.layout import Layout
from lesionkit.core.parameters import refuse_on_dask
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array


def run_filter(
    stack: Stack,
    calls: Sequence[LocalCall],
    out: Any,
    keeps_order: bool = False,
    keeps_channels: bool = True,
) -> Any:
    """An image with the caller's shape and dtype, and with `keeps_order` its memory order."""
    framework, data, grid = stack.framework, stack.data, stack.grid
    layout = stack.layout if keeps_channels else stack.layout.gray
    if framework.is_lazy:
        refuse_on_dask(stack, out=out)
        return stack.elsewhere(_chunked().filtered(data, calls, layout), grid)

    native = framework.dtype(data)
    target = None if out is None else _checked_out(stack, layout, out)
    if target is not None and _can_fill_directly(stack, target):
        result, filled = target, layout.for_backend(target, framework)
    elif keeps_order:
        filled = framework.empty_like(data, native)
        result = layout.for_caller(filled)
    else:
        result = framework.empty(layout.given, native)
        filled = layout.for_backend(result, framework)
    _fill(calls, data, filled)

    if native != stack.dtype:
        result = dtypes.from_native(result, stack.dtype, framework)
    if target is not None:
        if result is not target:
            target[...] = result
        return out
    if grid is not None and not keeps_channels and stack.layout.channel_axis is not None:
        grid = grid.without(stack.layout.channel_axis)
    return stack.elsewhere(result, grid)


def run_maps(stack: Stack, call: LocalCall, dtype: Any, channels: int) -> Array:
    """Images shaped (count, channels, *shape)."""
    if stack.framework.is_lazy:
        return _chunked().mapped(stack.data, call, np.dtype(dtype), channels)
    maps = stack.empty(dtype, channels)
    _fill([call], stack.data, maps)
    return maps


def _fill(calls: Sequence[LocalCall], images: Array, out: Array) -> None:
    for call in calls:
        mask, table, part = call.mask, call.table, call.part
        if part is ...:
            call.fill(images, mask, table, out)
        else:
            mask, table = (None if array is None else array[part] for array in (mask, table))
            call.fill(images[part], mask, table, out[part])


def _chunked() -> Any:
    return importlib.import_module("lesionkit.core.chunked.local")


def _checked_out(stack: Stack, layout: Layout, out: Any) -> Array:
    if not hasattr(out, "shape"):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    framework, target = stack.framework, out
    if type(out) is not np.ndarray or framework is not NUMPY:
        target, grid, _ = opened(out, int(layout.batch) + (layout.channel_axis is not None))
        own = framework_beside(stack, "out", target)
        target = own.adopt_output(target)
        if own.xp is not framework.xp:
            target = framework.xp.from_dlpack(target)
        if turn_onto_stack(stack, "out", grid):
            raise ValueError(
                "out is stored in another order than the image; make it with np.empty_like(image)"
            )
    dtype = framework.dtype(target)
    if tuple(target.shape) != layout.given or dtype != stack.dtype:
        raise ValueError(
            f"out has shape {tuple(target.shape)} and dtype {dtype}, but the result has shape "
            f"{layout.given} and dtype {stack.dtype}"
        )
    if not framework.can_write(target):
        raise ValueError("out is read-only, or repeats its pixels; pass a writable array")
    return target


def _can_fill_directly(stack: Stack, target: Array) -> bool:
    framework = stack.framework
    return (
        framework.dtype(stack.data) == stack.dtype
        and framework.is_aligned(target)
        and not framework.may_overlap(target, stack.data)
    )
