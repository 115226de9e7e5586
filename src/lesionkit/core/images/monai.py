"""MONAI's MetaTensor, whose affine takes its spatial indices, in order, to RAS or LPS."""

from typing import Any

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import Grid
from lesionkit.core.images import joining

_CUT_BY_HAND = (
    "this MetaTensor was indexed or transposed, which MONAI does not record in its affine; use "
    "MONAI's transforms, or cut lesionkit.Image(tensor) instead"
)


def is_metatensor(value: Any) -> bool:
    return hasattr(value, "as_tensor") and hasattr(value, "applied_operations")


def grid_of_tensor(tensor: Any, other_axes: int) -> Grid | None:
    """`other_axes` is how many axes the call takes for images and channels."""
    shape, affine = tuple(tensor.shape), tensor.affine.numpy(force=True)
    if affine.ndim == 2:
        grid = _grid(shape, affine, tensor.meta, other_axes)
        if grid is not None and _was_cut_by_hand(tensor, affine, grid):
            return grid._replace(spacing=None, spacing_problem=_CUT_BY_HAND).unplaced()
        return grid
    if len(affine) != shape[0]:
        return None
    grids = [_grid(shape[1:], each, tensor.meta, max(other_axes - 1, 0)) for each in affine]
    return joining.concatenated([grid and grid.with_axis(0, 1) for grid in grids], 0)


def tensor_like(source: Any, own: Grid, array: Any, grid: Grid | None) -> Any:
    """A result as a MetaTensor with a copy of its source's metadata, and the affine of `grid`."""
    result = type(source)(array).copy_meta_from(source)
    if grid is None or grid.placement is None or own.placement is None:
        return result
    if grid.placement != own.placement:
        # The change is applied to the source's affine, which may be one for each image.
        change = np.linalg.solve(_matrix(own), _matrix(grid))
        if source.affine.shape[-1] == 3:
            change = change[np.ix_((0, 1, 3), (0, 1, 3))]
        result.affine = source.affine @ source.affine.new_tensor(change)
    return result


def _grid(shape: tuple[int, ...], affine: Any, meta: Any, other_axes: int) -> Grid | None:
    axes = _spatial_axes(shape, len(affine) - 1, meta, other_axes)
    if len(axes) < 2:
        return None
    size = min(len(affine) - 1, 3)
    is_lps = "LPS" in str(meta.get("space"))
    to_lps = np.array([1, 1, 1] if is_lps else [-1, -1, 1])[:size, None]
    steps = affine[:size, _columns(len(axes), size)] * to_lps
    geometry = Geometry.from_steps(affine[:size, -1:] * to_lps, steps)
    is_color = len(axes) == 2 and len(shape) == 3 and axes == (0, 1) and shape[2] in (3, 4)
    grid = Grid(shape, axes, color_axis=2 if is_color else None).at(geometry, is_placed=True)
    # A picture, and a tensor that was given no affine, get one of 1 mm that nothing stated.
    is_default = "format" in meta or np.array_equal(affine, np.eye(len(affine)))
    if is_default and "original_affine" not in meta:
        return grid._replace(spacing=None, is_placed=False)
    return grid


def _was_cut_by_hand(tensor: Any, affine: Any, grid: Grid) -> bool:
    """Its shape has changed since it was loaded, yet its affine has not, and no transform ran."""
    loaded, original = (tensor.meta.get(key) for key in ("spatial_shape", "original_affine"))
    if loaded is None or original is None or tensor.applied_operations:
        return False
    is_whole = [n for n in np.ravel(loaded).tolist() if n > 1] == [n for n in grid.lengths if n > 1]
    return not is_whole and np.array_equal(np.asarray(original), affine)


def _spatial_axes(shape: tuple[int, ...], most: int, meta: Any, other_axes: int) -> tuple[int, ...]:
    """MONAI puts channels first, though a tensor that was only loaded has them last or has none."""
    loaded = tuple(np.atleast_2d(meta.get("spatial_shape", ()))[0].tolist())
    count = len(loaded) or len(shape) - max(other_axes, int(shape[0] == 1))
    count = min(max(count, 2), most, 3, len(shape))
    first = 0 if loaded == shape[:count] != shape[-count:] else len(shape) - count
    return tuple(range(first, first + count))


def _columns(count: int, size: int) -> list[int]:
    """A geometry starts with the last spatial axis, and an affine with the first."""
    return [*reversed(range(count)), *range(count, size)]


def _matrix(grid: Grid) -> Any:
    assert grid.placement
    geometry, matrix = grid.placement.in_3d(), np.eye(4)
    matrix[:3, :3] = geometry.steps()[:, _columns(len(grid.axes), 3)]
    matrix[:3, 3] = geometry.origin
    return matrix
