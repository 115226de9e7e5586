"""Whole jobs take colour pictures, and turn them grey first."""

from dataclasses import replace

from lesionkit.core.image import Image
from lesionkit.core.stack import ColorImageError, Stack
from lesionkit.core.types import Array, BackendName, Spacing
from lesionkit.ops.filters import to_gray


def gray_stack(image: Array, batch: bool, backend: BackendName, spacing: Spacing = None) -> Stack:
    try:
        return Stack(image, batch, backend, spacing)
    except ColorImageError:
        picture = image if isinstance(image, Image) else Image(image)
        gray = to_gray(picture.array, batch=batch, backend=backend)
        return Stack(replace(picture, array=gray, color=False), batch, backend, spacing)


def as_gray(image: Image) -> Image:
    stack = gray_stack(image, False, None)
    if stack.shape == image.shape:
        return image
    return replace(image, array=stack.result(stack.data), color=False)
