"""What every backend provides.

The public functions validate a call, allocate its outputs and pass both here, so a backend only
computes. Images are shaped (count, *space), or (count, channels, *space) where they are called
`channels`. Masks are bool or uint8, or None. Tables are dense float64 arrays beside the images.
cpp/include/lesionkit describes each kernel.
"""

from typing import NamedTuple, Protocol

from lesionkit import _cpu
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
FEATURES = tuple(feature.name for feature in _cpu.Feature)


class FeatureRequest(NamedTuple):
    features: list[int]
    aggregate: str


class RegionColumn:
    PIXELS = _cpu.RegionColumn.pixels
    START = _cpu.RegionColumn.start
    STOP = _cpu.RegionColumn.stop
    CENTROID = _cpu.RegionColumn.centroid
    MEAN = _cpu.RegionColumn.mean
    STD = _cpu.RegionColumn.deviation
    MIN = _cpu.RegionColumn.least
    MAX = _cpu.RegionColumn.greatest
    COUNT = _cpu.RegionColumn.count


class BoundsColumn:
    LOW = _cpu.BoundsColumn.low
    HIGH = _cpu.BoundsColumn.high
    COUNT = _cpu.BoundsColumn.count


class BinsColumn:
    ORIGIN = _cpu.BinsColumn.origin
    SCALE = _cpu.BinsColumn.scale
    LEVELS = _cpu.BinsColumn.levels
    COUNT = _cpu.BinsColumn.count


class SummaryColumn:
    INERTIA = _cpu.SummaryColumn.inertia
    ITERATIONS = _cpu.SummaryColumn.iterations
    CONVERGED = _cpu.SummaryColumn.converged
    COUNT = _cpu.SummaryColumn.count


class OverlapColumn:
    FIRST = _cpu.OverlapColumn.first
    SECOND = _cpu.OverlapColumn.second
    BOTH = _cpu.OverlapColumn.both
    COUNT = _cpu.OverlapColumn.count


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
