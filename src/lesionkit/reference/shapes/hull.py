"""The convex hull of a mask's mesh, in whole numbers of half voxels, and so without rounding."""

import numpy as np

from lesionkit.reference.types import Array

#: The corners of a tetrahedron inside one voxel's mesh, and its faces, anticlockwise from outside.
_SEED_CORNERS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 0, 0)])
_SEED_FACES = np.array([(0, 1, 2), (3, 2, 1), (0, 3, 1), (0, 2, 3)])
_POINTS_AT_ONCE = 128


def mesh_vertices(solid: Array) -> Array:
    """The points halfway between a voxel inside and one outside, in half voxels: (points, 3)."""
    padded = np.pad(solid, 1)
    steps = np.eye(3, dtype=np.int64)
    return np.concatenate(
        [2 * (np.argwhere(np.diff(padded, axis=axis)) - 1) + steps[axis] for axis in range(3)]
    )


def normals(triangles: Array) -> Array:
    """For (..., 3, 3) corners. Each is twice as long as its triangle's area."""
    first, second, third = np.moveaxis(triangles, -2, 0)
    return np.cross(second - first, third - first)


def hull_triangles(solid: Array) -> Array:
    """The hull as (faces, 3, 3), anticlockwise from outside. No corner lies between two others."""
    points = mesh_vertices(solid)
    outermost_first = np.argsort(-np.square(points - points.mean(axis=0)).sum(axis=1))
    seed = 2 * np.argwhere(solid)[0] + _SEED_CORNERS
    points = np.concatenate([seed, points[outermost_first]])
    faces = _SEED_FACES
    outward, levels = _planes(points[faces])
    for index, point in enumerate(points):
        heights = outward @ point - levels
        if heights.max() <= 0:
            continue
        seen = heights >= 0
        edges = {(face[i - 1], face[i]) for face in faces[seen].tolist() for i in range(3)}
        cone = [(start, end, index) for start, end in sorted(edges) if (end, start) not in edges]
        faces = np.concatenate([faces[~seen], cone])
        outward, levels = _planes(points[faces])
    return points[faces]


def _planes(triangles: Array) -> tuple[Array, Array]:
    outward = normals(triangles)
    return outward, (outward * triangles[:, 0]).sum(axis=1)


def areas(triangle_normals: Array, spacing: Array) -> Array:
    """Of triangles on the lattice of half voxels, from their `normals`."""
    z, y, x = spacing
    return np.sqrt(np.square(triangle_normals * (y * x, z * x, z * y)).sum(axis=-1)) / 8


def diameter(points: Array, spacing: Array) -> float:
    """The greatest distance between points on the lattice of half voxels; 0 if there are none."""
    greatest = 0.0
    for first in range(0, len(points), _POINTS_AT_ONCE):
        steps = (points[first:, None] - points[first : first + _POINTS_AT_ONCE]) * spacing
        greatest = max(greatest, np.einsum("abi,abi->ab", steps, steps).max())
    return float(np.sqrt(greatest)) / 2
