"""Morphology with a disc or ball, on masks and grey images alike.

`radius` is in the units of `spacing`, else pixels, and may be a fraction. What lies beyond the
image is ignored, and a NaN spreads to the windows that hold it.
"""

# Otherwise each call would work out the annotations of its inner functions.
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.calls import LocalCall
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import in_pixels, spacing_of
from lesionkit.core.running import run_filter
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Spacing
from lesionkit.reference import regions

_Step = Callable[[Array, Array, tuple[float, ...]], None]


def erode(
    image: ArrayT,
    radius: float,
    *,
    spacing: Spacing = None,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The least value within `radius` of each pixel.

    Returns:
        An image of the same shape and dtype.

    >>> lk.erode(np.array([[5, 5, 5, 1, 5]], np.uint8), 1)
    array([[5, 5, 1, 1, 1]], dtype=uint8)
    """
    return _apply([regions.erode], image, radius, spacing, out, batch, backend)


def dilate(
    image: ArrayT,
    radius: float,
    *,
    spacing: Spacing = None,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """The greatest value within `radius` of each pixel.

    Returns:
        An image of the same shape and dtype.

    >>> lk.dilate(np.array([[True, False, False]]), 1)
    array([[ True,  True, False]])
    """
    return _apply([regions.dilate], image, radius, spacing, out, batch, backend)


def opening(
    image: ArrayT,
    radius: float,
    *,
    spacing: Spacing = None,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """`erode` and then `dilate`, which removes bright details that the disc does not fit into.

    Returns:
        An image of the same shape and dtype.

    >>> lk.opening(np.array([[0, 1, 0, 1, 1, 1]], np.uint8), 1)
    array([[0, 0, 0, 1, 1, 1]], dtype=uint8)
    """
    return _apply([regions.erode, regions.dilate], image, radius, spacing, out, batch, backend)


def closing(
    image: ArrayT,
    radius: float,
    *,
    spacing: Spacing = None,
    out: ArrayT | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """`dilate` and then `erode`, which fills dark details that the disc does not fit into.

    Returns:
        An image of the same shape and dtype.

    >>> lk.closing(np.array([[1, 0, 1, 0, 0, 0]], np.uint8), 1)
    array([[1, 1, 1, 0, 0, 0]], dtype=uint8)
    """
    return _apply([regions.dilate, regions.erode], image, radius, spacing, out, batch, backend)


def fill_holes(mask: ArrayT, *, batch: bool = False, backend: BackendName = None) -> ArrayT:
    """The mask, as bool, with whatever cannot be reached from the border by steps across faces.

    Returns:
        True in the mask and in its holes.

    >>> lk.fill_holes([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[1]
    array([ True,  True,  True])
    """
    stack = Stack(mask, batch, backend, name="mask", native=dtypes.MASKS)
    filled = stack.framework.empty_like(stack.data, bool)
    stack.backend.run(regions.fill_holes, stack.data, filled)
    return stack.images(filled)


def _apply(
    steps: list[_Step],
    image: Any,
    radius: float,
    spacing: Spacing,
    out: Any,
    batch: bool,
    backend: BackendName,
) -> Any:
    stack = Stack(image, batch, backend, spacing, native=dtypes.PIXELS_AND_BOOL, takes_dask=True)
    lengths = stack.layout.per_axis("radius", radius, check.non_negative)
    radii = in_pixels(lengths, spacing_of(stack, spacing))
    reach = check.window("radius", tuple([int(min(r, 1e9)) for r in radii]))
    run, framework = stack.backend.run, stack.framework

    def fill(images: Array, mask: Array | None, table: Array, result: Array) -> None:
        for step in steps[:-1]:
            between = framework.empty_like(images, framework.dtype(images))
            run(step, images, between, radii)
            images = between
        run(steps[-1], images, result, radii)

    # One more, since a radius that rounding left just short of a pixel still takes that pixel in.
    halo = tuple([len(steps) * (r + 1) for r in reach])
    return run_filter(stack, [LocalCall(fill, halo)], out, keeps_order=True)
