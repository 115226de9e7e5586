"""On tiny or tied data, rounding can lead an iteration to another optimum. So the fuzzer checks
what is determined: one step from a given start, and the rest of a result against its own centres.
"""

from dataclasses import dataclass

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import lesionkit as lk
from support.images import scene, with_channels
from support.records import Call, Case, Record
from support.tolerances import close, exact, mostly_equal, of_largest, of_range

OPTIMUM = {"labels": exact, "centers": of_range(1e-9), "inertia": close(1e-7, 1e-12)}
LLOYD = {"labels": mostly_equal(1e-3), "centers": of_range(1e-4), "inertia": close(1e-4, 1e-9)}
FUZZY = {"labels": mostly_equal(1e-3), "centers": of_range(1e-4), "memberships": close(atol=2e-3)}

#: Distances that differ by less than this share of the image's range are a tie.
TIE = 2e-6
#: How far a centre may be from its place, as a share of the image's range.
CENTER_ERROR = 1e-4


@dataclass(frozen=True)
class Clustered:
    """One image of a trial: its usable pixels, shaped (n, channels), and the engine's answer."""

    index: tuple
    inside: np.ndarray
    pixels: np.ndarray
    labels: np.ndarray
    centers: np.ndarray

    def part(self, array):
        """This image's share of an array that has a first axis in a batch."""
        return np.asarray(array)[self.index]


def each_image(trial):
    """Checks which pixels have a label, and yields each image that has any."""
    options, result = trial.call.options, trial.actual
    image = np.asarray(trial.call.args[0], float)
    if options["channel_axis"] is None:
        image = image[..., None]
    usable = np.isfinite(image).all(axis=-1)
    if options["mask"] is not None:
        usable &= options["mask"] != 0
    assert_array_equal(result.labels > 0, usable, strict=True)
    assert result.centers.shape == trial.expected.centers.shape
    for index in np.ndindex(len(image)) if options["batch"] else [()]:
        inside, centers = usable[index], result.centers[index].reshape(-1, image.shape[-1])
        if inside.any():
            labels = result.labels[index][inside].astype(int)
            yield Clustered(index, inside, image[index][inside], labels, centers)
        else:
            assert not centers.any()


def distances(points, centers):
    """Shaped (points, centres)."""
    return np.linalg.norm(points[:, None] - centers, axis=-1)


def assert_each_is_among(points, others, limit):
    assert distances(points, others).min(axis=1).max() <= limit, (points, others)


def assert_labels_are_of_the_nearest_center(one, unit):
    to_centers = distances(one.pixels, one.centers)
    to_own = to_centers[np.arange(len(one.labels)), one.labels - 1]
    assert_allclose(to_own, to_centers.min(axis=1), rtol=0, atol=TIE * unit)


def assert_centers_rise(one, unit):
    assert (np.diff(one.centers.sum(axis=1)) >= -TIE * unit).all(), one.centers


def any_classes(draw, channels):
    return Call(
        draw.image(channels),
        k=draw.choice([1, 2, 3, 9]),
        mask=draw.mask_or_none(),
        max_iter=draw.choice([0, 1, 3]),
        channel_axis=-1 if channels else None,
    )


def from_a_start(draw, call, steps):
    image, k = call.args[0], call.options["k"]
    shape = (k,) if call.options["channel_axis"] is None else (k, image.shape[-1])
    lowest = float(image[np.isfinite(image)].min(initial=0))
    return call.but(init=lowest + draw.numbers.uniform(0, draw.unit, shape), max_iter=steps)


otsu = Record(
    lk.otsu,
    Case("whole", lambda given: Call(given.image)),
    Case("masked", lambda given: Call(given.image, mask=given.mask)),
)


@otsu.fuzz()
def any_image(draw):
    return Call(draw.image(), mask=draw.mask_or_none())


@otsu.oracle()
def skimage_and_opencv():
    import cv2
    from skimage.filters import threshold_otsu

    for dtype in ("uint8", "uint16"):
        image = scene((90, 80), dtype)
        yield Call(image), threshold_otsu(image)
        yield Call(image), cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[0]


