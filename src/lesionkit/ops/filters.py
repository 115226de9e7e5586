"""Smoothing filters, contrast enhancement and grey conversion.

A filter's result has the shape and dtype of its input, and integers round to nearest.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.output import FilterOutput
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Border, Extent, PerImage, Spacing

#: 511 x 511 in an image, 63 x 63 x 63 in a volume.
MAX_BILATERAL_WINDOW = 2**18
MAX_BILATERAL_CHANNELS = 16
#: 255 x 255 in an image, 39 x 39 x 39 in a volume.
MAX_MEDIAN_WINDOW = 2**16 - 1
#: The default radii, in sigmas.
GAUSSIAN_REACH, BILATERAL_REACH = 3, 2
MAX_CLAHE_TILES = 2**16


def box_filter(
    image: Array,
    size: int | Sequence[int] = 7,
    *,
    border: Border = "mirror",
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """The mean over a square or cube. Exact for integers.

    Args:
        image: A 2-D image or 3-D volume.
        size: The odd side of the window in pixels, or one per axis.

    >>> lk.box_filter(np.array([[0, 9, 0, 0]], np.uint8), 3)
    array([[6, 3, 3, 0]], dtype=uint8)
    """
    stack = Stack(image, batch, backend)
    radius = check.window("size", stack.per_axis("size", size, check.radius_of_size))
    output = FilterOutput(stack, out)
    stack.backend.box_filter(stack.data, output.data, radius, check.border(border))
    return output.finish()


def gaussian_filter(
    image: Array,
    sigma: PerImage,
    *,
    radius: int | Sequence[int] | None = None,
    spacing: Spacing = None,
    border: Border = "mirror",
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Gaussian smoothing.

    Args:
        image: A 2-D image or 3-D volume.
        sigma: In the units of `spacing`, else pixels. A sequence gives one per axis, or in a batch
            one per image. An axis with sigma 0 is not smoothed.
        radius: Where the kernel is cut off, in pixels; by default ceil(3 sigma).

    >>> lk.gaussian_filter(np.array([[0, 0, 0, 100, 0, 0, 0]], np.uint8), 1)
    array([[ 1,  5, 24, 40, 24,  5,  1]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, spacing)
    output = FilterOutput(stack, out)
    for part, sigmas, radii in spatial_kernels(stack, "sigma", sigma, radius, GAUSSIAN_REACH):
        stack.backend.gaussian_filter(
            stack.data[part], output.data[part], sigmas, radii, check.border(border)
        )
    return output.finish()


def median_filter(
    image: Array,
    size: int | Sequence[int] = 3,
    *,
    border: Border = "mirror",
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """The median over a square or cube, with `size` as in `box_filter`. NaN sorts last.

    >>> lk.median_filter(np.array([[1, 1, 90, 2, 2]], np.uint8))
    array([[1, 1, 2, 2, 2]], dtype=uint8)
    """
    stack = Stack(image, batch, backend)
    radius = check.window(
        "size", stack.per_axis("size", size, check.radius_of_size), MAX_MEDIAN_WINDOW
    )
    output = FilterOutput(stack, out, keeps_order=True)
    stack.backend.median_filter(stack.data, output.data, radius, check.border(border))
    return output.finish()


def bilateral_filter(
    image: Array,
    sigma_range: PerImage,
    sigma_spatial: PerImage,
    *,
    radius: int | Sequence[int] | None = None,
    spacing: Spacing = None,
    channel_axis: int | None = None,
    border: Border = "mirror",
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Edge-preserving smoothing (Tomasi and Manduchi 1998) over every pixel of a disc or ball.

    Each neighbour is weighted by a Gaussian of its distance and a Gaussian of its difference in
    value. Integer results are within one level of the same sum in float64.

    Args:
        image: A 2-D image or 3-D volume.
        sigma_range: In the image's own units. Over channels the difference is Euclidean.
        sigma_spatial: As `sigma` of `gaussian_filter`.
        radius: Of the disc or ball, in pixels; by default ceil(2 sigma_spatial) along each axis.
        channel_axis: The axis that holds colours or MRI sequences, if any.

    >>> lk.bilateral_filter(np.array([[10, 12, 10, 90, 92, 90]], np.uint8), 10, 2)
    array([[11, 11, 11, 91, 91, 91]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, spacing, channel_axis)
    channels = stack.channels
    check.integer("the number of channels", channels.shape[1], 1, MAX_BILATERAL_CHANNELS)
    ranges = stack.per_image("sigma_range", sigma_range, check.positive)
    output = FilterOutput(stack, out)
    target = output.data[:, None] if channel_axis is None else output.data
    kernels = spatial_kernels(
        stack, "sigma_spatial", sigma_spatial, radius, BILATERAL_REACH, MAX_BILATERAL_WINDOW
    )
    for part, sigmas, radii in kernels:
        stack.backend.bilateral_filter(
            channels[part], target[part], ranges[part], sigmas, radii, check.border(border)
        )
    return output.finish()


def clahe(
    image: Array,
    *,
    clip_limit: float = 2.0,
    tiles: int | Sequence[int] = 8,
    value_range: tuple[float, float] | None = None,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Contrast-limited adaptive histogram equalisation (Zuiderveld 1994), with 256 bins.

    Args:
        image: A 2-D image or 3-D volume. NaN and infinity stay as they are.
        clip_limit: The tallest bin allowed, as a multiple of the mean bin; 0 for no limit.
        tiles: How many along each axis, or one number per axis; never more than an axis has pixels.
        value_range: What the bins cover and the result spans. By default 0 to 255 for uint8, as
            in OpenCV, and otherwise the image's own range.

    >>> lk.clahe(np.array([[100, 101, 102, 103]], np.uint8), tiles=1)
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """
    stack = Stack(image, batch, backend)
    counts = stack.per_axis(
        "tiles", tiles, lambda name, n: check.integer(name, n, 1, MAX_CLAHE_TILES)
    )
    counts = tuple(map(min, counts, stack.shape))
    check.integer("the number of tiles", math.prod(counts), 1, MAX_CLAHE_TILES)
    if value_range is None and stack.dtype == np.uint8:
        value_range = (0, 255)
    ranges = stack.ranges(value_range, stack.data, None)
    if value_range is not None and stack.dtype.kind != "f":
        stack.widen_to_hold("value_range", *value_range)
    output = FilterOutput(stack, out)
    stack.backend.clahe(
        stack.data, output.data, ranges, check.non_negative("clip_limit", clip_limit), counts
    )
    return output.finish()


