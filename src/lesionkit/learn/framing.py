"""Brings images to one scale, and finds the parts of them that a model looks at."""

import math

import numpy as np

from lesionkit.learn.samples import Pixels
from lesionkit.ops.regions import regions


def unit_range(image: Pixels, percentile: float) -> Pixels:
    """float32 with the minimum at 0 and the percentile at 1, since scanners have no common unit.

    NaN and infinity become 0.
    """
    values = np.asarray(image, np.float32)
    finite = np.isfinite(values)
    all_finite = finite.all()
    usable = values if all_finite else values[finite]
    if usable.size == 0:
        return np.zeros(image.shape, np.float32)
    rank = math.ceil((usable.size - 1) * percentile / 100)
    low, high = usable.min(), np.partition(usable, rank, axis=None)[rank]
    if high == low:  # nearly all of the image is background
        high = usable.max()
    scaled = (values - low) / (high - low if high > low else 1)
    return scaled if all_finite else np.where(finite, scaled, np.float32(0))


def around(mask: Pixels, pixels: int = 0, share: float = 0) -> tuple[slice, ...]:
    """The box of a mask that is not empty, grown by `pixels` and a share of its longest side."""
    spans = regions(mask)["box"][0].reshape(2, -1).T.tolist()
    margin = pixels + math.ceil(share * max(stop - start for start, stop in spans))
    return tuple(slice(max(start - margin, 0), stop + margin) for start, stop in spans)
