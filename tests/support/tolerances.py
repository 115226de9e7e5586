"""How far a result may be from the reference.

A tolerance is a function of (actual, expected, unit) that asserts; `unit` is the image's range.
"""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def exact(actual, expected, unit):
    assert_array_equal(actual, expected)


def close(rtol=0.0, atol=0.0):
    def compare(actual, expected, unit):
        assert_allclose(actual, expected, rtol=rtol, atol=atol)

    return compare


def of_range(share):
    """Within a share of the image's range."""

    def compare(actual, expected, unit):
        assert_allclose(actual, expected, rtol=0, atol=share * unit)

    return compare


def of_largest(share):
    """Within a share of the largest finite value expected, or of 1 if that is more."""

    def compare(actual, expected, unit):
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        assert_allclose(actual, expected, rtol=0, atol=share * largest)

    return compare


def rounding(float32=1e-6, levels=1):
    """Integers within `levels`; floats within a share of the image's range."""

    def compare(actual, expected, unit):
        limit = {"float32": float32 * unit, "float64": 1e-12 * unit}.get(actual.dtype.name, levels)
        assert_allclose(actual.astype(float), expected.astype(float), rtol=0, atol=limit)

    return compare


def where_finite(share, levels=1):
    """Finite in the same places, and there within `levels` or a share of the image's range."""

    def compare(actual, expected, unit):
        finite = np.isfinite(expected)
        assert_array_equal(np.isfinite(actual), finite)
        limit = share * unit if actual.dtype.kind == "f" else levels
        assert_allclose(actual[finite].astype(float), expected[finite], rtol=0, atol=limit)

    return compare


def mostly_equal(share):
    """For decisions at a boundary, which rounding can tip."""

    def compare(actual, expected, unit):
        assert np.count_nonzero(actual != expected) <= share * expected.size

    return compare
