"""The features of a matrix that is not empty, given as `matrices` gives it."""

import numpy as np

from lesionkit.reference.types import Array

#: The IBSI's coarseness for a flat region.
_FLAT_COARSENESS = 1e6


def size_features(levels: Array, sizes: Array, pixels: int) -> list[float]:
    """The 16 features of runs, zones or dependences, and then their energy."""
    i, j, n = levels.astype(float), sizes.astype(float), len(levels)
    by_level, by_size, by_cell = (
        np.unique(keys, return_counts=True)[1].astype(float)
        for keys in (levels, sizes, sizes * (levels.max() + 1) + levels)
    )
    return [
        np.mean(1 / j**2),
        np.mean(j**2),
        np.mean(1 / i**2),
        np.mean(i**2),
        np.mean(1 / (i * j) ** 2),
        np.mean((i / j) ** 2),
        np.mean((j / i) ** 2),
        np.mean((i * j) ** 2),
        np.sum(by_level**2) / n,
        np.sum(by_level**2) / n**2,
        np.sum(by_size**2) / n,
        np.sum(by_size**2) / n**2,
        n / pixels,
        i.var(),
        j.var(),
        -np.sum(by_cell / n * np.log2(by_cell / n)),
        np.sum(by_cell**2) / n**2,
    ]


def tone_features(levels: Array, differences: Array) -> list[float]:
    """Coarseness, contrast, busyness, complexity and strength."""
    i, own, counts = np.unique(levels, return_inverse=True, return_counts=True)
    n, present = len(levels), len(i)
    p, s = counts / n, np.bincount(own, differences)
    gaps, shares, weighted = abs(np.subtract.outer(i, i)), np.add.outer(p, p), p * s
    imbalance = abs(np.subtract.outer(i * counts, i * counts)).sum() / n
    if present == 1:
        contrast = busyness = 0.0
    else:
        contrast = (np.outer(p, p) * gaps**2).sum() / (present * (present - 1)) * s.sum() / n
        busyness = weighted.sum() / imbalance if imbalance else np.nan
    return [
        1 / weighted.sum() if s.any() else _FLAT_COARSENESS,
        contrast,
        busyness,
        (gaps * np.add.outer(weighted, weighted) / shares).sum() / n,
        (shares * gaps**2).sum() / s.sum() if s.any() else 0,
    ]
