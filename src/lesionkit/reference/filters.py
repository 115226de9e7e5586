"""Filters."""

import math

from lesionkit.reference.arrays import (
    ball_offsets,
    box_offsets,
    correlate,
    namespace,
    pad,
    quiet,
    shifted,
    squared_score,
    store,
)
from lesionkit.reference.types import Array, Border, Extent

_VALUES_AT_ONCE = 2**24


def box_sum(array: Array, radius: Extent, border: Border) -> Array:
    return correlate(array, [[1.0] * (2 * r + 1) for r in radius], border)


@quiet
def box_filter(images: Array, out: Array, radius: Extent, border: Border) -> None:
    """The mean of the box reaching `radius` from each pixel. Both arrays are (count, *space)."""
    area = math.prod(2 * r + 1 for r in radius)
    store(out, box_sum(images.astype(float), radius, border) / area)


def gaussian_weights(sigma: float, radius: int) -> list[float]:
    weights = [math.exp(-squared_score([d], [sigma]) / 2) for d in range(-radius, radius + 1)]
    total = sum(weights)
    return [weight / total for weight in weights]


def smooth(images: Array, sigma: tuple[float, ...], radius: Extent, border: Border) -> Array:
    kernels = [gaussian_weights(s, r) for s, r in zip(sigma, radius, strict=True)]
    return correlate(images.astype(float), kernels, border)


@quiet
def gaussian_filter(
    images: Array, out: Array, sigma: tuple[float, ...], radius: Extent, border: Border
) -> None:
    """A Gaussian of `sigma` pixels, cut off at `radius` and scaled to sum to 1.

    Both arrays are (count, *space).
    """
    store(out, smooth(images, sigma, radius, border))


@quiet
def bilateral_filter(
    channels: Array,
    out: Array,
    sigma_range: Array,
    sigma: tuple[float, ...],
    radius: Extent,
    border: Border,
) -> None:
    """The mean over the ellipsoid of `radius`, weighted by Gaussians of distance and of difference.

    `channels` and `out` are (count, channels, *space). `sigma` is in pixels, and `sigma_range`,
    which is (count,), in the image's own units.
    """
    xp = namespace(channels)
    values = channels.astype(float)
    values += values - values  # infinity has no distance, as NaN has none
    padded = pad(values, radius, border)
    sigma_range = sigma_range.reshape((-1,) + (1,) * (values.ndim - 1))
    change, total = xp.zeros_like(values), xp.ones_like(values[:, :1])
    neighbours = [offset for offset in ball_offsets(radius) if any(offset)]
    for offset in neighbours:
        difference = shifted(padded, radius, offset) - values
        score = ((difference / sigma_range) ** 2).sum(axis=1, keepdims=True)
        weight = xp.exp(-(score + squared_score(offset, sigma)) / 2)
        change += weight * difference
        total += weight
    store(out, values + change / total)


@quiet
def to_gray(channels: Array, out: Array) -> None:
    """BT.601 luma of red, green and blue: (count, 3 or more, *space) to (count, *space)."""
    red, green, blue = (channels[:, c].astype(float) for c in range(3))
    thousandths = 299 * red + 587 * green + 114 * blue
    out[...] = thousandths / 1000 if out.dtype.kind == "f" else (thousandths + 500) // 1000


def median_filter(images: Array, out: Array, radius: Extent, border: Border) -> None:
    """The median of the box that reaches `radius` from each pixel. NaN sorts last.

    Both arrays are (count, *space).
    """
    xp, padded, offsets = namespace(images), pad(images, radius, border), list(box_offsets(radius))
    step = max(_VALUES_AT_ONCE // (len(offsets) * images[:, 0].size), 1)
    for start in range(0, images.shape[1], step):
        part = padded[:, start : start + step + 2 * radius[0]]
        windows = xp.stack([shifted(part, radius, offset) for offset in offsets], axis=-1)
        out[:, start : start + step] = xp.sort(windows, axis=-1)[..., len(offsets) // 2]
