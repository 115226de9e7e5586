"""What every backend provides.

The public functions validate a call, allocate its outputs and pass both here, so a backend only
computes. Images are shaped (count, *space), or (count, channels, *space) where they are called
`channels`. Masks are bool or uint8, or None. Tables are dense float64 arrays beside the images.
cpp/include/lesionkit describes each kernel.
"""

from typing import NamedTuple, Protocol

from lesionkit.reference.types import Array, Border, Extent


class Iteration(NamedTuple):
    draws: Array | None
    given_start: bool
    max_iter: int
    tol: float


class Clusters(NamedTuple):
    labels: Array
    centers: Array
    summary: Array


class Fuzziness(NamedTuple):
    m: float
    radius: Extent


class GradientOperator(NamedTuple):
    directions: int
    spacing: tuple[float, ...]


#: Added to a position in bins, so that a value on an edge is not rounded into the bin below.
BIN_NUDGE = 1e-9


class Pairing(NamedTuple):
    bins: Array
    levels: int
    offsets: list[Extent]
    symmetric: bool


#: The IBSI's 25 co-occurrence features, in its order. Backends know them by position.
FEATURES = (
    "joint_maximum", "joint_average", "variance", "entropy", "difference_average",
    "difference_variance", "difference_entropy", "sum_average", "sum_variance", "sum_entropy",
    "energy", "contrast", "dissimilarity", "inverse_difference", "inverse_difference_normalized",
    "homogeneity", "homogeneity_normalized", "inverse_variance", "correlation", "autocorrelation",
    "cluster_tendency", "cluster_shade", "cluster_prominence", "information_correlation_1",
    "information_correlation_2",
)  # fmt: skip


class FeatureRequest(NamedTuple):
    features: list[int]
    aggregate: str


class RegionColumn:
    PIXELS, START, STOP, CENTROID, MEAN, STD, MIN, MAX, COUNT = 0, 1, 4, 7, 10, 11, 12, 13, 14


class BoundsColumn:
    LOW, HIGH, COUNT = 0, 1, 2


class BinsColumn:
    ORIGIN, SCALE, LEVELS, COUNT = 0, 1, 2, 3


class SummaryColumn:
    INERTIA, ITERATIONS, CONVERGED, COUNT = 0, 1, 2, 3


class OverlapColumn:
    FIRST, SECOND, BOTH, COUNT = 0, 1, 2, 3


class Backend(Protocol):
    def box_filter(self, images: Array, out: Array, radius: Extent, border: Border, /) -> None: ...

    def gaussian_filter(
        self, images: Array, out: Array, sigma: tuple[float, ...], radius: Extent, border: Border, /
    ) -> None: ...

    def bilateral_filter(
        self,
        channels: Array,
        out: Array,
        sigma_range: Array,
        sigma: tuple[float, ...],
        radius: Extent,
        border: Border,
        /,
    ) -> None: ...

    def to_gray(self, channels: Array, out: Array, /) -> None: ...

    def value_range(self, images: Array, mask: Array, out: Array, /) -> None: ...

    def threshold(self, images: Array, mask: Array, thresholds: Array, out: Array, /) -> None: ...

    def otsu(self, images: Array, mask: Array, out: Array, /) -> None: ...

    def wcss_curve(self, images: Array, mask: Array, out: Array, /) -> None: ...

    def kmeans(
        self, channels: Array, mask: Array, iteration: Iteration, out: Clusters, /
    ) -> None: ...

    def fuzzy_cmeans(
        self,
        channels: Array,
        mask: Array,
        iteration: Iteration,
        fuzziness: Fuzziness,
        out: Clusters,
        /,
    ) -> None: ...

    def memberships(
        self, channels: Array, mask: Array, centers: Array, fuzziness: Fuzziness, out: Array, /
    ) -> None: ...

    def overlap(self, a: Array, b: Array, label: float | None, out: Array, /) -> None: ...

    def hausdorff(
        self, a: Array, b: Array, percentile: float, spacing: tuple[float, ...], out: Array, /
    ) -> None: ...

    def median_filter(
        self, images: Array, out: Array, radius: Extent, border: Border, /
    ) -> None: ...

    def clahe(
        self, images: Array, out: Array, ranges: Array, clip_limit: float, tiles: Extent, /
    ) -> None: ...

    def gradient(
        self, images: Array, operator: GradientOperator, magnitude: Array, components: Array, /
    ) -> None: ...

    def standard_deviation(self, images: Array, out: Array, /) -> None: ...

    def canny(
        self,
        images: Array,
        sigma: tuple[float, ...],
        radius: Extent,
        operator: GradientOperator,
        thresholds: Array,
        out: Array,
        /,
    ) -> None: ...

    def haar_split(self, images: Array, approximation: Array, details: Array, /) -> None: ...

    def haar_merge(self, approximation: Array, details: Array, out: Array, /) -> None: ...

    def glcm(self, images: Array, mask: Array, pairing: Pairing, out: Array, /) -> None: ...

    def glcm_features(
        self, images: Array, mask: Array, pairing: Pairing, request: FeatureRequest, out: Array, /
    ) -> None: ...

    def glcm_maps(
        self,
        images: Array,
        mask: Array,
        pairing: Pairing,
        request: FeatureRequest,
        radius: Extent,
        border: Border,
        out: Array,
        /,
    ) -> None: ...

    def erode(self, images: Array, out: Array, radius: tuple[float, ...], /) -> None: ...

    def dilate(self, images: Array, out: Array, radius: tuple[float, ...], /) -> None: ...

    def fill_holes(self, masks: Array, out: Array, /) -> None: ...

    def label(self, masks: Array, connectivity: int, out: Array, /) -> None: ...

    def region_statistics(self, labels: Array, images: Array, out: Array, /) -> None: ...
