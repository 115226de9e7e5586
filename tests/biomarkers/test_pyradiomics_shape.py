"""PyRadiomics' shape features, against pyradix where that is installed."""

import math

import numpy as np
import pytest

from lesionkit.biomarkers.pyradiomics_shape import pyradiomics_features
from lesionkit.core.backends import CPU, REFERENCE
from support.shapes import MASKS, ragged, region_of, spacing_for


def from_pyradix(mask, spacing):
    engine = pytest.importorskip("pyradix._radix")
    mask = np.pad(mask, 1)
    found = engine.extract_features(
        np.ones(mask.shape), mask, spacing, "pyradiomics", 25.0, feature_classes=[("shape", [])]
    )
    return {name.removeprefix("original_shape_"): value for name, value in found.items()}


def test_solids_against_pyradix():
    patterns = [(pattern >> np.arange(8) & 1).reshape(2, 2, 2) > 0 for pattern in range(256)]
    masks = [*patterns, *MASKS.values(), *(ragged((9, 10, 11), seed) for seed in range(20))]
    for seed, mask in enumerate(masks):
        if mask.ndim == 3 and mask.sum() > 1:
            expected = from_pyradix(mask, spacing_for(mask, seed))
            found = pyradiomics_features(region_of(mask, spacing_for(mask, seed)))
            assert list(found) == list(expected)
            # An axis of length 0 is there the square root of a rounding error.
            expected |= {k: 0 for k, value in expected.items() if value < 1e-6}
            assert found == pytest.approx(expected, rel=1e-9), seed


@pytest.mark.parametrize("backend", [REFERENCE, CPU])
def test_a_ragged_solid_keeps_the_values_that_pyradix_gave(backend):
    mask = np.arange(120).reshape(4, 5, 6) ** 3 % 11 < 6
    found = pyradiomics_features(region_of(mask, (2.5, 0.8, 1.1), backend=backend))
    assert found == pytest.approx(
        {
            "Elongation": 0.67958164448,
            "Flatness": 0.40184590743,
            "LeastAxisLength": 4.4928606756,
            "MajorAxisLength": 11.18055601,
            "Maximum2DDiameterColumn": 11.412712211,
            "Maximum2DDiameterRow": 10.499523799,
            "Maximum2DDiameterSlice": 7.3348483284,
            "Maximum3DDiameter": 11.852847759,
            "MeshVolume": 105.50833333,
            "MinorAxisLength": 7.5981006397,
            "Sphericity": 0.33812936679,
            "SurfaceArea": 319.3442311,
            "SurfaceVolumeRatio": 3.0267204591,
            "VoxelVolume": 145.2,
        },
        rel=1e-9,
    )


@pytest.mark.parametrize("backend", [REFERENCE, CPU])
def test_a_rectangle(backend):
    """pyradix is no oracle here: it follows the pixels' edges, where PyRadiomics cuts corners."""
    found = pyradiomics_features(region_of(np.ones((3, 5), bool), (4.0, 3.0), backend=backend))
    area, perimeter = (15 - 4 / 8) * 12, 2 * (2 * 4 + 4 * 3) + 4 * 2.5
    major, minor = 4 * 3 * math.sqrt(2), 4 * 4 * math.sqrt(2 / 3)
    assert found == pytest.approx(
        {
            "Elongation": minor / major,
            "MajorAxisLength": major,
            "MaximumDiameter": math.hypot(2 * 4, 5 * 3),
            "MeshSurface": area,
            "MinorAxisLength": minor,
            "Perimeter": perimeter,
            "PerimeterSurfaceRatio": perimeter / area,
            "PixelSurface": 15 * 12,
            "Sphericity": 2 * math.sqrt(math.pi * area) / perimeter,
        }
    )


def test_one_voxel_has_no_elongation():
    found = pyradiomics_features(region_of(MASKS["voxel"]))
    assert [name for name, value in found.items() if math.isnan(value)] == [
        "Elongation",
        "Flatness",
    ]
