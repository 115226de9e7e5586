"""Filters and morphology on overlapping chunks."""

import functools
from collections.abc import Callable
from typing import Any

from lesionkit.core import checks as check
from lesionkit.core.chunked.chunks import Overlap, as_gray_block, refuse, stand_in
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, Extent
from lesionkit.ops import filters, morphology

Reach = Callable[[Stack, dict[str, Any]], Extent]


def _filter_block(
    operation: Callable[..., Array], axes: int, options: dict[str, Any], block: Array
) -> Array:
    return operation(as_gray_block(block, axes), **options)


def _chunked(
    operation: Callable[..., Array], reach: Reach, whole_rows: bool = False
) -> Callable[..., Array]:
    def run(image: Array, **options: Any) -> Array:
        refuse(options, "out")
        sigmas = [value for name, value in options.items() if name.startswith("sigma")]
        if options["batch"] and not all(map(check.is_scalar, sigmas)):
            raise ValueError("a batch in a Dask array takes one sigma for all its images")
        small = stand_in(image)
        stack = Stack(
            small, options["batch"], None, options.get("spacing"), options.get("channel_axis")
        )
        operation(small, **options)

        spatial = list(range(bool(options["batch"]), image.ndim))
        unsplit = (
            [] if stack.channel_axis is None else [stack.channel_axis - (not options["batch"])]
        )
        spatial = [axis for axis in spatial if axis not in unsplit]
        unsplit += spatial[-1:] if whole_rows else []
        if any(image.numblocks[axis] > 1 for axis in unsplit):
            image = image.rechunk({a: -1 if a in unsplit else "auto" for a in range(image.ndim)})

        halo = dict(zip(spatial, reach(stack, options), strict=True))
        overlap = Overlap(
            image, tuple(halo.get(a, 0) for a in range(image.ndim)), options.get("border", "mirror")
        )
        run_block = functools.partial(_filter_block, operation, len(spatial), options)
        return overlap.trim(
            overlap.extend(image).map_blocks(run_block, meta=small[(slice(0),) * image.ndim])
        )

    return run


def _of_size(stack: Stack, options: dict[str, Any]) -> Extent:
    return stack.per_axis("size", options["size"], check.radius_of_size)


def _of_sigma(name: str, multiple: float) -> Reach:
    return lambda stack, options: filters.spatial_kernels(
        stack, name, options[name], options["radius"], multiple
    )[0][2]


def _of_radius(steps: int) -> Reach:
    def reach(stack: Stack, options: dict[str, Any]) -> Extent:
        radii = stack.in_pixels(stack.per_axis("radius", options["radius"], check.non_negative))
        return tuple(steps * r for r in check.reach(radii, 1))

    return reach


box_filter = _chunked(filters.box_filter, _of_size)
median_filter = _chunked(filters.median_filter, _of_size)
gaussian_filter = _chunked(filters.gaussian_filter, _of_sigma("sigma", filters.GAUSSIAN_REACH))
# The order of its sums follows a pixel's place in the row, so only whole rows round alike.
bilateral_filter = _chunked(
    filters.bilateral_filter, _of_sigma("sigma_spatial", filters.BILATERAL_REACH), whole_rows=True
)
erode, dilate = (_chunked(step, _of_radius(1)) for step in (morphology.erode, morphology.dilate))
opening, closing = (
    _chunked(step, _of_radius(2)) for step in (morphology.opening, morphology.closing)
)
