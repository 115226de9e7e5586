"""Measures of a mask's shape, and of the values in and around it.

A mask with two axes counts as one plane of a volume whose spacing along z is 0. Its mesh is that of
marching cubes, whose vertices lie halfway between a voxel inside and one outside.
"""

import itertools

import numpy as np

from lesionkit._native import cpu
from lesionkit.reference.shapes import hull
from lesionkit.reference.shapes.box import least_box
from lesionkit.reference.shapes.ellipsoid import least_ellipsoid
from lesionkit.reference.types import Array, Extent

#: The corners of a cube of voxels. Corner i is bit i of the cube's pattern.
CORNERS = tuple(itertools.product((0, 1), repeat=3))
PATTERNS = cpu.cube_patterns
#: A variance below this share of the greatest is rounding, and counts as 0.
_LEAST_VARIANCE = 1e-14


class ShapeColumn:
    VOXELS = cpu.ShapeColumn.voxels
    CENTROID = cpu.ShapeColumn.centroid
    VARIANCES = cpu.ShapeColumn.variances
    EXTENT = cpu.ShapeColumn.extent
    DIAMETER = cpu.ShapeColumn.diameter
    HULL_VOLUME = cpu.ShapeColumn.hull_volume
    HULL_AREA = cpu.ShapeColumn.hull_area
    BOX = cpu.ShapeColumn.box
    ELLIPSOID = cpu.ShapeColumn.ellipsoid
    COUNT = cpu.ShapeColumn.count


class PatternColumn:
    CUBES = cpu.PatternColumn.cubes
    POSITIONS = cpu.PatternColumn.positions
    COUNT = cpu.PatternColumn.count


class MassColumn:
    VOXELS = cpu.MassColumn.voxels
    TOTAL = cpu.MassColumn.total
    MOMENTS = cpu.MassColumn.moments
    COUNT = cpu.MassColumn.count


class PeakColumn:
    AT_MAXIMUM = cpu.PeakColumn.at_maximum
    HIGHEST = cpu.PeakColumn.highest
    COUNT = cpu.PeakColumn.count


def _as_volume(image: Array) -> Array:
    return image[None] if image.ndim == 2 else image


def _along_three(values: tuple[float, ...]) -> Array:
    return np.array((0, *values)[-3:])


def measure_shape(
    masks: Array, spacing: tuple[float, ...], enclose: bool, patterns: Array, out: Array
) -> None:
    """Fills int64 `patterns` (count, PATTERNS, PatternColumn) and `out` (count, ShapeColumn).

    `patterns` counts the cubes that the mesh crosses, and sums the indices of their last corners.
    The box and the ellipsoid are NaN unless `enclose` is set and the masks have three axes. An
    empty mask has 0 voxels, and NaN for the rest.
    """
    steps = _along_three(spacing).astype(float)
    out[...] = np.nan
    for mask, table, row in zip(masks, patterns, out, strict=True):
        solid = _as_volume(mask != 0)
        _count_patterns(solid, table)
        row[ShapeColumn.VOXELS] = solid.sum()
        if solid.any():
            _measure_voxels(np.argwhere(solid), steps, row)
            _measure_hull(solid, steps, enclose and mask.ndim == 3, row)


def _count_patterns(solid: Array, table: Array) -> None:
    cubes = np.lib.stride_tricks.sliding_window_view(np.pad(solid, 1).view(np.uint8), (2, 2, 2))
    found = np.zeros(cubes.shape[:3], np.uint8)
    for bit, (z, y, x) in enumerate(CORNERS):
        found |= cubes[..., z, y, x] << bit
    crossed = (found != 0) & (found != PATTERNS - 1)
    table[...] = 0
    np.add.at(table[:, PatternColumn.CUBES], found[crossed], 1)
    np.add.at(table[:, PatternColumn.POSITIONS :], found[crossed], np.argwhere(crossed))


def _measure_voxels(voxels: Array, steps: Array, row: Array) -> None:
    count, sums = len(voxels), voxels.sum(axis=0).astype(object)
    scatter = count * (voxels.T @ voxels).astype(object) - np.outer(sums, sums)
    variances = _eigenvalues(scatter.astype(float) / count**2, steps)
    variances[variances < _LEAST_VARIANCE * variances[0]] = 0
    row[ShapeColumn.CENTROID :][:3] = sums / count
    row[ShapeColumn.VARIANCES :][:3] = variances
    row[ShapeColumn.EXTENT :][:3] = (np.ptp(voxels, axis=0) + 1) * steps


