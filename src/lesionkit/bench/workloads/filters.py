"""Filters and edges."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.absence import CannotTakeError
from lesionkit.bench.peers import (
    cv2,
    dip,
    flat,
    ndimage,
    only,
    without_ipp,
)
from lesionkit.bench.workloads.base import VOLUME, Scans, Workload, as_channels, range_sigma, slices
from lesionkit.core.types import Array

_COMMON_SLICES = slices("uint8", "uint16", "float32")


def _mean(size: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    return Workload(
        f"mean {size}",
        lambda x, **o: lk.box_filter(x, size, **o),
        {
            "OpenCV": flat(lambda x: cv2.blur(x, (size, size))),
            "DIPlib": lambda x: dip.Uniform(x, dip.Kernel(size, "rectangular")),
            "SciPy": lambda x: ndimage.uniform_filter(x, size, mode="mirror"),
        },
        ratio_cases=ratio_cases,
    )


def _gaussian(sigma: float, radius: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    size = 2 * radius + 1
    return Workload(
        f"gaussian {size}",
        lambda x, **o: lk.gaussian_filter(x, sigma, radius=radius, **o),
        {
            "OpenCV": flat(lambda x: cv2.GaussianBlur(x, (size, size), sigma)),
            "DIPlib": lambda x: dip.Gauss(x, [sigma], [0], "FIR", truncation=radius / sigma),
        },
        ratio_cases=ratio_cases,
    )


def _bilateral(radius: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    @flat
    def opencv(image: Array) -> Array:
        if image.dtype == np.float64:
            raise CannotTakeError("float64")  # as float32 it would not be the same work
        native = image if image.dtype == np.uint8 else image.astype(np.float32, copy=False)
        return cv2.bilateralFilter(native, 2 * radius + 1, range_sigma(image.dtype), radius / 2)

    def diplib(image: Array) -> Array:
        return dip.BilateralFilter(image, None, [radius / 2], range_sigma(image.dtype), 2, "full")

    return Workload(
        f"bilateral r{radius}",
        lambda x, **o: lk.bilateral_filter(x, range_sigma(x.dtype), radius / 2, **o),
        {"OpenCV": opencv, "OpenCV, IPP off": without_ipp(opencv), "DIPlib": diplib},
        ratio_cases=ratio_cases,
        large_window=radius >= 4,
    )


def _median(size: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    opencv_dtypes = ("uint8", "uint16", "int16", "float32") if size <= 5 else ("uint8",)
    return Workload(
        f"median {size}",
        lambda x, **o: lk.median_filter(x, size, **o),
        {
            "OpenCV": flat(only(opencv_dtypes, lambda x: cv2.medianBlur(x, size))),
            "DIPlib": lambda x: dip.MedianFilter(x, dip.Kernel(size, "rectangular")),
        },
        ratio_cases=ratio_cases,
        large_window=size >= 9,
    )


def _canny(directions: Literal[2, 4], ratio_cases: Sequence[Scans]) -> Workload:
    def opencv(image: Array) -> Array:
        smooth = cv2.GaussianBlur(image, (11, 11), 1.4)
        if image.dtype != np.uint8:  # Canny takes nothing else
            smooth = cv2.convertScaleAbs(smooth, alpha=75 / range_sigma(image.dtype))
        return cv2.Canny(smooth, 40, 96, L2gradient=True)

    def run(x: Array, **options: Any) -> Array:
        unit = range_sigma(x.dtype) / 75
        return lk.canny(x, 5 * unit, 12 * unit, directions=directions, **options)

    return Workload(
        f"canny {directions}",
        run,
        {"OpenCV": flat(opencv), "SimpleITK": peers.sitk_canny},
        tolerance=5e-3,
        gpu_peers={"cuCIM": lambda x: peers.cucim_feature.canny(x, 1.4, 40, 96)},
        ratio_cases=ratio_cases,
    )


def _opencv_gray(picture: Array) -> Array:
    if picture.ndim != 3:
        raise CannotTakeError("a volume")
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _opencv_clahe(image: Array) -> Array:
    return cv2.createCLAHE(2, (8, 8)).apply(image)


def _opencv_gradient(image: Array) -> Array:
    depth = cv2.CV_64F if image.dtype == np.float64 else cv2.CV_32F
    return cv2.magnitude(cv2.Sobel(image, depth, 1, 0), cv2.Sobel(image, depth, 0, 1))


WORKLOADS = [
    _mean(3),
    _mean(7, _COMMON_SLICES),
    _mean(31),
    _gaussian(1.4, 3, _COMMON_SLICES),
    _gaussian(5, 15),
    _bilateral(2, [VOLUME]),
    _bilateral(4, _COMMON_SLICES),
    _bilateral(8),
    Workload(
        "gray",
        lk.to_gray,
        {"OpenCV": only(("uint8", "uint16", "float32"), _opencv_gray)},
        as_channels(3),
    ),
    _canny(4, [*_COMMON_SLICES, VOLUME]),
    _canny(2, slices("uint8")),
    Workload(
        "gradient",
        lambda x, **o: lk.gradient(x, directions=2, **o).magnitude,
        {"OpenCV": flat(_opencv_gradient)},
    ),
    _median(3, slices("uint8")),
    _median(5, slices("uint8")),
    _median(9),
    _median(31),
    Workload(
        "clahe",
        lk.clahe,
        {"OpenCV": flat(only(("uint8", "uint16"), _opencv_clahe))},
        ratio_cases=slices("uint8"),
    ),
]
