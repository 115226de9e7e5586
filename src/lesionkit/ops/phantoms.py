"""A generated head with known truth, for demonstrations and tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lesionkit.core import checks as check

TISSUES = ("background", "scalp", "skull", "fluid", "gray matter", "white matter", "lesion")
_BRIGHTNESS = np.array([0, 460, 70, 130, 400, 470, 1000], np.float32)


@dataclass(frozen=True, eq=False)
class Phantom:
    """The result of `phantom`.

    Attributes:
        image: uint16, with Rician noise like an MR magnitude image.
        tissues: uint8: 0 background, 1 scalp, 2 skull, 3 fluid, 4 grey matter, 5 white matter
            and 6 lesion.
        lesion: The true mask of the lesion.
    """

    image: NDArray[np.uint16]
    tissues: NDArray[np.uint8]
    lesion: NDArray[np.bool_]


def phantom(
    shape: Sequence[int] = (512, 512), *, lesion: bool = True, noise: float = 25, seed: int = 0
) -> Phantom:
    """An axial head slice or a head volume, with one bright lesion.

    Args:
        shape: Two or three lengths.
        lesion: False gives a healthy head.
        noise: Its standard deviation. Brain is near 450 and the lesion 1000.
        seed: Chooses the noise, the folds of the cortex and the place of the lesion.

    >>> lk.phantom((64, 64)).image.shape
    (64, 64)
    """
    if check.is_scalar(shape) or len(shape) not in (2, 3):
        raise ValueError(f"shape must have two or three lengths, not {shape!r}")
    lengths = [check.integer("shape", length, 1, 16384) for length in shape]
    noise = check.non_negative("noise", noise)
    random = np.random.default_rng(check.integer("seed", seed, 0, 2**64))
    axes = [(2 * np.arange(n, dtype=np.float32) + 1) / n - 1 for n in lengths]
    *depth, y, x = np.meshgrid(*axes, indexing="ij", sparse=True)
    z = depth[0] if depth else np.float32(0)

    head = np.sqrt((x / 0.74) ** 2 + (y / 0.9) ** 2 + (z / 0.9) ** 2)
    angle = np.arctan2(np.abs(x), y)
    folds = 0.04 * np.sin(19 * angle + 6 * z + random.uniform(0, 6)) + 0.02 * np.sin(41 * angle)
    tissues = np.zeros(lengths, np.uint8)
    for label, edge in enumerate((1, 0.95, 0.9, 0.87, 0.73 + folds), start=1):
        tissues[head < edge] = label
    ventricles = ((np.abs(x) - 0.07 - 0.9 * y**2) / 0.045) ** 2 + (y / 0.26) ** 2 + (z / 0.2) ** 2
    tissues[ventricles < 1] = TISSUES.index("fluid")

    across = x - random.choice([-1, 1]) * random.uniform(0.3, 0.36)
    down = y - random.uniform(-0.25, 0.25)
    rim = 0.18 + 0.015 * np.sin(3 * np.arctan2(down, across) + random.uniform(0, 6))
    inside = (np.sqrt(across**2 + down**2 + z**2) < rim) & lesion
    tissues[inside] = TISSUES.index("lesion")

    real, imaginary = noise * random.standard_normal((2, *lengths), np.float32)
    image = np.hypot(_BRIGHTNESS[tissues] + real, imaginary)
    return Phantom(image.round().clip(0, 65535).astype(np.uint16), tissues, inside)
