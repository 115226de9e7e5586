import numpy as np
import pytest
from matplotlib.path import Path

from lesionkit.io.contours import polygons
from support.contours import box

SHAPE = (20, 24)


def fill(*outlines):
    return polygons.filled(outlines, polygons.nested(outlines), SHAPE)


@pytest.mark.parametrize("seed", range(10))
def test_scattered_points_are_judged_as_pixels_are(seed):
    random = np.random.default_rng(seed)
    outlines = [box(1, 1, 19, 20), box(4, 4, 15, 16), random.uniform(-6, 30, (7, 2))]
    centres = np.indices(SHAPE).reshape(2, -1).T
    order = random.permutation(len(centres))
    found = polygons.enclosed(outlines, polygons.nested(outlines), centres[order])
    np.testing.assert_array_equal(found, fill(*outlines).ravel()[order])


def painted(*boxes):
    """Each box is painted over those before it."""
    pixels = np.zeros(SHAPE, bool)
    for value, top, left, bottom, right in boxes:
        pixels[top:bottom, left:right] = value
    return pixels


@pytest.mark.parametrize("seed", range(30))
def test_any_polygon_agrees_with_matplotlib(seed):
    random = np.random.default_rng(seed)
    polygon = random.uniform(-6, 30, (random.integers(3, 14), 2))
    expected = Path(polygon).contains_points(np.indices(SHAPE).reshape(2, -1).T)
    np.testing.assert_array_equal(fill(polygon), expected.reshape(SHAPE))


@pytest.mark.parametrize("seed", range(10))
def test_a_path_through_centres_gives_back_the_mask_that_it_was_traced_from(seed):
    import cv2

    mask = np.random.default_rng(seed).random(SHAPE) < 0.7
    traced, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    np.testing.assert_array_equal(fill(*[each[:, 0, ::-1] + 1e-6 for each in traced]), mask)


def test_a_hole_and_an_island_in_it_in_any_order():
    outer, hole, island = box(1, 1, 19, 20), box(4, 4, 15, 16), box(7, 7, 10, 11)
    expected = painted((1, 1, 1, 19, 20), (0, 4, 4, 15, 16), (1, 7, 7, 10, 11))
    np.testing.assert_array_equal(fill(outer, hole, island), expected)
    np.testing.assert_array_equal(fill(island, outer[::-1], hole), expected)


@pytest.mark.parametrize("turn", [1, -1])
def test_a_keyhole_whichever_way_its_inner_loop_runs(turn):
    outer, inner = box(1, 1, 19, 20), np.concatenate([box(4, 4, 15, 16), [(3.5, 3.5)]])
    keyhole = np.concatenate([outer, outer[:1], inner[::turn]])
    expected = painted((1, 1, 1, 19, 20), (0, 4, 4, 15, 16))
    np.testing.assert_array_equal(fill(keyhole), expected)


def test_contours_that_overlap_add_up():
    expected = painted((1, 1, 1, 9, 9), (1, 5, 5, 14, 14))
    np.testing.assert_array_equal(fill(box(1, 1, 9, 9), box(5, 5, 14, 14)), expected)


def test_a_repeated_contour_counts_once():
    outer, hole = box(1, 1, 19, 20), box(4, 4, 15, 16)
    repeats = outer, hole, np.roll(outer, 1, axis=0)[::-1], hole + 0.001
    np.testing.assert_array_equal(fill(*repeats), fill(outer, hole))


def test_a_hole_may_touch_its_outline():
    expected = painted((1, 1, 1, 19, 20), (0, 1, 4, 15, 16))
    np.testing.assert_array_equal(fill(box(1, 1, 19, 20), box(1, 4, 15, 16) - 0.01), expected)


def test_a_bar_across_a_bay_is_no_hole():
    bay = np.array([(0, 0), (15, 0), (15, 20), (0, 20), (0, 15), (10, 15), (10, 5), (0, 5)]) + 0.5
    bar = box(3, 3, 6, 18)
    np.testing.assert_array_equal(fill(bay, bar), fill(bay) | fill(bar))
