"""The records that backends take, and the columns of their tables."""

from typing import NamedTuple

from lesionkit._native import cpu
from lesionkit.reference.types import Array, Extent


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
FEATURES = tuple(feature.name for feature in cpu.Feature)


class FeatureRequest(NamedTuple):
    features: list[int]
    aggregate: str


class RegionColumn:
    PIXELS = cpu.RegionColumn.pixels
    START = cpu.RegionColumn.start
    STOP = cpu.RegionColumn.stop
    CENTROID = cpu.RegionColumn.centroid
    MEAN = cpu.RegionColumn.mean
    STD = cpu.RegionColumn.deviation
    MIN = cpu.RegionColumn.least
    MAX = cpu.RegionColumn.greatest
    COUNT = cpu.RegionColumn.count


class BoundsColumn:
    LOW = cpu.BoundsColumn.low
    HIGH = cpu.BoundsColumn.high
    COUNT = cpu.BoundsColumn.count


class BinsColumn:
    ORIGIN = cpu.BinsColumn.origin
    SCALE = cpu.BinsColumn.scale
    LEVELS = cpu.BinsColumn.levels
    COUNT = cpu.BinsColumn.count


class SummaryColumn:
    INERTIA = cpu.SummaryColumn.inertia
    ITERATIONS = cpu.SummaryColumn.iterations
    CONVERGED = cpu.SummaryColumn.converged
    COUNT = cpu.SummaryColumn.count


class OverlapColumn:
    FIRST = cpu.OverlapColumn.first
    SECOND = cpu.OverlapColumn.second
    BOTH = cpu.OverlapColumn.both
    COUNT = cpu.OverlapColumn.count
