"""Co-occurrence counts, features and maps.

`images` and `mask` are (count, *space), and `pairing.bins` is (count, BinsColumn.COUNT). A pair
counts if both of its pixels are finite and inside the mask.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator

from lesionkit.reference.arrays import box_offsets, namespace, pad, quantize, quiet, shifted
from lesionkit.reference.records import FEATURES, BinsColumn, FeatureRequest, Pairing
from lesionkit.reference.types import Array, Border, Extent, Scalar

#: Maps work on about this many pairs at a time.
_PAIRS_AT_ONCE = 2**21
#: Above any level, so that `i * _LEVEL_LIMIT + j` numbers the cells of a matrix.
_LEVEL_LIMIT = 8192


class WeightedPairs:
    """Several lists of pairs (i, j) with weights p that sum to 1, each along the last axis."""

    def __init__(
        self, first: Array, second: Array, counts: Array, symmetric: bool, levels: Scalar
    ) -> None:
        xp = self._xp = namespace(counts)
        if symmetric:
            first, second = xp.concatenate([first, second], -1), xp.concatenate([second, first], -1)
            counts = xp.concatenate([counts, counts], -1)
        self._i, self._j, self._levels = first + 1.0, second + 1.0, levels
        self._counts, self._total = counts, counts.sum(axis=-1)

    def _mean(self, term: Array) -> Array:
        return (self._counts * term).sum(axis=-1) / self._total

    def _centred(self, term: Array) -> Array:
        return term - self._mean(term)[..., None]

    def _probabilities(self, values: Array) -> Array:
        """For each pair, the share of its list that has the same value."""
        xp = self._xp
        lists = xp.arange(self._total.size).reshape(*self._total.shape, 1)
        _, groups = xp.unique(lists * _LEVEL_LIMIT**2 + values.astype(int), return_inverse=True)
        groups = groups.ravel()
        sums = xp.bincount(groups, self._counts.ravel().astype(float))[groups].reshape(
            self._counts.shape
        )
        return xp.where(self._counts > 0, sums / self._total[..., None], 0)

    def _entropy(self, values: Array) -> Array:
        p = self._probabilities(values)
        return self._mean(-self._xp.log2(self._xp.where(p > 0, p, 1)))

    def features(self, numbers: list[int]) -> Array:
        """Shaped (..., features), with NaN for an empty list."""
        xp, mean, centred = self._xp, self._mean, self._centred
        i, j, n = self._i, self._j, self._levels
        d, s, cell = abs(i - j), i + j, i * _LEVEL_LIMIT + j

        def correlation() -> Array:
            spread = xp.sqrt(mean(centred(i) ** 2) * mean(centred(j) ** 2))
            return xp.where(spread > 0, mean(centred(i) * centred(j)) / spread, 1)

        @functools.cache
        def marginal_entropies() -> tuple[Array, Array]:
            return self._entropy(i), self._entropy(j)

        @functools.cache
        def mutual_information() -> Array:
            of_i, of_j = marginal_entropies()
            return xp.maximum(of_i + of_j - self._entropy(cell), 0)

        def information_correlation_1() -> Array:
            larger = xp.maximum(*marginal_entropies())
            return xp.where(larger > 0, -mutual_information() / larger, 0)

        formulas: dict[str, Callable[[], Array]] = {
            "joint_maximum": lambda: self._probabilities(cell).max(axis=-1),
            "joint_average": lambda: mean(i),
            "variance": lambda: mean(centred(i) ** 2),
            "entropy": lambda: self._entropy(cell),
            "difference_average": lambda: mean(d),
            "difference_variance": lambda: mean(centred(d) ** 2),
            "difference_entropy": lambda: self._entropy(d),
            "sum_average": lambda: mean(s),
            "sum_variance": lambda: mean(centred(s) ** 2),
            "sum_entropy": lambda: self._entropy(s),
            "energy": lambda: mean(self._probabilities(cell)),
            "contrast": lambda: mean(d**2),
            "dissimilarity": lambda: mean(d),
            "inverse_difference": lambda: mean(1 / (1 + d)),
            "inverse_difference_normalized": lambda: mean(1 / (1 + d / n)),
            "homogeneity": lambda: mean(1 / (1 + d**2)),
            "homogeneity_normalized": lambda: mean(1 / (1 + (d / n) ** 2)),
            "inverse_variance": lambda: mean(xp.where(d > 0, 1 / d**2, 0)),
            "correlation": correlation,
            "autocorrelation": lambda: mean(i * j),
            "cluster_tendency": lambda: mean(centred(s) ** 2),
            "cluster_shade": lambda: mean(centred(s) ** 3),
            "cluster_prominence": lambda: mean(centred(s) ** 4),
            "information_correlation_1": information_correlation_1,
            "information_correlation_2": lambda: xp.sqrt(1 - xp.exp(-2 * mutual_information())),
        }
        values = xp.stack([formulas[FEATURES[number]]() for number in numbers], axis=-1)
        return xp.where(self._total[..., None] > 0, values, xp.nan)


def _mean_of_defined(values: list[Array]) -> Array:
    xp = namespace(values[0])
    stacked = xp.stack(values)
    is_defined = stacked == stacked  # false only for NaN
    return xp.nansum(stacked, axis=0) / is_defined.sum(axis=0)


def _levels(images: Array, mask: Array | None, pairing: Pairing) -> Iterator[tuple[int, Array]]:
    """Each image as levels from 1, with 0 where a pixel does not count."""
    for i in range(len(images)):
        origin, scale = pairing.bins[i, BinsColumn.ORIGIN], pairing.bins[i, BinsColumn.SCALE]
        count = pairing.bins[i, BinsColumn.LEVELS]
        yield i, quantize(images[i], None if mask is None else mask[i], origin, scale, count) + 1


def _counts(levels: Array, offset: Extent, size: int) -> Array:
    reach = tuple(map(abs, offset))
    other = shifted(pad(levels, reach, "constant"), reach, offset)
    cells = namespace(levels).bincount((levels * (size + 1) + other).ravel(), None, (size + 1) ** 2)
    return cells.reshape(size + 1, size + 1)[1:, 1:]


@quiet
def glcm(images: Array, mask: Array | None, pairing: Pairing, out: Array) -> None:
    """Counts the pairs of levels at each offset: `out` is (count, offsets, levels, levels)."""
    for i, levels in _levels(images, mask, pairing):
        for o, offset in enumerate(pairing.offsets):
            counts = _counts(levels, offset, pairing.levels)
            out[i, o] = counts + counts.T if pairing.symmetric else counts


@quiet
def describe_matrices(
    matrices: Iterable[Array], symmetric: bool, levels: Scalar, request: FeatureRequest
) -> Array:
    """The features of each offset's counts, aggregated. `symmetric` adds the transposes."""
    if request.aggregate == "merge":
        matrices = [functools.reduce(operator.add, matrices)]
    values = []
    for counts in matrices:
        xp = namespace(counts)
        first, second = xp.nonzero(counts + xp.eye(len(counts)))  # the diagonal keeps it non-empty
        pairs = WeightedPairs(first, second, counts[first, second], symmetric, levels)
        values.append(pairs.features(request.features))
    return xp.stack(values) if request.aggregate == "none" else _mean_of_defined(values)


