"""Features of zones of the body and of the lesion. Saved models depend on these definitions."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from lesionkit.learn.framing import around, unit_range
from lesionkit.learn.samples import Pixels
from lesionkit.ops.clustering import otsu
from lesionkit.ops.morphology import closing, dilate, erode, fill_holes, opening
from lesionkit.ops.regions import regions
from lesionkit.ops.texture import glcm_features, wavelet_features
from lesionkit.ops.texture.options import DEFAULT_OFFSETS
from lesionkit.ops.wavelets import haar_dwt

Values = dict[str, float]

#: Where each shell of the body ends, as a share of its radius below the surface.
_SHELL_DEPTHS = (0.15, 0.35, 0.6)
#: The lesion's rim, then the rings around it, in pixels.
_RIM, _RING_RADII = 3, (3, 8, 16)
_BLOB_RADII = (1, 2, 3, 5)
_SHELLS = ("shell1", "shell2", "shell3", "shell4")
_RINGS = ("core", "rim", *(f"ring{radius}" for radius in _RING_RADII))
_GRID, _ROWS, _COLUMNS = 3, ("top", "middle", "bottom"), ("left", "center", "right")
_PERCENTILES = (5, 25, 50, 75, 95, 99)
_STATISTICS = ("mean", "std", *(f"p{percent}" for percent in _PERCENTILES))
_SHARES = np.array(_PERCENTILES) / 100
_GRAYS = np.arange(256.0)
_POWERS = np.stack([_GRAYS, _GRAYS**2])


def regional_features(image: Pixels, mask: Pixels | None, max_side: int) -> Values:
    while max(image.shape) > max_side:
        image = _halved(image)
        mask = None if mask is None else _halved(mask) > 0
    gray = (unit_range(image, 99.5).clip(0, 1) * 255).astype(np.uint8)
    small = (_halved(gray) / 2 ** (gray.ndim / 2)).round().astype(np.uint8)
    body = fill_holes(closing(small > otsu(small) / 2, 2))
    if not body.any():
        body = np.ones_like(body)
    outline = regions(body)
    radius = _radius(outline["pixels"][0], body.ndim)
    layers = [body, *(erode(body, depth * radius) for depth in _SHELL_DEPTHS)]

    box = around(body)
    head = gray[tuple(slice(2 * side.start, 2 * side.stop) for side in box)]
    values = wavelet_features(head) | _grid(head)
    shells = _between([*(layer[box] for layer in layers), np.zeros_like(body[box])])
    values |= _zones(_SHELLS, small[box], shells, far=2)
    # An opening leaves only the bright things that hold a disc of its radius.
    below_first_shell = layers[1][box]
    blobs = [opening(small[box], size)[below_first_shell] for size in _BLOB_RADII]
    values |= _intensities(tuple(f"blobs{size}" for size in _BLOB_RADII), blobs)
    if mask is None:
        return values
    center = 2 * outline["centroid"][0]
    return values | _rings(gray, mask) | _shape(mask, layers, center, 2 * radius)


def _halved(image: Pixels) -> Pixels:
    return haar_dwt(image).approximation


def _radius(pixels: int, axes: int) -> float:
    """Of the disc or ball of that size."""
    return (pixels / (math.pi if axes == 2 else 4 * math.pi / 3)) ** (1 / axes)


def _between(layers: list[Pixels]) -> Pixels:
    """The zones between masks that each hold the one before or after."""
    return np.array([one ^ other for one, other in itertools.pairwise(layers)])


def _named(table: Pixels, *parts: tuple[str, ...]) -> Values:
    """`parts` name the entries along each axis of the table."""
    return dict(zip(_names(parts), table.ravel().tolist(), strict=True))


@functools.cache
def _names(parts: tuple[tuple[str, ...], ...]) -> list[str]:
    return ["_".join(words) for words in itertools.product(*parts)]


def _intensities(names: tuple[str, ...], zones: list[NDArray[np.uint8]]) -> Values:
    counts = np.array([np.bincount(grays, minlength=256) for grays in zones])
    below = counts.cumsum(axis=1)
    totals = counts.sum(axis=1)
    sizes = np.where(totals > 0, totals, np.nan)
    mean, square = _POWERS @ counts.T / sizes
    ranks = (below[:, None] < (sizes[:, None] * _SHARES)[..., None]).sum(axis=2)
    table = np.column_stack([mean, np.sqrt(np.abs(square - mean**2)), ranks])
    table[np.isnan(sizes)] = np.nan
    return _named(table, names, _STATISTICS)


def _zones(names: tuple[str, ...], gray: Pixels, zones: Pixels, far: int) -> Values:
    """Intensities, and GLCM features at distances 1 and `far`, of all zones in one batch."""
    values = _intensities(names, [gray[zone] for zone in zones])
    copies = np.broadcast_to(gray, zones.shape)
    for distance in (1, far):
        offsets = [[distance * step for step in offset] for offset in DEFAULT_OFFSETS[gray.ndim]]
        texture = glcm_features(
            copies, 16, mask=zones, offsets=offsets, value_range=(0, 256), batch=True
        )
        values |= _named(np.array(list(texture.values())).T, names, (f"d{distance}",), (*texture,))
    return values


def _grid(gray: Pixels) -> Values:
    """The brightness, and the strength of each Haar band, in each cell of a coarse grid."""
    pyramid = haar_dwt(gray, 3)
    values = _cells(("brightness",), pyramid.approximation[None])
    for level, bands in enumerate(pyramid.details, start=1):
        values |= _cells(tuple(f"{band}{level}" for band in bands), np.abs(list(bands.values())))
    return values


def _cells(names: tuple[str, ...], bands: Pixels) -> Values:
    planes = bands if bands.ndim == 3 else bands.mean(axis=1)
    rows, columns = (_averaging(length) for length in planes.shape[1:])
    return _named(np.sqrt(rows @ planes @ columns.T), ("grid",), names, _ROWS, _COLUMNS)


@functools.lru_cache(maxsize=512)
def _averaging(length: int) -> NDArray[np.float32]:
    """The matrix that averages a line over equal parts, which may split a pixel."""
    parts = np.repeat(np.eye(_GRID, dtype=np.float32), length, axis=1)
    return parts.reshape(_GRID, length, _GRID).sum(axis=2) / length


def _rings(gray: Pixels, mask: Pixels) -> Values:
    if mask.any():
        box = around(mask, max(_RING_RADII))
        gray, mask = gray[box], mask[box]
    layers = [np.zeros_like(mask), erode(mask, _RIM), mask, *(dilate(mask, r) for r in _RING_RADII)]
    return _zones(_RINGS, gray, _between(layers), far=3)


def _shape(mask: Pixels, layers: list[Pixels], body_center: Pixels, body_radius: float) -> Values:
    """The lesion's size, form and place. `layers` are at half the mask's resolution."""
    names = ["size", "row", "off_midline", "off_center", "roughness", "extent", "elongation"]
    names = [f"lesion_{name}" for name in names + [f"below_shell{n}" for n in (1, 2, 3)]]
    if not mask.any():
        return dict.fromkeys(names, math.nan)
    lesion = regions(mask)
    pixels, radius = lesion["pixels"][0], _radius(lesion["pixels"][0], mask.ndim)
    offset = (lesion["centroid"][0] - body_center) / body_radius
    start, stop = lesion["box"][0].reshape(2, -1)
    sides = stop - start
    down, across = offset[-2:]
    height, width = sides[-2:]
    surface = pixels - np.count_nonzero(erode(mask[around(mask, 1)], 1))
    coarse = _halved(mask) > 0
    values = [
        math.log(radius / body_radius),
        down,
        abs(across),
        math.hypot(*offset),
        surface / radius ** (mask.ndim - 1),
        pixels / sides.prod(),
        math.log(height / width),
        *(np.count_nonzero(coarse & layer) / np.count_nonzero(coarse) for layer in layers[1:]),
    ]
    return dict(zip(names, values, strict=True))
