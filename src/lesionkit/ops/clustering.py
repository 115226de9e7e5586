"""Thresholds and clustering.

Pixels outside the mask, NaN and infinity take no part. Labels run from 1 to k by rising centre, and
are 0 for those pixels. With fewer distinct values than k, the top classes stay empty and repeat
the last centre. A single image with no pixel to use is an error; in a batch it gives zeros.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lesionkit import plotting
from lesionkit.core import checks as check
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName
from lesionkit.reference.records import Clusters, Fuzziness, Iteration

MAX_CLASSES = 255
MAX_CHANNELS = 256
MAX_FUZZINESS = 20
MAX_SPATIAL_WINDOW = 63


@dataclass(frozen=True, eq=False)
class _ClusterResult:
    labels: Array
    centers: Array
    n_iter: Any
    converged: Any
    _gray: bool = field(repr=False)

    @property
    def thresholds(self) -> Array | None:
        """The k - 1 midpoints between centres; None with a channel axis."""
        return self.centers[..., :-1] / 2 + self.centers[..., 1:] / 2 if self._gray else None


@dataclass(frozen=True, eq=False)
class KMeansResult(_ClusterResult):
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
class FuzzyResult(_ClusterResult):
    """The result of `fuzzy_cmeans`, with `labels`, `centers`, `n_iter` and `converged` as in
    `KMeansResult`."""

    _compute_memberships: Callable[[], Array] = field(repr=False)

    @functools.cached_property
    def memberships(self) -> Array:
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
        return plotting.elbow_curve(to_numpy(self.wcss), to_numpy(self.k), ax)


def otsu(
    image: Array, *, mask: Array | None = None, batch: bool = False, backend: BackendName = None
) -> Any:
    """Otsu's threshold (1979): the foreground is `image > threshold`.

    The threshold is the greatest value of the lower class. Floats are split on their real values,
    not on a 256-bin histogram. A constant image gives its own value, and so no foreground.

    >>> lk.otsu(np.array([[1, 2, 3, 50, 60]], np.uint8))
    3.0
    """
    stack = Stack(image, batch, backend)
    inside, thresholds = stack.mask(mask), stack.table()
    stack.backend.otsu(stack.data, inside, thresholds)
    require_pixels(stack, inside, thresholds)
    return stack.number(thresholds)


def kmeans(
    image: Array,
    k: int = 3,
    *,
    mask: Array | None = None,
    channel_axis: int | None = None,
    init: Array | None = None,
    max_iter: int = 300,
    tol: float = 1e-5,
    random_state: int = 0,
    batch: bool = False,
    backend: BackendName = None,
) -> KMeansResult:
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

    >>> result = lk.kmeans(np.array([[0, 2, 50, 52, 99]], np.uint8), 3)
    >>> result.labels, result.centers
    (array([[1, 1, 2, 2, 3]], dtype=uint8), array([ 1., 51., 99.]))
    """
    stack = Stack(image, batch, backend, None, channel_axis)
    inside = stack.mask(mask)
    iteration, out = _prepare(stack, k, init, max_iter, tol, random_state)
    stack.backend.kmeans(stack.channels, inside, iteration, out)
    return KMeansResult(*_common_fields(stack, inside, out), stack.number(out.summary[:, 0]))


