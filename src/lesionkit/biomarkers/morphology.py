"""The IBSI's morphological features, but for the two of spatial autocorrelation."""

import math

import numpy as np

from lesionkit.biomarkers import meshes
from lesionkit.biomarkers.region import Region
from lesionkit.core.types import Array
from lesionkit.reference.shapes import measures
from lesionkit.reference.shapes.measures import MassColumn, PatternColumn, ShapeColumn

_SOLID = (
    "morph_volume",
    "morph_vol_approx",
    "morph_area_mesh",
    "morph_av",
    "morph_comp_1",
    "morph_comp_2",
    "morph_sph_dispr",
    "morph_sphericity",
    "morph_asphericity",
    "morph_com",
    "morph_diam",
    "morph_pca_maj_axis",
    "morph_pca_min_axis",
    "morph_pca_least_axis",
    "morph_pca_elongation",
    "morph_pca_flatness",
    "morph_vol_dens_aabb",
    "morph_area_dens_aabb",
    "morph_vol_dens_ombb",
    "morph_area_dens_ombb",
    "morph_vol_dens_aee",
    "morph_area_dens_aee",
    "morph_vol_dens_mvee",
    "morph_area_dens_mvee",
    "morph_vol_dens_conv_hull",
    "morph_area_dens_conv_hull",
    "morph_integ_int",
)
_PLANAR = (
    "morph_2d_area",
    "morph_2d_area_approx",
    "morph_2d_perimeter",
    "morph_2d_circularity",
    "morph_2d_solidity",
)
#: Where the IBSI stops its series for the area of an ellipsoid.
_LAST_DEGREE = 20


def names(axes: int) -> tuple[str, ...]:
    """The keys of `features`, for a region with two or three axes."""
    return _SOLID if axes == 3 else _SOLID + _PLANAR


def features(region: Region) -> list[float]:
    """The values of `names`, with NaN for each that is undefined.

    A region with two axes has no thickness, so it has only the features that hold in a plane.
    """
    patterns, shape = measure(region, enclose=True)
    voxels = shape[ShapeColumn.VOXELS]
    # The IBSI's reference values come from the covariance of a sample.
    major, minor, least = axis_lengths(shape, ratio(voxels, voxels - 1))
    mean, shift = _mean_and_shift(region, shape)
    found = {
        "morph_com": shift,
        "morph_diam": shape[ShapeColumn.DIAMETER],
        "morph_pca_maj_axis": major,
        "morph_pca_min_axis": minor,
        "morph_pca_elongation": ratio(minor, major),
    }
    if len(region.spacing) == 2:
        found |= _planar_features(patterns, shape, region.spacing)
    else:
        volume, area = meshes.volume_and_area(patterns, region.spacing)
        found |= _compactness(volume, area)
        found |= _densities(volume, area, shape, (major / 2, minor / 2, least / 2))
        found["morph_vol_approx"] = voxels * math.prod(region.spacing)
        found["morph_pca_least_axis"] = least
        found["morph_pca_flatness"] = ratio(least, major)
        found["morph_integ_int"] = mean * volume
    return [found.get(name, math.nan) for name in names(len(region.spacing))]


def measure(region: Region, *, enclose: bool) -> tuple[Array, list[float]]:
    """The table of patterns and the row of measures that `measures.measure_shape` gives."""
    patterns = np.empty((1, measures.PATTERNS, PatternColumn.COUNT), np.int64)
    out = np.empty((1, ShapeColumn.COUNT))
    masks = region.shape_mask[None]
    region.backend.run(measures.measure_shape, masks, region.spacing, enclose, patterns, out)
    return patterns[0], out.tolist()[0]


def axis_lengths(shape: list[float], correction: float = 1.0) -> list[float]:
    """Of the ellipsoid from the principal components, with their variances times `correction`."""
    return [
        4 * math.sqrt(variance * correction) for variance in _three(shape, ShapeColumn.VARIANCES)
    ]


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def sphericity(volume: float, area: float) -> float:
    return ratio(math.cbrt(36 * math.pi * volume * volume), area)


