"""Every native entry point on generated shapes, strides, dtypes and extreme parameters.

LESIONKIT_FUZZ_CASES and LESIONKIT_FUZZ_SEED choose a longer or another run; .ci/release makes one
under the sanitizers.
"""

import os
import random

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.texture import FEATURES
from support.engines import KERNEL_ENGINES, REFERENCE
from support.images import DTYPES, layouts, scene, span

CASES = int(os.environ.get("LESIONKIT_FUZZ_CASES", 1200))
SEED = int(os.environ.get("LESIONKIT_FUZZ_SEED", 0))
BORDERS = ["mirror", "reflect", "nearest", "wrap", "constant"]


class Draw(random.Random):
    """One case: a shape and a dtype, and then as many arrays and options as it needs."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(self.getrandbits(32))
        lengths = [
            self.choice([1, 2, 3, self.randint(1, 9)]) for _ in range(self.choice([1, 1, 2]))
        ]
        self.space = [
            *lengths,
            self.choice([1, 2, 15, 16, 17, 63, 64, 65, 129, self.randint(1, 300), 256]),
        ]
        if self.random() < 0.3:
            self.shuffle(self.space)
        self.batch = self.random() < 0.2
        self.shape = (self.randint(1, 3),) * self.batch + tuple(self.space)
        self.dtype = self.choice(DTYPES)
        self.unit = span(self.dtype)

    def stored(self, array):
        return self.choice([array, array, array, *layouts(array).values()])

    def image(self, *channels):
        shape = (*self.shape, *channels)
        image, kind = scene(shape, self.dtype, self.getrandbits(16)), self.random()
        if kind < 0.3:
            image = self.numbers.choice(image.ravel()[: self.randint(1, 3)], shape)
        elif kind < 0.4 and image.dtype.kind != "f":
            limits = np.iinfo(image.dtype)
            image, self.unit = (
                self.numbers.choice([limits.min, limits.max, 1], shape).astype(image.dtype),
                65535,
            )
        elif kind < 0.5 and image.dtype.kind == "f":
            image[self.numbers.random(shape) < self.choice([0.02, 0.5])] = self.choice(
                [np.nan, np.inf, -np.inf]
            )
        elif kind < 0.6 and image.dtype.kind == "f":
            image, self.unit = np.rint(image * 100), 200
        return self.stored(image)

    def mask(self, optional=True):
        if optional and self.random() < 0.5:
            return None
        mask = self.numbers.random(self.shape) < self.choice([0, 0.03, 0.5, 0.97, 1])
        return self.stored(mask.astype(self.choice([bool, np.uint8, np.int32])))

    def radii(self, most):
        radii = [self.choice([0, 1, 1, 2, 3, self.randint(0, most)]) for _ in self.space]
        return (
            [radii[0]] * len(radii)
            if self.random() < 0.5 and (len(radii) == 2 or radii[0] < 4)
            else radii
        )

    def sizes(self, most):
        return [2 * r + 1 for r in self.radii(most)]

    def spacing(self):
        return self.choice([None, [self.choice([0.4, 1, 2.5]) for _ in self.space]])

    def pairing(self, reach):
        steps = [
            [self.randint(-reach, reach) for _ in self.space] for _ in range(self.randint(1, 5))
        ]
        return {
            "levels": self.choice([1, 2, 7, 32, 39, 40, 255, 256]),
            "offsets": self.choice([None, steps]),
            "symmetric": self.random() < 0.5,
            "value_range": self.choice([None, (0, self.unit / 3)]),
            "mask": self.mask(),
        }


def near(share, levels=1):
    """Finite in the same places, and there within `levels` or a share of the range."""

    def compare(actual, expected, draw):
        finite = np.isfinite(expected)
        np.testing.assert_array_equal(np.isfinite(actual), finite)
        limit = share * draw.unit if actual.dtype.kind == "f" else levels
        np.testing.assert_allclose(actual[finite].astype(float), expected[finite], 0, limit)

    return compare


def equal(actual, expected, draw):
    np.testing.assert_array_equal(actual, expected)


def relative(share):
    def compare(actual, expected, draw):
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(actual, expected, 0, share * scale)

    return compare


def few_differ(actual, expected, draw):
    assert np.count_nonzero(actual != expected) <= 2 + 0.02 * expected.size


def same_form(actual, expected, draw):
    """For iterations on tiny or tied data, where rounding may lead to another optimum."""
    np.testing.assert_array_equal(actual > 0, expected > 0)


def clustering(d, fuzzy, channels):
    k, options = d.choice([1, 2, 3, 9]), {"mask": d.mask(), "max_iter": d.choice([0, 1, 3])}
    if fuzzy:
        options |= {"m": d.choice([1.01, 2, 2, 20]), "window": d.choice([None, 3, d.sizes(8)])}
    if channels:
        options["channel_axis"] = -1
    return [d.image(*[channels] * bool(channels)), k], options


def first_memberships(d):
    (image, k), options = clustering(d, True, d.choice([0, 2]))
    start = d.numbers.uniform(0, d.unit, (k, 2) if "channel_axis" in options else k)
    return [image, k], options | {"init": start, "max_iter": 0, "m": d.choice([1.5, 2, 20])}


def bilateral(d):
    channels = d.choice([0, 0, 0, 1, 2, 3, 4, 16])
    image = d.image(*[channels] * bool(channels))
    options = {"radius": d.radii(11 if len(d.space) == 2 else 3), "border": d.choice(BORDERS)}
    sigmas = d.unit * d.choice([1e-9, 0.05, 0.3, 1e9]), d.choice([1e-9, 1, 1e9])
    return [image, *sigmas], options | ({"channel_axis": -1} if channels else {})


def haar_round_trip(image, levels, backend, batch):
    return lk.haar_idwt(lk.haar_dwt(image, levels, batch=batch, backend=backend), backend=backend)


def columns(result):
    return np.concatenate(
        [
            np.ravel(c).astype(float)
            for one in (result if isinstance(result, list) else [result])
            for c in one.values()
        ]
    )


#: name: (operation, arguments, the part of the result to compare, comparison)
TARGETS = {
    "box": (
        lk.box_filter,
        lambda d: (
            [d.image(), d.sizes(100)[:2] + [3] * (len(d.space) - 2)],
            {"border": d.choice(BORDERS)},
        ),
        np.asarray,
        near(1e-5, 0),
    ),
    "gaussian": (
        lk.gaussian_filter,
        lambda d: (
            [d.image(), d.choice([0, 0.7, 3, 1e9])],
            {"radius": d.radii(20), "border": d.choice(BORDERS)},
        ),
        np.asarray,
        near(1e-5),
    ),
    "bilateral": (lk.bilateral_filter, bilateral, np.asarray, near(1e-5)),
    "median": (
        lk.median_filter,
        lambda d: (
            [d.image(), d.sizes(9 if len(d.space) == 2 else 3)],
            {"border": d.choice(BORDERS)},
        ),
        np.asarray,
        equal,
    ),
    "clahe": (
        lk.clahe,
        lambda d: (
            [d.image()],
            {"tiles": d.choice([1, 3, 8]), "clip_limit": d.choice([0, 1e-9, 2, 1e99])},
        ),
        np.asarray,
        near(1e-5),
    ),
    "gray": (lk.to_gray, lambda d: ([d.image(d.choice([3, 4]))], {}), np.asarray, near(1e-6, 0)),
    "elbow": (
        lk.elbow,
        lambda d: ([d.image(), d.choice([2, 12])], {"mask": d.mask()}),
        lambda r: r.wcss,
        relative(1e-7),
    ),
    "otsu": (lk.otsu, lambda d: ([d.image()], {"mask": d.mask()}), np.asarray, equal),
    "kmeans": (
        lk.kmeans,
        lambda d: clustering(d, False, 0),
        lambda r: np.asarray(r.inertia),
        relative(1e-7),
    ),
    "lloyd": (
        lk.kmeans,
        lambda d: clustering(d, False, d.choice([2, 5])),
        lambda r: r.labels,
        same_form,
    ),
    "fcm": (
        lk.fuzzy_cmeans,
        lambda d: clustering(d, True, d.choice([0, 3])),
        lambda r: r.labels,
        same_form,
    ),
    "memberships": (lk.fuzzy_cmeans, first_memberships, lambda r: r.memberships, relative(2e-3)),
    "gradient": (
        lk.gradient,
        lambda d: ([d.image()], {"directions": d.choice([2, 4]), "spacing": d.spacing()}),
        lambda r: r.magnitude,
        near(1e-5),
    ),
    "canny": (
        lk.canny,
        lambda d: (
            [d.image()],
            {
                "sigma": d.choice([0.6, 1.4, 4]),
                "directions": d.choice([2, 4]),
                "spacing": d.spacing(),
            },
        ),
        np.asarray,
        few_differ,
    ),
    "haar": (
        haar_round_trip,
        lambda d: ([d.image(), d.choice([1, 2, 9])], {}),
        np.asarray,
        near(1e-5),
    ),
    "glcm": (
        lk.glcm,
        lambda d: ([d.image()], d.pairing(70 if len(d.space) == 2 else 9)),
        np.asarray,
        equal,
    ),
    "features": (
        lk.glcm_features,
        lambda d: (
            [d.image()],
            d.pairing(2)
            | {"features": d.choice(FEATURES), "aggregate": d.choice(["mean", "merge", None])},
        ),
        columns,
        relative(1e-6),
    ),
    "maps": (
        lk.glcm_maps,
        lambda d: (
            [d.image()],
            d.pairing(2)
            | {
                "features": d.choice(FEATURES),
                "window": 3,
                "aggregate": d.choice(["mean", "merge"]),
                "border": d.choice(BORDERS),
            },
        ),
        columns,
        relative(1e-4),
    ),
    **{
        op.__name__: (
            op,
            lambda d: (
                [d.image(), d.choice([0, 1, 1.5, 2.3, 9 if len(d.space) == 2 else 3])],
                {"spacing": d.spacing()},
            ),
            np.asarray,
            equal,
        )
        for op in (lk.erode, lk.dilate)
    },
    "holes": (lk.fill_holes, lambda d: ([d.mask(False)], {}), np.asarray, equal),
    "label": (
        lk.label,
        lambda d: ([d.mask(False)], {"connectivity": d.randint(1, len(d.space))}),
        np.asarray,
        equal,
    ),
    "regions": (
        lk.regions,
        lambda d: (
            [d.stored(d.numbers.integers(0, d.choice([1, 3, 300]), d.shape)), d.image()],
            {},
        ),
        columns,
        relative(1e-12),
    ),
    "dice": (
        lk.dice,
        lambda d: ([d.image(), d.mask(False)], {"label": d.choice([None, 0, 1, 2**40])}),
        np.asarray,
        equal,
    ),
    "hausdorff": (
        lk.hausdorff,
        lambda d: (
            [d.mask(False), d.mask(False)],
            {"percentile": d.choice([0, 37, 100]), "spacing": d.spacing()},
        ),
        np.asarray,
        relative(1e-12),
    ),
}


def outcome(engine, operation, args, options):
    try:
        return engine.call(operation, *args, **options)
    except ValueError as error:  # an empty mask, or a volume that looks like a colour picture
        return error


@pytest.mark.parametrize("name", TARGETS)
def test_nothing_crashes_or_disagrees(name):
    operation, arguments, part, compare = TARGETS[name]
    compared = 0
    for case in range(CASES // len(TARGETS)):
        draw = Draw(f"{name} {SEED} {case}")
        args, options = arguments(draw)
        options["batch"] = draw.batch
        engine = draw.choice(KERNEL_ENGINES)
        actual = outcome(engine, operation, args, options)
        if isinstance(actual, ValueError):
            assert any(cause in str(actual) for cause in ("empty", "only NaN", "colour picture")), (
                actual
            )
            continue
        expected = outcome(REFERENCE, operation, args, options)
        if isinstance(expected, ValueError):  # only the host looks for an image with no pixel
            assert engine.backend != "cpu", expected
            continue
        try:
            compare(part(actual), part(expected), draw)
        except AssertionError as error:
            shown = {key: getattr(value, "shape", value) for key, value in options.items()}
            error.add_note(
                f"case {case} on {engine.name}: {draw.dtype} {draw.shape} {args[1:]} {shown}"
            )
            raise
        compared += 1
    assert compared > CASES // len(TARGETS) // 2
