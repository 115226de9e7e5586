import itertools
import math

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.finding.model import SHIPPED
from support.images import DATA, layouts, needs_scans
from support.lesions import MODALITIES, film, scan, stripped_brain
from support.processes import run_python

every_modality = pytest.mark.parametrize("modality", MODALITIES)


@every_modality
def test_the_lesion_is_found(modality):
    image, truth = scan(modality)
    found = lk.find_tumor(image, modality)
    assert found.mask.dtype == bool
    assert lk.dice(found.mask, truth) > 0.85
    assert np.array_equal(found.mask, found.candidates[0].mask)
    scores = [candidate.score for candidate in found.candidates]
    assert scores == sorted(scores, reverse=True)
    assert 0.5 <= scores[0] <= 1
    assert sum(candidate.mask for candidate in found.candidates).max() == 1


@every_modality
def test_a_healthy_scan_has_no_finding(modality):
    assert not lk.find_tumor(scan(modality, lesion=False)[0], modality).mask.any()


@every_modality
def test_blanks_and_noise_have_no_candidates(modality):
    shape, random = scan(modality)[0].shape, np.random.default_rng(0)
    noise = random.standard_normal(shape)
    blanks = [np.zeros(shape, np.uint8), np.full(shape, 700, np.int16), np.full(shape, np.nan)]
    for image in [*blanks, noise, random.random(shape), lk.gaussian_filter(noise, 4)]:
        found = lk.find_tumor(image, modality)
        assert (found.candidates, found.mask.any(), found.mask.shape) == ([], False, shape)


@every_modality
def test_the_intensity_scale_does_not_matter(modality):
    image = scan(modality)[0]
    expected, unit = lk.find_tumor(image, modality).mask, image / image.max()
    for variant in [
        (unit * 255).round().astype(np.uint8),
        (unit * 65535).astype(np.uint16),
        (unit * 3000 - 1024).astype(np.int16),
        (unit * 1e-3).astype(np.float32),
        unit * 1e300,
        unit * 1e-300,
    ]:
        assert lk.dice(lk.find_tumor(variant, modality).mask, expected) > 0.98


@every_modality
def test_the_resolution_does_not_matter(modality):
    image = scan(modality)[0]
    expected = lk.find_tumor(image, modality, spacing=240 / max(image.shape))
    finer = image.repeat(3, axis=-1)
    spacing = np.array([*[1] * (image.ndim - 1), 1 / 3]) * 240 / max(image.shape)
    found = lk.find_tumor(finer, modality, spacing=spacing)
    assert lk.dice(found.mask[..., 1::3], expected.mask) > 0.95
    assert found.candidates[0].size == pytest.approx(expected.candidates[0].size, rel=0.1)


@every_modality
def test_the_layout_does_not_matter(modality):
    image = scan(modality)[0]
    expected = lk.find_tumor(image, modality).mask
    for name, variant in layouts(image).items():
        assert np.array_equal(lk.find_tumor(variant, modality).mask, expected), name


@every_modality
def test_nan_and_infinity_are_background(modality):
    image, truth = scan(modality)
    spoiled = image.astype(np.float32)
    spoiled[..., :2, -3:], spoiled[..., -1, -1] = np.nan, np.inf
    assert lk.dice(lk.find_tumor(spoiled, modality).mask, truth) > 0.85


