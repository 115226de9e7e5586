import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import f1_score, jaccard_score

import lesionkit as lk
from support.engines import ENGINES
from support.images import blobs


def test_overlap_matches_sklearn(engine):
    a, b = blobs((50, 70), 1), blobs((50, 70), 2)
    assert engine.dice(a, b) == pytest.approx(f1_score(a.ravel(), b.ravel()))
    assert engine.iou(a * np.uint8(255), b * 1) == pytest.approx(
        jaccard_score(a.ravel(), b.ravel())
    )


def test_empty_masks(engine):
    empty, full = np.zeros((3, 3), bool), np.ones((3, 3), bool)
    assert (engine.dice(empty, empty), engine.iou(empty, empty)) == (1, 1)
    assert (engine.dice(empty, full), engine.iou(full, empty)) == (0, 0)


def test_label_picks_one_value(engine):
    a, b = np.array([[1, 2, 2, 0]], np.uint8), np.array([[2, 2, 258, 0]], np.int32)
    assert engine.dice(a, b) == 1
    assert engine.dice(a, b, label=2) == 0.5
    assert engine.dice(a, b, label=258) == 0


def test_hausdorff_counts_a_far_pixel(engine):
    truth = np.arange(40)[None] < 10
    prediction = truth | (np.arange(40) == 39)
    assert engine.hausdorff(truth, prediction) == engine.hausdorff(prediction, truth) == 30
    assert engine.hausdorff(truth, prediction, percentile=95) == pytest.approx(15)


def test_hausdorff_is_in_physical_units(engine):
    a, b = np.zeros((2, 3, 4, 4), np.uint8)
    a[0, 1, 1], b[1, 1, 1], b[2, 3, 3] = 2, 2, 1
    assert engine.hausdorff(a, b, spacing=(5, 1, 1), label=2) == 5
    assert engine.hausdorff(a, lk.Image(b, (5, 1, 1)), label=2) == 5


def test_hausdorff_of_empty_masks(engine):
    empty = np.zeros((3, 3), bool)
    assert (engine.hausdorff(empty, empty), engine.hausdorff(empty, ~empty)) == (0, np.inf)


@given(st.lists(st.integers(1, 70), min_size=2, max_size=3), st.floats(0, 100), st.integers(0, 99))
@example([1, 3, 9], 1.0, 0)
def test_hausdorff_matches_scipy(shape, percentile, seed):
    shape[0] = min(shape[0], 9)
    random = np.random.default_rng(seed)
    a, b = blobs(shape, seed), random.random(shape) < random.choice([0.002, 0.5])
    a.flat[-1] = b.flat[0] = True
    spacing = random.uniform(0.3, 4, len(shape))
    cross = ndimage.generate_binary_structure(len(shape), 1)
    if len(shape) == 3 and 1 in shape:  # a single slice has no edge above or below it
        cross = cross.take([1], shape.index(1))
    edges = [mask & ~ndimage.binary_erosion(mask, cross) for mask in (a, b)]
    expected = max(
        np.percentile(ndimage.distance_transform_edt(~to, spacing)[start], percentile)
        for start, to in (edges, edges[::-1])
    )
    for engine in ENGINES:
        assert engine.hausdorff(a, b, percentile=percentile, spacing=spacing) == pytest.approx(
            expected
        )


def test_nan_in_a_mask_is_outside(engine):
    mask = np.array([[np.nan, 1, 1, np.inf, 0]])
    assert engine.dice(mask, mask == 1) == 1
    assert engine.hausdorff(mask, mask == 1) == 0
    assert engine.label(mask).tolist() == [[0, 1, 1, 0, 0]]
