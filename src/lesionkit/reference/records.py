"""The records that backends take, and the columns of their tables."""

from typing import NamedTuple

from lesionkit import _cpu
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
