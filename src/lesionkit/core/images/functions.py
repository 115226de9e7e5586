"""NumPy's functions and ufuncs on images. One that is not named here gives a bare array."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lesionkit.core.images import joining
from lesionkit.core.images.base import OnGrid, bare, grid_of, placed
from lesionkit.core.images.pairing import call_paired, elementwise, paired

#: NumPy writes these on an array's methods and on indexing, which already look after the grid.
ON_METHODS = frozenset({
    np.flip, np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.reshape,
})  # fmt: skip
#: These too, but they first make their argument a NumPy array.
ON_HOST_METHODS = ON_METHODS | {
    np.fliplr, np.flipud, np.rot90, np.rollaxis, np.matrix_transpose, np.expand_dims,
    np.atleast_2d, np.atleast_3d, np.split, np.array_split, np.take, np.astype,
    np.sum, np.prod, np.mean, np.std, np.var, np.min, np.max, np.amin, np.amax, np.ptp,
    np.any, np.all, np.argmin, np.argmax,
}  # fmt: skip
_ELEMENTWISE = frozenset({
    np.where, np.clip, np.round, np.around, np.fix, np.nan_to_num, np.isclose, np.isposinf,
    np.isneginf, np.real, np.imag, np.copy, np.copyto, np.putmask,
})  # fmt: skip
_BLANKS = frozenset({np.empty_like, np.zeros_like, np.ones_like, np.full_like})
#: These pair their arguments voxel by voxel, but give no image.
_PAIRING = frozenset({np.average, np.extract, np.place, np.histogram, np.vdot})
#: Elementwise in their first argument; the others are tables.
_LOOK_UPS = frozenset({np.isin, np.digitize, np.interp})


def call_function(
    function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]
) -> Any:
    gives_indices = function is np.where and len(args) == 1
    if function in _ELEMENTWISE and not gives_indices and options.get("subok", True):
        return elementwise(function, *args, **options)
    if function in _PAIRING:
        return call_paired(function, args, options)
    result = function(*map(_bare_argument, args), **bare(options))
    if not args or options.get("out") is not None:
        return result
    if function in _BLANKS and options.get("subok", True) and (grid := grid_of(args[0])):
        return placed(result, grid._replace(holds_labels=False).broadcast(result.shape))
    if function in _LOOK_UPS:
        return placed(result, grid_of(args[0]))
    if function in (np.concatenate, np.stack):
        axis = args[1] if len(args) > 1 else options.get("axis", 0)
        join = joining.stacked if function is np.stack else joining.concatenated
        return result if axis is None else placed(result, join(list(map(grid_of, args[0])), axis))
    if function is np.pad and (grid := grid_of(args[0])):
        widths = args[1] if len(args) > 1 else options["pad_width"]
        if not isinstance(widths, dict):
            starts = (-np.broadcast_to(widths, (result.ndim, 2))[:, 0].astype(int)).tolist()
            return placed(result, grid.viewed(result.shape, range(result.ndim), starts))
    return result


def _bare_argument(value: Any) -> Any:
    """An image left in any kind of sequence would bring NumPy back here for ever."""
    is_objects = type(value) is np.ndarray and value.dtype == object and value.ndim > 0
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes | range)
    if (is_objects or is_sequence) and any(isinstance(item, OnGrid) for item in value):
        return tuple(bare(list(value))) if isinstance(value, tuple) else bare(list(value))
    return bare(value)


def call_ufunc(ufunc: np.ufunc, method: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    if method == "__call__" and ufunc.signature is None:
        return elementwise(ufunc, *args, **options)
    grid = None
    if method == "reduce":
        (array, where), grid = paired([args[0], options.get("where")])
        args, options = [array], options | ({"where": where} if "where" in options else {})
    result = getattr(ufunc, method)(*bare(tuple(args)), **bare(options))
    if "out" in options:
        return options["out"][0] if len(options["out"]) == 1 else options["out"]
    if grid is None or np.ndim(result) < 2:
        return result
    return placed(result, grid.reduced(options.get("axis", 0), result.shape))
