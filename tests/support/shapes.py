"""Masks of awkward shapes, and regions made from them."""

import numpy as np

from lesionkit.biomarkers.region import Region
from lesionkit.core.backends import CPU
from support.images import blobs


def region_of(mask, spacing=None, image=None, kept=True, backend=CPU):
    """With the whole image as its surroundings. `kept` narrows the intensity mask."""
    image = np.ones(mask.shape) if image is None else image
    box = tuple(slice(at.min(), at.max() + 1) for at in np.nonzero(mask))
    valued = mask & kept & np.isfinite(image)
    return Region(image, box, mask[box], valued[box], spacing or (1.0,) * mask.ndim, backend)


def ragged(shape, seed, density=None):
    """Noise, with at least one voxel."""
    random = np.random.default_rng(seed)
    mask = random.random(shape) < (density or random.uniform(0.1, 0.9))
    mask.flat[random.integers(mask.size)] = True
    return mask


def spacing_for(mask, seed):
    return tuple(np.random.default_rng(seed).uniform(0.4, 3, mask.ndim).tolist())


def ellipsoid(semi_axes, turn=None):
    """`turn` has the ellipsoid's axes as its rows."""
    return np.square(_positions(max(semi_axes), turn) / semi_axes).sum(axis=-1) <= 1


def brick(half_sides, turn=None):
    return (np.abs(_positions(np.linalg.norm(half_sides), turn)) <= half_sides).all(axis=-1)


def _positions(reach, turn):
    positions = np.moveaxis(np.indices([2 * int(reach) + 3] * 3), 0, -1) - int(reach) - 1
    return positions if turn is None else positions @ turn.T


#: Each is there for a path of the kernels, or for a tie that they must break as the reference does.
MASKS = {
    "voxel": np.ones((1, 1, 1), bool),
    "pixel": np.ones((1, 1), bool),
    "line along x": np.ones((1, 1, 130), bool),
    "line along z": np.ones((70, 1, 1), bool),
    "line in 2-D": np.ones((40, 1), bool),
    "diagonal": np.eye(5, dtype=bool)[:, None] & np.eye(5, dtype=bool),
    "oblique sheet": np.indices((6, 6, 6)).sum(axis=0) == 7,
    "block": np.ones((3, 4, 5), bool),
    "ball": ellipsoid((4.2, 4.2, 4.2)),
    "chequers": np.indices((4, 5, 6)).sum(axis=0) % 2 == 0,
    "blobs": blobs((9, 14, 17)),
    "blobs in 2-D": blobs((31, 150)),
    "flat sides": np.ones((2, 2, 170), bool),
    "slab": ragged((9, 12, 1), 0),
    "short rows": ragged((3, 21, 2), 1),
    "islands": ragged((12, 13, 70), 2, density=0.003),
    **{f"{width} wide": ragged((2, 2, width), width, 0.8) for width in (55, 56, 63, 64, 112, 128)},
    **{f"noise {seed}": ragged((5, 6, 7), seed) for seed in range(6)},
    "noise in 2-D": ragged((11, 13), 3),
}
