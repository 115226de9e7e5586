"""The Laplacian of Gaussian and undecimated wavelets, as the IBSI defines them for radiomics."""

# Otherwise each call would work out the annotations of its inner functions.
from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.calls import LocalCall
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import in_pixels, spacing_of
from lesionkit.core.running import run_maps
from lesionkit.core.stack import Stack
from lesionkit.core.turns import Turn, upright_turn
from lesionkit.core.types import Array, BackendName, Border, Extent, Spacing
from lesionkit.ops.filter_pairs import BANDS, FilterPair, Wavelet, checked_bands, filter_pair
from lesionkit.reference import band_pass

#: In sigmas.
DEFAULT_CUTOFF = 4.0


def laplacian_of_gaussian(
    image: ArrayT,
    sigma: float,
    *,
    spacing: Spacing = None,
    cutoff: float = DEFAULT_CUTOFF,
    slice_axis: int | None = None,
    border: Border = "mirror",
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The sum of the second derivatives after Gaussian smoothing (IBSI, Whybra et al. 2024).

    A bright blob gives a negative response. The unit is the image's own per square pixel. Where
    the spacings differ, the smallest among the filtered axes is the pixel's side for all of them,
    so divide by its square to get a value per mm².

    The weights are corrected to sum to zero. Along an axis whose pixels are much longer than
    sigma, as across thick slices, they become the plain second difference.

    Args:
        image: A 2-D image or 3-D volume.
        sigma: One number, in the units of `spacing`, else pixels.
        cutoff: Where the kernel ends, in sigmas, from 1 up. It is rounded to the nearest pixel.
        slice_axis: Filter each slice of a volume along this axis alone.
        border: What the IBSI calls "mirror" is "reflect" here.

    Returns:
        The response in the image's shape: float32, or float64 for a float64 image.

    >>> spot = np.zeros((9, 9), np.uint8)
    >>> spot[4, 4] = 100
    >>> lk.laplacian_of_gaussian(spot, 1)[4, 2:7].round()
    array([  4., -10., -32., -10.,   4.], dtype=float32)
    """
    is_volume = slice_axis is not None
    stack = Stack(image, batch, backend, spacing, takes_dask=True, keeps_thin_axis=is_volume)
    steps = spacing_of(stack, spacing) or (1.0,) * len(stack.shape)
    sigma, cutoff = check.positive("sigma", sigma), checked_cutoff(cutoff)
    return laplacian_of(stack, sigma, steps, cutoff, slice_axis, check.border(border))


def wavelet_bands(
    image: ArrayT,
    wavelet: Wavelet = "coif1",
    *,
    bands: str | Sequence[str] | None = None,
    slice_axis: int | None = None,
    border: Border = "mirror",
    batch: bool = False,
    backend: BackendName = None,
) -> dict[str, ArrayT]:
    """One level of the undecimated wavelet transform (IBSI, Whybra et al. 2024).

    A band's name has a letter for each axis: "L" for the low-pass filter, "H" for the high-pass.
    As in the IBSI, the letters go along x, y and z, which is from the array's last axis to its
    first. A scan with a geometry is filtered as if turned upright, so its bands are the same in
    any storage order: in a volume x runs to the left, y to the back and z to the head.

    Args:
        image: A 2-D image or 3-D volume.
        wavelet: "haar", "db2", "coif1", or a pair of filters (low, high), such as
            `pywt.Wavelet("sym4").filter_bank[:2]`. Each is convolved about its tap `len // 2`.
        bands: The names of those to compute; by default all four or eight.
        slice_axis: Filter each slice of a volume along this axis alone, which gives four bands.
        border: What the IBSI calls "mirror" is "reflect" here. "wrap" gives `pywt.swtn`'s numbers.

    Returns:
        A dict of the bands, each in the image's shape: float32, or float64 for a float64 image.

    >>> step = np.array([[1, 1, 4, 4], [1, 1, 4, 4]], np.uint8)
    >>> bands = lk.wavelet_bands(step, "haar", border="nearest")
    >>> list(bands), bands["HL"][0].round().astype(int).tolist()
    (['LL', 'LH', 'HL', 'HH'], [0, -3, 0, 0])
    """
    stack = Stack(image, batch, backend, takes_dask=True, keeps_thin_axis=slice_axis is not None)
    return bands_of(stack, filter_pair(wavelet), bands, slice_axis, check.border(border))


def checked_cutoff(cutoff: Any) -> float:
    checked = check.number("cutoff", cutoff)
    if checked < 1:
        raise ValueError(f"cutoff counts sigmas and must be 1 or more, not {cutoff}")
    return checked


def filtered_axes(axes: int, slice_axis: int | None) -> list[int]:
    if slice_axis is None:
        return list(range(axes))
    if axes != 3:
        raise ValueError("slice_axis needs a volume, but the image is 2-D; leave it out")
    slice_axis = check.integer("slice_axis", slice_axis, -3, 2) % 3
    return [axis for axis in range(axes) if axis != slice_axis]


def laplacian_radius(
    sigma: float, spacing: Sequence[float], cutoff: float, slice_axis: int | None
) -> Extent:
    """The IBSI's rounding, but never less than the one neighbour that a derivative needs."""
    radius = [0] * len(spacing)
    for axis in filtered_axes(len(spacing), slice_axis):
        radius[axis] = max(math.floor(min(cutoff * (sigma / spacing[axis]), 1e9) + 0.5), 1)
    return check.window("sigma", tuple(radius))


def wavelet_radius(pair: FilterPair, axes: int, slice_axis: int | None) -> Extent:
    filtered, reach = filtered_axes(axes, slice_axis), max(map(len, pair)) // 2
    return tuple([reach if axis in filtered else 0 for axis in range(axes)])


def laplacian_of(
    stack: Stack,
    sigma: float,
    spacing: tuple[float, ...],
    cutoff: float,
    slice_axis: int | None,
    border: Border,
) -> Any:
    radius, run = laplacian_radius(sigma, spacing, cutoff, slice_axis), stack.backend.run
    sigmas = in_pixels((sigma,) * len(spacing), spacing)
    for in_one_axis in sigmas:
        check.positive("sigma divided by the spacing", in_one_axis)

    def fill(images: Array, out: Array) -> None:
        run(band_pass.laplacian_of_gaussian, images, out[:, 0], sigmas, radius, border)

    return _responses(stack, fill, radius, border, 1)[0]


def bands_of(
    stack: Stack, pair: FilterPair, bands: Any, slice_axis: int | None, border: Border
) -> dict[str, Any]:
    ndim, run = len(stack.shape), stack.backend.run
    axes = filtered_axes(ndim, slice_axis)
    names = BANDS[len(axes)] if bands is None else checked_bands(bands, len(axes))

    # Turning the filters costs nothing, where turning the scan would cost two copies.
    turn = upright_turn(stack.grid, [stack.layout.directions[axis] for axis in axes])
    order, flipped = turn or Turn.none(len(axes))
    signs = {axis: -1 if i in flipped else 1 for i, axis in enumerate(axes)}
    direction = tuple([signs.get(axis, 0) for axis in range(ndim)])
    bits = [1 << (ndim - 1 - axes[i]) for i in reversed(order)]
    numbers = [
        sum([bit for bit, letter in zip(bits, name, strict=True) if letter == "H"])
        for name in names
    ]

    def fill(images: Array, out: Array) -> None:
        run(band_pass.wavelet_bands, images, out, pair.low, pair.high, direction, numbers, border)

    radius = wavelet_radius(pair, ndim, slice_axis)
    return dict(zip(names, _responses(stack, fill, radius, border, len(names)), strict=True))


def _responses(
    stack: Stack, fill: Callable[[Array, Array], None], halo: Extent, border: Border, count: int
) -> list[Any]:
    # A Dask chunk of large integers comes as float64, after the result's dtype was chosen.
    may_be_wider = stack.framework.is_lazy and stack.dtype not in dtypes.PIXELS

    def fill_floats(images: Array, mask: Array | None, table: Array, out: Array) -> None:
        fill(images.astype(out.dtype) if may_be_wider else images, out)

    maps = run_maps(stack, LocalCall(fill_floats, halo, border), stack.real, count)
    return [stack.images(maps[:, channel]) for channel in range(count)]
