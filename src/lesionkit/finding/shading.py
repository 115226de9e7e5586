"""The slow changes of brightness across a brain, which come from the coils and not the tissue."""

import functools

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.ops.filters import gaussian_filter

#: Cells that lie further from the fitted plane than this many deviations have no say in it.
_OUTLIER = 2.5
#: The sigma of the local level, in blocks of `_BLOCK` cells a side.
_LOCAL_SIGMA, _BLOCK = 2, 4


def mean_nearby(values: Array, where: Array, sigma: float, prior: float) -> Array:
    """The local mean over the cells in `where`. It tends to 1 as their share falls to `prior`."""
    total, share = (gaussian_filter(v.astype(np.float32), sigma) for v in (values * where, where))
    return (total + prior) / (share + prior)


def slope(levels: Array, tissue: Array) -> Array:
    """A factor that grows steadily in one direction. Being so stiff, it cannot absorb a lesion."""
    sampled = (slice(None, None, 3),) * levels.ndim
    cells = np.argwhere(tissue[sampled]) * 3
    if not len(cells):
        return np.ones_like(levels)
    logs = np.log(mean_nearby(levels, tissue, 1, 0.001)[tuple(cells.T)])
    terms = np.column_stack([np.ones(len(cells)), 2 * cells / levels.shape - 1])
    errors = logs - np.median(logs)
    for _ in range(8):  # Tukey's biweight
        limit = _OUTLIER * 1.48 * np.median(np.abs(errors)) + 1e-3
        weighted = terms.T * np.square(np.maximum(1 - np.square(errors / limit), 0))
        ridge = 1e-3 * len(cells) * np.eye(terms.shape[1])
        fit = np.linalg.solve(weighted @ terms + ridge, weighted @ logs)
        errors = logs - terms @ fit
    factors = (
        np.exp(rate * np.linspace(-1, 1, length, dtype=np.float32))
        for rate, length in zip(fit[1:].tolist(), levels.shape, strict=True)
    )
    return functools.reduce(np.multiply.outer, factors)


def local_level(levels: Array, healthy: Array) -> Array:
    """The level of the healthy tissue around each cell."""
    blocks = Frame.covering(np.zeros(levels.ndim), levels.shape, _BLOCK)
    share = blocks.sample(healthy)
    means = blocks.sample(levels * healthy) / np.maximum(share, 1e-6)
    return blocks.restore(mean_nearby(means, share, _LOCAL_SIGMA, 0.01), levels.shape)[1]
