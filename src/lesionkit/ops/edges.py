"""Gradients and Canny edges, with the four-direction operator or Sobel's."""

import functools
import math
from dataclasses import dataclass, field
from typing import Generic, Literal

from lesionkit.core import checks as check
from lesionkit.core.frameworks import framework_of
from lesionkit.core.images import ArrayT
from lesionkit.core.images.opening import opened
from lesionkit.core.parameters import per_image, require_ordered, spacing_of
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, PerImage, Spacing
from lesionkit.ops.gaussians import GAUSSIAN_REACH, gaussians
from lesionkit.reference import edges
from lesionkit.reference.records import BoundsColumn, GradientOperator

LOW_TO_HIGH = 0.4
#: For each axis of a volume, the two others.
_BESIDE = ((1, 2), (0, 2), (0, 1))


@dataclass(frozen=True, eq=False)
class Gradient(Generic[ArrayT]):
    """The result of `gradient`: float32, or float64 for a float64 image.

    Attributes:
        magnitude: In the image's shape.
        components: The slope along each axis, shaped (axes, *image shape).
    """

    magnitude: ArrayT
    components: ArrayT
    #: Where in `components` the slopes along rows and along columns are; None in 3-D.
    _in_plane: tuple[int, int] | None = field(repr=False)
    _batch: bool = field(repr=False)

    @functools.cached_property
    def direction(self) -> ArrayT | None:
        """Radians from the direction of rising rows towards that of rising columns; None in 3-D."""
        if self._in_plane is None:
            return None
        array, _, _ = opened(self.components)
        framework = framework_of(array)
        slopes = framework.adopt("components", array)
        down, across = (slopes[:, axis] if self._batch else slopes[axis] for axis in self._in_plane)
        _, grid, place = opened(self.magnitude)
        return place(framework.export(framework.xp.arctan2(across, down)), grid)


def gradient(
    image: ArrayT,
    *,
    directions: Literal[2, 4] = 4,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Gradient[ArrayT]:
    """The gradient, in intensity per pixel or per unit of `spacing`. Nothing is smoothed first.

    Args:
        image: A 2-D image or 3-D volume.
        directions: 4 takes the magnitude from the central differences along the axes and the
            diagonals: 4 in an image and 13 in a volume. 2 is Sobel's operator.

    Returns:
        A `Gradient`, with the magnitude and the slope along each axis.

    >>> ramp = np.arange(0, 25, 5, np.uint8) * np.ones((3, 1), np.uint8)
    >>> lk.gradient(ramp).magnitude[1].round(4)
    array([0., 5., 5., 5., 0.], dtype=float32)
    """
    stack = Stack(image, batch, backend, spacing)
    layout, operator = stack.layout, _operator(stack, directions, spacing_of(stack, spacing))
    magnitude, components = stack.empty(stack.real), stack.empty(stack.real, len(layout.space))
    slopes, thin, in_plane = components, layout.thin_axis, (0, 1)
    if thin is not None:
        components[:, thin] = 0
        in_plane = first, second = _BESIDE[thin]
        slopes = components[:, first : second + 1 : second - first]
    stack.backend.run(edges.gradient, stack.data, operator, magnitude, slopes)

    return Gradient(
        stack.images(magnitude),
        stack.images(components),
        in_plane if len(stack.shape) == 2 else None,
        layout.batch,
    )


def canny(
    image: ArrayT,
    low: PerImage | None = None,
    high: PerImage | None = None,
    *,
    sigma: PerImage = 1.4,
    directions: Literal[2, 4] = 4,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Canny's edges (1986) as a bool image: smoothing, gradient, suppression and hysteresis.

    Args:
        image: A 2-D image or 3-D volume.
        low: A ridge of the gradient above this is an edge if it leads to one above `high`. Both are
            in the units of `gradient`. If only one is given, `low` is 0.4 of `high`.
        high: By default, the gradient of a step as tall as the image's standard deviation.
        sigma: Of the smoothing, as in `gaussian_filter`; 0 for none.
        directions: As in `gradient`.

    Returns:
        True on the edges, in the image's shape.

    >>> lk.canny(np.array([[0, 0, 0, 9, 9, 9]] * 2, np.uint8)).astype(int)
    array([[0, 0, 1, 0, 0, 0],
           [0, 0, 1, 0, 0, 0]])
    """
    stack = Stack(image, batch, backend, spacing)
    steps = spacing_of(stack, spacing)
    operator = _operator(stack, directions, steps)
    thresholds, found = _thresholds(stack, low, high), stack.empty(bool)
    for part, sigmas, radii in gaussians(stack, "sigma", sigma, steps, None, GAUSSIAN_REACH):
        if low is None and high is None:
            slope = max(map(_slope_of_a_step, sigmas, radii, operator.spacing))
            thresholds[part] *= slope
        stack.backend.run(
            edges.canny, stack.data[part], sigmas, radii, operator, thresholds[part], found[part]
        )
    return stack.images(found)


def _operator(stack: Stack, directions: int, spacing: tuple[float, ...] | None) -> GradientOperator:
    directions = int(check.one_of("directions", directions, (2, 4)))
    return GradientOperator(directions, spacing or (1.0,) * len(stack.shape))


def _thresholds(stack: Stack, low: PerImage | None, high: PerImage | None) -> Array:
    """Low and high for each image. Defaults come as heights of a step, not yet as slopes."""
    if low is not None:
        lows = per_image(stack, "low", low, check.non_negative)
        if high is None:
            highs = lows / LOW_TO_HIGH
        else:
            highs = per_image(stack, "high", high, check.non_negative)
            require_ordered("low", low, "high", high)
    else:
        if high is None:
            highs = stack.table()
            stack.backend.run(edges.standard_deviation, stack.data, highs)
        else:
            highs = per_image(stack, "high", high, check.non_negative)
        lows = highs * LOW_TO_HIGH
    thresholds = stack.table(BoundsColumn.COUNT)
    thresholds[:, BoundsColumn.LOW], thresholds[:, BoundsColumn.HIGH] = lows, highs
    return thresholds


@functools.lru_cache(maxsize=64)
def _slope_of_a_step(sigma: float, radius: int, spacing: float) -> float:
    """The greatest central difference across a smoothed step of height 1."""
    tail = [math.exp(-(min(d / sigma, 1e9) ** 2) / 2) for d in range(1, radius + 1)]
    return (1 + sum(tail[:1])) / (1 + 2 * sum(tail)) / (2 * spacing)
