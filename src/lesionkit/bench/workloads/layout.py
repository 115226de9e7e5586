"""Flipping and transposing."""

from collections.abc import Callable
from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench.absence import CannotTakeError
from lesionkit.bench.peers import sitk
from lesionkit.bench.workloads.base import VOLUME, Workload
from lesionkit.core.types import Array

_UPRIGHT = {ndim: lk.Geometry.upright((1.0,) * ndim) for ndim in (2, 3)}


def _reorient(name: str, axes: str, as_view: Callable[[Array], Array]) -> Workload:
    """`as_view` is the same change to an upright scan, without a copy."""

    def ours(images: Array, batch: bool = False, **options: Any) -> Array:
        geometry = _UPRIGHT[images.ndim - 1 if batch else images.ndim]
        return lk.reorient(lk.Image(images, geometry=geometry), axes, batch=batch, **options).array

    def simpleitk(image: Array) -> Any:
        if image.ndim != 3:
            raise CannotTakeError("a slice")
        return sitk.DICOMOrient(sitk.GetImageFromArray(image), axes)

    return Workload(
        f"reorient {name}",
        ours,
        {"NumPy": lambda image: np.array(as_view(image), order="C"), "SimpleITK": simpleitk},
        tolerance=0,
        has_cuda_kernel=False,
        ratio_cases=[VOLUME],
    )


WORKLOADS = [
    _reorient("flip", "RAS", lambda image: image[..., ::-1, ::-1]),
    _reorient("transpose", "SPL", np.transpose),
]
