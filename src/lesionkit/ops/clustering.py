"""Thresholds and clustering.

Pixels outside the mask, NaN and infinity take no part. Labels run from 1 to k by rising centre, and
are 0 for those pixels. With fewer distinct values than k, the top classes stay empty and repeat
the last centre. A single image with no pixel to use is an error; in a batch it gives zeros.
"""

# Otherwise each call would work out the annotations of its inner functions.
from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core.calls import LocalCall
from lesionkit.core.companions import mask_of
from lesionkit.core.extras import require
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import refuse_on_dask, require_pixels
from lesionkit.core.running import run_maps
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike, BackendName
from lesionkit.reference import clustering, levels
from lesionkit.reference.records import Clusters, Fuzziness, Iteration, SummaryColumn

MAX_CLASSES: int = cpu.max_classes
MAX_CHANNELS: int = cpu.max_cluster_channels
MAX_FUZZINESS: float = cpu.max_fuzziness
MAX_SPATIAL_WINDOW: int = 2 * cpu.max_spatial_radius + 1


@dataclass(frozen=True, eq=False)
class _ClusterResult(Generic[ArrayT]):
    labels: ArrayT
    centers: Array
    n_iter: Any
    converged: Any
    _gray: bool = field(repr=False)

    @property
    def thresholds(self) -> Array | None:
        """The k - 1 midpoints between centres; None with a channel axis."""
        return self.centers[..., :-1] / 2 + self.centers[..., 1:] / 2 if self._gray else None


@dataclass(frozen=True, eq=False)
class KMeansResult(_ClusterResult[ArrayT]):
    """The result of `kmeans`. In a batch, every attribute gains a first axis.

    Attributes:
        labels: uint8, in the image's spatial shape.
        centers: float64, shaped (k,), or (k, channels) with a channel axis.
        inertia: The sum of squared distances from the pixels to their centres.
        n_iter: Iterations run; 0 where the optimum was computed directly.
        converged: False if `max_iter` ended the iteration.
    """

    inertia: Any


@dataclass(frozen=True, eq=False)
class FuzzyResult(_ClusterResult[ArrayT]):
    """The result of `fuzzy_cmeans`, with `labels`, `centers`, `n_iter` and `converged` as in
    `KMeansResult`."""

    _compute_memberships: Callable[[], ArrayT] = field(repr=False)

    @functools.cached_property
    def memberships(self) -> ArrayT:
        """Shaped (k, *image shape); they sum to 1 inside the mask and are 0 outside.

        They are computed on first use from the image and mask, so read them before changing either.
        """
        return self._compute_memberships()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "memberships": self.memberships, "_compute_memberships": None}


@dataclass(frozen=True, eq=False)
class ElbowResult:
    """The result of `elbow`.

    Attributes:
        k: The number of classes at the elbow.
        wcss: The least within-cluster sum of squares for k = 1, 2, ..., max_k.
    """

    k: Any
    wcss: Array

    def plot(self, ax: Any = None) -> Any:
        """Draws the curve and its elbow, and returns the Matplotlib axes."""
        if ax is None:
            _, ax = require("matplotlib.pyplot", "cli").subplots()
        curves, choices = np.atleast_2d(to_numpy(self.wcss)), np.atleast_1d(to_numpy(self.k))
        for curve, k in zip(curves, choices, strict=True):
            ax.plot(np.arange(1, len(curve) + 1), curve, marker=".")
            ax.plot(k, curve[k - 1], "o", markersize=12, fillstyle="none", color="black")
        ax.set(xlabel="k", ylabel="within-cluster sum of squares")
        ax.locator_params(axis="x", integer=True)
        return ax


