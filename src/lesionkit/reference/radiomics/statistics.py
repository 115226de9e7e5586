"""First-order statistics, of the values of a region and of its grey levels."""

import numpy as np

from lesionkit.reference.arrays import quiet, usable
from lesionkit.reference.radiomics.records import StatisticColumn
from lesionkit.reference.types import Array


@quiet
def intensity_statistics(images: Array, mask: Array | None, out: Array) -> None:
    """The 18 statistics, the number of pixels, and 1 if all are whole numbers.

    `out` is (count, StatisticColumn.count).
    """
    inside = usable(images, mask)
    for i in range(len(images)):
        values = images[i][inside[i]].astype(float)
        out[i] = np.nan
        out[i, StatisticColumn.pixels] = values.size
        if values.size:
            out[i, : StatisticColumn.pixels] = _statistics(values)
            out[i, StatisticColumn.whole] = np.all(values == np.rint(values))


def histogram_features(levels: Array, level_count: int) -> list[float]:
    """The 23 features of a list of levels, which count from 1."""
    statistics = _statistics(levels.astype(float))
    counts = np.bincount(levels, minlength=level_count + 1)[1:]
    shares = counts[counts > 0] / levels.size
    modes = np.flatnonzero(counts == counts.max()) + 1
    slopes = np.gradient(counts) if level_count > 1 else None
    steepest = (
        [np.nan] * 4
        if slopes is None
        else [slopes.max(), slopes.argmax() + 1, slopes.min(), slopes.argmin() + 1]
    )
    return [
        *statistics[: StatisticColumn.quartile_range],
        modes[abs(modes - levels.mean()).argmin()],
        *statistics[StatisticColumn.quartile_range : StatisticColumn.energy],
        -(shares * np.log2(shares)).sum(),
        (shares**2).sum(),
        *steepest,
    ]


def _statistics(values: Array) -> list[float]:
    least, p10, p25, median, p75, p90, greatest = np.percentile(
        values, [0, 10, 25, 50, 75, 90, 100]
    )
    mean = median + (values - median).mean()  # exact for a flat region
    centred = values - mean
    variance = (centred**2).mean()
    scores = centred / np.sqrt(variance)
    middle = values[(values >= p10) & (values <= p90)] - median
    return [
        mean,
        variance,
        (scores**3).mean() if variance else 0,
        (scores**4).mean() - 3 if variance else 0,
        median,
        least,
        p10,
        p90,
        greatest,
        p75 - p25,
        greatest - least,
        abs(centred).mean(),
        abs(middle - middle.mean()).mean() if middle.size else np.nan,
        abs(values - median).mean(),
        np.sqrt(variance) / mean if mean else np.nan,
        (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        (values**2).sum(),
        np.sqrt((values**2).mean()),
    ]
