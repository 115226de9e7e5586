"""Arithmetic, comparison and masking between images.

Views of one image pair index by index, as arrays do, so `scan[1:] - scan[:-1]` is a difference.
Other images pair by place: one is turned if that brings it onto the other, and else it is an error.
"""

from collections.abc import Callable, Sequence
from typing import Any

from lesionkit.core.grid import Grid
from lesionkit.core.images.base import OnGrid, bare, grid_of, placed
from lesionkit.core.turns import different_grids, long_axes, spacings_agree, turn_onto


def paired(operands: Sequence[Any], may_differ: bool = False) -> tuple[list[Any], Grid | None]:
    """The operands as bare arrays in the first image's order, and the grid that they share.

    With `may_differ`, images on different grids pair index by index, and are no error.
    """
    arrays = [bare(operand) for operand in operands]
    grids = {i: grid for i, operand in enumerate(operands) if (grid := grid_of(operand))}
    if not grids:
        return arrays, None
    leader = max(grids.values(), key=_how_much_is_known)
    is_shared = True
    for i, grid in grids.items():
        if grid is leader or 0 in grid.shape or len(long_axes(grid)) != len(long_axes(leader)):
            continue
        if not (grid.is_placed and leader.is_placed):
            is_shared &= spacings_agree(grid, leader)
            continue
        turn = turn_onto(grid, leader)
        if turn is not None and turn.changes_nothing:
            continue
        if grid.source == leader.source:
            is_shared = False
        elif turn is not None:
            arrays[i] = turn.of_array(arrays[i])
        elif may_differ:
            is_shared = False
        else:
            raise different_grids("b", grid, "a", leader)
    if not is_shared:
        return arrays, None
    labels = [i for i, grid in grids.items() if grid.holds_labels]
    if labels:
        only_labels = all(i in labels or _is_no_picture(array) for i, array in enumerate(arrays))
        leader = leader._replace(holds_labels=only_labels)
    for grid in grids.values():
        if leader.color_axis is None and grid.color_axis is not None:
            leader = leader._replace(color_axis=grid.color_axis)
    return arrays, leader


def elementwise(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Calls a function whose result at each voxel depends on that voxel of its arguments."""
    out = options.pop("out", None)
    targets = () if out is None else out if isinstance(out, tuple) else (out,)
    arrays, grid = paired([*targets, *args, *options.values()])
    options = dict(zip(options, arrays[len(targets) + len(args) :], strict=True))
    if targets:
        options["out"] = tuple(arrays[: len(targets)]) if isinstance(out, tuple) else arrays[0]
    result = function(*arrays[len(targets) : len(targets) + len(args)], **options)

    def finished(array: Any, target: Any = None) -> Any:
        if target is not None:
            return target
        if grid is None or not hasattr(array, "shape"):
            return array
        return placed(array, grid.broadcast(tuple(array.shape)))

    if isinstance(result, tuple):
        return tuple(map(finished, result, targets or [None] * len(result)))
    return finished(result, *targets)


def call_paired(function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]) -> Any:
    """The result is bare."""
    arrays, _ = paired([*args, *options.values()])
    return function(*arrays[: len(args)], **dict(zip(options, arrays[len(args) :], strict=True)))


def index_for(image: OnGrid, index: Any) -> Any:
    """A mask that serves as an index is paired with the image, as an operand is."""
    if isinstance(index, tuple):
        return tuple([index_for(image, part) for part in index])
    if not isinstance(index, OnGrid):
        return index
    return paired([image, index])[0][1] if "bool" in str(index.array.dtype) else index.array


def assign(image: OnGrid, index: Any, value: Any) -> None:
    """A patch may be pasted anywhere. What lies in that very place is turned to fit."""
    index, grid = index_for(image, index), grid_of(value)
    if grid is not None and grid.is_placed:
        (_, value), _ = paired([image._indexed(index), value], may_differ=True)
    image.array[index] = bare(value)


def _is_no_picture(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 0 or "bool" in str(value.dtype)


def _how_much_is_known(grid: Grid) -> tuple[int, bool, bool]:
    return len(long_axes(grid)), grid.is_placed, grid.spacing is not None
