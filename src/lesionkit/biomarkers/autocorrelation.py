"""The two of the IBSI's morphological features that are sums over all pairs of voxels."""

import numpy as np

from lesionkit.biomarkers.region import Region
from lesionkit.core.backends import REFERENCE
from lesionkit.reference.shapes import pairs
from lesionkit.reference.shapes.pairs import AutocorrelationColumn


def autocorrelation(region: Region) -> list[float]:
    """Moran's I and Geary's C, or NaN unless the intensity mask has two values."""
    masks = region.value_mask[None]
    backend = region.backend if max(masks.shape) <= pairs.LONGEST_KERNEL_SIDE else REFERENCE
    out = np.empty((1, AutocorrelationColumn.COUNT))
    backend.run(pairs.autocorrelation, region.values[None], masks, region.spacing, out)
    row = out.tolist()[0]
    return [row[AutocorrelationColumn.MORAN], row[AutocorrelationColumn.GEARY]]