def circularity(area: float, perimeter: float) -> float:
    """The perimeter of a circle of this area, over `perimeter`."""
    return ratio(2 * math.sqrt(math.pi * area), perimeter)


def _three(row: list[float], first: int) -> list[float]:
    return row[first : first + 3]


def _mean_and_shift(region: Region, shape: list[float]) -> tuple[float, float]:
    """The mean value, and the distance from the centroid to the centre of mass."""
    out = np.empty((1, MassColumn.COUNT))
    region.backend.run(measures.measure_mass, region.values[None], region.value_mask[None], out)
    mass = out.tolist()[0]
    total = mass[MassColumn.TOTAL]
    steps = (0.0, *region.spacing)[-3:]
    axes = zip(
        _three(mass, MassColumn.MOMENTS), _three(shape, ShapeColumn.CENTROID), steps, strict=True
    )
    shift = math.hypot(*[(ratio(moment, total) - centre) * step for moment, centre, step in axes])
    return ratio(total, mass[MassColumn.VOXELS]), shift


def _planar_features(
    patterns: Array, shape: list[float], spacing: tuple[float, ...]
) -> dict[str, float]:
    area, perimeter = meshes.area_and_perimeter(patterns, spacing)
    return {
        "morph_2d_area": area,
        "morph_2d_area_approx": shape[ShapeColumn.VOXELS] * math.prod(spacing),
        "morph_2d_perimeter": perimeter,
        "morph_2d_circularity": circularity(area, perimeter),
        "morph_2d_solidity": ratio(area, shape[ShapeColumn.HULL_AREA] / 2),  # a hull has two sides
    }


def _compactness(volume: float, area: float) -> dict[str, float]:
    roundness = sphericity(volume, area)
    return {
        "morph_volume": volume,
        "morph_area_mesh": area,
        "morph_av": ratio(area, volume),
        "morph_comp_1": roundness**1.5 / (6 * math.pi),
        "morph_comp_2": roundness**3,
        "morph_sph_dispr": ratio(1, roundness),
        "morph_sphericity": roundness,
        "morph_asphericity": ratio(1, roundness) - 1,
    }


def _densities(
    volume: float, area: float, shape: list[float], semi_axes: tuple[float, ...]
) -> dict[str, float]:
    solids = {
        "aabb": _box(*_three(shape, ShapeColumn.EXTENT)),
        "ombb": _box(*_three(shape, ShapeColumn.BOX)),
        "aee": _ellipsoid(*semi_axes),
        "mvee": _ellipsoid(*_three(shape, ShapeColumn.ELLIPSOID)),
        "conv_hull": (shape[ShapeColumn.HULL_VOLUME], shape[ShapeColumn.HULL_AREA]),
    }
    found = {}
    for name, (its_volume, its_area) in solids.items():
        found["morph_vol_dens_" + name] = ratio(volume, its_volume)
        found["morph_area_dens_" + name] = ratio(area, its_area)
    return found


def _box(a: float, b: float, c: float) -> tuple[float, float]:
    """Its volume and area."""
    return a * b * c, 2 * (a * b + b * c + c * a)


def _ellipsoid(a: float, b: float, c: float) -> tuple[float, float]:
    """Its volume and area, from its semi-axes, longest first. Both are NaN if it is flat.

    The area is the IBSI's series, whose reference values need its own eccentricities. With them it
    is below the true area, unless the ellipsoid is a sphere.
    """
    if not c > 0:
        return math.nan, math.nan
    alpha_squared, beta_squared = 1 - (b / a) ** 2, 1 - (c / a) ** 2
    middle, product = (alpha_squared + beta_squared) / 2, alpha_squared * beta_squared
    # Bonnet's recursion, for the Legendre polynomials times the powers of alpha * beta.
    before, term, series = 0.0, 1.0, 1.0
    for n in range(1, _LAST_DEGREE + 1):
        before, term = term, ((2 * n - 1) * middle * term - (n - 1) * product * before) / n
        series += term / (1 - 4 * n * n)
    return 4 / 3 * math.pi * a * b * c, 4 * math.pi * a * b * series
