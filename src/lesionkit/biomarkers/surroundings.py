"""The IBSI's local intensity features: the highest means within a sphere of 1 cm³."""

import math

import numpy as np

from lesionkit.biomarkers.region import Region
from lesionkit.reference.shapes import measures
from lesionkit.reference.shapes.measures import PeakColumn

#: Of a sphere of 1 cm³, in millimetres.
_RADIUS = 10 * math.cbrt(3 / (4 * math.pi))


def peak_reach(spacing: tuple[float, ...]) -> tuple[int, ...]:
    """How many voxels beyond the region's box `peaks` looks, along each axis."""
    return tuple(int(_RADIUS / step) for step in spacing)


def peaks(region: Region) -> list[float]:
    """The local and the global peak, or NaN if the intensity mask is empty.

    Voxels of the sphere that are beyond the image or not finite are left out of its mean. For a
    region with two axes, the sphere is the disc of the same radius.
    """
    image = region.surroundings
    origin = tuple(part.indices(n)[0] for part, n in zip(region.box, image.shape, strict=True))
    out = np.empty((1, PeakColumn.COUNT))
    masks = region.value_mask[None]
    region.backend.run(
        measures.sphere_peaks, image[None], masks, origin, region.spacing, _RADIUS, out
    )
    row = out.tolist()[0]
    return [row[PeakColumn.AT_MAXIMUM], row[PeakColumn.HIGHEST]]
