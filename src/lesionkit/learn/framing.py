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
    usable = values if finite.all() else values[finite]
    if usable.size == 0:
        return np.zeros(image.shape, np.float32)
    rank = math.ceil((usable.size - 1) * percentile / 100)
    low, high = usable.min(), np.partition(usable, rank, axis=None)[rank]
    span = (high - low) or (usable.max() - low) or 1
    scaled = (values - low) / span
    return scaled if usable is values else np.where(finite, scaled, np.float32(0))


def around(mask: Pixels, pixels: int = 0, share: float = 0) -> tuple[slice, ...]:
    """The box of a mask that is not empty, grown by `pixels` and a share of its longest side."""
    spans = regions(mask)["box"][0].reshape(2, -1).T.tolist()
    margin = pixels + math.ceil(share * max(stop - start for start, stop in spans))
    return tuple(slice(max(start - margin, 0), stop + margin) for start, stop in spans)
