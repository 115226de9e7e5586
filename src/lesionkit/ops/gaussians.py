"""Turns a caller's sigmas into the kernels, in pixels, of the operations that smooth."""

import functools
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, NamedTuple

from lesionkit.core import checks as check
from lesionkit.core.layout import Layout
from lesionkit.core.parameters import in_pixels
from lesionkit.core.stack import Stack
from lesionkit.core.types import Extent, PerImage

#: The default radius, in sigmas.
GAUSSIAN_REACH = 3


class Gaussian(NamedTuple):
    #: The images of the batch that share it.
    part: slice | EllipsisType
    sigma: tuple[float, ...]
    radius: Extent


def gaussians(
    stack: Stack,
    name: str,
    sigma: PerImage,
    spacing: tuple[float, ...] | None,
    radius: int | Sequence[int] | None,
    default_reach: float,
    most_pixels: int = check.MAX_WINDOW_PIXELS,
) -> list[Gaussian]:
    if radius is not None and type(radius) is not int:
        radius = stack.layout.per_axis("radius", radius, check.radius)
    settings = spacing, radius, default_reach, most_pixels
    if type(sigma) is float or type(sigma) is int:
        return [_for_one_number(stack.layout, name, ..., sigma, *settings)]
    return [
        _gaussian(stack.layout, name, part, value, *settings)
        for part, value in _parts(stack, name, sigma)
    ]


def _gaussian(
    layout: Layout,
    name: str,
    part: slice | EllipsisType,
    sigma: Any,
    spacing: tuple[float, ...] | None,
    radius: int | Sequence[int] | None,
    default_reach: float,
    most_pixels: int,
) -> Gaussian:
    sigmas = in_pixels(layout.per_axis(name, sigma, check.non_negative), spacing)
    if radius is None:
        radii = check.window(name, check.reach(sigmas, default_reach), most_pixels)
    else:
        radii = check.window("radius", layout.per_axis("radius", radius, check.radius), most_pixels)
        radii = tuple([r if s else 0 for r, s in zip(radii, sigmas, strict=True)])
    return Gaussian(part, sigmas, radii)


#: Working out the kernel takes as long as filtering a small crop.
_for_one_number = functools.lru_cache(maxsize=64, typed=True)(_gaussian)


def _parts(stack: Stack, name: str, value: PerImage) -> Iterator[tuple[slice | EllipsisType, Any]]:
    if not stack.layout.batch or check.is_scalar(value):
        yield ..., value
        return
    values = check.each(name, value, stack.layout.count, "image", lambda _, item: item)
    start = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or values[end] != values[start]:
            yield slice(start, end), values[start]
            start = end
