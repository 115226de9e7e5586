import numpy as np
import pytest

from lesionkit.learn import group_by_likeness, likeness
from support.classes import sliced_scans, textures


def pairs_in(groups):
    return np.equal.outer(groups, groups)


@pytest.mark.parametrize(("count", "slices"), [(2, 8), (12, 6), (4, 60)])
def test_shuffled_slices_come_back_to_their_scans(count, slices, monkeypatch):
    monkeypatch.setattr(likeness, "_DISTANCES_AT_ONCE", 100)
    images, labels, scans = sliced_scans(count, slices)
    order = np.random.default_rng(0).permutation(len(images))
    found = group_by_likeness([images[i] for i in order], labels[order])
    np.testing.assert_array_equal(pairs_in(found), pairs_in(scans[order]))


def test_a_scan_whose_slices_differ_in_label_stays_whole():
    images, _, scans = sliced_scans(6)
    np.testing.assert_array_equal(group_by_likeness(images, np.arange(36) % 2), scans)


@pytest.mark.parametrize("at_once", [3000, 20])
def test_many_short_runs_are_pooled_within_their_class(at_once, monkeypatch):
    monkeypatch.setattr(likeness, "_RUNS_AT_ONCE", at_once)
    images, labels, scans = sliced_scans(60, 3)
    found = group_by_likeness(images, labels)
    assert 24 <= found.max() + 1 <= 40
    assert pairs_in(found)[pairs_in(scans)].all() and pairs_in(labels)[pairs_in(found)].all()


def test_unrelated_images_stay_apart_and_copies_do_not():
    images, labels = textures(60)
    sizes = np.bincount(group_by_likeness(images, labels))
    assert len(sizes) > 54 and sizes.max() <= 2  # coarse noise has a few chance likenesses
    found = group_by_likeness(images + [2 * images[0]] * 50, [*labels, *["copy"] * 50])
    assert (found[60:] == found[0]).all() and len(set(found)) > 54


def test_any_size_and_any_values():
    random = np.random.default_rng(0)
    shapes = [(1, 1), (2, 700), (300, 513), (5, 40, 40), (40, 40, 3)]
    images = [random.integers(255, size=shape, dtype=np.uint8) for shape in shapes]
    images += [np.zeros((9, 9)), np.full((9, 9), np.nan), np.eye(40, dtype=bool)]
    assert group_by_likeness(images, ["a"] * 8).tolist() == list(range(8))
    assert group_by_likeness(images[:1], ["a"]).tolist() == [0]
