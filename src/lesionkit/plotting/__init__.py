"""Pictures of results, from NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionkit.core.extras import require

MASK_COLOR = (255, 96, 32)
TRUTH_COLOR = (64, 200, 255)


def overlay(
    image: NDArray[Any], mask: NDArray[Any], truth: NDArray[Any] | None = None
) -> NDArray[np.uint8]:
    """An RGB picture of one slice: the mask tinted and outlined, and the truth outlined."""
    while image.ndim > 2 and 1 in image.shape:
        axis = image.shape.index(1)
        image, mask = image.squeeze(axis), mask.squeeze(axis)
        truth = None if truth is None else truth.squeeze(axis)
    while image.ndim > 2:
        shown = mask if truth is None or not truth.any() else truth
        index = fullest_slice(shown)
        image, mask, truth = image[index], mask[index], None if truth is None else truth[index]

    gray, inside = _display_levels(image), mask != 0
    picture = np.stack([gray, gray, gray], axis=-1)
    tints = (0.75 * np.arange(256)[:, None] + 0.25 * np.array(MASK_COLOR)).astype(np.uint8)
    picture[inside] = tints[gray[inside]]
    picture[_outline(inside)] = MASK_COLOR
    if truth is not None:
        picture[_outline(truth != 0)] = TRUTH_COLOR
    return picture


def fullest_slice(mask: NDArray[Any]) -> int:
    """Along the first axis. That of an empty mask is the middle one."""
    sizes = [np.count_nonzero(each) for each in mask]  # far quicker than with `axis`
    return int(np.argmax(sizes)) if any(sizes) else len(sizes) // 2


def show_overlay(image: NDArray[Any], mask: NDArray[Any], ax: Any) -> Any:
    if ax is None:
        _, ax = require("matplotlib.pyplot", "cli").subplots()
    ax.imshow(overlay(image, mask))
    ax.set_axis_off()
    return ax


def _display_levels(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Eight bits for the screen. The brightest thousandth is clipped, as it is often a hot spot."""
    if image.dtype == np.uint8:
        return image
    finite = image[np.isfinite(image)].astype(np.float64)
    if finite.size == 0:
        return np.zeros(image.shape, np.uint8)
    low, high = finite.min(), np.percentile(finite, 99.9)
    span = (high - low) or (finite.max() - low) or 1
    return np.nan_to_num(np.clip((image - low) * (255 / span), 0, 255)).astype(np.uint8)


def _outline(inside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    core = np.zeros_like(inside)
    core[1:-1, 1:-1] = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
    return inside & ~core
