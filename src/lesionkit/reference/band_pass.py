"""The Laplacian of Gaussian and the undecimated wavelet transform."""

import math
from collections.abc import Sequence

from lesionkit.reference.arrays import add_up, correlate, pad, quiet, shifted
from lesionkit.reference.filters import gaussian_weights
from lesionkit.reference.types import Array, Border, Extent

#: In pixels. A narrower Gaussian is a single pixel too, but its other weights would underflow.
_NARROWEST_SIGMA = 0.125
#: From this sigma on, a Gaussian's samples have the moments of the curve itself.
_WELL_SAMPLED_SIGMA = 2
#: Holds all of any narrower Gaussian.
_WHOLE_RADIUS = 20


def _moment(weights: list[float], power: int) -> float:
    return math.fsum(weight * d**power for d, weight in enumerate(weights, -(len(weights) // 2)))


def _second_derivative(sigma: float, radius: int) -> list[float]:
    """The Gaussian times (d² - sigma²) / sigma⁴, with the samples' own moments for those of sigma.

    So the weights sum to 0, and become (1, -2, 1) where the Gaussian is narrower than a pixel.
    """
    weights, scale = gaussian_weights(sigma, radius), sigma**4
    if sigma < _WELL_SAMPLED_SIGMA:
        whole = gaussian_weights(sigma, _WHOLE_RADIUS)
        scale = (_moment(whole, 4) - _moment(whole, 2) ** 2) / 2
    variance = _moment(weights, 2)
    return [weight * (d * d - variance) / scale for d, weight in enumerate(weights, -radius)]


@quiet
def laplacian_of_gaussian(
    images: Array, out: Array, sigma: tuple[float, ...], radius: Extent, border: Border
) -> None:
    """The sum of the second derivatives of a Gaussian of `sigma` pixels, cut off at `radius`.

    Both arrays are (count, *space). An axis of radius 0 is not filtered, but some axis must be.
    The Gaussian is taken to be round, so the pixels are shortest along the axis with the most of
    them to a sigma. That length is the unit of every derivative.
    """
    values, axes = images.astype(float), [axis for axis, r in enumerate(radius) if r]
    widest = max(sigma[axis] for axis in axes)
    sampled = [max(s, _NARROWEST_SIGMA) for s in sigma]
    smoothing = [gaussian_weights(s, r) for s, r in zip(sampled, radius, strict=True)]

    def along(axis: int) -> Array:
        kernels = smoothing.copy()
        kernels[axis] = _second_derivative(sampled[axis], radius[axis])
        return correlate(values, kernels, border) * (sigma[axis] / widest) ** 2

    out[...] = add_up(along(axis) for axis in axes)


def _convolve(array: Array, taps: Sequence[float], step: Extent, border: Border) -> Array:
    centre = len(taps) // 2
    radius = tuple(centre * abs(d) for d in step)
    padded = pad(array, radius, border)
    return add_up(
        tap * shifted(padded, radius, [(centre - k) * d for d in step])
        for k, tap in enumerate(taps)
    )


@quiet
def wavelet_bands(
    images: Array,
    out: Array,
    low: Sequence[float],
    high: Sequence[float],
    direction: Extent,
    bands: Sequence[int],
    border: Border,
) -> None:
    """Convolves each axis with `low` or `high`, whose centres are their taps `len // 2`.

    `images` is (count, *space) and `out` is (count, len(bands), *space). A band takes `high` along
    x if its bit 0 is set, along y if bit 1 is, and along z if bit 2 is. `direction` is 1 for each
    axis, or -1 to filter it from its far end, or 0 to leave it alone; its bit must then be clear.
    """
    axes = len(direction)
    for channel, band in enumerate(bands):
        values = images.astype(float)
        for axis, sign in enumerate(direction):
            if sign:
                step = tuple(sign if a == axis else 0 for a in range(axes))
                taps = high if band >> (axes - 1 - axis) & 1 else low
                values = _convolve(values, taps, step, border)
        out[:, channel] = values
