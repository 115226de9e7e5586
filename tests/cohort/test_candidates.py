"""The positions in find.csv."""

from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

import lesionkit as lk
from lesionkit.cohort.candidates import point_in, voxel_at
from support.cohorts import read_rows
from support.commands import lesionkit


def find(*arguments, output):
    lesionkit("find", *arguments, "-m", "flair", "-o", output, "-j", 1)
    return read_rows(output / "find.csv")


def save_brain(path, ndim):
    """With a tumour like a horseshoe, on an oblique grid. In 3-D its centroid lies outside it."""
    z, y, x = np.ogrid[-24:24, -32:32, -28:28]
    brain = (z / 21) ** 2 + (y / 28) ** 2 + (x / 24) ** 2 < 1
    ring = (np.hypot(y, x) - 15) ** 2 + z**2 < 12
    noise = np.random.default_rng(0).normal(100, 5, brain.shape)
    values = brain * (noise + 90 * (ring & (y > -3)))
    image = sitk.GetImageFromArray(values if ndim == 3 else values[24:25])
    image.SetSpacing((3, 2.9, 3.1))
    image.SetOrigin((-80, 12, 40))
    image.SetDirection(Rotation.from_euler("xyz", (0.1, 0.2, 3)).as_matrix().ravel())
    sitk.WriteImage(image, path)
    return image


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_point_picks_its_candidate_and_has_its_place(tmp_path, ndim):
    image = save_brain(tmp_path / "brain.nii.gz", ndim)
    row, *_ = find(tmp_path / "brain.nii.gz", output=tmp_path / "found")
    mask = lk.read_mask(tmp_path / "found/brain_mask.nii.gz").array
    point = np.array(row["point"].split(","), float)
    center = np.array([row[axis] for axis in ("slice", "row", "column") if row.get(axis)], float)
    assert mask[voxel_at(point)]
    assert ndim == 2 or not mask[voxel_at(center)]

    exact = center if mask[voxel_at(center)] else point
    assert point.tolist() == exact.round(1).tolist()
    place = image.TransformContinuousIndexToPhysicalPoint([*exact[::-1], 0][:3])
    spaced, *_ = find(tmp_path / "brain.nii.gz", "--spacing", 3.05, output=tmp_path / "spaced")
    assert [float(row[f"lps_{axis}_mm"]) for axis in "xyz"] == pytest.approx(place, abs=1e-3)
    index = image.TransformPhysicalPointToContinuousIndex(
        [float(spaced[f"lps_{a}_mm"]) for a in "xyz"]
    )
    assert index[: len(point)][::-1] == pytest.approx(
        np.array(spaced["point"].split(","), float), abs=0.051
    )

    find(tmp_path / "brain.nii.gz", "--point", row["point"], output=tmp_path / "picked")
    assert lk.dice(lk.read_mask(tmp_path / "picked/brain_mask.nii.gz").array, mask) > 0.9


def test_images_and_volumes_in_one_table(tmp_path):
    values = sitk.GetArrayFromImage(save_brain(tmp_path / "b.nii.gz", 3))
    lk.write(tmp_path / "a.png", values[24].astype(np.uint8))
    flat, *_, deep = find(tmp_path / "a.png", tmp_path / "b.nii.gz", output=tmp_path / "out")
    assert [name for name in flat if name in ("slice", "row", "column")] == [
        "slice",
        "row",
        "column",
    ]
    assert (flat["point"].count(","), deep["point"].count(",")) == (1, 2)
    assert flat["lps_x_mm"] == "" != deep["lps_x_mm"]


def test_the_point_of_any_shape_lies_in_it():
    random = np.random.default_rng(0)
    for _ in range(100):
        shape = random.integers(2, 9, size=random.integers(2, 4))
        mask = random.random(shape) < 0.3
        mask[tuple(random.integers(shape))] = True
        if mask.ndim == 2 and random.random() < 0.5:
            mask = np.expand_dims(mask, random.integers(3))
        [box] = ndimage.find_objects(mask.astype(int))
        ends = [side.start for side in box] + [side.stop for side in box]
        candidate = SimpleNamespace(mask=mask, center=ndimage.center_of_mass(mask), box=ends)
        assert mask[voxel_at(point_in(candidate).round(1))]
