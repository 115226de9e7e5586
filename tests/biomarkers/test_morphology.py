"""The morphological features against the IBSI's values, other libraries and known solids."""

import csv
import itertools
import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from skimage import measure

import lesionkit as lk
from lesionkit.biomarkers import morphology
from lesionkit.biomarkers.autocorrelation import autocorrelation
from lesionkit.biomarkers.families import TAGS
from lesionkit.biomarkers.surroundings import peaks
from lesionkit.core.backends import CPU, REFERENCE
from lesionkit.reference.shapes.measures import ShapeColumn
from support.images import DATA, needs_scans, scene
from support.shapes import MASKS, brick, ellipsoid, ragged, region_of, spacing_for

SOLIDS = [name for name, mask in MASKS.items() if mask.ndim == 3]
PLANES = [name for name, mask in MASKS.items() if mask.ndim == 2]


def features_of(mask, *args, **options):
    values = morphology.features(region_of(mask, *args, **options))
    return dict(zip(morphology.names(mask.ndim), values, strict=True))


def undefined(features):
    return {name.removeprefix("morph_") for name, value in features.items() if math.isnan(value)}


def mesh_of(mask, spacing):
    vertices, faces, *_ = measure.marching_cubes(np.pad(mask, 1), 0.5, method="lorensen")
    return vertices.astype(float) * spacing, faces


@needs_scans
@pytest.mark.parametrize(
    ("scan", "table", "delimiter", "limits"),
    [
        ("phantom.nii.gz", "reference_values.csv", ";", (1, 6)),
        ("ct/image.nii.gz", "ct/configuration_A.csv", ",", (-500, 400)),
    ],
)
def test_the_ibsi_values(scan, table, delimiter, limits):
    path = DATA / "ibsi" / scan
    image = lk.read(path)
    values, mask = np.asarray(image), np.asarray(lk.read(path.with_name("mask.nii.gz"))) > 0
    kept = (values >= limits[0]) & (values <= limits[1])
    region = region_of(mask, image.spacing, values.astype(float), kept)
    names = morphology.names(3) + TAGS["autocorrelation"] + TAGS["local_intensity"]
    found = morphology.features(region) + autocorrelation(region) + peaks(region)
    with (DATA / "ibsi" / table).open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file, delimiter=delimiter) if row["tag"] in names]
    assert tuple(row["tag"] for row in rows) == names
    for row, value in zip(rows, found, strict=True):
        if not row["tag"].endswith(("ombb", "mvee")):
            error = float(f"{value:.3g}") - float(row["reference value"])
            assert abs(error) <= float(row["tolerance"]), row["tag"]


@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_against_other_libraries(name):
    mask = MASKS[name]
    spacing, image = spacing_for(mask, 1), scene(mask.shape, "float64") + 1
    kept = ragged(mask.shape, 5, 0.8) | (mask.sum() < 9)
    ours = features_of(mask, spacing, image, kept, REFERENCE)
    volume, area = ours["morph_volume"], ours["morph_area_mesh"]
    vertices, _ = mesh_of(mask, spacing)
    hull, sides = ConvexHull(vertices), np.ptp(vertices, axis=0)
    centres = np.argwhere(mask) * spacing
    centre_of_mass = np.average(np.argwhere(mask & kept) * spacing, 0, image[mask & kept])
    expected = {
        "morph_com": math.dist(centre_of_mass, centres.mean(axis=0)),
        "morph_diam": pdist(vertices[hull.vertices]).max(),
        "morph_vol_dens_conv_hull": volume / hull.volume,
        "morph_area_dens_conv_hull": area / hull.area,
        "morph_vol_dens_aabb": volume / sides.prod(),
        "morph_area_dens_aabb": area / (2 * sides @ np.roll(sides, 1)),
        "morph_integ_int": volume * image[mask & kept].mean(),
    }
    if len(centres) > 1:
        expected["morph_pca_maj_axis"] = 4 * np.linalg.eigvalsh(np.cov(centres.T))[-1] ** 0.5
    assert {name: ours[name] for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_every_pattern_has_the_area_and_volume_of_the_classic_mesh():
    for pattern in range(1, 256):
        mask = (pattern >> np.arange(8) & 1).astype(bool).reshape(2, 2, 2)
        vertices, faces = mesh_of(mask, (1.3, 0.7, 2.1))
        corners = vertices[faces]
        expected = abs(np.linalg.det(corners).sum()) / 6, measure.mesh_surface_area(vertices, faces)
        ours = features_of(mask, (1.3, 0.7, 2.1))
        assert (ours["morph_volume"], ours["morph_area_mesh"]) == pytest.approx(expected), pattern


def test_the_order_and_direction_of_the_axes_change_nothing_but_the_search_for_a_box():
    mask, spacing = ragged((7, 8, 9), 0, 0.5), (0.6, 1.0, 2.5)
    expected = {name: v for name, v in features_of(mask, spacing).items() if "ombb" not in name}
    for order, flipped in itertools.product(itertools.permutations(range(3)), [(), 0, (1, 2)]):
        turned = np.flip(mask, flipped).transpose(order)
        found = features_of(turned, tuple(spacing[axis] for axis in order))
        assert {name: found[name] for name in expected} == pytest.approx(expected, 1e-6, 1e-12)


@pytest.mark.parametrize("name", PLANES)
def test_a_plane_against_other_libraries(name):
    mask, spacing = MASKS[name], (0.7, 1.9)
    outlines = [line * spacing for line in measure.find_contours(np.pad(mask, 1), 0.5)]
    area = abs(sum(y[1:] @ x[:-1] - y[:-1] @ x[1:] for y, x in map(np.transpose, outlines))) / 2
    perimeter = sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in outlines)
    hull = ConvexHull(np.concatenate(outlines))
    expected = {
        "morph_diam": pdist(hull.points[hull.vertices]).max(),
        "morph_2d_area": area,
        "morph_2d_area_approx": mask.sum() * 0.7 * 1.9,
        "morph_2d_perimeter": perimeter,
        "morph_2d_circularity": 2 * math.sqrt(math.pi * area) / perimeter,
        "morph_2d_solidity": area / hull.volume,
    }
    ours = features_of(mask, spacing, backend=REFERENCE)
    assert {name: ours[name] for name in expected} == pytest.approx(expected, rel=1e-12)


