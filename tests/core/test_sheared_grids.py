"""A tilted gantry shears the grid. Sizes and distances on it must still be true."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lesionkit as lk

STEPS = np.array([[1, 0, 0], [0, 1, 1.5], [0, 0, 2]])
#: As `read` states it, and with directions of length 1.
PLACES = [
    lk.Geometry.from_steps((5, 6, 7), STEPS),
    lk.Geometry((5, 6, 7), (1, 1, 2.5), STEPS / (1, 1, 2.5)),
]
each_place = pytest.mark.parametrize("place", PLACES, ids=["read", "unit"])


def test_the_spacing_multiplies_to_the_volume():
    assert PLACES[0].spacing == (1, 1, 2)
    assert_allclose(PLACES[0].steps(), STEPS)


@each_place
def test_sizes(place):
    block = lk.Image(np.ones((3, 4, 5), np.uint8), geometry=place)
    parts = [block, block.T, block[:1], block[0], block[:, 0], block[:, :, 0]]
    sizes = [lk.regions(part)["size"][0] for part in parts]
    assert_allclose(sizes, [60 * 2, 60 * 2, 20 * 2, 20, 15 * 2.5, 12 * 2])


@each_place
def test_distances_are_true_or_refused(place):
    mask = lk.Image(np.ones((3, 4, 5), bool), geometry=place)
    mask[0] = False
    assert_allclose(lk.distance_transform(mask[:, 0])[:, 0], [0, 2.5, 5])
    for sheared in (mask, mask[:, :, 0]):
        with pytest.raises(ValueError, match=r"sheared.*resample\(mask"):
            lk.distance_transform(sheared)
    with pytest.raises(ValueError, match="sheared"):
        lk.hausdorff(mask, mask)


@each_place
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1], np.s_[:, :, 10]])
def test_resampling_straightens_a_ball(place, view):
    indices = np.indices((15, 60, 21))[::-1] - np.reshape((10, 30, 7), (3, 1, 1, 1))
    inside = np.linalg.norm(np.tensordot(STEPS, indices, 1), axis=0) < 9.5
    ball = lk.Image(inside, geometry=place)[view]
    straight = lk.resample(ball, spacing=0.5)
    assert not straight.geometry.is_sheared
    assert_allclose(lk.regions(straight)["size"], lk.regions(ball)["size"], rtol=0.02)
    assert_allclose(lk.distance_transform(straight).max(), 9.5, atol=1.2)  # about half a slice
    assert (lk.resample(straight, like=ball) == ball).all()


def test_straightening_keeps_every_voxel():
    block = lk.Image(np.ones((5, 4, 3), bool), geometry=PLACES[0])
    assert lk.resample(block, spacing=block.spacing).sum() == block.size
