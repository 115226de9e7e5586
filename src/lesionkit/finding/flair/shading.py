"""The slow changes of brightness across a brain, which come from the coils and not the tissue."""

import functools
from dataclasses import dataclass

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.ops.filters import gaussian_filter

#: Of a normal distribution, the standard deviation over the median absolute deviation.
_DEVIATIONS_PER_MEDIAN = 1.48
#: Keeps a block with no healthy cell from dividing by zero.
_LEAST_SHARE = 1e-6


@dataclass(frozen=True)
class ShadingSettings:
    """Lengths are in cells, unless they name another unit."""

    #: The slope is fitted to cells this far apart.
    stride: int = 3
    #: Their levels are a `mean_nearby` with this sigma and prior.
    sample_sigma: float = 1
    sample_prior: float = 0.001
    #: How often the cells are weighed again by their distance from the fitted plane.
    rounds: int = 8
    #: Cells that lie further from it than this many deviations have no say in it.
    outlier: float = 2.5
    #: Added to that distance, in log levels, so that it is never zero.
    least_distance: float = 1e-3
    #: The penalty on the plane's terms, for each cell.
    ridge: float = 1e-3
    #: The local level is taken over blocks of this side,
    block: int = 4
    #: as a `mean_nearby` with this sigma, in blocks, and this prior.
    local_sigma: float = 2
    local_prior: float = 0.01


def mean_nearby(values: Array, where: Array, sigma: float, prior: float) -> Array:
    """The local mean over the cells in `where`. It tends to 1 as their share falls to `prior`."""
    total, share = (gaussian_filter(v.astype(np.float32), sigma) for v in (values * where, where))
    return (total + prior) / (share + prior)


def slope(levels: Array, tissue: Array, settings: ShadingSettings) -> Array:
    """A factor that grows steadily in one direction. Being so stiff, it cannot absorb a lesion."""
    sampled = (slice(None, None, settings.stride),) * levels.ndim
    cells = np.argwhere(tissue[sampled]) * settings.stride
    if not len(cells):
        return np.ones_like(levels)
    means = mean_nearby(levels, tissue, settings.sample_sigma, settings.sample_prior)
    rates = _fit_plane(2 * cells / levels.shape - 1, np.log(means[tuple(cells.T)]), settings)
    factors = (
        np.exp(rate * np.linspace(-1, 1, length, dtype=np.float32))
        for rate, length in zip(rates, levels.shape, strict=True)
    )
    return functools.reduce(np.multiply.outer, factors)


def _fit_plane(positions: Array, values: Array, settings: ShadingSettings) -> list[float]:
    """The rate along each axis, by Tukey's biweight."""
    terms = np.column_stack([np.ones(len(positions)), positions])
    ridge = settings.ridge * len(positions) * np.eye(terms.shape[1])
    errors = values - np.median(values)
    for _ in range(settings.rounds):
        typical = np.median(np.abs(errors))
        limit = settings.outlier * _DEVIATIONS_PER_MEDIAN * typical + settings.least_distance
        weighted = terms.T * np.square(np.maximum(1 - np.square(errors / limit), 0))
        fit = np.linalg.solve(weighted @ terms + ridge, weighted @ values)
        errors = values - terms @ fit
    _intercept, *rates = fit.tolist()
    return rates


def local_level(levels: Array, healthy: Array, settings: ShadingSettings) -> Array:
    """The level of the healthy tissue around each cell."""
    blocks = Frame.covering(np.zeros(levels.ndim), levels.shape, settings.block)
    share = blocks.sample(healthy)
    means = blocks.sample(levels * healthy) / np.maximum(share, _LEAST_SHARE)
    smooth = mean_nearby(means, share, settings.local_sigma, settings.local_prior)
    _, restored = blocks.restore(smooth, levels.shape)
    return restored