def otsu(
    image: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """Otsu's threshold (1979): the foreground is `image > threshold`.

    The threshold is the greatest value of the lower class. Floats are split on their real values,
    not on a 256-bin histogram. A constant image gives its own value, and so no foreground.

    Returns:
        The threshold in the image's units, or one for each image of a batch.

    >>> lk.otsu(np.array([[1, 2, 3, 50, 60]], np.uint8))
    3.0
    """
    stack = Stack(image, batch, backend, takes_dask=True)
    inside, thresholds = mask_of(stack, mask), stack.table()
    stack.backend.run(levels.otsu, stack.data, inside, thresholds)
    require_pixels(stack, inside, thresholds)
    return stack.number(thresholds)


def kmeans(
    image: ArrayT,
    k: int = 3,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    init: ArrayLike | None = None,
    max_iter: int = 300,
    tol: float = 1e-5,
    random_state: int = 0,
    batch: bool = False,
    backend: BackendName = None,
) -> KMeansResult[ArrayT]:
    """K-means on pixel values.

    Grey levels are split at the global optimum, found by dynamic programming on their histogram.
    With several channels or with `init`, Lloyd's iteration runs from k-means++ or from `init`.

    Args:
        image: A 2-D image or 3-D volume.
        k: The number of classes, at most 255.
        channel_axis: The axis that holds colours or MRI sequences, if any.
        init: Starting centres, shaped like `centers` of the result.
        tol: Iteration stops when no centre moves by more than this share of the data's range.
        random_state: Seeds k-means++.

    Returns:
        A `KMeansResult`, with the labels and the centres.

    >>> result = lk.kmeans(np.array([[0, 2, 50, 52, 99]], np.uint8), 3)
    >>> result.labels, result.centers
    (array([[1, 1, 2, 2, 3]], dtype=uint8), array([ 1., 51., 99.]))
    """
    stack = Stack(image, batch, backend, None, channel_axis, takes_dask=True)
    refuse_on_dask(stack, channel_axis=channel_axis, init=init)
    inside = mask_of(stack, mask)
    iteration, out = _prepare(stack, k, init, max_iter, tol, random_state)
    stack.backend.run(clustering.kmeans, stack.channels, inside, iteration, out)
    inertia = stack.number(out.summary[:, SummaryColumn.INERTIA])
    return KMeansResult(*_outcome(stack, inside, out), inertia)


def fuzzy_cmeans(
    image: ArrayT,
    k: int = 3,
    *,
    m: float = 2.0,
    window: int | None = None,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    init: ArrayLike | None = None,
    max_iter: int = 300,
    tol: float = 1e-5,
    random_state: int = 0,
    batch: bool = False,
    backend: BackendName = None,
) -> FuzzyResult[ArrayT]:
    """Fuzzy C-means (Bezdek 1981). It starts from the K-means centres, which makes it KIFCM.

    Args:
        m: The fuzziness, above 1 and at most 20.
        window: An odd size for spatial FCM (Chuang 2006). Each iteration then multiplies each
            membership by its sum over the window and normalises, which suppresses noise.

    The other arguments are those of `kmeans`.

    Returns:
        A `FuzzyResult`, with the labels, the centres and the memberships.

    >>> result = lk.fuzzy_cmeans(np.array([[0, 2, 5]]), 2, init=[0, 10], max_iter=0)
    >>> result.memberships[0].round(3)
    array([[1.   , 0.941, 0.5  ]], dtype=float32)
    """
    stack = Stack(image, batch, backend, None, channel_axis, takes_dask=True)
    refuse_on_dask(stack, channel_axis=channel_axis, window=window)
    inside = mask_of(stack, mask)
    if not 1 < check.number("m", m) <= MAX_FUZZINESS:
        raise ValueError(f"m must be above 1 and at most {MAX_FUZZINESS:g}, not {m}; 2 is usual")
    radius = stack.layout.per_axis("window", 1 if window is None else window, check.radius_of_size)
    check.integer("window", 2 * max(radius) + 1, 1, MAX_SPATIAL_WINDOW)
    fuzziness = Fuzziness(float(m), radius)
    iteration, out = _prepare(stack, k, init, max_iter, tol, random_state)
    run = stack.backend.run
    run(clustering.fuzzy_cmeans, stack.channels, inside, iteration, fuzziness, out)

    def fill(images: Array, mask: Array | None, centers: Array, shares: Array) -> None:
        channels = images[:, None] if channel_axis is None else images
        run(clustering.memberships, channels, mask, centers, fuzziness, shares)

    def memberships() -> Any:
        call = LocalCall(fill, radius, mask=inside, table=out.centers)
        return stack.images(run_maps(stack, call, stack.real, out.centers.shape[1]))

    return FuzzyResult(*_outcome(stack, inside, out), memberships)


def elbow(
    image: ArrayLike,
    max_k: int = 10,
    *,
    mask: ArrayLike | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ElbowResult:
    """Chooses k as the point of the optimal K-means curve that lies farthest from its chord.

    Returns:
        An `ElbowResult`, with k and the curve.

    >>> lk.elbow(np.array([[0, 1, 2, 50, 51, 52]], np.uint8), 5).k
    2
    """
    stack = Stack(image, batch, backend)
    max_k = check.integer("max_k", max_k, 2, MAX_CLASSES)
    inside, wcss = mask_of(stack, mask), stack.table(max_k)
    stack.backend.run(levels.wcss_curve, stack.data, inside, wcss)
    require_pixels(stack, inside, wcss)
    # Normalising the axes scales every distance to the chord alike, so the drop below it decides.
    along = stack.framework.table([i / (max_k - 1) for i in range(max_k)])
    drop = wcss[:, :1] * (1 - along) + wcss[:, -1:] * along - wcss
    return ElbowResult(stack.number(drop.argmax(1) + 1), stack.values(wcss))


def _prepare(
    stack: Stack, k: int, init: ArrayLike | None, max_iter: int, tol: float, random_state: int
) -> tuple[Iteration, Clusters]:
    framework, gray = stack.framework, stack.layout.channel_axis is None
    k = check.integer("k", k, 1, MAX_CLASSES)
    channels = (
        1 if gray else check.integer("the number of channels", stack.data.shape[1], 1, MAX_CHANNELS)
    )
    seed = check.integer("random_state", random_state, 0, 2**64)
    centers = stack.table(k, channels)
    if init is not None:
        centers[...] = _checked_start(stack, init, k, channels)
    iteration = Iteration(
        framework.table(_draws(seed, k)) if channels > 1 and init is None else None,
        init is not None,
        check.integer("max_iter", max_iter, 0, 2**31),
        check.non_negative("tol", tol),
    )
    labels = framework.empty_like(stack.data, np.uint8) if gray else stack.empty(np.uint8)
    return iteration, Clusters(labels, centers, stack.table(SummaryColumn.COUNT))


def _checked_start(stack: Stack, init: ArrayLike, k: int, channels: int) -> Array:
    start = np.asarray(init) if check.is_scalar(init) else to_numpy(init)
    shape = (k,) if stack.layout.channel_axis is None else (k, channels)
    allowed: list[tuple[int, ...]] = [shape, (k, channels)]
    if stack.layout.batch:
        allowed.append((stack.layout.count, *shape))
    if start.dtype.kind not in "uif" or start.shape not in allowed or not np.isfinite(start).all():
        raise ValueError(f"init must be finite centres of shape {shape} for k={k}, not {init!r}")
    return stack.framework.table(start.reshape(-1, k, channels))


@functools.lru_cache(maxsize=16)
def _draws(seed: int, k: int) -> Array:
    """The random numbers of k-means++. Every backend gets the same ones."""
    return np.random.default_rng(seed).random((k, 4 + int(2 * math.log(k))))


def _outcome(
    stack: Stack, inside: Array | None, out: Clusters
) -> tuple[Any, Array, Any, Any, bool]:
    """The fields of `_ClusterResult`."""
    require_pixels(stack, inside, out.centers)
    gray = stack.layout.channel_axis is None
    centers = out.centers[..., 0] if gray else out.centers
    labels = _lazy_labels(stack, inside, centers) if stack.framework.is_lazy else out.labels
    return (
        stack.images(labels, are_labels=True),
        stack.values(centers),
        stack.number(out.summary[:, SummaryColumn.ITERATIONS], int),
        stack.number(out.summary[:, SummaryColumn.CONVERGED], bool),
        gray,
    )


def _lazy_labels(stack: Stack, inside: Array | None, centers: Array) -> Array:
    run = stack.backend.run

    def fill(images: Array, mask: Array | None, limits: Array, labels: Array) -> None:
        labels[...], above = 0, np.empty(images.shape, bool)
        for limit in limits.T:
            run(levels.threshold, images, mask, limit.copy(), above)
            labels[:, 0] += above

    lowest = np.full((len(centers), 1), -np.inf)
    limits = np.hstack([lowest, levels.midpoints(centers)])
    call = LocalCall(fill, (0,) * len(stack.shape), mask=inside, table=limits)
    return run_maps(stack, call, np.uint8, 1)[:, 0]
