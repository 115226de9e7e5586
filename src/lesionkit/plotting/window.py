"""The range of a scan's values that a picture shows from black to white."""

from typing import NamedTuple

import numpy as np

from lesionkit.core.types import Array

_SAMPLES = 8000
#: The share of the values that is clipped at an end, as it is often a hot spot or metal.
_CLIPPED = 0.005
#: In Hounsfield units.
_AIR, _SOFT_TISSUE = (-1100, -900), (-160, 240)
#: A CT has at least this share of air, and of soft tissue.
_LEAST_SHARE = 0.03


class Window(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, scan: Array, finding: Array) -> "Window":
        """`finding` has values that must show in detail, however few they are."""
        values, finding = _sorted_sample(scan), _sorted_sample(finding)
        if not values.size:
            return cls(0, 1)
        is_ct = min(_share(values, *_AIR), _share(values, *_SOFT_TISSUE)) > _LEAST_SHARE
        if is_ct and (not finding.size or _share(finding, *_SOFT_TISSUE) > 0.5):
            return cls(*_SOFT_TISSUE)
        least = float(values[0])
        body = values[values > least] if values[-1] > least else values
        # Below zero the least value is often padding, far from the rest.
        low = _quantile(body if least < 0 and body[0] < body[-1] else values, _CLIPPED)
        high = _quantile(body, 1 - _CLIPPED)
        if (finding := finding[finding > least]).size:
            low, high = min(low, _quantile(finding, 0.02)), max(high, _quantile(finding, 0.98))
        return cls(low, high if high > low else low + max(1, abs(low)))

    def levels(self, image: Array) -> Array:
        """Eight bits. NaN is black."""
        kind = np.result_type(image.dtype, np.float32)
        with np.errstate(over="ignore"):
            scaled = np.subtract(image, self.low, dtype=kind, order="C")
            scaled *= 255 / (self.high - self.low)
        if image.dtype.kind == "f":
            scaled[np.isnan(scaled)] = 0
        return scaled.clip(0, 255, out=scaled).astype(np.uint8)


def _sorted_sample(array: Array) -> Array:
    most = _SAMPLES ** (1 / array.ndim)
    strides = [slice(None, None, max(1, int(length / most))) for length in array.shape]
    sample = array[tuple(strides)].astype(np.float64).ravel()
    return np.sort(sample[np.isfinite(sample)])


def _share(ordered: Array, low: float, high: float) -> float:
    start, stop = np.searchsorted(ordered, (low, high))
    return float(stop - start) / ordered.size


def _quantile(ordered: Array, share: float) -> float:
    return float(ordered[round(share * (ordered.size - 1))])
