# distutils: language = c++
"""Calls the kernels from Cython with the GIL released."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

cimport lesionkit.kernels as lk


cdef lk.View view(uint8_t[:, ::1] image) noexcept nogil:
    return lk.view_of[uint8_t](&image[0, 0], image.shape[0], image.shape[1])


def analyse(uint8_t[:, ::1] image):
    """The bilateral filter of `image`, and the K-means labels, Canny edges and GLCM of that."""
    cdef uint8_t[:, ::1] smooth = np.empty_like(image), labels = np.empty_like(image), edges = np.empty_like(image)
    cdef int64_t[:, ::1] counts = np.empty((8, 8), np.int64)
    cdef double sigma_range = 30
    cdef double[3] centers, summary, bins = [0, 8 / 256.0, 8]
    cdef double[2] limits = [3, 8]
    cdef lk.Extent radius, right
    cdef lk.Lengths sigma
    cdef lk.Inputs ranges, thresholds
    cdef lk.View no_mask
    cdef lk.Iteration iteration
    cdef lk.Clusters clusters
    cdef lk.GradientOperator operator
    cdef lk.Pairing pairing
    cdef lk.Table[int64_t] matrix
    with nogil:
        radius.y = radius.x = 3
        sigma.y = sigma.x = 1
        ranges.data, ranges.size = &sigma_range, 1
        lk.bilateral_filter(lk.with_channels(view(image)), lk.with_channels(view(smooth)), ranges, sigma, radius, lk.Border.mirror)

        clusters.labels = view(labels)
        clusters.centers.data, clusters.centers.size = &centers[0], 3
        clusters.summary.data, clusters.summary.size = &summary[0], 3
        lk.kmeans(lk.with_channels(view(smooth)), no_mask, iteration, clusters)

        thresholds.data, thresholds.size = &limits[0], 2
        lk.canny(view(smooth), sigma, radius, operator, thresholds, view(edges))

        right.x = 1
        pairing.bins.data, pairing.levels = &bins[0], 8
        pairing.offsets.push_back(right)
        matrix.data, matrix.size = &counts[0, 0], 64
        lk.glcm(view(smooth), no_mask, pairing, matrix)
    return np.asarray(smooth), np.asarray(labels), np.asarray(edges), np.asarray(counts)
