"""K-means and fuzzy C-means.

`channels` is (count, channels, *space) and `mask` is (count, *space). Of the `Clusters`, `labels`
is (count, *space), `centers` (count, k, channels) and `summary` (count, SummaryColumn.COUNT).
Labels run from 1 by rising centre, and are 0 at a pixel that is not finite or is outside the mask.
"""

from collections.abc import Callable
from typing import NamedTuple

from lesionkit.reference.arrays import namespace, quiet, usable
from lesionkit.reference.filters import box_sum
from lesionkit.reference.levels import Levels
from lesionkit.reference.records import Clusters, Fuzziness, Iteration, SummaryColumn
from lesionkit.reference.types import Array, Scalar

_SEEDING_SAMPLES = 4096
_LEAST_FOUNDING_DISTANCE = 1e-10
_DEFAULT_ITERATION = Iteration(draws=None, given_start=False, max_iter=300, tol=1e-5)
#: 2**32 over the golden ratio.
_GOLDEN_STEP = 2654435769


class _Fit(NamedTuple):
    centers: Array
    iterations: int
    converged: bool


class _Points:
    """The usable pixels of one image, shaped (channels, n). Centres are (k, channels)."""

    def __init__(self, channels: Array, mask: Array | None) -> None:
        self.xp = namespace(channels)
        self.inside = usable(channels, mask).all(axis=0)
        self.values = channels.reshape(len(channels), -1)[:, self.inside.ravel()].astype(float)
        self.count = self.values.shape[1]
        span = (self.values.max(axis=1) - self.values.min(axis=1)).max() if self.count else 0.0
        self.unit = self.xp.where(self.xp.asarray(span) > 0, span, 1.0)

    def distances(self, centers: Array, values: Array | None = None) -> Array:
        """Squared, in units of the data's range, and shaped (k, n)."""
        values = self.values if values is None else values
        return (((values - centers[:, :, None]) / self.unit) ** 2).sum(axis=1)

    def in_place(self, values: Array) -> Array:
        """Spreads (..., n) over the image, with zero at the unused pixels."""
        image = self.xp.zeros((*values.shape[:-1], self.inside.size), values.dtype)
        image[..., self.inside.ravel()] = values
        return image.reshape(*values.shape[:-1], *self.inside.shape)

    def memberships(self, centers: Array, fuzziness: Fuzziness) -> Array:
        distances = self.distances(centers)
        least = distances.min(axis=0)
        shares = self.xp.where(distances == least, 1, least / distances) ** (1 / (fuzziness.m - 1))
        shares /= shares.sum(axis=0)
        if any(fuzziness.radius):
            support = box_sum(self.in_place(shares), fuzziness.radius, "mirror")
            shares *= support.reshape(len(shares), -1)[:, self.inside.ravel()]
            shares /= shares.sum(axis=0)
        return shares

    def means(self, weights: Array, centers: Array) -> Array:
        """Weighted means; a class with no weight keeps its centre."""
        totals = weights.sum(axis=1, keepdims=True)
        return self.xp.where(totals > 0, weights @ self.values.T / totals, centers)

    def longest_move(self, old: Array, new: Array) -> Scalar:
        return self.xp.sqrt((((new - old) / self.unit) ** 2).sum(axis=1).max())


def _sort_distinct(centers: Array) -> Array:
    xp = namespace(centers)
    centers = centers[xp.lexsort(xp.concatenate([centers.T[::-1], centers.sum(axis=1)[None]]))]
    differs = (centers[1:] != centers[:-1]).any(axis=1)
    return centers[xp.concatenate([xp.ones(1, bool), differs])]


def _seed(points: _Points, draws: Array) -> Array:
    """Greedy k-means++ on a sample taken at golden-ratio steps."""
    xp, sample = points.xp, points.values
    if points.count > _SEEDING_SAMPLES:
        fractions = xp.arange(_SEEDING_SAMPLES) * _GOLDEN_STEP % 2**32
        sample = sample[:, fractions * points.count >> 32]
    nearest, centers = xp.ones(sample.shape[1]), []
    for j in range(len(draws)):
        cumulative = xp.cumsum(nearest)
        wanted = (draws[j] if j else draws[0, :1]) * cumulative[-1]
        picks = xp.minimum(xp.searchsorted(cumulative, wanted, side="right"), len(nearest) - 1)
        candidates = sample[:, picks].T
        trials = points.distances(candidates, sample)
        trials = xp.minimum(trials, nearest) if j else trials
        potentials = trials.sum(axis=1)
        best = (potentials <= potentials.min() * (1 + 1e-9)).argmax()
        nearest = trials[best]
        centers.append(candidates[best])
    return xp.stack(centers)


