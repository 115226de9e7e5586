"""Co-occurrence counts and maps on overlapping chunks, binned over the whole image's range."""

import functools
import operator
from typing import Any

import dask.array as da
import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.chunked.chunks import (
    Overlap,
    as_gray_block,
    changed,
    mask_like,
    reduce_chunks,
    refuse,
    stand_in,
    value_range,
)
from lesionkit.core.types import Array, Extent
from lesionkit.ops import texture
from lesionkit.ops.texture.options import checked_offsets, feature_request
from lesionkit.reference.texture import describe_matrices


def _binned_as_a_whole(image: Array, options: dict[str, Any]) -> tuple[Array, dict[str, Any]]:
    """The pixels that take part, and the options for a chunk."""
    refuse(options, "batch")
    inside, options = mask_like(image, options["mask"]), changed(options, mask=None)
    if options["value_range"] is None:
        low, high = value_range(image, inside) or (0, 0)
        options["value_range"] = (low, high if high > low else np.nextafter(low + 1e-30, np.inf))
    return inside, options


def _count(
    overlap: Overlap, options: dict[str, Any], position: Extent, block: Array, inside: Array
) -> Array:
    """The pairs that start in the chunk: those in its box, widened along the offset."""
    counts = []
    for offset in options["offsets"]:
        spans = zip(overlap.core(position), offset, strict=True)
        box = tuple(
            slice(max(start + min(d, 0), 0), stop + max(d, 0)) for (start, stop), d in spans
        )
        own = changed(options, offsets=[offset], mask=inside[box])
        counts.append(texture.glcm(as_gray_block(block[box], block.ndim), **own)[0])
    return np.stack(counts)


def glcm(image: Array, **options: Any) -> Array:
    texture.glcm(stand_in(image), **changed(options, mask=None, batch=False))
    inside, options = _binned_as_a_whole(image, options)
    options["offsets"] = offsets = checked_offsets(options["offsets"], image.ndim)
    overlap = Overlap(image, tuple(np.abs(offsets).max(axis=0).tolist()))
    count_block = functools.partial(_count, overlap, options)
    return reduce_chunks(count_block, operator.add, overlap.extend(image), overlap.extend(inside))


def glcm_features(image: Array, features: Any, aggregate: Any, **options: Any) -> dict[str, Any]:
    unsupported = ("slice_axis", "merge_slices", "labels")
    refuse(options, *unsupported)
    names, request = feature_request(features, aggregate)
    counts = glcm(
        image, **{name: value for name, value in options.items() if name not in unsupported}
    )
    values = describe_matrices(counts, False, counts.shape[-1], request)
    return dict(zip(names, values.T if values.ndim == 2 else values.tolist(), strict=True))


def _maps(options: dict[str, Any], block: Array, inside: Array) -> Array:
    maps = texture.glcm_maps(as_gray_block(block, block.ndim), **changed(options, mask=inside))
    return np.stack(list(maps.values()))


def glcm_maps(image: Array, **options: Any) -> dict[str, Array]:
    small = stand_in(image)
    names = list(texture.glcm_maps(small, **changed(options, mask=small == 0, batch=False)))
    inside, options = _binned_as_a_whole(image, options)
    halo = check.each("window", options["window"], image.ndim, "axis", check.radius_of_size)
    overlap = Overlap(image, halo, options["border"])
    blocks = overlap.extend(image)
    maps = da.map_blocks(
        functools.partial(_maps, options),
        blocks,
        overlap.extend(inside),
        new_axis=0,
        chunks=((len(names),), *blocks.chunks),
        dtype=np.float32,
    )
    return {name: overlap.trim(maps[f]) for f, name in enumerate(names)}
