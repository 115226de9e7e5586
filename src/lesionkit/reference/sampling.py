"""Sampling an image on another grid."""

import functools
import math
import operator
from typing import TypeVar

from lesionkit._native import cpu
from lesionkit.reference.arrays import namespace, quiet
from lesionkit.reference.types import Array, Extent

#: A position within this many voxels of a voxel's centre or face lies exactly there, so that
#: rounding in a map decides nothing.
GRID_TOLERANCE = cpu.grid_tolerance

_POINTS_AT_ONCE = 2**18
#: The pole of the filter that turns samples into the coefficients of a cubic B-spline.
_POLE = math.sqrt(3) - 2
#: The distance at which a sample's part in a coefficient is lost in float64.
HORIZON = 28

#: Along one axis: the voxels that each point draws on, and their weights.
Taps = list[tuple[Array, Array]]
_Index = TypeVar("_Index", int, Array)


@quiet
def resample(images: Array, out: Array, mapping: Array, order: int, fill: float) -> None:
    """Fills `out` with the values of `images` at the positions that `mapping` gives.

    `mapping` is shaped (axes, axes + 1), and takes an index of `out`, with a 1 appended, to a
    position in `images`. Positions outside [-0.5, length - 0.5) get `fill`. Order 0 takes the
    nearest voxel, order 1 is linear, and order 3 is the cubic B-spline.
    """
    xp, shape, new_shape = namespace(images), images.shape[1:], out.shape[1:]
    rows = [_tidied(row, new_shape) for row in mapping.tolist()]
    # An axis that is met only at its voxels' centres needs no interpolation.
    orders = [
        0 if length == 1 or all(entry.is_integer() for entry in row) else order
        for row, length in zip(rows, shape, strict=True)
    ]
    size = math.prod(new_shape)
    for number in range(len(images)):
        image, result = images[number], out[number]
        if 3 in orders:
            image = image.astype(float)
            for axis in reversed(range(image.ndim)):  # the order matters next to NaN
                if orders[axis] == 3:
                    _prefilter(xp.moveaxis(image, axis, 0))
        result[...] = fill
        for start in range(0, size, _POINTS_AT_ONCE):
            points = xp.arange(start, min(start + _POINTS_AT_ONCE, size))
            index, positions = _inside(xp.unravel_index(points, new_shape), rows, shape)
            if any(orders):
                taps = list(map(_taps, positions, shape, orders))
                result[index] = _weighted_sum(image, taps, ())
            else:
                result[index] = image[tuple(map(_nearest, positions))]


def _tidied(row: list[float], new_shape: Extent) -> list[float]:
    """A row of the map, with each entry made whole if that moves no point by a visible amount."""
    reaches = [length - 1 for length in new_shape] + [1]
    tidied = []
    for entry, reach in zip(row, reaches, strict=True):
        whole = float(round(entry))
        tidied.append(whole if abs(entry - whole) * reach <= GRID_TOLERANCE / 4 else entry)
    return tidied


def _inside(
    index: tuple[Array, ...], rows: list[list[float]], shape: Extent
) -> tuple[tuple[Array, ...], list[Array]]:
    """The indices that land in the image, and their positions there."""
    xp = namespace(index[0])
    positions = []
    inside = xp.ones(len(index[0]), bool)
    for (*steps, offset), length in zip(rows, shape, strict=True):
        position = offset + sum(step * along for step, along in zip(steps, index, strict=True))
        half_steps = xp.rint(2 * position) / 2
        position = xp.where(abs(position - half_steps) <= GRID_TOLERANCE, half_steps, position)
        inside &= (position >= -0.5) & (position < length - 0.5)
        positions.append(position)
    return tuple(along[inside] for along in index), [position[inside] for position in positions]


def _nearest(position: Array) -> Array:
    return namespace(position).floor(position + 0.5).astype(int)


def _mirrored(index: _Index, length: int) -> _Index:
    return length - 1 - abs(index % (2 * length - 2) - (length - 1))


def _taps(position: Array, length: int, order: int) -> Taps:
    xp = namespace(position)
    if order == 0:
        return [(_nearest(position), xp.ones_like(position))]
    if order == 1:
        position = xp.clip(position, 0, length - 1)
    below = xp.floor(position).astype(int)
    past = position - below
    short = 1 - past
    if order == 1:
        return [(below, short), (xp.minimum(below + 1, length - 1), past)]
    weights = [
        short**3 / 6,
        2 / 3 - past**2 * (1 - past / 2),
        2 / 3 - short**2 * (1 - short / 2),
        past**3 / 6,
    ]
    return [(_mirrored(below - 1 + i, length), weight) for i, weight in enumerate(weights)]


def _weighted_sum(image: Array, taps: list[Taps], chosen: tuple[Array, ...]) -> Array:
    """Sums over the axes after those whose voxels are `chosen`. A weight of 0 hides even NaN."""
    if len(chosen) == len(taps):
        return image[chosen]
    terms = (
        namespace(image).where(weight > 0, weight * _weighted_sum(image, taps, (*chosen, voxel)), 0)
        for voxel, weight in taps[len(chosen)]
    )
    return functools.reduce(operator.add, terms)


def _prefilter(lines: Array) -> None:
    """Turns samples into spline coefficients along the first axis, in place.

    A coefficient is the sum of the samples, each weighted by sqrt(3) * pole ** distance. NaN and
    infinity become NaN and cut their line: each piece goes on with the value at its cut end.
    """
    xp, length = namespace(lines), len(lines)

    def extended(total: Array, sample: Array) -> Array:
        return xp.where(xp.isfinite(total), sample + _POLE * total, sample / (1 - _POLE))

    before = xp.zeros_like(lines)
    total = xp.full(lines.shape[1:], xp.nan)
    for i in range(-HORIZON, length):
        total = extended(total, lines[_mirrored(i, length)])
        before[max(i, 0)] = total
    # The line is mirrored at its end, so the sum over what follows equals that over what precedes.
    for i in reversed(range(length)):
        if i < length - 1:
            total = extended(total, lines[i])
        lines[i] = math.sqrt(3) * (before[i] + total - lines[i])
