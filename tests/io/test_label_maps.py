"""Which files may serve as a mask."""

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import lesionkit as lk
from lesionkit.io.label_maps import checked_mask
from lesionkit.learn.samples import Sample
from support.cohorts import read_rows
from support.commands import lesionkit

HEAD = lk.phantom((96, 96), seed=1)
SCAN, LESION = np.asarray(HEAD.image), np.asarray(HEAD.lesion)


def blob(random, size=128):
    rows, columns = np.indices((size, size)) / size - random.uniform(0.4, 0.6, (2, 1, 1))
    return np.hypot(rows, columns * random.uniform(0.7, 1.4)) < random.uniform(0.08, 0.3)


def parcels(random, shape, count):
    seeds = np.zeros(shape, np.uint16)
    seeds.flat[random.choice(seeds.size, count, replace=False)] = np.arange(1, count + 1)
    nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1]
    return seeds[tuple(nearest)]


def saved(path, values, **options):
    if path.suffix == ".npy":
        np.save(path, values)
    else:
        PIL.Image.fromarray(values).save(path, **options)
    return path


@pytest.mark.parametrize("seed", range(8))
def test_probability_maps_are_refused(tmp_path, seed):
    random = np.random.default_rng(seed)
    inside = blob(random)
    smooth = ndimage.gaussian_filter(inside.astype(float), random.uniform(1.2, 8))
    noisy = np.clip(inside * 0.9 + random.uniform(0, 0.1, inside.shape), 0, 1)
    for chances in (smooth, noisy, smooth.repeat(6, 0).repeat(6, 1), 0.05 + 0.9 * inside):
        for values in (chances, np.rint(chances * 255).astype(np.uint8)):
            with pytest.raises(ValueError, match="threshold it first"):
                checked_mask(saved(tmp_path / "a.npy", values), None)


@pytest.mark.parametrize("seed", range(4))
def test_maps_of_many_labels_are_kept(tmp_path, seed):
    random = np.random.default_rng(seed)
    specks = ndimage.label(random.random((128, 128)) < 0.05)[0]
    spine = np.pad(np.arange(1, 25).repeat(5)[:, None].repeat(12, 1), 4)
    tiles = np.arange(100).reshape(10, 10).repeat(4, 0).repeat(4, 1)
    atlas, cells = parcels(random, (40, 48, 40), 110), parcels(random, (128, 128), 255)
    for labels in (atlas, cells * blob(random), cells, specks, spine, tiles, 85 * (cells % 4)):
        np.testing.assert_array_equal(checked_mask(saved(tmp_path / "a.npy", labels), None), labels)


@pytest.mark.parametrize("fineness", [2, 8])
def test_soft_edges_are_cut_at_half(tmp_path, fineness):
    fine = blob(np.random.default_rng(0), 64 * fineness)
    covered = fine.reshape(64, fineness, 64, fineness).mean(axis=(1, 3))
    with pytest.warns(UserWarning, match="edges are soft"):
        mask = checked_mask(saved(tmp_path / "a.png", np.rint(covered * 255).astype("u1")), None)
    np.testing.assert_array_equal(mask, covered >= 0.5)


@pytest.mark.parametrize("quality", [30, 75, 95])
def test_a_jpeg_is_judged_by_its_levels_before_they_are_cut(tmp_path, quality):
    path = saved(tmp_path / "a.jpg", LESION * np.uint8(255), quality=quality)
    assert lk.dice(checked_mask(path, None), LESION) > 0.99
    with pytest.raises(ValueError, match="grey picture"):
        checked_mask(saved(path, (SCAN / SCAN.max() * 255).astype(np.uint8), quality=quality), None)


@pytest.mark.parametrize("scan", [SCAN, SCAN / 7])
def test_a_swapped_image_and_mask_are_named(tmp_path, scan):
    image, mask = saved(tmp_path / "a.npy", scan), saved(tmp_path / "b.png", LESION)
    with pytest.raises(ValueError, match="swapped"):
        Sample(mask, image).load()
    (tmp_path / "a.csv").write_text("image,mask\nb.png,a.npy")
    assert "swapped" in lesionkit("features", tmp_path / "a.csv", "-o", tmp_path / "o", status=1)


def test_evaluate_refuses_a_probability_map(tmp_path):
    saved(tmp_path / "a.png", SCAN), saved(tmp_path / "truth.png", LESION)
    (theirs := tmp_path / "theirs").mkdir()
    saved(theirs / "a.png", ndimage.gaussian_filter(LESION * np.uint8(255), 3))
    (tmp_path / "a.csv").write_text("image,mask\na.png,truth.png")
    command = ("evaluate", tmp_path / "a.csv", "--predictions", theirs, "-o", tmp_path / "o")
    assert "probability map" in lesionkit(*command, status=1)


@pytest.mark.parametrize("command", ["features", "segment", "find -m flair", "evaluate -m kmeans"])
def test_each_row_says_which_labels_were_measured(tmp_path, command):
    saved(tmp_path / "a.png", SCAN)
    stripes = np.arange(96) // 8 + 1
    saved(tmp_path / "few.npy", LESION * np.resize([1, 2, 4], 96))
    saved(tmp_path / "many.npy", np.tile(stripes, (96, 1)))
    (tmp_path / "a.csv").write_text("image,mask\na.png,few.npy\na.png,many.npy")
    lesionkit(*command.split(), tmp_path / "a.csv", "-o", tmp_path / "o", "-j1")
    rows = read_rows(tmp_path / "o" / f"{command.split()[0]}.csv")
    assert {row["mask_labels"] for row in rows} == {"1 2 4", "1..12"}


def test_labels_below_zero_are_outside(tmp_path):
    labels = np.where(LESION, 2, np.where(np.tri(96), 0, -1))
    with pytest.warns(UserWarning, match="below 0 were taken as outside"):
        mask = checked_mask(saved(tmp_path / "a.npy", labels), None)
    np.testing.assert_array_equal(mask, 2 * LESION)
    with pytest.raises(ValueError, match="save what is inside as 1"):
        checked_mask(saved(tmp_path / "a.npy", -LESION.astype(np.int8)), None)