def glcm_features(
    images: Array, mask: Array | None, pairing: Pairing, request: FeatureRequest, out: Array
) -> None:
    """The requested features of each image's matrices, or NaN where there are no pairs.

    `out` is (count, features), or (count, offsets, features) if they are not aggregated.
    """
    for i, levels in _levels(images, mask, pairing):
        matrices = (_counts(levels, offset, pairing.levels) for offset in pairing.offsets)
        out[i] = describe_matrices(
            matrices, pairing.symmetric, pairing.bins[i, BinsColumn.LEVELS], request
        )


@quiet
def glcm_maps(
    images: Array,
    mask: Array | None,
    pairing: Pairing,
    request: FeatureRequest,
    radius: Extent,
    border: Border,
    out: Array,
) -> None:
    """The features of the box that reaches `radius` from each pixel, or NaN outside the mask.

    `out` is (count, features, *space). A constant border counts as outside the mask.
    """
    xp = namespace(images)
    groups = [pairing.offsets] if request.aggregate == "merge" else [[o] for o in pairing.offsets]
    for i, levels in _levels(images, mask, pairing):
        padded = pad(levels, radius, border)
        strides = [math.prod(padded.shape[axis + 1 :]) for axis in range(padded.ndim)]
        centres = shifted(
            xp.arange(padded.size).reshape(padded.shape), radius, [0] * len(radius)
        ).ravel()
        ends = [xp.asarray(_pair_ends(group, radius, strides)) for group in groups]
        maps = xp.empty((len(centres), len(request.features)), out.dtype)
        step = max(_PAIRS_AT_ONCE // max(len(both) for both in ends), 1)
        for start in range(0, len(centres), step):
            values = []
            for both in ends:
                first, second = (
                    padded.ravel()[centres[start : start + step, None] + end] for end in both.T
                )
                pairs = WeightedPairs(
                    first - 1,
                    second - 1,
                    (first > 0) & (second > 0),
                    pairing.symmetric,
                    pairing.bins[i, BinsColumn.LEVELS],
                )
                values.append(pairs.features(request.features))
            maps[start : start + step] = _mean_of_defined(values)
        out[i] = xp.where(levels > 0, maps.T.reshape(-1, *levels.shape), xp.nan)


def _pair_ends(offsets: list[Extent], radius: Extent, strides: list[int]) -> list[list[int]]:
    """The flat positions, from a window's centre, of both pixels of each pair in it."""
    ends = []
    for offset in offsets:
        for first in box_offsets(radius):
            second = [f + o for f, o in zip(first, offset, strict=True)]
            if all(abs(s) <= r for s, r in zip(second, radius, strict=True)):
                ends.append(
                    [sum(map(math.prod, zip(end, strides, strict=True))) for end in (first, second)]
                )
    return ends
