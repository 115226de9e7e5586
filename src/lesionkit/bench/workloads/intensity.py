"""Normalising grey values."""

import numpy as np

import lesionkit as lk
from lesionkit.bench.peers import cv2, sitk
from lesionkit.bench.workloads.base import VOLUME, Masked, Scans, Workload, slices
from lesionkit.core.types import Array


def _as_floats(image: Array) -> Array:
    return image.astype(np.result_type(image.dtype, np.float32))


def _as_rows(image: Array) -> Array:
    """OpenCV would take a volume's last axis for channels."""
    return image.reshape(-1, image.shape[-1])


def _opencv_map(image: Array, origin: float, unit: float) -> Array:
    """Converts, scales and shifts in one pass."""
    rows, scale = _as_rows(image), 1 / (unit or 1)
    depth = cv2.CV_64F if image.dtype == np.float64 else cv2.CV_32F
    return cv2.addWeighted(rows, scale, rows, 0, -origin * scale, dtype=depth)


def _opencv_zscore(image: Array, mask: Array | None = None) -> Array:
    inside = None if mask is None else _as_rows(mask).view(np.uint8)
    mean, deviation = cv2.meanStdDev(_as_rows(image), mask=inside)
    return _opencv_map(image, mean.item(), deviation.item())


def _numpy_zscore(image: Array, mask: Array | None = None) -> Array:
    values = _as_floats(image)
    sample = values if mask is None else values[mask]
    mean, deviation = sample.mean(), sample.std()
    values -= mean
    values /= deviation or 1
    return values


def _numpy_percentile(image: Array) -> Array:
    low, high = np.percentile(image, (1, 99)).tolist()
    values = _as_floats(image)
    values -= low
    values /= (high - low) or 1
    return np.clip(values, 0, 1, out=values)


WORKLOADS = [
    Workload(
        "normalize zscore",
        lk.normalize,
        {
            "OpenCV": _opencv_zscore,
            "NumPy": _numpy_zscore,
            "SimpleITK": lambda image: sitk.Normalize(sitk.GetImageFromArray(image)),
        },
        tolerance=1e-6,
        has_cuda_kernel=False,
        ratio_cases=[*slices("int16", "float32"), VOLUME],
    ),
    Workload(
        "normalize masked",
        lambda given, **options: lk.normalize(given.image, mask=given.mask, **options),
        {
            "OpenCV": lambda given: _opencv_zscore(*given),
            "NumPy": lambda given: _numpy_zscore(*given),
        },
        lambda image: Masked(image, image >= image.mean()),
        tolerance=1e-6,
        has_cuda_kernel=False,
        ratio_cases=[VOLUME],
    ),
    Workload(
        "normalize percentile",
        lambda image, **options: lk.normalize(image, "percentile", **options),
        {"NumPy": _numpy_percentile},
        tolerance=1e-6,
        has_cuda_kernel=False,
        ratio_cases=[*slices("int16", "float32"), VOLUME, Scans("volume", "float32")],
    ),
]
