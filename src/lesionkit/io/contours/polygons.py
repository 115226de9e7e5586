"""Which pixels the closed contours of one plane enclose.

A polygon is an array of (row, column) vertices whose last is joined to its first. A pixel is
inside if its centre is. DICOM counts the path itself as inside, that of a hole too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.types import Array

#: In pixels. A path that was traced through pixel centres misses them by its rounding.
_ON_A_CENTRE = 1e-4
#: In millimetres. A hole may touch the contour around it, and rounding may push it across.
_TOUCHING = 0.05
_MOST_PAIRS = 2**18


class Part(NamedTuple):
    """Indices of polygons: what lies in an odd number of `outlines` and in none of `holes`."""

    outlines: list[int]
    holes: list[int]


def nested(polygons: Sequence[Array]) -> list[Part]:
    """One inside another is a hole, and one inside a hole an island. Others add up.

    The vertices are in millimetres. A polygon that repeats an earlier one is left out.
    """
    count = len(polygons)
    if count == 1:
        return [Part([0], [])]
    lows = np.array([polygon.min(axis=0) for polygon in polygons])
    highs = np.array([polygon.max(axis=0) for polygon in polygons])
    holds = np.zeros((count, count), bool)
    for outer in range(count):
        fits = (lows >= lows[outer] - _TOUCHING) & (highs <= highs[outer] + _TOUCHING)
        for inner in np.flatnonzero(fits.all(axis=1)).tolist():
            holds[outer, inner] = inner != outer and _holds(polygons[outer], polygons[inner])
    is_repeat = np.tril(holds & holds.T).any(axis=1)
    holds[is_repeat], holds[:, is_repeat] = False, False

    depths = np.zeros(count, int)
    for inner in np.argsort(holds.sum(axis=0)):
        depths[inner] = depths[holds[:, inner]].max(initial=-1) + 1
    return [
        Part([int(outer)], np.flatnonzero(holds[outer] & (depths == depths[outer] + 1)).tolist())
        for outer in np.flatnonzero((depths % 2 == 0) & ~is_repeat)
    ]


def filled(polygons: Sequence[Array], parts: Sequence[Part], shape: Sequence[int]) -> Array:
    """The pixels of an array of `shape` that lie in any of the parts."""
    traces = [_Trace.of(polygon, shape) for polygon in polygons]
    pixels = _combined([(trace.box, trace.inside) for trace in traces], parts, shape)
    for trace in traces:
        pixels[trace.box] |= trace.path
    return pixels


def enclosed(polygons: Sequence[Array], parts: Sequence[Part], points: Array) -> Array:
    """For points that form no grid: whether each lies in any of the parts."""
    order = np.argsort(points[:, 0])
    points, insides = points[order], []
    for polygon in polygons:
        rows = slice(*np.searchsorted(points[:, 0], [polygon[:, 0].min(), polygon[:, 0].max()]))
        insides.append((rows, _are_inside(polygon, points[rows])))
    found = np.empty(len(points), bool)
    found[order] = _combined(insides, parts, [len(points)])
    return found


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """The numbers of all these ranges in a row: which range each is of, and the number."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]


def _combined(
    insides: Sequence[tuple[Any, Array]], parts: Sequence[Part], shape: Sequence[int]
) -> Array:
    """`insides` has, for each polygon, an index into the result and what it encloses there."""
    whole = np.zeros(shape, bool)
    for part in parts:
        own = np.zeros(shape, bool)
        for index, inside in (insides[outline] for outline in part.outlines):
            own[index] ^= inside
        for index, inside in (insides[hole] for hole in part.holes):
            own[index] &= ~inside
        whole |= own
    return whole


class _Trace(NamedTuple):
    """Within its box, the centres that a polygon encloses, and those on its path."""

    box: tuple[slice, slice]
    inside: Array
    path: Array

    @classmethod
    def of(cls, polygon: Array, shape: Sequence[int]) -> "_Trace":
        polygon = _snapped(polygon)
        start = np.clip(np.ceil(polygon.min(axis=0)), 0, shape).astype(int)
        stop = np.clip(np.floor(polygon.max(axis=0)) + 1, start, shape).astype(int)
        height, width = stop - start
        starts = polygon - start
        ends = np.concatenate([starts[1:], starts[:1]])

        # Each crossing of a row turns everything to its right from outside to inside, or back.
        rows, columns = _crossings(starts, ends, height)
        turns = np.zeros((height, width + 1), np.uint8)
        np.add.at(turns, (rows, np.clip(np.ceil(columns), 0, width).astype(int)), 1)
        inside = np.logical_xor.accumulate((turns[:, :-1] & 1).view(bool), axis=1)

        met = [starts, np.column_stack([rows, columns])]
        along_a_row = (starts[:, 0] == ends[:, 0]) & (starts[:, 0] % 1 == 0)
        if along_a_row.any():
            columns, rows = _crossings(starts[along_a_row, ::-1], ends[along_a_row, ::-1], width)
            met.append(np.column_stack([rows, columns]))
        points = np.concatenate(met)
        is_centre = (points == np.rint(points)) & (points >= 0) & (points < (height, width))
        path = np.zeros((height, width), bool)
        path[tuple(points[is_centre[:, 0] & is_centre[:, 1]].astype(int).T)] = True
        return cls((slice(start[0], stop[0]), slice(start[1], stop[1])), inside, path)


def _crossings(starts: Array, ends: Array, height: int) -> tuple[Array, Array]:
    """Where edges cross rows. An edge has its upper end and not its lower, so none counts twice."""
    uppers, lowers = np.minimum(starts[:, 0], ends[:, 0]), np.maximum(starts[:, 0], ends[:, 0])
    edges, rows = ranges(*np.clip(np.ceil([uppers, lowers]), 0, height).astype(int))
    start, move = starts[edges], (ends - starts)[edges]
    return rows, _snapped(start[:, 1] + (rows - start[:, 0]) / move[:, 0] * move[:, 1])


def _snapped(values: Array) -> Array:
    whole = np.rint(values)
    return np.where(np.abs(values - whole) < _ON_A_CENTRE, whole, values)


def _are_inside(polygon: Array, points: Array) -> Array:
    """`points` are in order of their rows, so that those beside an edge follow each other."""
    ends = np.roll(polygon, -1, axis=0)
    spans = np.searchsorted(points[:, 0], np.sort([polygon[:, 0], ends[:, 0]], axis=0))
    edges, beside = ranges(spans[0], spans[1])
    start, move = polygon[edges], (ends - polygon)[edges]
    columns = start[:, 1] + (points[beside, 0] - start[:, 0]) / move[:, 0] * move[:, 1]
    return np.bincount(beside[columns <= points[beside, 1]], minlength=len(points)) % 2 == 1


def _holds(outer: Array, inner: Array) -> bool:
    """True if every vertex of `inner`, and the middle of every edge, lies in or on `outer`."""
    points = np.concatenate([inner, (inner + np.roll(inner, -1, axis=0)) / 2])
    outside = points[~enclosed([outer], [Part([0], [])], points)]
    batches = np.array_split(outside, len(outside) * len(outer) // _MOST_PAIRS + 1)
    return all(_touch(outer, batch) for batch in batches)


def _touch(polygon: Array, points: Array) -> bool:
    moves, offsets = np.roll(polygon, -1, axis=0) - polygon, points[:, None] - polygon
    shares = (offsets * moves).sum(axis=2) / np.maximum((moves**2).sum(axis=1), 1e-12)
    misses = offsets - np.clip(shares, 0, 1)[..., None] * moves
    return bool(((misses**2).sum(axis=2).min(axis=1) <= _TOUCHING**2).all())
