"""Seeded test images."""

import os
from pathlib import Path

import numpy as np
import pytest

DTYPES = ["uint8", "uint16", "int16", "float32", "float64"]
BORDERS = ["mirror", "reflect", "nearest", "wrap", "constant"]
_RANGES = {"uint8": (0, 255), "uint16": (0, 65535), "int16": (-3000, 900)}

DATA = Path(os.environ.get("LESIONKIT_DATA", Path(__file__).parents[3] / "shared" / "data"))
needs_scans = pytest.mark.skipif(not DATA.is_dir(), reason="LESIONKIT_DATA has no real scans")


def span(dtype):
    low, high = _RANGES.get(np.dtype(dtype).name, (-0.25, 1.75))
    return high - low


def scene(shape, dtype="uint8", seed=0):
    """Noisy blobs of three brightnesses on a flat background, over the dtype's test range."""
    random = np.random.default_rng(seed)
    grid = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij", sparse=True)
    waves = sum(np.sin(random.uniform(4, 9) * axis + random.uniform(0, 6)) for axis in grid)
    levels = np.select([waves > 0.9, waves > 0, waves > -0.9], [0.9, 0.55, 0.2], -1)
    unit = np.clip(levels + 0.05 * random.standard_normal(shape), 0, 1)
    low, _ = _RANGES.get(np.dtype(dtype).name, (-0.25, 1.75))
    values = low + unit * span(dtype)
    return (values if np.dtype(dtype).kind == "f" else values.round()).astype(dtype)


def with_channels(shape, dtype, count, seed=0):
    return np.stack([scene(shape, dtype, seed + c) for c in range(count)], axis=-1)


def blobs(shape, seed=0):
    return scene(shape, "uint8", seed + 100) > 100


def layouts(array):
    """The same values, stored in each awkward way."""
    every_other = (slice(None, None, 2),) * array.ndim
    stepped = np.zeros([2 * n for n in array.shape], array.dtype)
    stepped[every_other] = array
    read_only = array.copy()
    read_only.flags.writeable = False
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    return {
        "fortran": np.asfortranarray(array),
        "swapped": array.swapaxes(-1, -2).copy().swapaxes(-1, -2),
        "reversed": np.flip(np.flip(array).copy()),
        "stepped": stepped[every_other],
        "read-only": read_only,
        "big-endian": array.astype(array.dtype.newbyteorder(">")),
        "unaligned": unaligned,
    }
