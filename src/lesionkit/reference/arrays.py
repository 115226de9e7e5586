"""Array helpers that the references share."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import EllipsisType
from typing import Any

import numpy as np

from lesionkit.reference.records import BIN_NUDGE
from lesionkit.reference.types import Array, Border, Extent, Scalar

_PAD_MODES = {"mirror": "reflect", "reflect": "symmetric", "nearest": "edge"}

#: NaN and infinity are valid input, so arithmetic on them is no cause for a warning.
quiet = np.errstate(all="ignore")


def namespace(array: Array) -> Any:
    """`numpy` or `cupy`, whichever holds the array."""
    return np if isinstance(array, np.ndarray) else sys.modules["cupy"]


def pad(array: Array, radius: Extent, border: Border) -> Array:
    """Extends the last axes by `radius` on both sides."""
    widths = [(0, 0)] * (array.ndim - len(radius)) + [(r, r) for r in radius]
    return namespace(array).pad(array, widths, mode=_PAD_MODES.get(border, border))


def shifted(padded: Array, radius: Extent, offset: Sequence[int]) -> Array:
    """Each pixel's neighbour at `offset`, from an array that `pad` extended by `radius`."""
    sizes = padded.shape[-len(radius) :]
    cuts = (slice(r + d, n - r + d) for r, d, n in zip(radius, offset, sizes, strict=True))
    window: tuple[EllipsisType | slice, ...] = (..., *cuts)
    return padded[window]


def box_offsets(radius: Extent) -> Iterator[Extent]:
    return itertools.product(*(range(-r, r + 1) for r in radius))


def forward_steps(axes: int) -> list[Extent]:
    """The steps to the neighbours that come later in raster order: one of each opposite pair."""
    return [step for step in box_offsets((1,) * axes) if step > (0,) * axes]


def squared_score(offset: Sequence[int], scale: Sequence[float]) -> float:
    """The sum of (offset / scale) squared, where 0 / 0 counts as 0."""
    return sum(min(abs(d) / s, 1e100) ** 2 for d, s in zip(offset, scale, strict=True) if d)


def ball_offsets(radius: Sequence[float]) -> list[Extent]:
    box = box_offsets(tuple(int(r * (1 + 1e-12)) for r in radius))
    return [offset for offset in box if squared_score(offset, radius) <= 1 + 1e-12]


def add_up(terms: Iterable[Array]) -> Array:
    """The sum of one or more arrays."""
    remaining = iter(terms)
    first = next(remaining)
    return sum(remaining, start=first + 0)  # adding 0 copies it, and turns -0.0 into 0.0


def correlate(array: Array, kernels: Sequence[Sequence[float]], border: Border) -> Array:
    """Applies one odd kernel along each of the last axes."""
    for axis, kernel in enumerate(kernels):
        radius = tuple(len(kernel) // 2 if a == axis else 0 for a in range(len(kernels)))
        padded = pad(array, radius, border)
        taps = zip(kernel, box_offsets(radius), strict=True)
        array = add_up(weight * shifted(padded, radius, offset) for weight, offset in taps)
    return array


def store(out: Array, values: Array) -> None:
    """Assigns, rounding to nearest if `out` holds integers."""
    out[...] = values if out.dtype.kind == "f" else namespace(values).rint(values)


def usable(images: Array, mask: Array | None) -> Array:
    """True at the pixels that are finite and inside the mask."""
    finite = namespace(images).isfinite(images)
    return finite if mask is None else finite & (mask != 0)


@quiet
def quantize(
    image: Array, mask: Array | None, origin: Scalar, scale: Scalar, levels: Scalar
) -> Array:
    """The bin of each pixel, from 0, or -1 where it is not usable."""
    xp = namespace(image)
    position = xp.clip(
        xp.nan_to_num((image.astype(float) - origin) * scale + BIN_NUDGE), 0, levels - 1
    )
    return xp.where(usable(image, mask), position.astype(int), -1)
