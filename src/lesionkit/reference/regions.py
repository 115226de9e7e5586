"""Morphology and connected regions."""

import functools
from collections.abc import Callable

import numpy as np

from lesionkit.reference.arrays import ball_offsets, forward_steps, namespace, pad, quiet, shifted
from lesionkit.reference.records import RegionColumn
from lesionkit.reference.types import Array


def _extreme(
    pick: Callable[[Array, Array], Array], images: Array, radius: tuple[float, ...]
) -> Array:
    offsets = ball_offsets(radius)
    reach = tuple(max(axis) for axis in zip(*offsets, strict=True))
    padded = pad(images, reach, "nearest")
    return functools.reduce(pick, (shifted(padded, reach, offset) for offset in offsets))


def erode(images: Array, out: Array, radius: tuple[float, ...]) -> None:
    """The least value in the ellipsoid of `radius` pixels. Both arrays are (count, *space)."""
    out[...] = _extreme(namespace(images).minimum, images, radius)


def dilate(images: Array, out: Array, radius: tuple[float, ...]) -> None:
    """The greatest value in the ellipsoid of `radius` pixels. Both arrays are (count, *space)."""
    out[...] = _extreme(namespace(images).maximum, images, radius)


def _first_pixels(masks: Array, connectivity: int) -> Array:
    """For each pixel of the batch, the flat index of the first pixel of its region."""
    xp, ones = namespace(masks), (1,) * (masks.ndim - 1)
    index = xp.arange(masks.size).reshape(masks.shape)
    padded = pad(xp.where(masks, index + 1, 0), ones, "constant")
    pairs = []
    for step in forward_steps(len(ones)):
        if sum(map(abs, step)) <= connectivity:
            other = shifted(padded, ones, step)
            joined = masks & (other > 0)
            pairs.append(xp.stack([index[joined], other[joined] - 1]))

    roots, links = index.ravel().copy(), xp.concatenate(pairs, axis=1)
    while links.size:
        # CuPy has no such update for signed 64-bit integers.
        xp.minimum.at(roots.view("uint64"), links.max(axis=0), links.min(axis=0).view("uint64"))
        while bool((roots[roots] != roots).any()):
            roots = roots[roots]
        links = roots[links]
        links = links[:, links[0] != links[1]]
    return roots.reshape(masks.shape)


def flood(seeds: Array, masks: Array, connectivity: int) -> Array:
    """The regions of `masks` that hold a seed."""
    roots = _first_pixels(masks, connectivity)
    seeded = namespace(masks).zeros(masks.size, bool)
    seeded[roots[seeds & masks]] = True
    return seeded[roots]


def label(masks: Array, connectivity: int, out: Array) -> None:
    """Numbers each mask's regions from 1 in raster order. Both arrays are (count, *space).

    Neighbours differ along at most `connectivity` axes.
    """
    xp, inside = namespace(masks), masks != 0
    roots = _first_pixels(inside, connectivity)
    is_first = inside & (roots == xp.arange(roots.size).reshape(roots.shape))
    numbers = xp.cumsum(is_first.reshape(len(masks), -1), axis=1).ravel()
    out[...] = xp.where(inside, numbers[roots], 0)


def fill_holes(masks: Array, out: Array) -> None:
    """Adds to each mask what cannot be reached from the border by steps across faces.

    Both arrays are (count, *space).
    """
    border = namespace(masks).ones(masks.shape, bool)
    interior = [slice(1, -1)] * (masks.ndim - 1)
    border[:, *interior] = False
    out[...] = ~flood(border, masks == 0, 1)


@quiet
def region_statistics(labels: Array, images: Array | None, out: Array) -> None:
    """Measures each label from 1 up, into `out`: (count, highest label, RegionColumn.COUNT).

    `labels` and `images` are (count, *space). Positions are in z, y, x order, and STOP is
    exclusive. MEAN, STD, MIN and MAX cover the finite values of `images`, and are NaN without any.
    """
    xp, size = namespace(labels), out.shape[1] + 1

    def extreme(pick: np.ufunc, owners: Array, values: Array, start: float) -> Array:
        found = xp.full(size, start)
        pick.at(found, owners, values)
        return xp.where(found == start, xp.nan, found)[1:]

    def mean(owners: Array, values: Array) -> Array:
        return xp.bincount(owners, values, size) / xp.bincount(owners, None, size)

    out[...] = xp.nan
    for i in range(len(labels)):
        owners = labels[i].ravel().astype(int)
        out[i, :, RegionColumn.PIXELS] = xp.bincount(owners, None, size)[1:]
        positions = xp.indices((1, *labels[i].shape)[-3:], float).reshape(3, -1)
        for axis in range(3):
            out[i, :, RegionColumn.START + axis] = extreme(
                xp.minimum, owners, positions[axis], xp.inf
            )
            out[i, :, RegionColumn.STOP + axis] = extreme(
                xp.maximum, owners, positions[axis] + 1, -xp.inf
            )
            out[i, :, RegionColumn.CENTROID + axis] = mean(owners, positions[axis])[1:]
        if images is not None:
            values = images[i].ravel().astype(float)
            owners, values = xp.where(xp.isfinite(values), owners, 0), xp.nan_to_num(values)
            means = mean(owners, values)
            out[i, :, RegionColumn.MEAN] = means[1:]
            out[i, :, RegionColumn.STD] = xp.sqrt(mean(owners, (values - means[owners]) ** 2))[1:]
            out[i, :, RegionColumn.MIN] = extreme(xp.minimum, owners, values, xp.inf)
            out[i, :, RegionColumn.MAX] = extreme(xp.maximum, owners, values, -xp.inf)