@every_modality
@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (9, 9), (16, 40), (1, 40, 40), (30, 2, 30)])
def test_tiny_images_get_a_result(modality, shape):
    if modality == "mammogram":
        shape = shape[-2:]
    image = lk.phantom(shape).image
    middle = [side // 2 for side in shape]
    for hint in ({}, {"point": middle}, {"box": (*[0] * len(shape), *shape)}):
        assert lk.find_tumor(image, modality, **hint).mask.shape == shape


@every_modality
def test_a_candidate_is_measured_in_the_units_of_the_spacing(modality):
    image = scan(modality)[0]
    step = 240 / max(image.shape)
    best = lk.find_tumor(lk.Image(image, (step,) * image.ndim), modality).candidates[0]
    measures = lk.regions(best.mask)
    assert (best.unit, best.box) == ("mm", tuple(measures["box"][0]))
    assert best.size == pytest.approx(best.mask.sum() * step**image.ndim)
    assert np.multiply(best.center, step) == pytest.approx(measures["centroid"][0])
    assert (best.size, best.size_unit) == (
        pytest.approx(measures["size"][0]),
        measures["size_unit"][0],
    )
    radius = best.diameter / 2
    assert best.size == pytest.approx(math.pi * radius**2 * (4 / 3 * radius) ** (image.ndim - 2))
    bare = lk.find_tumor(image, modality).candidates[0]
    assert (bare.unit, bare.size) == ("px", bare.mask.sum())


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_volume_is_turned_upright_by_its_geometry(order):
    image = scan("flair")[0]
    spacing = np.array([4, 3, 2.8])
    expected = lk.find_tumor(image, "flair", spacing=spacing)
    steps = np.diag(spacing * [1, -1, 1])[::-1, order[::-1]]
    geometry = lk.Geometry.from_steps(np.zeros(3), steps)
    stored = lk.Image(image[:, ::-1].transpose(order), geometry.spacing[::-1], geometry)
    found = lk.find_tumor(stored, "flair")
    assert np.array_equal(found.mask, expected.mask[:, ::-1].transpose(order))
    best = found.candidates[0]
    for hint in ({"point": best.center}, {"box": best.box}):
        assert lk.dice(lk.find_tumor(stored, "flair", **hint).mask, found.mask) > 0.95


def test_a_slice_is_turned_upright_by_its_geometry():
    image = scan("t1ce")[0]
    # A coronal slice whose columns run towards the top of the head, and rows towards its left.
    geometry = lk.Geometry.from_steps(np.zeros(3), np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]))
    found = lk.find_tumor(lk.Image(image[::-1].T, (1, 1), geometry), "t1ce")
    assert np.array_equal(found.mask, lk.find_tumor(image, "t1ce").mask[::-1].T)


@pytest.mark.parametrize("axis", range(3))
def test_a_volume_of_one_slice_in_any_plane(axis):
    image, truth = (np.expand_dims(array, axis) for array in scan("t1ce"))
    placed = lk.Image(image, (1, 1, 1), lk.Geometry.from_steps(np.zeros(3), np.diag([1, 1, -1])))
    for given in (image, placed):
        assert lk.dice(lk.find_tumor(given, "t1ce").mask, truth) > 0.85


def test_t1ce_joins_the_slices_of_a_volume():
    head = lk.phantom((20, 128, 128), seed=2)
    found = lk.find_tumor(head.image, "t1ce", spacing=(10, 1.8, 1.8))
    assert lk.dice(found.mask, head.lesion) > 0.8
    clicked = lk.find_tumor(head.image, "t1ce", point=found.candidates[0].center)
    assert lk.dice(clicked.mask, head.lesion) > 0.8


def test_flair_takes_a_slice():
    image, truth = stripped_brain((160, 160))
    assert lk.dice(lk.find_tumor(image, "flair").mask, truth) > 0.9


def test_flair_takes_thick_slices_without_a_spacing():
    image, truth = stripped_brain((22, 160, 160))
    assert lk.dice(lk.find_tumor(image, "flair").mask, truth) > 0.95


def test_flair_finds_a_faint_lesion():
    healthy, truth = scan("flair", lesion=False)[0], scan("flair")[1]
    image = np.where(truth, 1.2 * np.median(healthy[healthy > 0]), healthy)
    assert lk.dice(lk.find_tumor(image, "flair").mask, truth) > 0.75


def test_flair_takes_a_brain_that_was_standardised_on_its_own():
    image, truth = scan("flair")
    brain = image[image > 0]
    standardised = np.where(image > 0, (image - brain.mean()) / brain.std(), 0)
    assert lk.dice(lk.find_tumor(standardised, "flair").mask, truth) > 0.85


def test_flair_is_not_misled_by_shading():
    image, truth = scan("flair")
    shaded = image * np.linspace(0.6, 1.4, image.shape[1])[:, None]
    assert lk.dice(lk.find_tumor(shaded, "flair").mask, truth) > 0.85
    healthy = scan("flair", lesion=False)[0] * np.linspace(0.6, 1.4, image.shape[1])[:, None]
    assert not lk.find_tumor(healthy, "flair").mask.any()


def test_flair_finds_a_lesion_on_the_midline():
    z, y, x = np.ogrid[-24:24, -48:24, -35.5:36]
    truth = z**2 + y**2 + x**2 < 36
    image = np.where(truth, 800, scan("flair", lesion=False)[0])
    assert lk.dice(lk.find_tumor(image, "flair").mask, truth) > 0.85


def test_flair_includes_a_dark_centre_and_a_second_lesion():
    image, truth = scan("flair")
    image = np.maximum(image, image[..., ::-1]) * ~lk.erode(truth, 3.5)
    found = lk.find_tumor(image, "flair")
    assert found.mask[lk.erode(truth, 3.5)].mean() == 1
    assert lk.dice(found.mask, truth | truth[..., ::-1]) > 0.9


