"""The segmentation steps of the published systems, built from the public operations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple

from lesionkit import plotting
from lesionkit.core import checks as check
from lesionkit.core.color import AlreadyGray
from lesionkit.core.companions import mask_of
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import require_pixels, value_ranges
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike, BackendName
from lesionkit.ops.clustering import MAX_CLASSES, fuzzy_cmeans, kmeans, otsu
from lesionkit.ops.color import gray_stack
from lesionkit.ops.edges import canny
from lesionkit.ops.filters import (
    bilateral_filter,
    box_filter,
    clahe,
    gaussian_filter,
    median_filter,
)
from lesionkit.reference import levels
from lesionkit.reference.records import BoundsColumn

Method = Literal["kmeans", "kifcm", "otsu-fcm"]
Smoothing = Literal["mean", "gaussian"]


@dataclass(frozen=True, eq=False)
class Segmentation(Generic[ArrayT]):
    """Intensity classes, as `segment` returns them. The brightest class need not be a tumour.

    Attributes:
        labels: uint8 classes from 1 to k by rising brightness; 0 where nothing was clustered.
        mask: True in the method's foreground.
        centers: The grey level of each class.
        edges: The edge map of "otsu-fcm"; None for the other methods.
        image: The grey image that was segmented.
    """

    labels: ArrayT
    mask: ArrayT
    centers: Array
    edges: ArrayT | None
    image: ArrayT = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        """Draws the mask over the image, and returns the Matplotlib axes.

        A volume or batch is shown at the slice with the most mask.
        """
        return plotting.show_overlay(to_numpy(self.image), to_numpy(self.mask), ax)


def segment(
    image: ArrayT,
    method: Method = "kmeans",
    *,
    k: int = 3,
    mask: ArrayLike | None = None,
    smoothing: Smoothing = "mean",
    batch: bool = False,
    backend: BackendName = None,
) -> Segmentation[ArrayT]:
    """Splits an image into intensity classes by a published method. Colour is first turned grey.

    "kmeans": a 7 x 7 mean, a bilateral filter (radius 4, spatial sigma 75 pixels, range sigma
    75/255 of the image's range), then K-means. The mask is the brightest class.

    "kifcm": Otsu's threshold removes the background, then fuzzy C-means runs from the K-means
    centres. The mask is the brightest class.

    "otsu-fcm": a 3 x 3 median and CLAHE. The mask is what lies above the mean of Otsu's threshold
    and the midpoint of the two upper fuzzy centres. Four-direction Canny then runs on the masked
    image.

    Args:
        image: A 2-D image or 3-D volume.
        k: The number of classes, at least 2.
        mask: Limits the clustering to its non-zero pixels. NaN and infinity are outside it.
        smoothing: "gaussian" replaces the mean of "kmeans" with a 7 x 7 Gaussian of sigma 1.4.

    Returns:
        A `Segmentation`, with the classes and the mask.

    >>> head = lk.phantom()
    >>> lk.dice(lk.segment(head.image).mask, head.lesion) > 0.9
    True
    """
    run = _METHODS[check.one_of("method", method, _METHODS)]
    k = check.integer("k", k, 2, MAX_CLASSES)
    smoothing = check.one_of("smoothing", smoothing, ("mean", "gaussian"))
    stack = gray_stack(image, batch, backend)
    inside = mask_of(stack, mask)
    with AlreadyGray():
        parts = run(_Job(stack, *_without_gaps(stack, inside), k, smoothing, backend))
    if inside is not None:
        require_pixels(stack, inside, parts.centers)
    return Segmentation(
        stack.images(parts.labels, are_labels=True),
        stack.images(parts.mask),
        stack.values(parts.centers),
        None if parts.edges is None else stack.images(parts.edges),
        stack.images(stack.data),
    )


def _without_gaps(stack: Stack, inside: Array | None) -> tuple[Array, Array | None]:
    """NaN and infinity become background outside the mask, so that smoothing cannot spread them."""
    images, framework = stack.data, stack.framework
    if framework.dtype(images).kind != "f":
        return images, inside
    finite = framework.xp.isfinite(images)
    if framework.on_host and finite.all():
        return images, inside
    lows = value_ranges(stack, None, images, None)[:, BoundsColumn.LOW]
    lows = framework.astype(lows, framework.dtype(images))
    filled = framework.xp.where(finite, images, lows.reshape(-1, *[1] * len(stack.shape)))
    return filled, finite if inside is None else finite & (inside != 0)


class _Job(NamedTuple):
    stack: Stack
    images: Array
    inside: Array | None
    k: int
    smoothing: Smoothing
    backend: BackendName

    def run(self, operation: Callable[..., Any], images: Array, *args: Any, **options: Any) -> Any:
        """Calls a public operation on a batch. The methods state their sizes in pixels."""
        return operation(images, *args, **options, batch=True, backend=self.backend)

    def above(self, images: Array, thresholds: Array) -> Array:
        """`images > thresholds` inside the job's mask."""
        brighter = self.stack.framework.empty_like(images, bool)
        self.stack.backend.run(levels.threshold, images, self.inside, thresholds, brighter)
        return brighter


class _Parts(NamedTuple):
    labels: Array
    mask: Array
    centers: Array
    edges: Array | None = None


def _kmeans(job: _Job) -> _Parts:
    images = job.images
    ranges = value_ranges(job.stack, None, images, job.inside)
    spans = ranges[:, BoundsColumn.HIGH] - ranges[:, BoundsColumn.LOW]
    if job.smoothing == "mean":
        smooth = job.run(box_filter, images, 7)
    else:
        smooth = job.run(gaussian_filter, images, 1.4, radius=3)
    sigmas = spans * (75 / 255) + (spans == 0)  # a flat image takes any sigma above 0
    smooth = job.run(bilateral_filter, smooth, sigmas, 75, radius=4)
    classes = job.run(kmeans, smooth, job.k, mask=job.inside)
    return _Parts(classes.labels, classes.labels == job.k, classes.centers)


def _kifcm(job: _Job) -> _Parts:
    images = job.images
    head = job.above(images, job.run(otsu, images, mask=job.inside))
    classes = job.run(fuzzy_cmeans, images, job.k, mask=head)
    return _Parts(classes.labels, classes.labels == job.k, classes.centers)


def _otsu_fcm(job: _Job) -> _Parts:
    enhanced = job.run(clahe, job.run(median_filter, job.images, 3))
    classes = job.run(fuzzy_cmeans, enhanced, job.k, mask=job.inside)
    first, second = job.run(otsu, enhanced, mask=job.inside), classes.thresholds[:, -1]
    mask = job.above(enhanced, first / 2 + second / 2)
    edges = job.run(canny, job.stack.framework.keep_where(mask, enhanced))
    return _Parts(classes.labels, mask, classes.centers, edges)


_METHODS: dict[Method, Callable[[_Job], _Parts]] = {
    "kmeans": _kmeans,
    "kifcm": _kifcm,
    "otsu-fcm": _otsu_fcm,
}
