"""Thresholds, clustering and the pipelines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.peers import (
    cv2,
    flat,
    only,
    skfilters,
    without_ipp,
)
from lesionkit.bench.workloads.base import (
    Masked,
    Scans,
    Workload,
    as_channels,
    range_sigma,
    slices,
    with_lesion,
)
from lesionkit.core.types import Array

#: What OpenCV's Otsu takes.
_UNSIGNED = ("uint8", "uint16")
#: What np.bincount takes.
_INTEGERS = (*_UNSIGNED, "int16")


def _kmeans(k: int, ratio_cases: Sequence[Scans] = ()) -> Workload:
    return Workload(
        f"kmeans {k}",
        lambda x, **o: lk.kmeans(x, k, **o).labels,
        {
            "ckwrap": only(_INTEGERS, lambda x: peers.ckwrap_kmeans(x, k)),
            "scikit-learn": lambda x: peers.sklearn_kmeans(x.reshape(-1, 1), k),
        },
        ratio_cases=ratio_cases,
    )


def _start(dtype: Any) -> Array:
    """Off the whole numbers, so that no pixel lies exactly between two centres."""
    return np.outer([0, 1, 2], np.full(4, range_sigma(dtype))) + 0.3


def _opencv_otsu(values: Array) -> float:
    threshold, _binary = cv2.threshold(values, 0, 1, cv2.THRESH_OTSU)
    return threshold


def _opencv_system_a(image: Array) -> Array:
    sigma = 75 / 255 * float(np.ptp(image))
    return peers.ckwrap_kmeans(cv2.bilateralFilter(cv2.blur(image, (7, 7)), 9, sigma, 75), 3) == 3


def _masked(cluster: Callable[[Array], Array]) -> Callable[[Masked], Array]:
    def labels(masked: Masked) -> Array:
        image, mask = masked
        result = np.zeros(image.shape, np.uint8)
        result[mask] = cluster(image[mask])
        return result

    return labels


WORKLOADS = [
    Workload(
        "otsu",
        lk.otsu,
        {
            "OpenCV": only(_UNSIGNED, lambda x: _opencv_otsu(x.reshape(len(x), -1))),
            "scikit-image": lambda x: skfilters.threshold_otsu(x.ravel()),
        },
        ratio_cases=slices("uint8", "uint16", "float32"),
    ),
    _kmeans(2),
    _kmeans(3, slices("uint16", "float32")),
    _kmeans(8),
    _kmeans(16),
    Workload(
        "kmeans, 4 channels",
        lambda x, **o: lk.kmeans(x, 3, channel_axis=-1, init=_start(x.dtype), **o).labels,
        {"scikit-learn": lambda x: peers.sklearn_kmeans(x.reshape(-1, 4), 3, _start(x.dtype))},
        as_channels(4),
        ratio_cases=slices("float32"),
    ),
    Workload(
        "fcm",
        lambda x, **o: lk.fuzzy_cmeans(x, **o).labels,
        {"scikit-fuzzy": lambda x: peers.skfuzzy_cmeans(x.reshape(-1, 1), 3)},
        ratio_cases=slices("uint16"),
    ),
    Workload(
        "fcm, 4 channels",
        lambda x, **o: lk.fuzzy_cmeans(x, channel_axis=-1, **o).labels,
        {"scikit-fuzzy": lambda x: peers.skfuzzy_cmeans(x.reshape(-1, 4), 3)},
        as_channels(4),
        ratio_cases=slices("float32"),
    ),
    Workload("spatial fcm", lambda x, **o: lk.fuzzy_cmeans(x, window=5, **o).labels),
    Workload("elbow", lambda x, **o: lk.elbow(x, **o).wcss),
    Workload(
        "segment kmeans",
        lambda x, **o: lk.segment(x, **o).labels,
        {
            "OpenCV + ckwrap": flat(only(["uint8"], _opencv_system_a)),
            "OpenCV, IPP off + ckwrap": flat(only(["uint8"], without_ipp(_opencv_system_a))),
        },
        tolerance=5e-3,
        ratio_cases=slices("uint8"),
    ),
    Workload(
        "segment otsu-fcm", lambda x, **o: lk.segment(x, "otsu-fcm", **o).labels, tolerance=5e-3
    ),
    Workload("segment kifcm", lambda x, **o: lk.segment(x, "kifcm", **o).labels),
    Workload(
        "otsu in a mask",
        lambda x, **o: lk.otsu(x.image, mask=x.mask, **o),
        {
            "OpenCV": only(_UNSIGNED, lambda x: _opencv_otsu(x.image[x.mask])),
            "scikit-image": lambda x: skfilters.threshold_otsu(x.image[x.mask]),
        },
        with_lesion,
    ),
    Workload(
        "kmeans in a mask",
        lambda x, **o: lk.kmeans(x.image, mask=x.mask, **o).labels,
        {
            "ckwrap": only(_INTEGERS, _masked(lambda x: peers.ckwrap_kmeans(x, 3))),
            "scikit-learn": _masked(lambda x: peers.sklearn_kmeans(x[:, None], 3)),
        },
        with_lesion,
    ),
]
