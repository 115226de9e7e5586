"""Smoothing filters, contrast enhancement and grey conversion.

A filter's result has the shape and dtype of its input, and integers round to nearest.
"""

# Otherwise each call would work out the annotations of its inner functions.
from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core.calls import LocalCall
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import make_room, per_image, spacing_of, value_ranges
from lesionkit.core.running import run_filter
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Border, PerImage, Spacing
from lesionkit.ops.gaussians import GAUSSIAN_REACH, Gaussian, gaussians
from lesionkit.reference import contrast, filters

MAX_BILATERAL_WINDOW: int = cpu.max_bilateral_window
MAX_BILATERAL_CHANNELS: int = cpu.max_bilateral_channels
MAX_MEDIAN_WINDOW: int = cpu.max_median_window
#: The default radius, in sigmas.
BILATERAL_REACH = 2
MAX_CLAHE_TILES: int = cpu.max_clahe_tiles


def box_filter(
    image: ArrayT,
    size: int | Sequence[int] = 7,
    *,
    border: Border = "mirror",
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The mean over a square or cube. Exact for integers.

    Args:
        image: A 2-D image or 3-D volume.
        size: The odd side of the window in pixels, or one per axis.

    Returns:
        The means, in the image's shape and dtype.

    >>> lk.box_filter(np.array([[0, 9, 0, 0]], np.uint8), 3)
    array([[6, 3, 3, 0]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, takes_dask=True)
    radius = check.window("size", stack.layout.per_axis("size", size, check.radius_of_size))
    run, border = stack.backend.run, check.border(border)

    def fill(images: Array, mask: Array | None, table: Array, means: Array) -> None:
        run(filters.box_filter, images, means, radius, border)

    return run_filter(stack, [LocalCall(fill, radius, border)], out)


def gaussian_filter(
    image: ArrayT,
    sigma: PerImage,
    *,
    radius: int | Sequence[int] | None = None,
    spacing: Spacing = None,
    border: Border = "mirror",
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Gaussian smoothing.

    Args:
        image: A 2-D image or 3-D volume.
        sigma: In the units of `spacing`, else pixels. A sequence gives one per axis, or in a batch
            one per image. An axis with sigma 0 is not smoothed.
        radius: Where the kernel is cut off, in pixels; by default ceil(3 sigma).

    Returns:
        The smoothed image, in its shape and dtype.

    >>> lk.gaussian_filter(np.array([[0, 0, 0, 100, 0, 0, 0]], np.uint8), 1)
    array([[ 1,  5, 24, 40, 24,  5,  1]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, spacing, takes_dask=True)
    run, border = stack.backend.run, check.border(border)

    def smoothing(kernel: Gaussian) -> LocalCall:
        def fill(images: Array, mask: Array | None, table: Array, smooth: Array) -> None:
            run(filters.gaussian_filter, images, smooth, kernel.sigma, kernel.radius, border)

        return LocalCall(fill, kernel.radius, border, part=kernel.part)

    kernels = gaussians(stack, "sigma", sigma, spacing_of(stack, spacing), radius, GAUSSIAN_REACH)
    return run_filter(stack, [smoothing(kernel) for kernel in kernels], out)


def median_filter(
    image: ArrayT,
    size: int | Sequence[int] = 3,
    *,
    border: Border = "mirror",
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The median over a square or cube, with `size` as in `box_filter`. NaN sorts last.

    Returns:
        The medians, in the image's shape and dtype.

    >>> lk.median_filter(np.array([[1, 1, 90, 2, 2]], np.uint8))
    array([[1, 1, 2, 2, 2]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, takes_dask=True)
    radius = stack.layout.per_axis("size", size, check.radius_of_size)
    check.window("size", radius, MAX_MEDIAN_WINDOW)
    run, border = stack.backend.run, check.border(border)

    def fill(images: Array, mask: Array | None, table: Array, medians: Array) -> None:
        run(filters.median_filter, images, medians, radius, border)

    return run_filter(stack, [LocalCall(fill, radius, border)], out, keeps_order=True)


def bilateral_filter(
    image: ArrayT,
    sigma_range: PerImage,
    sigma_spatial: PerImage,
    *,
    radius: int | Sequence[int] | None = None,
    spacing: Spacing = None,
    channel_axis: int | None = None,
    border: Border = "mirror",
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Edge-preserving smoothing (Tomasi and Manduchi 1998) over every pixel of a disc or ball.

    Each neighbour is weighted by a Gaussian of its distance and a Gaussian of its difference in
    value. Integer results are within one level of the same sum in float64.

    Args:
        image: A 2-D image or 3-D volume.
        sigma_range: In the image's own units. Over channels the difference is Euclidean.
        sigma_spatial: As `sigma` of `gaussian_filter`.
        radius: Of the disc or ball, in pixels; by default ceil(2 sigma_spatial) along each axis.
        channel_axis: The axis that holds colours or MRI sequences, if any.

    Returns:
        The smoothed image, in its shape and dtype.

    >>> lk.bilateral_filter(np.array([[10, 12, 10, 90, 92, 90]], np.uint8), 10, 2)
    array([[11, 11, 11, 91, 91, 91]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, spacing, channel_axis, takes_dask=True)
    if channel_axis is not None:
        check.integer("the number of channels", stack.data.shape[1], 1, MAX_BILATERAL_CHANNELS)
    ranges = per_image(stack, "sigma_range", sigma_range, check.positive)
    run, border = stack.backend.run, check.border(border)

    def smoothing(kernel: Gaussian) -> LocalCall:
        def fill(images: Array, mask: Array | None, sigmas: Array, smooth: Array) -> None:
            if channel_axis is None:
                images, smooth = images[:, None], smooth[:, None]
            run(
                filters.bilateral_filter,
                images,
                smooth,
                sigmas,
                kernel.sigma,
                kernel.radius,
                border,
            )

        return LocalCall(fill, kernel.radius, border, None, ranges, kernel.part, whole_rows=True)

    steps = spacing_of(stack, spacing)
    kernels = gaussians(
        stack, "sigma_spatial", sigma_spatial, steps, radius, BILATERAL_REACH, MAX_BILATERAL_WINDOW
    )
    return run_filter(stack, [smoothing(kernel) for kernel in kernels], out)


def clahe(
    image: ArrayT,
    *,
    clip_limit: float = 2.0,
    tiles: int | Sequence[int] = 8,
    value_range: tuple[float, float] | None = None,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Contrast-limited adaptive histogram equalisation (Zuiderveld 1994), with 256 bins.

    Args:
        image: A 2-D image or 3-D volume. NaN and infinity stay as they are.
        clip_limit: The tallest bin allowed, as a multiple of the mean bin; 0 for no limit.
        tiles: How many along each axis, or one number per axis; never more than an axis has pixels.
        value_range: What the bins cover and the result spans. By default 0 to 255 for uint8, as
            in OpenCV, and otherwise the image's own range.

    Returns:
        The equalised image, in its shape and dtype.

    >>> lk.clahe(np.array([[100, 101, 102, 103]], np.uint8), tiles=1)
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """
    stack = Stack(image, batch, backend)
    counts = tuple(map(min, stack.layout.per_axis("tiles", tiles, _tile_count), stack.shape))
    check.integer("the number of tiles", math.prod(counts), 1, MAX_CLAHE_TILES)
    if value_range is None and stack.dtype == np.uint8:
        value_range = (0, 255)
    ranges = value_ranges(stack, value_range, stack.data, None)
    if value_range is not None and stack.dtype.kind != "f":
        make_room(stack, "value_range", value_range, *value_range)
    limit = check.non_negative("clip_limit", clip_limit)

    def fill(images: Array, mask: Array | None, table: Array, equalized: Array) -> None:
        stack.backend.run(contrast.clahe, images, equalized, table, limit, counts)

    return run_filter(stack, [LocalCall(fill, stack.shape, table=ranges)], out)


def _tile_count(name: str, value: int) -> int:
    return check.integer(name, value, 1, MAX_CLAHE_TILES)


def to_gray(
    image: ArrayT,
    *,
    channel_axis: int = -1,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """0.299 red + 0.587 green + 0.114 blue (ITU-R BT.601), in the image's dtype. Alpha is ignored.

    Returns:
        The grey image, without the channel axis.

    >>> lk.to_gray(np.array([[[255, 0, 0], [7, 7, 7]]], np.uint8))
    array([[76,  7]], dtype=uint8)
    """
    stack = Stack(image, batch, backend, None, check.integer("channel_axis", channel_axis, -5, 4))
    if stack.data.shape[1] not in (3, 4):
        raise ValueError(
            f"image has {stack.data.shape[1]} channels along channel_axis={channel_axis}, "
            "but a colour picture has 3 or 4"
        )

    def fill(channels: Array, mask: Array | None, table: Array, gray: Array) -> None:
        stack.backend.run(filters.to_gray, channels, gray)

    return run_filter(stack, [LocalCall(fill, (0,) * len(stack.shape))], out, keeps_channels=False)