kmeans = Record(
    lk.kmeans,
    Case("3", lambda given: Call(given.image, 3), OPTIMUM),
    Case("7 masked", lambda given: Call(given.image, 7, mask=given.mask), OPTIMUM),
    Case("init", lambda given: Call(given.image, 2, init=[0, given.unit / 4]), LLOYD),
    Case(
        "channels",
        lambda given: Call(given.image, 4, channel_axis=-1, mask=given.mask),
        LLOYD,
        channels=2,
    ),
)


def fits_its_centers(trial):
    for one in each_image(trial):
        assert_centers_rise(one, trial.unit)
        assert_labels_are_of_the_nearest_center(one, trial.unit)
        inertia = (distances(one.pixels, one.centers).min(axis=1) ** 2).sum()
        count = len(one.pixels)
        assert_allclose(  # as a root of a mean, whose error is that of one distance
            np.sqrt(one.part(trial.actual.inertia) / count),
            np.sqrt(inertia / count),
            rtol=1e-5,
            atol=TIE * trial.unit,
        )
        assert one.part(trial.actual.n_iter) <= trial.call.options["max_iter"]


def is_the_optimum(trial):
    fits_its_centers(trial)
    actual, expected = np.asarray(trial.actual.inertia), np.asarray(trial.expected.inertia)
    of_largest(1e-7)(actual, expected, trial.unit)


def is_seeded_from_pixels(trial):
    fits_its_centers(trial)
    if trial.call.options["max_iter"] == 0:
        for one in each_image(trial):
            assert_each_is_among(one.centers, one.pixels, TIE * trial.unit)


def is_one_lloyd_step(trial):
    """Each class moves to its mean, and an empty one to some pixel."""
    fits_its_centers(trial)
    for one in each_image(trial):
        to_start = distances(one.pixels, trial.call.options["init"].reshape(one.centers.shape))
        candidates = to_start <= to_start.min(axis=1, keepdims=True) + TIE * trial.unit
        if (candidates.sum(axis=1) > 1).any():  # rounding decides which mean that pixel joins
            continue
        means = np.array([one.pixels[own].mean(axis=0) for own in candidates.T if own.any()])
        limit = CENTER_ERROR * trial.unit
        assert_each_is_among(means, one.centers, limit)
        assert_each_is_among(one.centers, np.concatenate([means, one.pixels]), limit)


@kmeans.fuzz(check=is_the_optimum)
def gray_levels(draw):
    return any_classes(draw, channels=None)


@kmeans.fuzz(check=is_seeded_from_pixels)
def lloyd(draw):
    return any_classes(draw, channels=draw.choice([2, 5]))


@kmeans.fuzz(check=is_one_lloyd_step)
def one_lloyd_step(draw):
    return from_a_start(draw, any_classes(draw, draw.choice([None, 2, 5])), steps=1)


@kmeans.oracle({"labels": exact, "centers": close(1e-7), "inertia": close(1e-6)})
def sklearn_lloyd():
    from sklearn.cluster import KMeans

    image = with_channels((40, 50), "float64", 4)
    points = image.reshape(-1, 4)
    start = points[[5, 700, 1500]]
    fitted = KMeans(3, init=start, n_init=1, tol=0).fit(points)
    rising = fitted.cluster_centers_.sum(axis=1).argsort()
    answer = {
        "labels": rising.argsort()[fitted.labels_].reshape(40, 50) + 1,
        "centers": fitted.cluster_centers_[rising],
        "inertia": fitted.inertia_,
    }
    yield Call(image, 3, channel_axis=-1, init=start, tol=0), answer


