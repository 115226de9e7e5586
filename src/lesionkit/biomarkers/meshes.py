"""The area and volume of a mask's mesh, from a count of its patterns of eight voxels.

The triangles of each pattern follow from two rules, and are those of Lorensen and Cline's marching
cubes. On each face of the cube, a line cuts off each run of corners that are inside; the lines join
into loops. Each loop is filled by a fan that draws no further line on a face, chosen by its area.
Points are in half voxels, so they run from 0 to 2 in a cube.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from lesionkit.core.types import Array
from lesionkit.reference.shapes import hull
from lesionkit.reference.shapes.measures import CORNERS, PATTERNS, PatternColumn

Point = tuple[int, ...]
Loop = tuple[Point, ...]

_MOST_TRIANGLES = 5
#: PyRadiomics takes a cube that holds this corner as the inverse of one that does not.
_PYRADIOMICS_PIVOT = CORNERS.index((1, 1, 0))
#: For each pattern of four pixels, with bit 2y + x for the pixel at (y, x): the eighths of the
#: square that are inside the outline, and its slanting lines and its lines along y and along x.
_SQUARE_EIGHTHS = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8])
_SLANTS = np.array([0, 1, 1, 0, 1, 0, 2, 1, 1, 2, 0, 1, 0, 1, 1, 0])
_ALONG_Y, _ALONG_X = (0b0101, 0b1010), (0b0011, 0b1100)


class Mesh(NamedTuple):
    """What the patterns add to a mesh.

    Attributes:
        normals: Of each pattern's triangles, with zeros after the last.
        volumes: The 48ths of a voxel that each entry of a table of patterns adds, flattened.
    """

    normals: Array
    volumes: Array


def volume_and_area(
    patterns: Array, spacing: tuple[float, ...], *, pyradiomics: bool = False
) -> tuple[float, float]:
    """Of a solid, from the `patterns` of `measure_shape`.

    Args:
        pyradiomics: Use that library's mesh. It can have gaps where voxels touch only along an
            edge. Its volume then depends on the origin, so the mask must be cropped to its box.
    """
    volume = abs(int(patterns.ravel() @ _mesh(pyradiomics).volumes)) / 48 * math.prod(spacing)
    area = (patterns[:, PatternColumn.CUBES] * _areas(spacing, pyradiomics)).sum()
    return volume, float(area)


def area_and_perimeter(patterns: Array, spacing: tuple[float, ...]) -> tuple[float, float]:
    """Of the outline from marching squares, from the `patterns` of a mask with two axes."""
    squares = patterns[: len(_SLANTS), PatternColumn.CUBES]
    height, width = spacing
    perimeter = (
        int(squares @ _SLANTS) * math.hypot(height, width) / 2
        + sum(int(squares[pattern]) for pattern in _ALONG_Y) * height
        + sum(int(squares[pattern]) for pattern in _ALONG_X) * width
    )
    return int(squares @ _SQUARE_EIGHTHS) / 8 * height * width, perimeter


@functools.lru_cache(maxsize=16)
def _areas(spacing: tuple[float, ...], pyradiomics: bool) -> Array:
    return hull.areas(_mesh(pyradiomics).normals, np.array(spacing)).sum(axis=1)


@functools.cache
def _mesh(pyradiomics: bool) -> Mesh:
    triangles = np.zeros((PATTERNS, _MOST_TRIANGLES, 3, 3), np.int64)
    for pattern in range(1, PATTERNS - 1):
        if pyradiomics and pattern >> _PYRADIOMICS_PIVOT & 1:
            loops = [loop[::-1] for loop in _loops(PATTERNS - 1 - pattern)]
        else:
            loops = _loops(pattern)
        found = [triangle for loop in loops for triangle in _fan(loop)]
        triangles[pattern, : len(found)] = found
    normals = hull.normals(triangles)
    # Each triangle spans a tetrahedron with the origin, which is one voxel before the mask's first.
    volumes = np.empty((PATTERNS, PatternColumn.COUNT), np.int64)
    volumes[:, PatternColumn.CUBES] = (normals * triangles[:, :, 0]).sum(axis=(1, 2))
    volumes[:, PatternColumn.POSITIONS :] = 2 * normals.sum(axis=1)
    return Mesh(normals, volumes.ravel())


@functools.cache
def _faces() -> list[list[tuple[int, Point]]]:
    """Each face's corners, anticlockwise from outside, each with the middle of its next edge."""
    faces = []
    for axis in range(3):
        for side, order in ((0, -1), (1, 1)):
            square = [(side, 0, 0), (side, 1, 0), (side, 1, 1), (side, 0, 1)][::order]
            ring = [corner[axis:] + corner[:axis] for corner in square]
            middles = (np.array(ring) + np.roll(ring, -1, axis=0)).tolist()
            faces.append(list(zip(map(CORNERS.index, ring), map(tuple, middles), strict=True)))
    return faces


def _loops(pattern: int) -> list[Loop]:
    following = {}
    for face in _faces():
        inside = [pattern >> corner & 1 for corner, _ in face]
        crossings = [i for i in range(4) if inside[i] != inside[(i + 1) % 4]]
        for start, end in zip(crossings, crossings[1:] + crossings[:1], strict=True):
            if not inside[start]:
                following[face[start][1]] = face[end][1]
    loops = []
    while following:
        loop = [min(following)]
        while (point := following.pop(loop[-1])) != loop[0]:
            loop.append(point)
        loops.append(tuple(loop))
    return loops


@functools.cache
def _fan(loop: Loop) -> list[Loop]:
    fans: list[list[Loop]] = []
    for start in range(len(loop)):
        hub, *rim = loop[start:] + loop[:start]
        if not any(_share_a_face(hub, point) for point in rim[1:-1]):
            fans.append([(hub, rim[i - 1], rim[i]) for i in range(1, len(rim))])
    # The least of the fans over seven points is the one that keeps the pattern's symmetry.
    choose = min if len(loop) == 7 else max
    return choose(fans, key=lambda fan: sum(map(_area, fan)))


def _share_a_face(first: Point, second: Point) -> bool:
    return any(a == b != 1 for a, b in zip(first, second, strict=True))


def _area(triangle: Loop) -> float:
    """By Heron's formula."""
    a, b, c = (math.dist(triangle[i - 1], triangle[i]) for i in range(3))
    return math.sqrt((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c)) / 4