def _iterate(
    step: Callable[[Array], tuple[Array, Scalar]], centers: Array, iteration: Iteration
) -> _Fit:
    count, converged = 0, False
    while count < iteration.max_iter and not converged:
        centers, move = step(centers)
        count, converged = count + 1, bool(move <= iteration.tol)
    return _Fit(_sort_distinct(centers), count, converged)


def _lloyd(points: _Points, start: Array, iteration: Iteration) -> _Fit:
    xp = points.xp

    def step(centers: Array) -> tuple[Array, Scalar]:
        members = points.distances(centers).argmin(axis=0) == xp.arange(len(centers))[:, None]
        moved = points.means(members.astype(float), centers)
        move, kept = points.longest_move(centers, moved), moved[members.any(axis=1)]
        while len(kept) < len(centers):  # an empty class moves to the farthest point
            distances = points.distances(kept).min(axis=0)
            if distances.max() <= _LEAST_FOUNDING_DISTANCE:
                break
            kept = xp.concatenate([kept, points.values[:, distances.argmax()][None]])
            move = xp.inf
        return kept, move

    return _iterate(step, start, iteration)


def _hard_centers(points: _Points, k: int, draws: Array | None, iteration: Iteration) -> _Fit:
    if len(points.values) == 1:
        best = Levels(points.values[0], k).solve(k)
        return _Fit(best.centers[:, None], iterations=0, converged=True)
    assert draws is not None, "several channels need draws or a given start"
    return _lloyd(points, _seed(points, draws), iteration)


def _each_image(channels: Array, mask: Array | None) -> list[_Points]:
    return [_Points(channels[i], None if mask is None else mask[i]) for i in range(len(channels))]


def _record(out: Clusters, i: int, labels: Array, fit: _Fit, inertia: Scalar = 0) -> None:
    found = len(fit.centers)
    out.labels[i] = labels
    out.centers[i, :found], out.centers[i, found:] = fit.centers, fit.centers[-1]
    out.summary[i, SummaryColumn.INERTIA] = inertia
    out.summary[i, SummaryColumn.ITERATIONS] = fit.iterations
    out.summary[i, SummaryColumn.CONVERGED] = fit.converged


def _record_nothing(out: Clusters, i: int) -> None:
    xp = namespace(out.centers)
    fit = _Fit(xp.zeros_like(out.centers[i]), iterations=0, converged=True)
    _record(out, i, xp.zeros_like(out.labels[i]), fit)


@quiet
def kmeans(channels: Array, mask: Array | None, iteration: Iteration, out: Clusters) -> None:
    """The global optimum for one channel with no given start, and otherwise Lloyd's iteration.

    A given start is read from `out.centers`. Without one, `iteration.draws`, (k, trials), seeds it.
    """
    for i, points in enumerate(_each_image(channels, mask)):
        if not points.count:
            _record_nothing(out, i)
            continue
        if iteration.given_start:
            fit = _lloyd(points, out.centers[i], iteration)
        else:
            k = out.centers.shape[1]
            fit = _hard_centers(points, k, iteration.draws, iteration)
        nearest = points.distances(fit.centers).argmin(axis=0)
        inertia = ((points.values - fit.centers[nearest].T) ** 2).sum()
        _record(out, i, points.in_place(nearest + 1), fit, inertia)


@quiet
def fuzzy_cmeans(
    channels: Array, mask: Array | None, iteration: Iteration, fuzziness: Fuzziness, out: Clusters
) -> None:
    """Iterates from the K-means centres, or from the start given in `out.centers`."""
    for i, points in enumerate(_each_image(channels, mask)):
        if not points.count:
            _record_nothing(out, i)
            continue

        def step(centers: Array, points: _Points = points) -> tuple[Array, Scalar]:
            moved = points.means(points.memberships(centers, fuzziness) ** fuzziness.m, centers)
            return moved, points.longest_move(centers, moved)

        start = out.centers[i]
        if not iteration.given_start:
            start = _hard_centers(points, len(start), iteration.draws, _DEFAULT_ITERATION).centers
        fit = _iterate(step, _sort_distinct(start), iteration)
        labels = points.memberships(fit.centers, fuzziness).argmax(axis=0) + 1
        _record(out, i, points.in_place(labels), fit)


@quiet
def memberships(
    channels: Array, mask: Array | None, centers: Array, fuzziness: Fuzziness, out: Array
) -> None:
    """Each pixel's share in the classes at `centers`: `out` is (count, k, *space)."""
    out[...] = 0
    for i, points in enumerate(_each_image(channels, mask)):
        if points.count:
            shares = points.memberships(_sort_distinct(centers[i]), fuzziness)
            out[i, : len(shares)] = points.in_place(shares)