def _eigenvalues(matrix: Array, steps: Array) -> Array:
    """In the units of the spacing, greatest first."""
    return np.maximum(np.linalg.eigvalsh(matrix * np.outer(steps, steps))[::-1], 0)


def _measure_hull(solid: Array, steps: Array, enclose: bool, row: Array) -> None:
    triangles = hull.hull_triangles(solid)
    normals = hull.normals(triangles)
    corners = np.unique(triangles.reshape(-1, 3), axis=0)
    row[ShapeColumn.DIAMETER] = hull.diameter(corners, steps)
    row[ShapeColumn.HULL_VOLUME] = (normals * triangles[:, 0]).sum() / 48 * steps.prod()
    row[ShapeColumn.HULL_AREA] = hull.areas(normals, steps).sum()
    if enclose:
        centred = corners / 2 - (corners.min(axis=0) + corners.max(axis=0)) / 4
        row[ShapeColumn.BOX :][:3] = least_box(centred * steps)
        row[ShapeColumn.ELLIPSOID :][:3] = np.sqrt(_eigenvalues(least_ellipsoid(centred), steps))


def plane_diameters(masks: Array, spacing: tuple[float, ...], out: Array) -> None:
    """The greatest distances between vertices of the mesh that share their z, their y or their x.

    `out` is (count, 3), and 0 for an empty mask.
    """
    for mask, row in zip(masks, out, strict=True):
        points = hull.mesh_vertices(_as_volume(mask != 0))
        for axis, levels in enumerate(points.T):
            planes = (points[levels == level] for level in np.unique(levels))
            widths = (hull.diameter(plane, _along_three(spacing)) for plane in planes)
            row[axis] = max(widths, default=0)


def measure_mass(images: Array, masks: Array, out: Array) -> None:
    """Sums the values inside each mask, alone and times each index, into (count, MassColumn)."""
    for image, mask, row in zip(images, masks, out, strict=True):
        values = image[mask != 0].astype(float)
        row[MassColumn.VOXELS] = len(values)
        with np.errstate(over="ignore", invalid="ignore"):
            row[MassColumn.TOTAL] = values.sum()
            row[MassColumn.MOMENTS :] = (np.nonzero(_as_volume(mask)) * values).sum(axis=1)


def sphere_peaks(
    images: Array,
    masks: Array,
    origin: Extent,
    spacing: tuple[float, ...],
    radius: float,
    out: Array,
) -> None:
    """The highest means of the finite values within `radius` of a voxel of the mask.

    The masks cover the part of the images that starts at `origin`, and their voxels count only
    where the image is finite. `out` is (count, PeakColumn): the highest mean around any voxel with
    the greatest value, and around any voxel at all. Both are NaN if no voxel counts.
    """
    limits = zip(spacing, images.shape[1:], strict=True)
    reach = np.array([min(radius / step + 1, length - 1) for step, length in limits], int)
    offsets = np.argwhere(np.ones(2 * reach + 1, bool)) - reach
    offsets = offsets[np.square(offsets * spacing).sum(axis=1) <= radius * radius]
    for image, mask, row in zip(images, masks, out, strict=True):
        finite = np.pad(np.isfinite(image), reach[:, None])
        values = np.where(finite, np.pad(image.astype(float), reach[:, None]), 0).ravel()
        strides = np.cumprod((1, *finite.shape[:0:-1]))[::-1]
        finite = finite.ravel()
        centres = (np.argwhere(mask) + origin + reach) @ strides
        centres = centres[finite[centres]]
        if len(centres) == 0:
            row[...] = np.nan
            continue
        sums, counts = np.zeros((2, len(centres)))
        for offset in offsets @ strides:
            with np.errstate(over="ignore"):
                sums += values[centres + offset]
            counts += finite[centres + offset]
        means = sums / counts
        row[PeakColumn.AT_MAXIMUM] = means[values[centres] == values[centres].max()].max()
        row[PeakColumn.HIGHEST] = means.max()
