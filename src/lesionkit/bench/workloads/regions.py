"""Morphology, regions and scores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.peers import (
    cc3d,
    cv2,
    dip,
    flat,
    skmeasure,
)
from lesionkit.bench.workloads.base import VOLUME, Scans, Workload, slices
from lesionkit.core.types import Array


def _dilate(radius: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    disc = (np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) <= radius).view(
        np.uint8
    )
    return Workload(
        f"dilate r{radius}",
        lambda x, **o: lk.dilate(x, radius, **o),
        {
            "OpenCV": flat(lambda x: cv2.dilate(x, disc)),
            "DIPlib": lambda x: dip.Dilation(x, 2 * radius + 0.01),
        },
        has_cuda_kernel=False,
        ratio_cases=ratio_cases,
        large_window=radius >= 15,
    )


def _opencv_fill(mask: Array) -> Array:
    padded = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.floodFill(padded, None, (0, 0), 2)
    return padded[1:-1, 1:-1] != 2


def _numpy_dice(masks: tuple[Array, Array]) -> float:
    a, b = masks
    return float(2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b)))


def _two_masks(image: Array) -> tuple[Array, Array]:
    mask = image > lk.otsu(image)
    return mask, np.roll(mask, (2, 3), (0, 1))


def _bright(image: Array) -> Array:
    """The brightest class of a smoothed scan, which has the size and shape of real lesions."""
    return lk.kmeans(lk.box_filter(image, 3), 4).labels == 4


def _two_lesions(image: Array) -> tuple[Array, Array]:
    mask = _bright(image)
    return mask, np.roll(lk.opening(mask, 1), (2, 3), (0, 1))


_edt = peers.Lazy("edt")


def _distance_transform(name: str, prepare: Callable[[Array], Array], is_spaced: bool) -> Workload:
    def spacing(ndim: int) -> tuple[float, ...] | None:
        return (3.0, 0.9, 0.7)[-ndim:] if is_spaced else None

    def ours(masks: Array, batch: bool = False, **options: Any) -> Array:
        steps = spacing(masks.ndim - 1 if batch else masks.ndim)
        return lk.distance_transform(masks, spacing=steps, batch=batch, **options)

    def edt(mask: Array) -> Any:
        return _edt.edt(mask, spacing(mask.ndim), parallel=lk.get_num_threads())

    def opencv(mask: Array) -> Any:
        return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    return Workload(
        f"distance {name}",
        ours,
        {"edt": edt} if is_spaced else {"edt": edt, "OpenCV": flat(opencv)},
        prepare,
        tolerance=1e-7,
        has_cuda_kernel=False,
        ratio_cases=[*slices("uint8"), VOLUME],
    )


WORKLOADS = [
    Workload(
        "dice",
        lambda pair, **o: lk.dice(*pair, **o),
        {"NumPy": _numpy_dice},
        _two_masks,
    ),
    _dilate(1),
    _dilate(3, slices("uint8")),
    _dilate(15),
    Workload(
        "fill holes",
        lk.fill_holes,
        {"OpenCV": flat(_opencv_fill), "DIPlib": lambda m: dip.FillHoles(m, 1)},
        lambda x: x > lk.otsu(x),
        has_cuda_kernel=False,
        ratio_cases=slices("uint8"),
    ),
    Workload(
        "label",
        lk.label,
        {
            "OpenCV": flat(lambda m: cv2.connectedComponents(m.view(np.uint8))),
            "cc3d": lambda m: cc3d.connected_components(m, binary_image=True),
        },
        lambda x: x > lk.otsu(x),
        has_cuda_kernel=False,
        ratio_cases=[*slices("uint8"), Scans("volume", "uint8")],
    ),
    Workload(
        "regions",
        lambda x, **o: lk.regions(x, **o),
        {
            "cc3d": lambda x: cc3d.statistics(x.view(np.uint32), no_slice_conversion=True),
            "scikit-image": lambda x: skmeasure.regionprops_table(
                x, properties=("area", "bbox", "centroid")
            ),
        },
        lambda x: lk.label(x > lk.otsu(x)),
        has_cuda_kernel=False,
    ),
    Workload(
        "hd95",
        lambda pair, **o: lk.hausdorff(*pair, percentile=95, **o),
        {"surface-distance": peers.surface_hd95},
        _two_lesions,
        has_cuda_kernel=False,
        ratio_cases=[VOLUME],
    ),
    _distance_transform("within", lambda x: x > lk.otsu(x), is_spaced=False),
    _distance_transform("to lesions, spaced", lambda x: ~_bright(x), is_spaced=True),
]
