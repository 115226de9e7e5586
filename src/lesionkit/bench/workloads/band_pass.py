"""The Laplacian of Gaussian and undecimated wavelets."""

from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench.absence import CannotTakeError
from lesionkit.bench.peers import cv2, dip, flat, ndimage, pywt
from lesionkit.bench.workloads.base import VOLUME, Workload, slices
from lesionkit.core.types import Array
from lesionkit.ops.filter_pairs import WAVELETS

_SIGMA, _RADIUS = 3, 12


def _floats(image: Array) -> Array:
    return image.astype(np.result_type(image.dtype, np.float32), copy=False)


def _opencv_laplacian(image: Array) -> Array:
    offsets = np.arange(-_RADIUS, _RADIUS + 1)[:, None]
    gaussian = cv2.getGaussianKernel(len(offsets), _SIGMA)
    derivative = gaussian * (offsets**2 - _SIGMA**2) / _SIGMA**4
    floats = _floats(image)
    along_x = cv2.sepFilter2D(floats, -1, derivative, gaussian)
    return cv2.add(along_x, cv2.sepFilter2D(floats, -1, gaussian, derivative))


def _opencv_bands(image: Array) -> list[Array]:
    floats, filters = _floats(image), [np.array(taps[::-1]) for taps in WAVELETS["coif1"]]
    return [cv2.sepFilter2D(floats, -1, x, y, anchor=(2, 2)) for x in filters for y in filters]


def _scipy_bands(image: Array) -> list[Array]:
    bands = [_floats(image)]
    for axis in range(image.ndim):
        bands = [
            ndimage.convolve1d(band, taps, axis, mode="mirror")
            for band in bands
            for taps in WAVELETS["coif1"]
        ]
    return bands


def _pywavelets_bands(image: Array) -> Any:
    if any(length % 2 for length in image.shape):
        raise CannotTakeError("an odd size")
    return pywt.swtn(_floats(image), "coif1", 1)


WORKLOADS = [
    Workload(
        "laplacian of gaussian",
        lambda x, **o: lk.laplacian_of_gaussian(x, _SIGMA, **o),
        {
            "OpenCV": flat(_opencv_laplacian),
            "DIPlib": lambda x: dip.Laplace(x, [_SIGMA], "gaussFIR", truncation=_RADIUS / _SIGMA),
            "SciPy": lambda x: ndimage.gaussian_laplace(_floats(x), _SIGMA, mode="mirror"),
        },
        has_cuda_kernel=False,
        ratio_cases=[*slices("uint16"), VOLUME],
    ),
    Workload(
        "wavelet bands",
        lk.wavelet_bands,
        {"OpenCV": flat(_opencv_bands), "SciPy": _scipy_bands, "PyWavelets": _pywavelets_bands},
        has_cuda_kernel=False,
        ratio_cases=[*slices("uint16"), VOLUME],
    ),
]
