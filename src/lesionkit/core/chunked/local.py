"""Runs a `LocalCall` lazily on overlapping chunks."""

import functools
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.calls import LocalCall
from lesionkit.core.chunked.chunks import Overlap, native
from lesionkit.core.frameworks.host import NUMPY
from lesionkit.core.layout import Layout
from lesionkit.core.types import Array


def filtered(images: Any, calls: Sequence[LocalCall], layout: Layout) -> Any:
    """In the caller's shape and dtype."""
    parts = [_run(images, call, images.dtype, None) for call in calls]
    result = layout.for_caller(parts[0] if len(parts) == 1 else da.concatenate(parts))
    if layout.channel_axis is None:
        return result
    return da.moveaxis(result, 1 if layout.batch else 0, layout.channel_axis)


def mapped(images: Any, call: LocalCall, dtype: np.dtype[Any], channels: int) -> Any:
    return _run(images, call, dtype, channels)


def _run(images: Any, call: LocalCall, dtype: np.dtype[Any], channels: int | None) -> Any:
    images = images[call.part]
    has_channels = images.ndim > len(call.halo) + 1
    unsplit = [1] if has_channels else []
    if call.whole_rows:
        unsplit.append(images.ndim - 1)
    if any(images.numblocks[axis] > 1 for axis in unsplit):
        images = images.rechunk({a: -1 if a in unsplit else "auto" for a in range(images.ndim)})

    overlap = Overlap(images, call.halo, call.border)
    blocks = overlap.extend(images)
    masks = overlap.extend(None if call.mask is None else call.mask[call.part])
    # Each chunk gets the numbers of its images, and with them its rows of the table.
    numbers = da.arange(len(images), chunks=blocks.chunks[:1])
    table = None if call.table is None else call.table[call.part]
    fill = functools.partial(_fill, call.fill, table, dtype, channels)
    new_axis = {} if channels is None else {"c": channels}
    axes = "n" + "wzyx"[5 - blocks.ndim :]
    out_axes = "n" + "".join(new_axis) + axes[1:]
    result = da.blockwise(
        fill, out_axes, blocks, axes, masks, None if masks is None else axes, numbers, "n",
        new_axes=new_axis, meta=np.empty((0,) * len(out_axes), dtype), align_arrays=False,
    )  # fmt: skip
    return overlap.trim(result)


def _fill(
    fill: Any,
    table: Array | None,
    dtype: np.dtype[Any],
    channels: int | None,
    block: Array,
    mask: Array | None,
    numbers: Array,
) -> Array:
    images = native(block)
    rows = None if table is None else table[numbers]
    if channels is not None:
        maps = np.empty((len(images), channels, *images.shape[1:]), dtype)
        fill(images, mask, rows, maps)
        return maps
    out = np.empty(images.shape, images.dtype)
    fill(images, mask, rows, out)
    return out if out.dtype == dtype else dtypes.from_native(out, dtype, NUMPY)
