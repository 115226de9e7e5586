"""An image that is a Dask array. Its chunks are bare, and computing it gives an `Image`."""

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.core.images import transport
from lesionkit.core.images.base import OnGrid, grid_of, placed
from lesionkit.core.images.foreign import ForeignImage, keeping_the_grid
from lesionkit.core.images.joining import lie_alike


class DaskImage(ForeignImage, da.Array):  # type: ignore[misc]
    @classmethod
    def _holding(cls, array: Any) -> "DaskImage":
        return cls(array.dask, array.name, array.chunks, meta=array._meta)

    @property
    def array(self) -> Any:
        return da.Array(self.dask, self.name, self.chunks, meta=self._meta)

    def __dask_postcompute__(self) -> Any:
        finalize, args = super().__dask_postcompute__()
        return _then_placed, (finalize, args, grid_of(self))

    def __dask_postpersist__(self) -> Any:
        rebuild, args = self.array.__dask_postpersist__()
        return _then_placed, (rebuild, args, grid_of(self))

    astype, copy, rechunk = map(keeping_the_grid, ("astype", "copy", "rechunk"))


def _then_placed(
    parts: Any, make: Callable[..., Any], args: Any, grid: Grid | None, **options: Any
) -> Any:
    return placed(make(parts, *args, **options), grid)


def cut_from_an_image(array: Any) -> tuple[Any, Grid | None]:
    """Opens a Dask array whose chunks are images, as `da.from_array(scan)` makes.

    Dask may since have sliced or shuffled it, so the first and the last chunk are asked.
    """
    if not isinstance(array._meta, OnGrid) or np.isnan(array.shape).any():
        return array, None
    transport.introduce(type(array._meta))
    corners = (array.blocks[(end,) * array.ndim] for end in (0, -1))
    first, last = map(grid_of, da.compute(*corners))
    chunks = array.map_blocks(np.asarray, meta=np.asarray(array._meta))
    if first is None or last is None:
        return chunks, None
    axes = range(array.ndim)
    whole = first.viewed(array.shape, axes)
    expected = whole.viewed(last.shape, axes, np.subtract(array.shape, last.shape).tolist())
    return chunks, whole if lie_alike(last, expected) else whole.unplaced()
