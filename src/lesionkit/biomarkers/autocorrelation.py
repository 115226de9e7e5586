"""Moran's I and Geary's C, whose sums over all pairs of voxels are convolutions."""

import math

import numpy as np

from lesionkit.biomarkers.region import Region
from lesionkit.core.types import Array

AUTOCORRELATION_NAMES = ("morph_moran_i", "morph_geary_c")


def autocorrelation(region: Region) -> list[float]:
    """The values of `AUTOCORRELATION_NAMES`, or NaN unless the intensity mask has two values."""
    mask = region.value_mask
    values = region.values[mask].astype(float)
    if len(values) == 0 or values.min() == values.max():
        return [math.nan, math.nan]
    values /= np.abs(values).max()
    values -= values.mean()
    values /= math.sqrt(np.square(values).mean())
    fields = np.zeros((3, *mask.shape))
    fields[0][mask], fields[1][mask], fields[2][mask] = 1, values, np.square(values)
    weights, products, squares = _sums_over_pairs(fields, region.spacing)
    return [products / weights, (1 - 1 / len(values)) * (squares - products) / weights]


def _sums_over_pairs(fields: Array, spacing: tuple[float, ...]) -> tuple[float, float, float]:
    periods = [2 * n for n in fields.shape[1:]]
    offsets = [np.fft.fftfreq(n, 1 / n) * step for n, step in zip(periods, spacing, strict=True)]
    distances = np.sqrt(sum(np.square(along) for along in np.ix_(*offsets)))
    distances.flat[0] = np.inf
    axes = range(len(periods))
    kernel = np.fft.rfftn(1 / distances).real
    near_mask, near_values = (
        np.fft.irfftn(np.fft.rfftn(field, periods, axes) * kernel, periods, axes)[
            tuple(map(slice, field.shape))
        ]
        for field in fields[:2]
    )
    return (
        float((near_mask * fields[0]).sum()),
        float((near_values * fields[1]).sum()),
        float((near_mask * fields[2]).sum()),
    )
