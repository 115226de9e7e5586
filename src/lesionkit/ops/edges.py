"""Gradients and Canny edges, with the four-direction operator or Sobel's."""

import functools
import math
from dataclasses import dataclass, field
from typing import Literal

from lesionkit.core import checks as check
from lesionkit.core.frameworks import framework_of
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, PerImage, Spacing
from lesionkit.ops.filters import GAUSSIAN_REACH, spatial_kernels
from lesionkit.reference.records import GradientOperator

LOW_TO_HIGH = 0.4


@dataclass(frozen=True, eq=False)
class Gradient:
    """The result of `gradient`: float32, or float64 for a float64 image.

    Attributes:
        magnitude: In the image's shape.
        components: The slope along each axis, shaped (axes, *image shape).
    """

    magnitude: Array
    components: Array
    _axes: int = field(repr=False)

    @functools.cached_property
    def direction(self) -> Array | None:
        """Radians from the direction of rising rows towards that of rising columns; None in 3-D."""
        if self._axes == 3:
            return None
        framework = framework_of(self.components)
        slopes = framework.adopt("components", self.components)
        return framework.export(framework.xp.arctan2(slopes[..., 1, :, :], slopes[..., 0, :, :]))


def gradient(
    image: Array,
    *,
    directions: Literal[2, 4] = 4,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Gradient:
    """The gradient, in intensity per pixel or per unit of `spacing`. Nothing is smoothed first.

    Args:
        image: A 2-D image or 3-D volume.
        directions: 4 takes the magnitude from the central differences along the axes and the
            diagonals: 4 in an image and 13 in a volume. 2 is Sobel's operator.

    >>> ramp = np.arange(0, 25, 5, np.uint8) * np.ones((3, 1), np.uint8)
    >>> lk.gradient(ramp).magnitude[1].round(4)
    array([0., 5., 5., 5., 0.], dtype=float32)
    """
    stack = Stack(image, batch, backend, spacing)
    axes = len(stack.shape)
    magnitude, components = stack.empty(stack.real), stack.empty(stack.real, axes)
    stack.backend.gradient(stack.data, _operator(stack, directions), magnitude, components)
    return Gradient(stack.result(magnitude), stack.result(components), axes)


def canny(
    image: Array,
    low: PerImage | None = None,
    high: PerImage | None = None,
    *,
    sigma: PerImage = 1.4,
    directions: Literal[2, 4] = 4,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Canny's edges (1986) as a bool image: smoothing, gradient, suppression and hysteresis.

    Args:
        image: A 2-D image or 3-D volume.
        low: A ridge of the gradient above this is an edge if it leads to one above `high`. Both are
            in the units of `gradient`. If only one is given, `low` is 0.4 of `high`.
        high: By default, the gradient of a step as tall as the image's standard deviation.
        sigma: Of the smoothing, as in `gaussian_filter`; 0 for none.
        directions: As in `gradient`.

    >>> lk.canny(np.array([[0, 0, 0, 9, 9, 9]] * 2, np.uint8)).astype(int)
    array([[0, 0, 1, 0, 0, 0],
           [0, 0, 1, 0, 0, 0]])
    """
    stack = Stack(image, batch, backend, spacing)
    operator = _operator(stack, directions)
    thresholds, edges = _thresholds(stack, low, high), stack.empty(bool)
    for part, sigmas, radii in spatial_kernels(stack, "sigma", sigma, None, GAUSSIAN_REACH):
        if low is None and high is None:
            slope = max(map(_slope_of_a_step, sigmas, radii, operator.spacing))
            thresholds[part] *= slope
        stack.backend.canny(
            stack.data[part], sigmas, radii, operator, thresholds[part], edges[part]
        )
    return stack.result(edges)


def _operator(stack: Stack, directions: int) -> GradientOperator:
    spacing = stack.spacing or (1.0,) * len(stack.shape)
    return GradientOperator(int(check.one_of("directions", directions, (2, 4))), spacing)


def _thresholds(stack: Stack, low: PerImage | None, high: PerImage | None) -> Array:
    """Low and high for each image. Defaults come as heights of a step, not yet as slopes."""
    if high is not None:
        highs = stack.per_image("high", high, check.non_negative)
    elif low is None:
        highs = stack.table()
        stack.backend.standard_deviation(stack.data, highs)
    lows = highs * LOW_TO_HIGH if low is None else stack.per_image("low", low, check.non_negative)
    if high is None and low is not None:
        highs = lows / LOW_TO_HIGH
    elif low is not None:
        stack.require_ordered("low", low, "high", high)
    thresholds = stack.table(2)
    thresholds[:, 0], thresholds[:, 1] = lows, highs
    return thresholds


@functools.lru_cache(maxsize=64)
def _slope_of_a_step(sigma: float, radius: int, spacing: float) -> float:
    """The greatest central difference across a smoothed step of height 1."""
    tail = [math.exp(-(min(d / sigma, 1e9) ** 2) / 2) for d in range(1, radius + 1)]
    return (1 + sum(tail[:1])) / (1 + 2 * sum(tail)) / (2 * spacing)
