"""Turns a caller's sigmas into the kernels, in pixels, of the operations that smooth."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lesionkit.core import checks as check
from lesionkit.core.calls import EVERY_IMAGE
from lesionkit.core.parameters import in_pixels
from lesionkit.core.stack import Stack
from lesionkit.core.types import Extent, PerImage

#: The default radius, in sigmas.
GAUSSIAN_REACH = 3


class Gaussian(NamedTuple):
    #: The images of the batch that share it.
    part: slice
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
    per_axis, kernels = stack.layout.per_axis, []
    for part, value in _parts(stack, name, sigma):
        sigmas = in_pixels(per_axis(name, value, check.non_negative), spacing)
        if radius is None:
            radii = check.window(name, check.reach(sigmas, default_reach), most_pixels)
        else:
            radii = check.window("radius", per_axis("radius", radius, check.radius), most_pixels)
            if 0 in sigmas:
                radii = tuple(r if s else 0 for r, s in zip(radii, sigmas, strict=True))
        kernels.append(Gaussian(part, sigmas, radii))
    return kernels


def _parts(stack: Stack, name: str, value: PerImage) -> Iterator[tuple[slice, Any]]:
    if not stack.layout.batch or check.is_scalar(value):
        yield EVERY_IMAGE, value
        return
    values = check.each(name, value, stack.layout.count, "image", lambda _, item: item)
    start = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or values[end] != values[start]:
            yield slice(start, end), values[start]
            start = end
