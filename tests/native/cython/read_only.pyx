# distutils: language = c++
"""Passes const memory to a kernel, and reads its table by named columns."""

from libc.stdint cimport uint8_t

cimport lesionkit.kernels as lk


def extremes(const uint8_t[:, ::1] image):
    cdef lk.ConstView view = lk.const_view_of[uint8_t](&image[0, 0], image.shape[0], image.shape[1])
    cdef lk.ConstView no_mask
    cdef double[2] bounds
    cdef lk.Table[double] out
    out.data, out.size = &bounds[0], lk.BoundsColumn_count
    lk.value_range(view, no_mask, out)
    return bounds[lk.BoundsColumn_low], bounds[lk.BoundsColumn_high]
