"""Gradients and Canny edges."""

import math

from lesionkit.reference.arrays import (
    add_up,
    correlate,
    forward_steps,
    namespace,
    pad,
    quiet,
    shifted,
)
from lesionkit.reference.filters import smooth
from lesionkit.reference.records import BoundsColumn, GradientOperator
from lesionkit.reference.regions import flood
from lesionkit.reference.types import Array, Extent

_SECTOR_SLOPE = math.tan(math.pi / 8)
_TIE_MARGIN = 1 + 2e-5


def _gradient(images: Array, operator: GradientOperator) -> tuple[Array, list[Array]]:
    """The squared magnitude and the components."""
    spacing, axes = operator.spacing, len(operator.spacing)
    across = [1.0] if operator.directions == 4 else [0.25, 0.5, 0.25]
    ones = (1,) * axes
    padded = pad(images, ones, "mirror")

    def difference(step: Extent) -> Array:
        return shifted(padded, ones, step) - shifted(padded, ones, [-d for d in step])

    components = []
    for axis in range(axes):
        along = difference(tuple(1 if a == axis else 0 for a in range(axes))) / (2 * spacing[axis])
        components.append(
            correlate(along, [[1.0] if a == axis else across for a in range(axes)], "mirror")
        )
    squares = add_up(component**2 for component in components)
    if operator.directions == 4:
        # The paper's sum on a grid of the coarsest spacing; finer axes add what that leaves out.
        coarsest = max(spacing)
        squares = add_up(
            c**2 * (1 - (s / coarsest) ** 2) for c, s in zip(components, spacing, strict=True)
        )
        total = add_up(difference(step) ** 2 for step in forward_steps(axes))
        squares = squares + total / ({2: 12, 3: 36}[axes] * coarsest**2)
    return squares, components


@quiet
def gradient(
    images: Array, operator: GradientOperator, magnitude: Array, components: Array
) -> None:
    """The slope per unit of spacing, by central differences or by Sobel's operator. Borders mirror.

    `images` and `magnitude` are (count, *space), and `components` is (count, axes, *space).
    """
    squares, slopes = _gradient(images.astype(float), operator)
    magnitude[...] = namespace(images).sqrt(squares)
    for axis, slope in enumerate(slopes):
        components[:, axis] = slope


@quiet
def standard_deviation(images: Array, out: Array) -> None:
    """Of each image's finite values, or 0 without any: (count, *space) to (count,)."""
    xp = namespace(images)
    for i in range(len(images)):
        values = images[i][xp.isfinite(images[i])].astype(float)
        out[i] = values.std() if values.size else 0


@quiet
def canny(
    images: Array,
    sigma: tuple[float, ...],
    radius: Extent,
    operator: GradientOperator,
    thresholds: Array,
    out: Array,
) -> None:
    """Marks the ridges of the smoothed gradient that exceed low and join one that exceeds high.

    `images` and `out` are (count, *space), and `thresholds` is (count, BoundsColumn.COUNT).
    """
    xp, ones = namespace(images), (1,) * len(radius)
    squares, components = _gradient(smooth(images, sigma, radius, "mirror"), operator)
    heading = xp.stack([c / s for c, s in zip(components, operator.spacing, strict=True)])
    steps = xp.sign(heading) * (abs(heading) > _SECTOR_SLOPE * abs(heading).max(axis=0))
    steps[-1] = xp.where(steps.any(axis=0), steps[-1], 1)  # a flat pixel looks along x

    padded, peaks = pad(squares, ones, "mirror"), xp.zeros(images.shape, bool)
    for step in forward_steps(len(ones)):
        forward = xp.asarray(step).reshape((-1,) + (1,) * images.ndim)
        along = (steps == forward).all(axis=0) | (steps == -forward).all(axis=0)
        before, after = shifted(padded, ones, [-d for d in step]), shifted(padded, ones, step)
        peaks |= along & (squares > before * _TIE_MARGIN) & (squares * _TIE_MARGIN >= after)

    low = thresholds[:, BoundsColumn.LOW].reshape((-1, *ones)) ** 2
    high = thresholds[:, BoundsColumn.HIGH].reshape((-1, *ones)) ** 2
    weak = peaks & (squares > low) & xp.isfinite(squares)
    out[...] = flood(weak & (squares > high), weak, len(radius))
