"""Co-occurrence counts, added up over overlapping chunks."""

import functools
from typing import Any

import numpy as np

from lesionkit.core.backends import Backend
from lesionkit.core.chunked.chunks import Overlap, native, reduce_chunks
from lesionkit.core.types import Array, Extent
from lesionkit.reference import texture as reference
from lesionkit.reference.records import BinsColumn, FeatureRequest, Pairing


def glcm(backend: Backend, images: Any, mask: Any, pairing: Pairing, out: Array) -> None:
    for i in range(len(images)):
        out[i] = _counts(backend, images, mask, pairing, i)


def glcm_features(
    backend: Backend, images: Any, mask: Any, pairing: Pairing, request: FeatureRequest, out: Array
) -> None:
    for i in range(len(images)):
        counts = _counts(backend, images, mask, pairing, i)
        out[i] = reference.describe_matrices(
            counts, False, pairing.bins[i, BinsColumn.LEVELS], request
        )


def _counts(backend: Backend, images: Any, mask: Any, pairing: Pairing, i: int) -> Array:
    overlap = Overlap(images[i], tuple(np.abs(pairing.offsets).max(axis=0).tolist()))
    own = pairing._replace(bins=pairing.bins[i : i + 1])
    count = functools.partial(_count_chunk, backend, overlap, own)
    inside = overlap.extend(None if mask is None else mask[i])
    return reduce_chunks(count, np.add, overlap.extend(images[i]), inside)


def _count_chunk(
    backend: Backend,
    overlap: Overlap,
    pairing: Pairing,
    position: Extent,
    block: Array,
    mask: Array | None,
) -> Array:
    """The pairs that start in the chunk: those in its box, widened along the offset."""
    counts = np.empty((len(pairing.offsets), pairing.levels, pairing.levels), np.int64)
    block = native(block)
    for o, offset in enumerate(pairing.offsets):
        spans = zip(overlap.core(position), offset, strict=True)
        box = [slice(max(start + min(d, 0), 0), stop + max(d, 0)) for (start, stop), d in spans]
        backend.run(
            reference.glcm,
            block[None, *box],
            None if mask is None else mask[None, *box],
            pairing._replace(offsets=[offset]),
            counts[None, o : o + 1],
        )
    return counts
