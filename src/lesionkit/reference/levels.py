"""Thresholds and globally optimal K-means on the distinct grey levels of an image.

`images` and `mask` are (count, *space). A pixel is usable if it is finite and inside the mask, and
an image with no usable pixel gives zeros.
"""

from typing import NamedTuple

from lesionkit.reference.arrays import namespace, quiet, usable
from lesionkit.reference.records import BoundsColumn
from lesionkit.reference.types import Array, Scalar


class Split(NamedTuple):
    centers: Array
    inertia: Scalar


class Levels:
    """The distinct values of a non-empty sample, and their best splits into runs."""

    def __init__(self, sample: Array, most_classes: int) -> None:
        xp = self._xp = namespace(sample)
        self.values, counts = xp.unique(sample.astype(float), return_counts=True)
        self.weights = counts.astype(float)
        n = len(self.values)

        # Sums grow outwards from the middle level, so that a far outlier cannot swamp the others.
        middle = n // 2
        _, exponent = xp.frexp(self.values[-1] / 2 - self.values[0] / 2)
        scaled = self.values * 2.0 ** -xp.clip(exponent + 1, -1000, 1000)
        offsets = scaled - scaled[middle]
        self._moments = []
        for terms in (self.weights, self.weights * offsets, self.weights * offsets * offsets):
            below = -xp.cumsum(terms[:middle][::-1])[::-1]
            self._moments.append(xp.concatenate([below, xp.zeros(1), xp.cumsum(terms[middle:])]))

        ends = xp.arange(n + 1)
        costs = self._cost(xp.zeros_like(ends), ends)
        self._starts: list[Array] = []
        for classes in range(2, min(most_classes, n) + 1):
            costs = self._add_class(classes, costs, only_whole=classes == most_classes)

    def ends(self, k: int) -> list[Array]:
        """One past the last level of each of at most k classes."""
        ends = [self._xp.asarray(len(self.values))]
        for starts in reversed(self._starts[: k - 1]):
            ends.insert(0, starts[ends[0]])
        return ends

    def solve(self, k: int) -> Split:
        """The best split into at most k classes."""
        xp = self._xp
        ends = xp.stack(self.ends(k))
        classes = xp.searchsorted(ends, xp.arange(len(self.values)), side="right")
        member = self.values[ends - 1]
        offsets = xp.bincount(classes, self.weights * (self.values - member[classes]))
        centers = member + offsets / xp.bincount(classes, self.weights)
        return Split(centers, (self.weights * (self.values - centers[classes]) ** 2).sum())

    def _cost(self, begin: Array, end: Array) -> Array:
        weight, total, squares = (sums[end] - sums[begin] for sums in self._moments)
        return self._xp.where(end - begin > 1, squares - total * total / weight, 0)

    def _add_class(self, classes: int, before: Array, only_whole: bool) -> Array:
        """The least cost of the first `end` levels in one more class, for each end.

        The best start of the last class never falls as its end rises, so each round searches only
        between the starts that earlier rounds found.
        """
        xp, n = self._xp, len(self.values)
        after, starts = xp.full(n + 1, xp.inf), xp.full(n + 1, classes - 1)

        def solve(ends: Array, first: Array, last: Array) -> None:
            sizes = xp.minimum(last, ends - 1) - first + 1
            stops = xp.cumsum(sizes)
            trials = xp.arange(int(stops[-1]))
            owner = xp.searchsorted(stops, trials, side="right")
            begins = (first + sizes - stops)[owner] + trials
            costs = before[begins] + self._cost(begins, ends[owner])
            best = xp.lexsort(xp.stack([begins, costs, owner]))[stops - sizes]
            after[ends], starts[ends] = costs[best], begins[best]

        whole = xp.asarray([n])
        solve(whole, starts[whole], whole)
        count = 0 if only_whole else n - classes
        for level in reversed(range(count.bit_length())):
            step = 1 << level
            ends = n - xp.arange(step, count + 1, 2 * step)
            solve(ends, starts[xp.maximum(ends - step, 0)], starts[ends + step])
        self._starts.append(starts)
        return after


def midpoints(centers: Array) -> Array:
    """A pixel's class is the number of these that it is above. A repeated centre has no pixel."""
    lower, upper = centers[..., :-1], centers[..., 1:]
    xp, middle = namespace(centers), lower / 2 + upper / 2
    return xp.where(lower < upper, xp.where(middle < upper, middle, lower), xp.inf)


def _samples(images: Array, mask: Array | None) -> list[tuple[int, Array]]:
    """The usable values of each image that has any."""
    inside = usable(images, mask)
    samples = enumerate(images[i][inside[i]] for i in range(len(images)))
    return [(i, sample) for i, sample in samples if sample.size]


def value_range(images: Array, mask: Array | None, out: Array) -> None:
    """The least and greatest usable value of each image: `out` is (count, BoundsColumn.COUNT)."""
    out[...] = 0
    for i, sample in _samples(images, mask):
        out[i, BoundsColumn.LOW], out[i, BoundsColumn.HIGH] = sample.min(), sample.max()


def threshold(images: Array, mask: Array | None, thresholds: Array, out: Array) -> None:
    """Marks in `out`, (count, *space), the usable pixels above `thresholds`, (count,)."""
    thresholds = thresholds.reshape((-1,) + (1,) * (images.ndim - 1))
    out[...] = usable(images, mask) & (images > thresholds)


@quiet
def otsu(images: Array, mask: Array | None, out: Array) -> None:
    """The greatest value of each image's lower class: `out` is (count,).

    Otsu's criterion is that of K-means with two classes.
    """
    out[...] = 0
    for i, sample in _samples(images, mask):
        levels = Levels(sample, 2)
        out[i] = levels.values[levels.ends(2)[0] - 1]


@quiet
def wcss_curve(images: Array, mask: Array | None, out: Array) -> None:
    """The least within-cluster sum of squares for k = 1, 2, ...: `out` is (count, greatest k)."""
    out[...] = 0
    for i, sample in _samples(images, mask):
        levels = Levels(sample, out.shape[1])
        for k in range(1, out.shape[1] + 1):
            out[i, k - 1] = levels.solve(k).inertia
