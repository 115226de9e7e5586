"""One level of the Haar transform."""

import math

from lesionkit.reference.arrays import namespace, quiet
from lesionkit.reference.types import Array


def _along(axis: int, start: int) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, slice(start, None, 2))


@quiet
def haar_split(images: Array, approximation: Array, details: Array) -> None:
    """One level of the orthonormal transform. An odd axis first repeats its last pixel.

    `images` is (count, *space). `approximation` is (count, *half), with half rounded up, and
    `details` is (count, 3 or 7, *half). Band b, at `details[:, b - 1]`, is a difference along x
    if bit 0 of b is set, along y if bit 1 is, and along z if bit 2 is.
    """
    widths = [(0, 0)] + [(0, n % 2) for n in images.shape[1:]]
    bands = [namespace(images).pad(images.astype(float), widths, mode="edge")]
    for axis in range(1, images.ndim):
        pairs = [(band[_along(axis, 0)], band[_along(axis, 1)]) for band in bands]
        bands = [half for even, odd in pairs for half in (even + odd, even - odd)]
    scale = 1 / math.sqrt(len(bands))
    approximation[...] = bands[0] * scale
    for b, band in enumerate(bands[1:]):
        details[:, b] = band * scale


@quiet
def haar_merge(approximation: Array, details: Array, out: Array) -> None:
    """Inverts `haar_split`, whose shapes it takes, and crops the result to `out`."""
    xp = namespace(out)
    bands = [approximation, *(details[:, b] for b in range(details.shape[1]))]
    bands = [band.astype(float) / math.sqrt(len(bands)) for band in bands]
    for axis in reversed(range(1, out.ndim)):
        shape = [n * (2 if a == axis else 1) for a, n in enumerate(bands[0].shape)]
        pairs = zip(bands[::2], bands[1::2], strict=True)
        bands = [xp.stack([low + high, low - high], axis + 1).reshape(shape) for low, high in pairs]
    out[...] = bands[0][tuple(slice(n) for n in out.shape)]
