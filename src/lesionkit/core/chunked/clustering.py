"""Otsu, K-means and fuzzy C-means on the sum of the chunks' histograms."""

import functools
from typing import Any

import dask.array as da
import numpy as np

from lesionkit import _cpu
from lesionkit.core.chunked.chunks import (
    as_gray_block,
    changed,
    mask_like,
    reduce_chunks,
    refuse,
    stand_in,
    value_range,
)
from lesionkit.core.types import Array, Extent
from lesionkit.ops import clustering
from lesionkit.reference.records import Fuzziness, Iteration

#: Integers get a bin each up to this range. Floats share this many bins.
MOST_BINS = 2**18


class _Histogram:
    """The mean, count and greatest value of each bin that is not empty."""

    def __init__(self, image: Array, mask: Array | None) -> None:
        self.inside = mask_like(image, mask)
        found = value_range(image, self.inside)
        if found is None:
            raise ValueError("mask is empty, or the image has only NaN or infinity inside it")
        low, span = found[0], found[1] - found[0]
        is_exact = image.dtype.kind != "f" and span < MOST_BINS
        scale = 1 if is_exact else (MOST_BINS - 1) / (span or 1)
        count_block = functools.partial(_count, low, scale, int(span * scale) + 1, is_exact)
        table = reduce_chunks(count_block, _join, image, self.inside)
        bins = np.flatnonzero(table[0])
        self.weights = table[0, bins]
        self.values = self.tops = low + bins.astype(float)
        self.residual = 0.0
        if not is_exact:
            means = table[1, bins] / self.weights
            self.values, self.tops = low + (bins + means) / scale, table[3, bins]
            self.residual = max((table[2, bins] - means * table[1, bins]).sum(), 0) / scale**2

    def cluster(self, centers: Array, iteration: Iteration, fuzziness: Fuzziness | None) -> Array:
        """Fills `centers`, and returns the inertia, the iterations and whether they converged."""
        summary = np.empty(3)
        _cpu.cluster_histogram(self.values, self.weights, iteration, fuzziness, centers, summary)
        return summary


def _count(
    low: float,
    scale: float,
    size: int,
    is_exact: bool,
    position: Extent,
    block: Array,
    inside: Array,
) -> Array:
    """Rows: the count; and unless bins are exact, the sums of offsets and squares, and the top."""
    values = block[inside].astype(float)
    positions = (values - low) * scale
    bins = np.minimum(positions.astype(np.intp), size - 1)
    if is_exact:
        return np.bincount(bins, minlength=size)[None].astype(float)
    offsets, tops = positions - bins, np.full(size, -np.inf)
    np.maximum.at(tops, bins, values)
    return np.stack([*(np.bincount(bins, offsets**power, size) for power in range(3)), tops])


def _join(a: Array, b: Array) -> Array:
    return np.concatenate([a[:3] + b[:3], np.maximum(a[3:], b[3:])])


def _label(centers: Array, block: Array, inside: Array) -> Array:
    distinct, labels = np.unique(centers), np.ones(block.shape, np.uint8)
    for threshold in distinct[:-1] / 2 + distinct[1:] / 2:
        labels += block > threshold
    return labels * inside


def _memberships(centers: Array, m: float, block: Array, inside: Array) -> Array:
    images = as_gray_block(block[None], block.ndim)
    options = {"m": m, "mask": inside, "init": centers, "max_iter": 0, "batch": True}
    return clustering.fuzzy_cmeans(images, len(centers), **options).memberships[0]


def otsu(image: Array, **options: Any) -> float:
    refuse(options, "batch")
    clustering.otsu(stand_in(image), backend=options["backend"])
    histogram, centers = _Histogram(image, options["mask"]), np.empty(2)
    histogram.cluster(centers, Iteration(None, False, 0, 0), None)
    return float(histogram.tops[histogram.values <= centers.mean()][-1])


def kmeans(image: Array, **options: Any) -> clustering.KMeansResult:
    refuse(options, "batch", "channel_axis", "init")
    clustering.kmeans(stand_in(image), **changed(options, mask=None))
    histogram, centers = _Histogram(image, options["mask"]), np.empty(options["k"])
    inertia = histogram.cluster(centers, Iteration(None, False, 0, 0), None)[0] + histogram.residual
    labels = da.map_blocks(
        functools.partial(_label, centers), image, histogram.inside, dtype=np.uint8
    )
    return clustering.KMeansResult(labels, centers, 0, True, True, float(inertia))


def fuzzy_cmeans(image: Array, **options: Any) -> clustering.FuzzyResult:
    refuse(options, "batch", "channel_axis", "window")
    small = clustering.fuzzy_cmeans(stand_in(image), **changed(options, mask=None))
    histogram, start, m = _Histogram(image, options["mask"]), options["init"], float(options["m"])
    centers = np.empty(options["k"]) if start is None else np.array(start, float).ravel()
    iteration = Iteration(None, start is not None, int(options["max_iter"]), float(options["tol"]))
    _, count, converged = histogram.cluster(centers, iteration, Fuzziness(m, (0, 0)))
    labels = da.map_blocks(
        functools.partial(_label, centers), image, histogram.inside, dtype=np.uint8
    )
    shares = da.map_blocks(
        functools.partial(_memberships, centers, m),
        image,
        histogram.inside,
        new_axis=0,
        chunks=((len(centers),), *image.chunks),
        dtype=small.memberships.dtype,
    )
    return clustering.FuzzyResult(
        labels, centers, int(count), bool(converged), True, lambda: shares
    )
