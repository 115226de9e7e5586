"""Resampling."""

import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

import lesionkit as lk
from lesionkit.bench.peers import cv2, flat, sitk
from lesionkit.bench.workloads.base import VOLUME, Scans, Workload, slices
from lesionkit.core.types import Array

_ORDERS: dict[str, Literal[0, 1, 3]] = {"nearest": 0, "linear": 1, "cubic": 3}


class _Grids(NamedTuple):
    """An upright grid with voxels of 1 mm, and another around the same centre."""

    old: lk.Geometry
    new: lk.Geometry
    like: lk.Image


@functools.cache
def _grids(shape: tuple[int, ...], spacing: float, degrees: float) -> _Grids:
    """The new grid is turned by `degrees` in the plane of each two neighbouring axes."""
    ndim, cos, sin = len(shape), math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    steps = spacing * np.eye(ndim)
    for axis in range(ndim - 1):
        steps[:, axis : axis + 2] = steps[:, axis : axis + 2] @ [[cos, -sin], [sin, cos]]
    new_shape = [math.ceil(length / spacing) for length in shape]
    origin = (np.subtract(shape[::-1], 1) - steps @ np.subtract(new_shape[::-1], 1)) / 2
    new = lk.Geometry.from_steps(origin, steps)
    like = lk.Image(np.broadcast_to(False, new_shape), geometry=new)
    return _Grids(lk.Geometry.upright((1.0,) * ndim), new, like)


_itk_images: dict[int, Any] = {}


def _as_itk(image: Array) -> Any:
    """Made once for each input, so that SimpleITK's time holds no conversion."""
    if id(image) not in _itk_images:
        _itk_images[id(image)] = sitk.GetImageFromArray(image)
        weakref.finalize(image, _itk_images.pop, id(image))
    return _itk_images[id(image)]


def _resample(
    method: str, name: str, spacing: float, degrees: float, ratio_cases: Sequence[Scans]
) -> Workload:
    order = _ORDERS[method]

    def ours(images: Array, batch: bool = False, **options: Any) -> Any:
        old, _, like = _grids(images.shape[1:] if batch else images.shape, spacing, degrees)
        scan = lk.Image(images, geometry=old)
        return lk.resample(scan, like=like, order=order, batch=batch, **options).array

    def simpleitk(image: Array) -> Any:
        _, new, like = _grids(image.shape, spacing, degrees)
        scan = _as_itk(image)
        interpolator = {0: sitk.sitkNearestNeighbor, 1: sitk.sitkLinear, 3: sitk.sitkBSpline}[order]
        keeps_dtype = order == 0 or image.dtype == np.float64
        pixel = scan.GetPixelID() if keeps_dtype else sitk.sitkFloat32
        place = (new.origin, new.spacing, new.direction)
        return sitk.Resample(
            scan, like.shape[::-1], sitk.Transform(), interpolator, *place, 0, pixel
        )

    def opencv(image: Array) -> Any:
        _, new, like = _grids(image.shape, spacing, degrees)
        if order == 1 and image.dtype.kind != "f":
            image = image.astype(np.float32)  # it would round the result
        interpolation = cv2.INTER_LINEAR if order == 1 else cv2.INTER_NEAREST
        if not degrees:
            return cv2.resize(image, like.shape[::-1], interpolation=interpolation)
        matrix = np.column_stack([new.steps(), new.origin])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, like.shape[::-1], flags=flags)

    # OpenCV's cubic is a convolution, with no prefilter.
    peers = {"SimpleITK": simpleitk} | ({"OpenCV": flat(opencv)} if order < 3 else {})
    return Workload(
        f"resample {method} {name}",
        ours,
        peers,
        tolerance=1e-6,
        has_cuda_kernel=False,
        ratio_cases=ratio_cases,
        large_window=order == 3,
    )


WORKLOADS = [
    _resample("nearest", "up", 0.8, 0, [Scans("volume", "uint8")]),
    _resample("nearest", "oblique", 1, 12, [Scans("volume", "uint8")]),
    _resample("linear", "up", 0.8, 0, [*slices("float32"), VOLUME]),
    _resample("linear", "down", 1.6, 0, [VOLUME]),
    _resample("linear", "oblique", 1, 12, [*slices("float32"), VOLUME]),
    _resample("cubic", "up", 0.8, 0, slices("float32")),
    _resample("cubic", "down", 1.6, 0, [VOLUME]),
    _resample("cubic", "oblique", 1, 12, slices("float32")),
]