def test_a_plane_is_given_no_thickness():
    found = features_of(np.ones((3, 7), bool), (2.0, 1.0))
    planar = {"com", "diam", "pca_maj_axis", "pca_min_axis", "pca_elongation"}
    assert (
        undefined(found) == {name.removeprefix("morph_") for name in morphology.names(3)} - planar
    )
    assert found["morph_pca_elongation"] == pytest.approx(math.sqrt((8 / 3) / 4))


@pytest.mark.parametrize("backend", [REFERENCE, CPU])
def test_what_is_undefined_is_nan(backend):
    flat = {"vol_dens_aee", "area_dens_aee"}
    axes = {
        f"pca_{part}" for part in ("maj_axis", "min_axis", "least_axis", "elongation", "flatness")
    }
    assert undefined(features_of(MASKS["voxel"], backend=backend)) == flat | axes
    for name in ("line along z", "diagonal", "oblique sheet"):
        found = features_of(MASKS[name], (0.3, 0.7, 1.1), backend=backend)
        assert (undefined(found), found["morph_pca_least_axis"]) == (flat, 0)
    block = MASKS["block"]
    assert undefined(features_of(block, kept=False, backend=backend)) == {"com", "integ_int"}
    assert undefined(features_of(block, image=np.zeros(block.shape), backend=backend)) == {"com"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("half_sides", [(9, 9, 9), (16, 10, 2), (18, 3, 2)])
def test_the_box_of_a_turned_brick_is_no_larger_than_one_along_its_sides(half_sides, seed):
    turn = Rotation.random(random_state=seed).as_matrix()
    mask = brick(half_sides, turn)
    vertices, _ = mesh_of(mask, 1)
    sides = morphology.measure(region_of(mask), enclose=True)[1][ShapeColumn.BOX :][:3]
    along_sides = np.ptp(vertices @ turn.T, axis=0)
    assert ConvexHull(vertices).volume < np.prod(sides) < 1.001 * along_sides.prod()
    np.testing.assert_allclose(sides, along_sides, atol=0.3)


@pytest.mark.parametrize("name", ["ball", "blobs", "islands", "oblique sheet"])
def test_no_box_at_a_random_angle_is_smaller(name):
    vertices, _ = mesh_of(MASKS[name], 1)
    corners = vertices[ConvexHull(vertices).vertices]
    turns = Rotation.random(3000, random_state=0).as_matrix()
    found = features_of(MASKS[name])
    volume = found["morph_volume"] / found["morph_vol_dens_ombb"]
    assert volume <= np.ptp(turns @ corners.T, axis=2).prod(axis=1).min()


def test_the_least_ellipsoid_of_one_voxel_is_the_one_inside_it():
    _, shape = morphology.measure(region_of(MASKS["voxel"], (2.0, 6.0, 4.0)), enclose=True)
    assert shape[ShapeColumn.ELLIPSOID :] == pytest.approx([3, 2, 1], rel=1e-9)


@pytest.mark.parametrize("name", ["block", "blobs", "islands", "diagonal"])
def test_the_least_ellipsoid_against_a_general_optimiser(name):
    vertices, _ = mesh_of(MASKS[name], (1.0, 2.0, 0.5))
    corners = vertices[ConvexHull(vertices).vertices]
    corners -= corners.mean(axis=0)
    scale = np.abs(corners).max(axis=0)

    def room(form):
        """The ellipsoid is where `matrix @ point + shift` is no longer than 1."""
        matrix = np.diag(np.exp(form[:3]))
        matrix[np.triu_indices(3, 1)] = form[3:6]
        return 1 - np.square(corners / scale @ matrix.T + form[6:]).sum(axis=1)

    bounds = {"type": "ineq", "fun": room}
    best = minimize(lambda form: -form[:3].sum(), np.zeros(9), constraints=bounds, tol=1e-11)
    found = features_of(MASKS[name], (1.0, 2.0, 0.5), backend=REFERENCE)
    volume = found["morph_volume"] / found["morph_vol_dens_mvee"]
    assert volume == pytest.approx(4 / 3 * math.pi * math.exp(best.fun) * scale.prod(), rel=1e-7)


def test_a_large_ellipsoid_fills_the_ellipsoids_around_it():
    found = features_of(ellipsoid((30, 24, 18), Rotation.random(random_state=0).as_matrix()))
    assert found["morph_vol_dens_mvee"] == pytest.approx(0.95, abs=0.02)
    # Along an axis of a solid ellipsoid, the variance is a fifth of the squared semi-axis.
    assert found["morph_vol_dens_aee"] == pytest.approx((5 / 4) ** 1.5, rel=0.005)
    assert found["morph_pca_flatness"] == pytest.approx(18 / 30, rel=0.005)
