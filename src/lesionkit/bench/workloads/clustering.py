"""Thresholds, clustering and the pipelines."""

from collections.abc import Callable
from typing import Any

import numpy as np

import lesionkit as lk
from lesionkit.bench import peers
from lesionkit.bench.peers import (
    cv2,
    flat,
    skfilters,
    without_ipp,
)
from lesionkit.bench.workloads.base import Workload, as_channels, range_sigma, with_lesion
from lesionkit.core.types import Array


def _kmeans(k: int) -> Workload:
    return Workload(
        f"kmeans {k}",
        lambda x, **o: lk.kmeans(x, k, **o).labels,
        {
            "ckwrap": lambda x: peers.ckwrap_kmeans(x, k),
            "scikit-learn": lambda x: peers.sklearn_kmeans(x.reshape(-1, 1), k),
        },
    )


def _start(dtype: Any) -> Array:
    return np.outer([0, 1, 2], np.full(4, range_sigma(dtype)))


def _opencv_system_a(image: Array) -> Array:
    sigma = 75 / 255 * float(np.ptp(image))
    return peers.ckwrap_kmeans(cv2.bilateralFilter(cv2.blur(image, (7, 7)), 9, sigma, 75), 3) == 3


def _masked(cluster: Callable[[Array], Array]) -> Callable[[tuple[Array, Array]], Array]:
    def labels(pair: tuple[Array, Array]) -> Array:
        image, mask = pair
        result = np.zeros(image.shape, np.uint8)
        result[mask] = cluster(image[mask])
        return result

    return labels


WORKLOADS = [
    Workload(
        "otsu",
        lk.otsu,
        {
            "OpenCV": lambda x: cv2.threshold(x.reshape(len(x), -1), 0, 1, cv2.THRESH_OTSU)[0],
            "scikit-image": lambda x: skfilters.threshold_otsu(x.ravel()),
        },
    ),
    *map(_kmeans, (2, 3, 8, 16)),
    Workload(
        "kmeans, 4 channels",
        lambda x, **o: lk.kmeans(x, 3, channel_axis=-1, init=_start(x.dtype), **o).labels,
        {"scikit-learn": lambda x: peers.sklearn_kmeans(x.reshape(-1, 4), 3, _start(x.dtype))},
        as_channels(4),
    ),
    Workload(
        "fcm",
        lambda x, **o: lk.fuzzy_cmeans(x, **o).labels,
        {"scikit-fuzzy": lambda x: peers.skfuzzy_cmeans(x.reshape(-1, 1), 3)},
    ),
    Workload(
        "fcm, 4 channels",
        lambda x, **o: lk.fuzzy_cmeans(x, channel_axis=-1, **o).labels,
        {"scikit-fuzzy": lambda x: peers.skfuzzy_cmeans(x.reshape(-1, 4), 3)},
        as_channels(4),
    ),
    Workload("spatial fcm", lambda x, **o: lk.fuzzy_cmeans(x, window=5, **o).labels),
    Workload("elbow", lambda x, **o: lk.elbow(x, **o).wcss),
    Workload(
        "segment kmeans",
        lambda x, **o: lk.segment(x, **o).labels,
        {
            "OpenCV + ckwrap": flat(_opencv_system_a),
            "OpenCV, IPP off + ckwrap": flat(without_ipp(_opencv_system_a)),
        },
        tolerance=5e-3,
    ),
    Workload(
        "segment otsu-fcm", lambda x, **o: lk.segment(x, "otsu-fcm", **o).labels, tolerance=5e-3
    ),
    Workload("segment kifcm", lambda x, **o: lk.segment(x, "kifcm", **o).labels),
    Workload(
        "otsu in a mask",
        lambda pair, **o: lk.otsu(pair[0], mask=pair[1], **o),
        {
            "OpenCV": lambda p: cv2.threshold(p[0][p[1]], 0, 1, cv2.THRESH_OTSU)[0],
            "scikit-image": lambda p: skfilters.threshold_otsu(p[0][p[1]]),
        },
        with_lesion,
    ),
    Workload(
        "kmeans in a mask",
        lambda pair, **o: lk.kmeans(pair[0], mask=pair[1], **o).labels,
        {
            "ckwrap": _masked(lambda x: peers.ckwrap_kmeans(x, 3)),
            "scikit-learn": _masked(lambda x: peers.sklearn_kmeans(x[:, None], 3)),
        },
        with_lesion,
    ),
]
