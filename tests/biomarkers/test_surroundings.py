"""The peaks and the spatial autocorrelation, against sums over every pair of voxels."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lesionkit.biomarkers.autocorrelation import autocorrelation
from lesionkit.biomarkers.surroundings import peak_reach, peaks
from lesionkit.core.backends import CPU, REFERENCE
from support.images import scene
from support.shapes import ragged, region_of, spacing_for

pytestmark = pytest.mark.parametrize("backend", [REFERENCE, CPU], ids=["numpy", "cpu"])


@pytest.mark.parametrize("shape", [(6, 7, 11), (1, 9, 4), (13, 17), (2, 1), (3, 300), (260, 1, 2)])
def test_autocorrelation(shape, backend):
    mask, image = np.ones(shape, bool), scene(shape, "float64") + 1e4
    kept, spacing = ragged(shape, 0, 0.7) | (mask.size < 9), spacing_for(mask, 0)
    centres, values = np.argwhere(kept) * spacing, image[kept] - image[kept].mean()
    weights = 1 / (cdist(centres, centres) + np.diag(np.full(len(values), np.inf)))
    scale = weights.sum() * np.square(values).sum()
    moran = len(values) * (values @ weights @ values) / scale
    geary = (len(values) - 1) * (weights * np.square(values[:, None] - values)).sum() / (2 * scale)
    found = autocorrelation(region_of(mask, spacing, image, kept, backend))
    assert found == pytest.approx([moran, geary], rel=1e-9)


@pytest.mark.parametrize("shape", [(9, 12, 14), (30, 25)])
@pytest.mark.parametrize("seed", range(3))
def test_peaks(shape, seed, backend):
    image = (scene(shape, "float64", seed) * 2).round()  # so that many voxels share the maximum
    image[ragged(shape, seed + 10, 0.02)] = np.nan
    mask = np.pad(ragged([n - 5 for n in shape], seed), (1, 4))
    spacing, finite = spacing_for(mask, seed), np.isfinite(image)
    distances = cdist(np.argwhere(mask & finite) * spacing, np.argwhere(finite) * spacing)
    near = 4 / 3 * math.pi * distances**3 <= 1000
    means, values = near @ image[finite] / near.sum(axis=1), image[mask & finite]
    found = peaks(region_of(mask, spacing, image, backend=backend))
    assert found == pytest.approx([means[values == values.max()].max(), means.max()], rel=1e-12)


def test_peaks_look_just_as_far_as_they_say(backend):
    spacing = (3.0, 0.5, 1.0)
    reach = peak_reach(spacing)
    assert reach == (2, 12, 6)
    mask = np.pad(np.ones((1, 1, 1), bool), [(n + 1, n + 1) for n in reach])
    image = np.pad(np.zeros([2 * n + 1 for n in reach]), 1, constant_values=1e300)
    assert peaks(region_of(mask, spacing, image, backend=backend)) == [0, 0]
    for axis in range(3):
        assert peaks(region_of(mask, spacing, np.roll(image, 1, axis), backend=backend))[0] > 0


def test_what_is_undefined_is_nan(backend):
    block, image = np.ones((3, 4, 5), bool), scene((3, 4, 5))
    emptied = region_of(block, image=image, kept=False, backend=backend)
    flat = region_of(block, image=np.full(block.shape, 0.1), backend=backend)
    voxel = region_of(block[:1, :1, :1], backend=backend)
    assert np.isnan([peaks(emptied), *map(autocorrelation, (emptied, flat, voxel))]).all()
    assert peaks(flat) == pytest.approx([0.1, 0.1])
