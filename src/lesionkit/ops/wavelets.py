"""The Haar wavelet transform, with the numbers, signs and sizes of PyWavelets."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.companions import beside
from lesionkit.core.grid import Grid
from lesionkit.core.images import ArrayT, bare
from lesionkit.core.layout import Layout
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Extent
from lesionkit.reference import wavelets

MAX_LEVELS = 32
#: Up to this many coefficients, copying is quicker than finding out whether it is needed.
_LARGEST_COPIED = 2**16
#: In the order in which the backends hold the bands.
_DETAIL_KEYS = {n: ["".join(key) for key in itertools.product("ad", repeat=n)][1:] for n in (2, 3)}


@dataclass(frozen=True, eq=False)
class Pyramid(Generic[ArrayT]):
    """The result of `haar_dwt`: float32, or float64 for a float64 image.

    Attributes:
        approximation: What is left at the coarsest level.
        details: A dict for each level, finest first. A key has a letter for each axis, "a" for an
            average and "d" for a difference: "ad", "da" and "dd" in an image.
        shape: The spatial shape of the image.
        batch: True if every array has a first axis of separate images.
    """

    approximation: ArrayT
    details: list[dict[str, ArrayT]]
    shape: tuple[int, ...]
    batch: bool = False

    def to_pywt(self) -> list[Any]:
        """The list that `pywt.wavedecn` gives and `pywt.waverecn` takes."""
        return [self.approximation, *(dict(level) for level in reversed(self.details))]


def haar_dwt(
    image: ArrayT, levels: int = 1, *, batch: bool = False, backend: BackendName = None
) -> Pyramid[ArrayT]:
    """The orthonormal Haar transform. Each level halves every axis; an odd one repeats its end.

    As in PyWavelets, that goes for an axis of length 1 too.

    Returns:
        A `Pyramid`. The bands of an `Image` keep its place, and each level doubles the spacing.

    >>> pyramid = lk.haar_dwt(np.array([[1, 2], [3, 5]], np.uint8))
    >>> pyramid.approximation.item(), {key: band.item() for key, band in pyramid.details[0].items()}
    (5.5, {'ad': -1.5, 'da': -2.5, 'dd': 0.5})
    """
    stack = Stack(image, batch, backend, keeps_thin_axis=True)
    keys, grid = _DETAIL_KEYS[len(stack.shape)], stack.grid
    export, place = stack.framework.export, stack.place
    approximation, details = stack.data, []
    for _ in range(check.integer("levels", levels, 1, MAX_LEVELS)):
        approximation, bands = split(stack, approximation, stack.real)
        grid = grid and _rescaled(stack.layout, grid, approximation.shape[1:], 2)
        bands = stack.layout.for_caller(bands)
        by_band = bands.swapaxes(0, 1) if batch else bands
        level = {key: export(by_band[b]) for b, key in enumerate(keys)}
        details.append(level if grid is None else {k: place(b, grid) for k, b in level.items()})
    coarsest = stack.elsewhere(stack.layout.for_caller(approximation), grid)
    return Pyramid(coarsest, details, stack.shape, bool(batch))


def haar_idwt(
    pyramid: Pyramid[ArrayT], *, batch: bool = False, backend: BackendName = None
) -> ArrayT:
    """The image that a pyramid stands for, in its original shape. The bands may have been edited.

    Returns:
        The image: float32, or float64 for float64 bands.

    >>> lk.haar_idwt(lk.haar_dwt(np.array([[1, 2, 3]], np.uint8), 2))
    array([[1., 2., 3.]], dtype=float32)
    """
    if not isinstance(pyramid, Pyramid):
        raise TypeError(f"pyramid must be the result of haar_dwt, not {type(pyramid).__name__}")
    if batch and not pyramid.batch:
        raise ValueError("batch=True needs a pyramid from haar_dwt(..., batch=True)")
    axes = len(pyramid.shape)
    stack = Stack(
        pyramid.approximation,
        pyramid.batch,
        backend,
        name="approximation",
        keeps_thin_axis=True,
        may_be_color=False,
    )
    image, grid, count = stack.data, stack.grid, stack.layout.count
    for level in reversed(range(len(pyramid.details))):
        shape: Extent = tuple(-(-n // 2**level) for n in pyramid.shape)
        half: Extent = _halved(shape)
        wanted = stack.layout.given_as(half) if len(stack.shape) == axes else half
        parts = [bare(pyramid.details[level].get(key)) for key in _DETAIL_KEYS[axes]]
        if image.shape[1:] != half or any(np.shape(part) != wanted for part in parts):
            raise ValueError(
                f"level {level + 1} of pyramid needs bands {_DETAIL_KEYS[axes]} of shape {wanted}"
            )
        bands = _joined(stack, parts, (count, len(parts), *half))
        coarse = stack.framework.astype(image, stack.real, copy=False)
        image = stack.framework.empty((count, *shape), stack.real)
        stack.backend.run(wavelets.haar_merge, coarse, bands, image)
        grid = grid and _rescaled(stack.layout, grid, shape, 0.5)
    return stack.elsewhere(stack.layout.for_caller(image), grid)


@functools.lru_cache(maxsize=64)
def _rescaled(layout: Layout, grid: Grid, shape: tuple[int, ...], stride: float) -> Grid:
    """A coarse voxel lies at the centre of the fine ones that it stands for."""
    axes = range(len(grid.shape))
    strides = [stride if axis in layout.directions else 1 for axis in axes]
    starts = [(each - 1) / 2 for each in strides]
    return grid.viewed(layout.given_as(shape), axes, starts, strides)


def split(stack: Stack, images: Array, real: Any) -> tuple[Array, Array]:
    """One level: the approximations, and the details with a band axis."""
    count, half = len(images), _halved(images.shape[1:])
    approximation = stack.framework.empty((count, *half), real)
    bands = stack.framework.empty((count, 2 ** len(half) - 1, *half), real)
    stack.backend.run(wavelets.haar_split, images, approximation, bands)
    return approximation, bands


def _joined(stack: Stack, parts: list[Array], shape: tuple[int, ...]) -> Array:
    """The bands of a level in one array: the one from `split` if they are still its slices."""
    whole = getattr(parts[0], "base", None)
    while isinstance(whole, np.ndarray) and whole.base is not None:
        whole = whole.base
    if (
        type(whole) is np.ndarray
        and whole.size > _LARGEST_COPIED
        and stack.framework.on_host
        and (whole.shape, whole.dtype) == (shape, stack.real)
    ):
        slices = whole.swapaxes(0, 1) if stack.layout.batch else whole[0]
        if all(
            getattr(part, "__array_interface__", None) == own.__array_interface__
            for part, own in zip(parts, slices, strict=True)
        ):
            return whole
    bands = stack.framework.empty(shape, stack.real)
    for b, part in enumerate(parts):
        bands[:, b] = stack.layout.for_backend(beside(stack, "a band", part), stack.framework)
    return bands


@functools.lru_cache(maxsize=64)
def _halved(shape: Extent) -> tuple[int, ...]:
    return tuple([(n + 1) // 2 for n in shape])