def to_gray(
    image: Array,
    *,
    channel_axis: int = -1,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """0.299 red + 0.587 green + 0.114 blue (ITU-R BT.601), in the image's dtype. Alpha is ignored.

    >>> lk.to_gray(np.array([[[255, 0, 0], [7, 7, 7]]], np.uint8))
    array([[76,  7]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, None, check.integer("channel_axis", channel_axis, -5, 4))
    if stack.data.shape[1] not in (3, 4):
        raise ValueError(
            f"image has {stack.data.shape[1]} channels along channel_axis={channel_axis}, "
            "but a colour picture has 3 or 4"
        )
    output = FilterOutput(stack, out, keeps_channels=False)
    stack.backend.to_gray(stack.data, output.data)
    return output.finish()


def spatial_kernels(
    stack: Stack,
    name: str,
    sigma: PerImage,
    radius: int | Sequence[int] | None,
    default_reach: float,
    most_pixels: int = check.MAX_WINDOW_PIXELS,
) -> list[tuple[slice, tuple[float, ...], Extent]]:
    """The parts of a batch that share a sigma, each with its sigmas and radii in pixels."""
    kernels = []
    for part, value in _parts(stack, name, sigma):
        sigmas = stack.in_pixels(stack.per_axis(name, value, check.non_negative))
        if radius is None:
            radii = check.window(name, check.reach(sigmas, default_reach), most_pixels)
        else:
            radii = check.window(
                "radius", stack.per_axis("radius", radius, check.radius), most_pixels
            )
            if 0 in sigmas:
                radii = tuple(r if s else 0 for r, s in zip(radii, sigmas, strict=True))
        kernels.append((part, sigmas, radii))
    return kernels


def _parts(stack: Stack, name: str, value: PerImage) -> Iterator[tuple[slice, Any]]:
    if not stack.batch or check.is_scalar(value):
        yield slice(None), value
        return
    values = check.each(name, value, stack.data.shape[0], "image", lambda _, item: item)
    start = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or values[end] != values[start]:
            yield slice(start, end), values[start]
            start = end
