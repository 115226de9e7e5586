"""The operations that take Dask arrays, which may be larger than memory.

Filters and maps are lazy, and run on overlapping chunks. Thresholds, clustering and co-occurrence
add up a small table from each chunk when they are called; their labels are lazy.
"""

from lesionkit.core.chunked.clustering import fuzzy_cmeans, kmeans, otsu
from lesionkit.core.chunked.filters import (
    bilateral_filter,
    box_filter,
    closing,
    dilate,
    erode,
    gaussian_filter,
    median_filter,
    opening,
)
from lesionkit.core.chunked.texture import glcm, glcm_features, glcm_maps

__all__ = [
    "bilateral_filter",
    "box_filter",
    "closing",
    "dilate",
    "erode",
    "fuzzy_cmeans",
    "gaussian_filter",
    "glcm",
    "glcm_features",
    "glcm_maps",
    "kmeans",
    "median_filter",
    "opening",
    "otsu",
]
