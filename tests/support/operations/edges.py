import numpy as np

import lesionkit as lk
from support.images import scene
from support.records import Call, Case, Record
from support.tolerances import close, mostly_equal, rounding, where_finite

SLOPES = {"magnitude": rounding(), "components": rounding()}

gradient = Record(
    lk.gradient,
    Case("sobel", lambda given: Call(given.image, directions=2, spacing=given.spacing), SLOPES),
    Case("4 directions", lambda given: Call(given.image, spacing=given.spacing), SLOPES),
)


@gradient.fuzz({"magnitude": where_finite(1e-5), "components": where_finite(1e-5)})
def any_operator(draw):
    return Call(draw.image(), directions=draw.choice([2, 4]), spacing=draw.spacing())


@gradient.oracle({"components": close(1e-7, 1e-12)})
def scipy_sobel():
    from scipy import ndimage

    for shape in [(20, 30), (7, 8, 9)]:
        image = scene(shape, "float64")
        gain = 2 * 4 ** (image.ndim - 1)
        slopes = [ndimage.sobel(image, axis, mode="mirror") / gain for axis in range(image.ndim)]
        yield Call(image, directions=2), {"components": slopes}


def sobel_with_thresholds(given):
    low, high = given.unit / 90, given.unit / 20
    return Call(given.image, low, high, sigma=1, directions=2, spacing=given.spacing)


canny = Record(
    lk.canny,
    Case("default", lambda given: Call(given.image), mostly_equal(1e-3)),
    Case("sobel", sobel_with_thresholds, mostly_equal(1e-3)),
)

#: Shares of a pixel's value. A wide Gaussian averages the largest down to a rounding of float32.
NOISE_LEVELS = np.geomspace(1e-6, 1e-4, 200)


def differs_only_where_rounding_decides(trial):
    """A pixel may differ from the reference only if rounding noise changes it there too."""
    assert (trial.actual.shape, trial.actual.dtype) == (trial.expected.shape, bool)
    unexplained = trial.actual != trial.expected
    assert np.count_nonzero(unexplained) <= 2 + 0.02 * unexplained.size
    image, noise = trial.call.args[0], np.random.default_rng(0)
    for level in NOISE_LEVELS:
        if not unexplained.any():
            break
        noisy = image * (1 + noise.uniform(-level, level, image.shape))
        unexplained &= lk.canny(noisy, **trial.call.options, backend="numpy") == trial.expected
    assert not unexplained.any(), np.argwhere(unexplained)


@canny.fuzz(check=differs_only_where_rounding_decides)
def any_smoothing(draw):
    return Call(
        draw.image(),
        high=draw.choice([None, None, draw.unit * draw.uniform(0.001, 0.03)]),
        sigma=draw.choice([0.6, 1.4, 4]),
        directions=draw.choice([2, 4]),
        spacing=draw.spacing(),
    )
