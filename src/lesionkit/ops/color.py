"""Whole jobs take colour pictures, and turn them grey first."""

from typing import Any

from lesionkit.core.color import ColorImageError
from lesionkit.core.images import Image, grid_of
from lesionkit.core.stack import Stack
from lesionkit.core.types import BackendName, Spacing


def gray_stack(image: Any, batch: bool, backend: BackendName, spacing: Spacing = None) -> Stack:
    try:
        return Stack(image, batch, backend, spacing)
    except ColorImageError as error:
        gray = _to_gray(image, channel_axis=error.axis, batch=batch, backend=backend)
        return Stack(gray, batch, backend, may_be_color=False)


def as_gray(image: Image) -> Image:
    grid = grid_of(image)
    if grid is None or grid.color_axis is None:
        return image
    return _to_gray(image, channel_axis=grid.color_axis)


def _to_gray(image: Any, **options: Any) -> Any:
    from lesionkit.ops.filters import to_gray  # a command on grey scans may need no filter

    return to_gray(image, **options)
