"""What holds for every format."""

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import lesionkit as lk
from lesionkit.core.images import grid_of
from lesionkit.io import UnreadableFileError
from support.images import DTYPES, scene
from support.processes import run_python

VOLUME_FORMATS = [".nii", ".nii.gz", ".nrrd", ".mha"]
LOSSLESS = [*VOLUME_FORMATS, ".npy", ".mat", ".tif"]


def oblique_scan(path, shape=(5, 6, 7)):
    image = sitk.GetImageFromArray(scene(shape, "int16"))
    image.SetSpacing((0.5, 0.75, 3))
    image.SetOrigin((-12.5, 40, 7))
    image.SetDirection(Rotation.from_euler("xyz", [10, 20, 130], degrees=True).as_matrix().ravel())
    sitk.WriteImage(image, path)
    return image


@pytest.mark.parametrize("suffix", LOSSLESS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(6, 7), (5, 6, 7)])
def test_values_survive_a_round_trip(tmp_path, suffix, dtype, shape):
    array = scene(shape, dtype)
    if array.dtype.kind == "f":
        array[0, 0], array[1, 1] = np.nan, np.inf
    lk.write(tmp_path / f"é {suffix.upper()}", np.asfortranarray(array))
    image = lk.read(tmp_path / f"é {suffix.upper()}")
    np.testing.assert_array_equal(np.asarray(image), array, strict=True)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("a.png", np.full((2, 2), 0.5), "would change"),
        ("a.png", np.full((2, 2), -1), "would change"),
        ("a.jpg", np.full((2, 2), 300), "would change"),
        ("a.png", np.zeros((5, 5, 5)), "cannot hold shape"),
        ("a.gif", np.zeros((2, 2)), "must end in"),
        ("a.nii", np.zeros(3), "image or a volume"),
    ],
)
def test_a_lossy_write_is_refused_and_keeps_the_old_file(tmp_path, name, array, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        lk.write(tmp_path / name, array)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("source", VOLUME_FORMATS)
@pytest.mark.parametrize("target", VOLUME_FORMATS)
@pytest.mark.parametrize("depth", [1, 5])
def test_a_result_overlays_its_source(tmp_path, source, target, depth):
    original = oblique_scan(tmp_path / f"in{source}", (depth, 6, 7))
    image = lk.read(tmp_path / f"in{source}")
    assert image.spacing == pytest.approx((3, 0.75, 0.5)[-image.ndim :])
    lk.write(tmp_path / f"out{target}", image.array > 0, like=image)
    written = sitk.ReadImage(tmp_path / f"out{target}")
    for getter in ("GetSize", "GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(written, getter)() == pytest.approx(getattr(original, getter)(), abs=1e-5)
    assert (
        lk.dice(
            lk.read_mask(tmp_path / f"out{target}"), lk.Image(image.array > 0, None, image.geometry)
        )
        == 1
    )


def test_a_mask_on_another_grid_is_refused(tmp_path):
    scan = oblique_scan(tmp_path / "image.nrrd")
    scan.SetOrigin(np.add(scan.GetOrigin(), 1e-5))
    sitk.WriteImage(scan, tmp_path / "near.nrrd")
    sitk.WriteImage(sitk.Flip(scan, [True, False, False]), tmp_path / "flipped.nrrd")
    image = lk.read(tmp_path / "image.nrrd")
    assert lk.otsu(image, mask=lk.read_mask(tmp_path / "near.nrrd")) == lk.otsu(
        image.array, mask=image.array
    )
    assert lk.dice(image, lk.read_mask(tmp_path / "flipped.nrrd"), label=int(image[1, 2, 3])) == 1
    scan.SetOrigin(np.add(scan.GetOrigin(), 1))
    sitk.WriteImage(scan, tmp_path / "moved.nrrd")
    with pytest.raises(
        ValueError, match=r"(?s)resample\(mask, like=image\).*image: .*mask: .*origin"
    ):
        lk.otsu(image, mask=lk.read_mask(tmp_path / "moved.nrrd"))


@pytest.mark.parametrize("suffix", [*LOSSLESS, ".png", ".pgm", ".jpg", ".bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6, 0.95])
def test_a_truncated_file_is_an_error(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    lk.write(path, scene((6, 40, 50) if suffix in LOSSLESS else (80, 90)))
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(UnreadableFileError, match=f"cannot read .*a{suffix}: ."):
        lk.read(path)


def test_missing_unknown_and_pickled_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        lk.read(tmp_path / "gone.png")
    (tmp_path / "notes").write_text("hello")
    with pytest.raises(UnreadableFileError, match="not DICOM"):
        lk.read(tmp_path / "notes")
    np.save(tmp_path / "a.npy", np.array([[{}]]))
    with pytest.raises(UnreadableFileError, match="no plain array"):
        lk.read(tmp_path / "a.npy")


def test_an_image_on_another_grid_is_not_written_like_this_one(tmp_path):
    upright, mirrored = (
        lk.Image(
            scene((3, 4, 5)), (1, 1, 1), lk.Geometry.from_steps(np.zeros(3), np.diag([x, 1, 1]))
        )
        for x in (1, -1)
    )
    with pytest.raises(ValueError, match=r"different grids.*call lesionkit\.resample"):
        lk.write(tmp_path / "a.nii", mirrored, like=upright)


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd"])
def test_a_corrected_spacing_is_written(tmp_path, name):
    lk.write(tmp_path / name, lk.Image(scene((3, 4, 5)), (1, 1, 1)))
    lk.write(tmp_path / name, lk.Image(lk.read(tmp_path / name), spacing=(4, 2, 0.5)))
    assert lk.read(tmp_path / name).spacing == (4, 2, 0.5)


@pytest.mark.parametrize("suffix", [*VOLUME_FORMATS, ".tif"])
@pytest.mark.parametrize("shape", [(6, 7), (5, 6, 7), (2, 5, 6, 7)])
def test_no_spacing_is_invented(tmp_path, suffix, shape):
    array = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    lk.write(tmp_path / f"a{suffix}", array)
    image = lk.read(tmp_path / f"a{suffix}")
    assert (image.spacing, image.geometry) == (None, None)
    np.testing.assert_array_equal(image.array, array, strict=True)
    other = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"a{suffix}"))
    assert sorted(other.ravel()) == sorted(array.ravel())


@pytest.mark.parametrize("suffix", [*VOLUME_FORMATS, ".tif"])
@pytest.mark.parametrize("shape", [(20, 21, 3), (2, 20, 21, 4)])
def test_colour_survives_a_round_trip(tmp_path, suffix, shape):
    array = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    spacing = (3, 0.5, 0.25)[1 - len(shape) :]
    lk.write(tmp_path / f"a{suffix}", lk.Image(array, spacing, color=True))
    image = lk.read(tmp_path / f"a{suffix}")
    assert (image.color, image.spacing) == (True, spacing)
    np.testing.assert_array_equal(image.array, array, strict=True)
    other = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"a{suffix}"))
    np.testing.assert_array_equal(other, array)


@given(
    suffix=st.sampled_from(VOLUME_FORMATS),
    shape=st.sampled_from([(4, 5), (3, 4, 5), (2, 3, 4, 5)]),
    has_channels=st.booleans(),
    shear=st.sampled_from([0, 0.001, 0.05, 0.6]),
    seed=st.integers(0, 1000),
)
def test_any_grid_survives_a_round_trip(tmp_path_factory, suffix, shape, has_channels, shear, seed):
    random = np.random.default_rng(seed)
    slant = np.eye(3) + np.triu(random.uniform(-shear, shear, (3, 3)), 1)
    sizes = random.uniform(0.1, 6, 3) * random.choice([-1, 1], 3)
    steps = Rotation.from_quat(random.normal(size=4)).as_matrix() @ slant * sizes
    geometry = lk.Geometry.from_steps(random.uniform(-200, 200, 3), steps)
    image = lk.Image(random.integers(0, 99, shape), geometry=geometry)
    if has_channels and image.ndim < 4:
        image = np.stack([image, image + 1])
    path = tmp_path_factory.getbasetemp() / f"grid{suffix}"
    lk.write(path, image)
    back = lk.read(path)
    np.testing.assert_array_equal(back.array, image.array, strict=True)
    assert grid_of(back).axes == grid_of(image).axes
    np.testing.assert_allclose(back.geometry.steps(), steps, atol=1e-5)
    np.testing.assert_allclose(back.geometry.origin, geometry.origin, atol=1e-4)
    assert sitk.ReadImage(path).GetOrigin()[:3] == pytest.approx(geometry.origin, abs=1e-4)


@pytest.mark.parametrize("suffix", [".hdr", ".nhdr", ".mhd", ".mgz", ".mnc"])
def test_a_format_that_is_only_read_is_not_written(tmp_path, suffix):
    with pytest.raises(ValueError, match="must end in"):
        lk.write(tmp_path / f"a{suffix}", np.zeros((3, 4)))


def test_only_the_library_that_a_file_needs_is_imported(tmp_path):
    suffixes = [".npy", ".mha", ".pgm", ".nrrd", ".png", ".tif", ".jpg", ".nii.gz"]
    for suffix in suffixes:
        lk.write(tmp_path / f"a{suffix}", scene((6, 7)))
    code = """
        import sys
        import lesionkit as lk
        left = {"SimpleITK", "cv2", "PIL", "nibabel", "nrrd", "tifffile", "imagecodecs", "h5py"}
        for path in sys.argv[1:]:
            lk.read(path)
            print(*left & set(sys.modules))
            left -= set(sys.modules)
    """
    lines = run_python(code, *(tmp_path / f"a{suffix}" for suffix in suffixes)).stdout.splitlines()
    assert lines == ["", "", "", "nrrd", "imagecodecs", "tifffile", "PIL", ""]
