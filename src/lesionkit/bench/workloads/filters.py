"""Filters and edges."""

from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.peers import (
    cv2,
    dip,
    flat,
    ndimage,
    without_ipp,
)
from lesionkit.bench.workloads.base import Workload, as_channels, range_sigma
from lesionkit.core.types import Array


def _mean(size: int) -> Workload:
    return Workload(
        f"mean {size}",
        lambda x, **o: lk.box_filter(x, size, **o),
        {
            "OpenCV": flat(lambda x: cv2.blur(x, (size, size))),
            "DIPlib": lambda x: dip.Uniform(x, dip.Kernel(size, "rectangular")),
            "SciPy": lambda x: ndimage.uniform_filter(x, size, mode="mirror"),
        },
    )


def _gaussian(sigma: float, radius: int) -> Workload:
    size = 2 * radius + 1
    return Workload(
        f"gaussian {size}",
        lambda x, **o: lk.gaussian_filter(x, sigma, radius=radius, **o),
        {
            "OpenCV": flat(lambda x: cv2.GaussianBlur(x, (size, size), sigma)),
            "DIPlib": lambda x: dip.Gauss(x, [sigma], [0], "FIR", truncation=radius / sigma),
        },
    )


def _bilateral(radius: int) -> Workload:
    @flat
    def opencv(image: Array) -> Array:
        if image.dtype == np.float64:
            raise NotImplementedError  # float32 would lose digits, and so is not the same work
        native = image if image.dtype == np.uint8 else image.astype(np.float32, copy=False)
        return cv2.bilateralFilter(native, 2 * radius + 1, range_sigma(image.dtype), radius / 2)

    def diplib(image: Array) -> Array:
        return dip.BilateralFilter(image, None, [radius / 2], range_sigma(image.dtype), 2, "full")

    return Workload(
        f"bilateral r{radius}",
        lambda x, **o: lk.bilateral_filter(x, range_sigma(x.dtype), radius / 2, **o),
        {"OpenCV": opencv, "OpenCV, IPP off": without_ipp(opencv), "DIPlib": diplib},
    )


def _median(size: int) -> Workload:
    return Workload(
        f"median {size}",
        lambda x, **o: lk.median_filter(x, size, **o),
        {
            "OpenCV": flat(lambda x: cv2.medianBlur(x, size)),
            "DIPlib": lambda x: dip.MedianFilter(x, dip.Kernel(size, "rectangular")),
        },
    )


def _canny(directions: Any) -> Workload:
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
    )


def _opencv_gradient(image: Array) -> Array:
    depth = cv2.CV_64F if image.dtype == np.float64 else cv2.CV_32F
    return cv2.magnitude(cv2.Sobel(image, depth, 1, 0), cv2.Sobel(image, depth, 0, 1))


WORKLOADS = [
    *map(_mean, (3, 7, 31)),
    _gaussian(1.4, 3),
    _gaussian(5, 15),
    *map(_bilateral, (2, 4, 8)),
    Workload(
        "gray",
        lk.to_gray,
        {"OpenCV": lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY)},
        as_channels(3),
    ),
    *map(_canny, (4, 2)),
    Workload(
        "gradient",
        lambda x, **o: lk.gradient(x, directions=2, **o).magnitude,
        {"OpenCV": flat(_opencv_gradient)},
    ),
    *map(_median, (3, 5, 9, 31)),
    Workload("clahe", lk.clahe, {"OpenCV": flat(lambda x: cv2.createCLAHE(2, (8, 8)).apply(x))}),
]
