"""What the chunked operations share."""

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from lesionkit.core.image import Image
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, Border, Extent


def stand_in(image: Array) -> Array:
    """A small array with the image's dtype, on which a call's arguments can be checked."""
    if any(np.isnan(image.shape)):
        raise ValueError("the Dask array's shape is unknown; call compute_chunk_sizes() on it")
    return np.ones([min(length, 17) for length in image.shape], image.dtype)


def changed(options: dict[str, Any], **changes: Any) -> dict[str, Any]:
    """Unlike `dict(options, ...)`, it keeps the values untyped, so they can be passed on."""
    return options | changes


def refuse(options: dict[str, Any], *names: str) -> None:
    for name in names:
        if options[name] is not None and options[name] is not False:
            raise ValueError(
                f"{name}= is not supported for a Dask array; use map_blocks, or compute() it"
            )


def as_gray_block(block: Array, axes: int) -> Image:
    """A thin chunk of a volume must not be taken for a colour picture."""
    return Image(block, (1.0,) * axes)


def mask_like(image: Array, mask: Array | None) -> Array:
    """True at the pixels that take part, in the image's chunks."""
    if mask is None:
        return da.isfinite(image)
    mask = mask.array if isinstance(mask, Image) else mask
    if tuple(np.shape(mask)) != image.shape:
        raise ValueError(
            f"mask has shape {np.shape(mask)}, but must match the image's {image.shape}"
        )
    return (da.asarray(mask).rechunk(image.chunks) != 0) & da.isfinite(image)


def reduce_chunks(
    summarize: Callable[..., Any], join: Callable[[Any, Any], Any], *arrays: Array
) -> Any:
    """Joins `summarize(position, *blocks)` of every chunk, in pairs, and computes the result."""
    blocks = [array.to_delayed() for array in arrays]
    parts = [
        delayed(summarize)(at, *(each[at] for each in blocks)) for at in np.ndindex(blocks[0].shape)
    ]
    while len(parts) > 1:
        pairs = [delayed(join)(*parts[i : i + 2]) for i in range(0, len(parts) - 1, 2)]
        parts = pairs + parts[2 * len(pairs) :]
    return parts[0].compute()


def value_range(image: Array, inside: Array) -> tuple[float, float] | None:
    """None if no pixel takes part."""
    low, high = reduce_chunks(
        _range_of, lambda a, b: (min(a[0], b[0]), max(a[1], b[1])), image, inside
    )
    return (low, high) if low <= high else None


def _range_of(position: Extent, block: Array, inside: Array) -> tuple[float, float]:
    if not inside.any():
        return np.inf, -np.inf
    stack = Stack(as_gray_block(block, block.ndim), False, None)
    low, high = stack.ranges(None, stack.data, stack.mask(inside))[0].tolist()
    return low, high


class Overlap:
    """Chunks with a halo from their neighbours. At the edges, operations add their own border."""

    def __init__(self, image: Array, halo: Extent, border: Border = "mirror") -> None:
        whole = {axis: -1 for axis, reach in enumerate(halo) if reach >= image.shape[axis]}
        chunks = image.rechunk(whole).chunks
        self.depth = {a: reach if len(chunks[a]) > 1 else 0 for a, reach in enumerate(halo)}
        self._chunks = tuple(
            da.overlap.ensure_minimum_chunksize(self.depth[a], c) for a, c in enumerate(chunks)
        )
        self._boundary = "periodic" if border == "wrap" else "none"

    def extend(self, array: Array) -> Array:
        return da.overlap.overlap(
            array.rechunk(self._chunks), self.depth, self._boundary, allow_rechunk=False
        )

    def trim(self, array: Array) -> Array:
        return da.overlap.trim_internal(array, self.depth, self._boundary)

    def core(self, position: Extent) -> list[tuple[int, int]]:
        """Where a chunk's own pixels start and stop within its extended block."""
        starts = [self.depth[axis] * (index > 0) for axis, index in enumerate(position)]
        return [
            (start, start + self._chunks[axis][position[axis]]) for axis, start in enumerate(starts)
        ]