fuzzy_cmeans = Record(
    lk.fuzzy_cmeans,
    Case("4", lambda given: Call(given.image, 4), FUZZY),
    Case("m", lambda given: Call(given.image, m=1.6, mask=given.mask), FUZZY),
    Case("spatial", lambda given: Call(given.image, window=3, mask=given.mask), FUZZY),
    Case(
        "channels", lambda given: Call(given.image, channel_axis=-1, max_iter=8), FUZZY, channels=5
    ),
    Case(
        "spatial channels",
        lambda given: Call(given.image, m=2.5, window=5, channel_axis=-1, max_iter=4),
        FUZZY,
        channels=2,
    ),
)


def any_fuzzy_classes(draw, channels, m):
    return any_classes(draw, channels).but(m=m, window=draw.choice([None, 3, draw.sizes(8)]))


def fits_its_memberships(trial):
    options = trial.call.options
    for one in each_image(trial):
        assert_centers_rise(one, trial.unit)
        memberships = one.part(trial.actual.memberships)
        assert not memberships[:, ~one.inside].any()
        shares = memberships[:, one.inside]
        assert_allclose(shares.sum(axis=0), 1, rtol=1e-5)
        if np.max(options["window"] or 1) == 1:
            assert_labels_are_of_the_nearest_center(one, trial.unit)
        else:
            own = shares[one.labels - 1, np.arange(len(one.labels))]
            assert_allclose(own, shares.max(axis=0), rtol=1e-5)
        assert one.part(trial.actual.n_iter) <= options["max_iter"]


def is_one_fuzzy_step(trial):
    """Centres are compared as sets, since rounding decides whether two that meet are merged."""
    fits_its_memberships(trial)
    for one in each_image(trial):
        expected = one.part(trial.expected.centers).reshape(one.centers.shape)
        assert_each_is_among(one.centers, expected, CENTER_ERROR * trial.unit)
        assert_each_is_among(expected, one.centers, CENTER_ERROR * trial.unit)


@fuzzy_cmeans.fuzz(check=fits_its_memberships)
def any_fuzziness(draw):
    return any_fuzzy_classes(draw, draw.choice([None, 3]), m=draw.choice([1.01, 2, 2, 20]))


@fuzzy_cmeans.fuzz({"memberships": of_largest(2e-3)})
def first_memberships(draw):
    call = any_fuzzy_classes(draw, draw.choice([None, 2]), m=draw.choice([1.5, 2, 20]))
    return from_a_start(draw, call, steps=0)


@fuzzy_cmeans.fuzz(check=is_one_fuzzy_step)
def one_fuzzy_step(draw):
    call = any_fuzzy_classes(draw, draw.choice([None, 3]), m=draw.choice([1.5, 2, 20]))
    image = call.args[0]
    if image.dtype.kind == "f" and call.options["channel_axis"] is None:
        # The CPU iterates on the means of 256 bins or more. These values have a bin each.
        call = Call(draw.stored(np.round(image * 32) / 32), **call.options)
    return from_a_start(draw, call, steps=1)


@fuzzy_cmeans.oracle({"centers": close(1e-7, 1e-7), "memberships": close(1e-7, 1e-6)})
def skfuzzy_cmeans():
    import skfuzzy

    for channels in (1, 3):
        image = with_channels((30, 40), "float64", channels)
        points = image.reshape(-1, channels).T
        for m in (1.5, 2, 3):
            first = lk.fuzzy_cmeans(image, m=m, channel_axis=-1, max_iter=0, backend="numpy")
            start = first.memberships.reshape(3, -1)
            centers, shares, *_ = skfuzzy.cmeans(points, 3, m, 1e-11, 5000, init=start)
            rising = centers.sum(axis=1).argsort()
            answer = {"centers": centers[rising], "memberships": shares[rising].reshape(3, 30, 40)}
            yield Call(image, m=m, channel_axis=-1, tol=1e-12, max_iter=5000), answer


elbow = Record(
    lk.elbow,
    Case("6", lambda given: Call(given.image, 6), {"k": exact, "wcss": close(1e-7, 1e-12)}),
)


@elbow.fuzz({"wcss": of_largest(1e-7)})
def any_curve(draw):
    return Call(draw.image(), draw.choice([2, 12]), mask=draw.mask_or_none())