@pytest.mark.parametrize("facing", [1, -1])
def test_labels_and_muscle_are_no_candidates(facing):
    image, mass, muscle, tag = (array[:, ::facing] for array in film())
    found = lk.find_tumor(image, "mammogram")
    assert lk.dice(found.mask, mass) > 0.85
    assert not any(candidate.mask[muscle | tag].any() for candidate in found.candidates)


def test_colour_is_turned_grey():
    image = scan("mammogram")[0]
    found = lk.find_tumor(np.stack([image] * 3, axis=-1), "mammogram")
    assert np.array_equal(found.mask, lk.find_tumor(image, "mammogram").mask)


def test_a_tensor_gives_tensors():
    torch = pytest.importorskip("torch")
    image = scan("mammogram")[0]
    found = lk.find_tumor(torch.tensor(image), "mammogram")
    assert isinstance(found.candidates[0].mask, torch.Tensor)
    assert torch.equal(found.mask, torch.from_numpy(lk.find_tumor(image, "mammogram").mask))


@every_modality
def test_plot_marks_the_candidates_of_a_slice(modality):
    image = scan(modality)[0]
    found = lk.find_tumor(image, modality)
    ax = found.plot()
    assert ax.images[0].get_array().shape == (*image.shape[-2:], 3)
    assert len(ax.texts) == (len(found.candidates) if image.ndim == 2 else 0)


def test_it_needs_only_numpy_and_loads_on_first_use():
    code = """
        import sys
        import lesionkit as lk
        print("lesionkit.finding.model" in sys.modules)
        print(lk.find_tumor(lk.phantom().image, "t1ce").mask.any())
        print({"torch", "scipy", "sklearn", "cv2"} & set(sys.modules))
    """
    assert run_python(code).stdout.split() == ["False", "True", "set()"]


@pytest.mark.parametrize(
    ("shape", "modality", "options", "error", "message"),
    [
        ((40, 40), "ct", {}, ValueError, "modality must be one of 't1ce'"),
        ((40,), "t1ce", {}, ValueError, "2-D image or a 3-D volume"),
        ((9, 40, 40), "mammogram", {}, ValueError, "must be 2-D"),
        ((40, 40), "t1ce", {"spacing": -1}, ValueError, "spacing must be greater"),
        ((40, 40), "t1ce", {"point": (40, 3)}, ValueError, "point .* outside the image"),
        ((40, 40), "t1ce", {"point": (1, 2, 3)}, ValueError, r"point must be \(row, column\)"),
        ((40, 40), "t1ce", {"point": (np.nan, 3)}, ValueError, "point must be a finite"),
        ((40, 40), "t1ce", {"point": ("a", 3)}, TypeError, "point must be a number"),
        ((40, 40), "t1ce", {"box": (5, 5, 3, 9)}, ValueError, "box .* holds no pixel"),
        ((40, 40), "t1ce", {"box": (50, 5, 60, 9)}, ValueError, "box .* holds no pixel"),
        ((40, 40), "t1ce", {"box": 5}, ValueError, r"box must be \(start row"),
        ((40, 40), "t1ce", {"box": (1, 1, 5, 5), "point": (2, 2)}, ValueError, "not both"),
        ((40, 40), "flair", {"model": SHIPPED}, ValueError, "only t1ce"),
        ((40, 40), None, {}, ValueError, "modality must be one of"),
        ((40, 40), "t1ce", {"model": 3}, TypeError, "model must be the path"),
    ],
)
def test_bad_arguments_are_named(shape, modality, options, error, message):
    with pytest.raises(error, match=message):
        lk.find_tumor(np.zeros(shape), modality, **options)


@needs_scans
def test_slices_as_published():
    """The shipped model was trained on these at half size: this checks the path, not accuracy."""
    paths = sorted(DATA.glob("figshare/original/*.mat"))
    scores = [lk.dice(lk.find_tumor(lk.read(p), "t1ce").mask, lk.read_mask(p)) for p in paths]
    assert np.mean(scores) > 0.75


@needs_scans
def test_a_real_flair_volume():
    stem = DATA / "brats/Brats18_2013_20_1/Brats18_2013_20_1"
    found = lk.find_tumor(lk.read(f"{stem}_flair.nii.gz"), "flair")
    assert lk.dice(found.mask, lk.read_mask(f"{stem}_seg.nii.gz").array) > 0.88


@needs_scans
def test_a_real_mass():
    found = lk.find_tumor(lk.read(DATA / "mias/images/mdb028.png"), "mammogram")
    assert found.mask[(1024 - 314) // 2, 338 // 2]