def fuzzy_cmeans(
    image: Array,
    k: int = 3,
    *,
    m: float = 2.0,
    window: int | None = None,
    mask: Array | None = None,
    channel_axis: int | None = None,
    init: Array | None = None,
    max_iter: int = 300,
    tol: float = 1e-5,
    random_state: int = 0,
    batch: bool = False,
    backend: BackendName = None,
) -> FuzzyResult:
    """Fuzzy C-means (Bezdek 1981). It starts from the K-means centres, which makes it KIFCM.

    Args:
        m: The fuzziness, above 1 and at most 20.
        window: An odd size for spatial FCM (Chuang 2006). Each iteration then multiplies each
            membership by its sum over the window and normalises, which suppresses noise.

    The other arguments are those of `kmeans`.

    >>> result = lk.fuzzy_cmeans(np.array([[0, 2, 5]]), 2, init=[0, 10], max_iter=0)
    >>> result.memberships[0].round(3)
    array([[1.   , 0.941, 0.5  ]], dtype=float32)
    """
    stack = Stack(image, batch, backend, None, channel_axis)
    inside = stack.mask(mask)
    if not 1 < check.number("m", m) <= MAX_FUZZINESS:
        raise ValueError(f"m must be above 1 and at most {MAX_FUZZINESS}, not {m}; 2 is usual")
    radius = stack.per_axis("window", 1 if window is None else window, check.radius_of_size)
    check.integer("window", 2 * max(radius) + 1, 1, MAX_SPATIAL_WINDOW)
    fuzziness = Fuzziness(float(m), radius)
    iteration, out = _prepare(stack, k, init, max_iter, tol, random_state)
    stack.backend.fuzzy_cmeans(stack.channels, inside, iteration, fuzziness, out)

    def memberships() -> Array:
        shares = stack.empty(stack.real, k)
        stack.backend.memberships(stack.channels, inside, out.centers, fuzziness, shares)
        return stack.result(shares)

    return FuzzyResult(*_common_fields(stack, inside, out), memberships)


def elbow(
    image: Array,
    max_k: int = 10,
    *,
    mask: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ElbowResult:
    """Chooses k as the point of the optimal K-means curve that lies farthest from its chord.

    >>> lk.elbow(np.array([[0, 1, 2, 50, 51, 52]], np.uint8), 5).k
    2
    """
    stack = Stack(image, batch, backend)
    max_k = check.integer("max_k", max_k, 2, MAX_CLASSES)
    inside, wcss = stack.mask(mask), stack.table(max_k)
    stack.backend.wcss_curve(stack.data, inside, wcss)
    require_pixels(stack, inside, wcss)
    # Normalising the axes scales every distance to the chord alike, so the drop below it decides.
    along = stack.framework.table([i / (max_k - 1) for i in range(max_k)])
    drop = wcss[:, :1] * (1 - along) + wcss[:, -1:] * along - wcss
    return ElbowResult(stack.number(drop.argmax(1) + 1), stack.result(wcss))


def _prepare(
    stack: Stack, k: int, init: Array | None, max_iter: int, tol: float, random_state: int
) -> tuple[Iteration, Clusters]:
    framework, gray = stack.framework, stack.channel_axis is None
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
    return iteration, Clusters(labels, centers, stack.table(3))


def _checked_start(stack: Stack, init: Array, k: int, channels: int) -> Array:
    start = np.asarray(init) if check.is_scalar(init) else to_numpy(init)
    shape = (k,) if stack.channel_axis is None else (k, channels)
    allowed = [shape, (k, channels)] + [(stack.data.shape[0], *shape)] * bool(stack.batch)
    if start.dtype.kind not in "uif" or start.shape not in allowed or not np.isfinite(start).all():
        raise ValueError(f"init must be finite centres of shape {shape} for k={k}, not {init!r}")
    return stack.framework.table(start.reshape(-1, k, channels))


@functools.lru_cache(maxsize=16)
def _draws(seed: int, k: int) -> Array:
    """The random numbers of k-means++. Every backend gets the same ones."""
    return np.random.default_rng(seed).random((k, 4 + int(2 * math.log(k))))


def _common_fields(
    stack: Stack, inside: Array | None, out: Clusters
) -> tuple[Array, Array, Any, Any, bool]:
    require_pixels(stack, inside, out.centers)
    gray = stack.channel_axis is None
    centers = stack.result(out.centers[..., 0] if gray else out.centers)
    n_iter = stack.number(stack.framework.astype(out.summary[:, 1], np.int64))
    return stack.result(out.labels), centers, n_iter, stack.number(out.summary[:, 2] != 0), gray


def require_pixels(stack: Stack, inside: Array | None, answer: Array) -> None:
    """Backends answer zero for an image with no usable pixel; only then is it looked at again."""
    if stack.batch or not stack.framework.on_host or answer.item(-1) != 0:
        return
    if inside is not None and not inside.any():
        raise ValueError("mask is empty: it has no non-zero pixel")
    if stack.data.dtype.kind == "f":
        usable = np.isfinite(stack.channels).all(axis=1)
        if not usable.any(where=True if inside is None else inside != 0):
            raise ValueError(
                f"image has only NaN or infinity{' inside mask' * (inside is not None)}"
            )
