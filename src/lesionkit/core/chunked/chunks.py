"""Cutting Dask arrays into chunks that can be worked on alone, and adding up their results."""

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from lesionkit.core import dtypes
from lesionkit.core.frameworks.host import NUMPY
from lesionkit.core.types import Array, Border, Extent


def native(block: Array) -> Array:
    """A chunk in a dtype that the kernels take."""
    return dtypes.to_native("image", block, NUMPY, dtypes.PIXELS)


def reduce_chunks(
    summarize: Callable[[Extent, Array, Array | None], Any],
    join: Callable[[Any, Any], Any],
    image: Any,
    mask: Any,
) -> Any:
    """Joins `summarize(position, block, mask)` of every chunk, in pairs, and computes that."""
    blocks = image.to_delayed()
    masks = np.full(blocks.shape, None) if mask is None else mask.rechunk(image.chunks).to_delayed()
    parts = [delayed(summarize)(at, blocks[at], masks[at]) for at in np.ndindex(blocks.shape)]
    while len(parts) > 1:
        pairs = [delayed(join)(*parts[i : i + 2]) for i in range(0, len(parts) - 1, 2)]
        parts = pairs + parts[2 * len(pairs) :]
    return parts[0].compute()


class Overlap:
    """Chunks with a halo from their neighbours. At the edges, operations add their own border."""

    def __init__(self, image: Any, halo: Extent, border: Border = "mirror") -> None:
        """`halo` is for the last axes."""
        halo = (0,) * (image.ndim - len(halo)) + halo
        whole = {axis: -1 for axis, reach in enumerate(halo) if reach >= image.shape[axis]}
        chunks = image.rechunk(whole).chunks
        self.depth = {a: reach if len(chunks[a]) > 1 else 0 for a, reach in enumerate(halo)}
        self._chunks = tuple(
            da.overlap.ensure_minimum_chunksize(max(self.depth[a], 1), c)
            for a, c in enumerate(chunks)
        )
        self._boundary = "periodic" if border == "wrap" else "none"

    def extend(self, array: Any) -> Any:
        if array is None:
            return None
        return da.overlap.overlap(
            array.rechunk(self._chunks), self.depth, self._boundary, allow_rechunk=False
        )

    def trim(self, array: Any) -> Any:
        """`array` may have gained a channel axis."""
        added = array.ndim - len(self.depth)
        depth = {axis + added: reach for axis, reach in self.depth.items() if axis > 0}
        return da.overlap.trim_internal(array, depth, self._boundary)

    def core(self, position: Extent) -> list[tuple[int, int]]:
        """Where a chunk's own pixels start and stop within its extended block."""
        starts = [self.depth[axis] if index > 0 else 0 for axis, index in enumerate(position)]
        return [
            (start, start + self._chunks[axis][position[axis]]) for axis, start in enumerate(starts)
        ]
