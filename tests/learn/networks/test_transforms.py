import functools
import pickle

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import lesionkit as lk
from lesionkit.learn import Preprocess, augmentation
from lesionkit.learn.networks.batches import Slices
from lesionkit.learn.samples import as_samples

HEAD = lk.phantom()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_give_what_the_main_process_gives(start):
    smoothed = functools.partial(lk.gaussian_filter, sigma=1.0)
    samples = as_samples([HEAD.image, torch.from_numpy(smoothed(HEAD.image).astype(np.float32))])
    slices = Slices(samples, [0, 1], Preprocess(64, "kmeans"), augmentation())
    keys = [(0, 1), (1, 2), (0, 3)]
    expected = torch.stack([slices[key][0] for key in keys])  # and our threads run before the fork
    loader = DataLoader(
        slices, batch_sampler=[keys], num_workers=1, multiprocessing_context=start, timeout=120
    )
    [(images, targets)] = loader
    torch.testing.assert_close(images, expected)
    assert targets.tolist() == [0, 1, 0]
    assert not torch.equal(images[0], images[2])


@pytest.mark.parametrize("name", ["full", "shear-zoom", "rotations"])
def test_augmentation_pickles_and_follows_the_seed(name):
    image, change = Preprocess(32)(HEAD.image), augmentation(name)
    results = []
    for seed, transform in [(0, change), (0, pickle.loads(pickle.dumps(change))), (1, change)]:
        torch.manual_seed(seed)
        results.append(transform(image))
    assert torch.equal(results[0], results[1]) and not torch.equal(results[0], results[2])


def test_clustering_replaces_pixels_by_their_centres():
    classes = lk.segment(HEAD.image)
    centers = (classes.centers - classes.centers[0]) / np.ptp(classes.centers)
    result = Preprocess(512, "kmeans")(HEAD.image)
    np.testing.assert_allclose(result[0], centers[classes.labels - 1], atol=1e-6)


def test_an_oblong_image_is_padded_not_stretched():
    image = np.ones((8, 16))
    image[0, 0] = 0
    assert Preprocess(16)(image)[0, :, 8].tolist() == [0] * 4 + [1] * 8 + [0] * 4


def test_a_mask_selects_its_surroundings():
    whole, near = Preprocess(32)(HEAD.image), Preprocess(32)((HEAD.image, HEAD.lesion))
    assert near[0, 12:20, 12:20].min() > 0.8 > whole[0, 12:20, 12:20].mean()
    assert torch.equal(Preprocess(32)((HEAD.image, np.zeros((512, 512)))), whole)


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_blank_image_gives_zeros(value):
    assert not Preprocess(8)(np.full((5, 5), value)).any()
