"""preset="pyradiomics" against pyradix, which gives PyRadiomics' numbers."""

import csv

import numpy as np
import pytest

import lesionkit as lk
from support.images import DATA, blobs, needs_scans, scene

pyradix = pytest.importorskip("pyradix")

SHAPE, SPACING = (14, 30, 33), (2.5, 0.9, 0.7)
#: Our options, and the same as theirs.
OPTIONS = {
    "defaults": ({}, {}),
    "bin width": ({"bin_width": 7.5}, {"bin_width": 7.5}),
    "bin count": ({"levels": 16}, {"bin_count": 16, "bin_width": None}),
    "range": ({"value_range": (-150, 300)}, {"resegment_range": (-150, 300)}),
    "linear": (
        {"resample": 2, "order": 1},
        {"resampled_pixel_spacing": (2, 2, 2), "interpolator": "linear"},
    ),
}


def theirs(image, mask, spacing, **options):
    def volume(array):
        kinds = {"integer_pixels": array.dtype.kind != "f", "float32_pixels": array.dtype == "f4"}
        return pyradix.Volume(array, spacing, (0, 0, 0), (), **kinds)

    params = pyradix.Params(mode="pyradiomics", minimum_roi_dimensions=1, **options)
    found = pyradix.RadixExtractor("pyradiomics", params).extract(volume(image), volume(mask))
    del found.values["original_gldm_GrayLevelNonUniformityNormalized"]  # not one of the 107
    return {name: value for name, value in found.values.items() if name.startswith("original")}


def assert_same(image, mask, spacing, options=({}, {}), rtol=1e-8):
    ours = lk.radiomics(image, mask, preset="pyradiomics", spacing=spacing, **options[0])
    expected = theirs(image, mask, spacing, **options[1])
    assert len(ours) == 107 and set(ours) == set(expected)
    # A square root of a rounding error, as in Imc2 or a least axis, is about 1e-7.
    wrong = {
        name: (value, expected[name])
        for name, value in ours.items()
        if not np.isclose(value, expected[name], rtol=rtol, atol=2e-7, equal_nan=True)
    }
    assert not wrong


def lesion():
    mask = np.zeros(SHAPE, bool)
    mask[2:-1, 3:-4, :-5] = blobs((11, 23, 28))
    return mask


def scan(shape, dtype, seed=0):
    return (scene(shape, "float64", seed) * 700 - 200).astype(dtype)


@pytest.mark.parametrize("dtype", ["int16", "float64"])
@pytest.mark.parametrize("name", OPTIONS)
def test_each_option(name, dtype):
    assert_same(scan(SHAPE, dtype), lesion(), SPACING, OPTIONS[name])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"outliers": 1.5}, (160079.70066, 106.37865304, 6.9430399267, 3948.328125)),
        (
            {"normalize": "zscore", "normalize_scale": 100},
            (8635.5414622, 4.994399638, 4.8620421396, 3948.328125),
        ),
        ({"slice_axis": 0}, (189404.46907, 59.297722221, 6.3025643006, 3948.328125)),
        ({"slice_axis": 2}, (189404.46907, 102.8306134, 6.0839648559, 3948.328125)),
        ({"resample": 1.3}, (181904.78673, 81.434967201, 6.9997407328, 3813.168125)),
    ],
    ids=str,
)
def test_options_in_which_pyradix_differs(options, expected):
    """These numbers are from PyRadiomics 3.1.0 itself, which needs an older Python."""
    found = lk.radiomics(
        scan(SHAPE, "float64"), lesion(), preset="pyradiomics", spacing=SPACING, **options
    )
    names = ("firstorder_Variance", "glcm_Contrast", "glszm_ZoneEntropy", "shape_MeshVolume")
    np.testing.assert_allclose([found[f"original_{name}"] for name in names], expected, rtol=1e-9)


def ragged(seed):
    """It may have directions with no pair, and voxels with no neighbour."""
    numbers = np.random.default_rng(seed)
    shape = numbers.integers(1, 6, 3) + np.array([0, 1, 1])
    mask = numbers.random(shape) < numbers.choice([0.1, 0.3, 0.9])
    mask[0, 0, :2] = True
    return numbers.integers(0, numbers.choice([1, 30, 200]), np.add(shape, 2)), np.pad(mask, 1)


@pytest.mark.parametrize("seed", range(30))
def test_small_and_ragged_regions(seed):
    families = ["firstorder", "glszm", "gldm", "ngtdm"]
    found = lk.radiomics(*ragged(seed), preset="pyradiomics", spacing=SPACING, families=families)
    expected = theirs(*ragged(seed), SPACING)
    assert found == pytest.approx({name: expected[name] for name in found}, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize(
    ("seed", "expected"),
    {
        0: 2.1654320988,
        3: 2.2916666667,
        9: 12.777777778,
        21: 9.375,
        25: 3.7111111111,
        30: 3.0,
    }.items(),
)
def test_directions_with_no_line_have_no_runs(seed, expected):
    """From PyRadiomics 3.1.0 too. pyradix keeps those directions."""
    found = lk.radiomics(*ragged(seed), preset="pyradiomics", families="glrlm")
    assert found["original_glrlm_GrayLevelNonUniformity"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("axis", range(3))
def test_a_single_slice_has_the_shape_that_it_has_in_a_volume(axis):
    mask = np.expand_dims(blobs((20, 23)), axis)
    alone, inside = (
        lk.radiomics(m, m, preset="pyradiomics", families="shape", spacing=SPACING)
        for m in (mask, np.pad(mask, 2))
    )
    assert alone == inside


def test_label_1_is_the_default_among_several():
    image, labels = scan((8, 12, 12), "int16"), blobs((8, 12, 12)) * (1 + np.arange(12) // 6)
    assert_same(image, labels, SPACING)
    only = lk.radiomics(image, (labels == 1) * 255, preset="pyradiomics", spacing=SPACING)
    assert only == lk.radiomics(image, labels, preset="pyradiomics", spacing=SPACING)


@needs_scans
def test_real_scans():
    with (DATA / "brats/index.csv").open() as file:
        case = list(csv.DictReader(file))[1]
    for paths in (
        ("ibsi/ct/image.nii.gz", "ibsi/ct/mask.nii.gz"),
        (f"brats/{case['image']}", f"brats/{case['mask']}"),
    ):
        image, mask = (lk.read(DATA / path) for path in paths)
        assert_same(image.array, mask.array, image.spacing)


@pytest.mark.parametrize(
    "options",
    [{"filters": "wavelet"}, {"aggregate": "merge"}, {"families": "gldzm"}, {"bin_origin": 0}],
    ids=str,
)
def test_what_would_not_be_its_numbers_is_refused(options):
    with pytest.raises(ValueError, match=r"(?i)pyradiomics"):
        lk.radiomics(np.ones((3, 3, 5)), np.ones((3, 3, 5)), preset="pyradiomics", **options)
