import gzip
import struct

import cv2
import h5py
import nibabel
import numpy as np
import pytest
import scipy.io
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.images import DATA, DTYPES, needs_scans, scene, with_channels

VOLUME_FORMATS = [".nii", ".nii.gz", ".nrrd", ".mha"]
LOSSLESS = [*VOLUME_FORMATS, ".npy", ".mat", ".tif"]


def oblique_scan(path, shape=(5, 6, 7)):
    image = sitk.GetImageFromArray(scene(shape, "int16"))
    image.SetSpacing((0.5, 0.75, 3))
    image.SetOrigin((-12.5, 40, 7))
    image.SetDirection(Rotation.from_euler("xyz", [10, 20, 130], degrees=True).as_matrix().ravel())
    sitk.WriteImage(image, path)
    return image


def save_v73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = array.T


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


@pytest.mark.parametrize("suffix", [".png", ".pgm"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_pictures(tmp_path, suffix, dtype):
    path, array = tmp_path / f"a{suffix}", scene((6, 7), dtype)
    lk.write(path, array)
    np.testing.assert_array_equal(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), array, strict=True)
    np.testing.assert_array_equal(lk.read(path).array, array, strict=True)
    assert lk.read(path).spacing is None


def test_jpeg_is_close(tmp_path):
    lk.write(tmp_path / "a.jpg", scene((32, 32)))
    np.testing.assert_allclose(
        lk.read(tmp_path / "a.jpg").array, scene((32, 32)).astype(int), atol=12
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_colour_is_rgb_and_is_never_taken_for_a_volume(tmp_path, dtype):
    picture = with_channels((8, 9), dtype, 3)
    cv2.imwrite(str(tmp_path / "a.png"), picture[..., ::-1])
    image = lk.read(tmp_path / "a.png")
    np.testing.assert_array_equal(image.array, picture)
    assert lk.segment(image).labels.shape == (8, 9)
    with pytest.raises(ValueError, match="colour"):
        lk.otsu(image)


def test_a_text_pgm_is_not_stretched(tmp_path):
    (tmp_path / "a.pgm").write_text("P2\n# labels\n3 1\n3\n0 1 3\n")
    assert lk.read(tmp_path / "a.pgm").array.tolist() == [[0, 1, 3]]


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


def test_both_nifti_forms_are_kept_and_no_text_is(tmp_path):
    sheared = np.array([[1, 0.3, 0, 5], [0, 1, 0, 6], [0, 0, 2, 7], [0, 0, 0, 1]])
    source = nibabel.Nifti1Image(scene((4, 5, 6)), sheared)
    source.set_qform(np.diag([1, 1, 2, 1]), 1)
    source.header["descrip"] = b"Jane Doe"
    source.to_filename(tmp_path / "in.nii")
    lk.write(tmp_path / "out.nii", np.zeros((6, 5, 4), bool), like=tmp_path / "in.nii")
    written = nibabel.load(tmp_path / "out.nii")
    for form in ("get_qform", "get_sform"):
        np.testing.assert_equal(
            getattr(written, form)(coded=True), getattr(source, form)(coded=True)
        )
    assert b"Jane" not in (tmp_path / "out.nii").read_bytes()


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


def test_scaled_labels_are_rounded(tmp_path):
    stored = nibabel.Nifti1Image(np.array([[0, 1], [2, 3.0]]), np.eye(4), dtype=np.int16)
    stored.to_filename(tmp_path / "a.nii")
    assert lk.read(tmp_path / "a.nii").array[1, 1] != 3
    assert lk.read_mask(tmp_path / "a.nii").array.tolist() == [[0, 2], [1, 3]]
    lk.write(tmp_path / "b.nii", np.full((2, 2), 0.5))
    with pytest.raises(UnreadableFileError, match="not whole numbers"):
        lk.read_mask(tmp_path / "b.nii")


def test_a_painted_mask(tmp_path):
    picture = np.zeros((1, 3, 3), np.uint8)
    picture[0, 1] = (200, 0, 0)
    lk.write(tmp_path / "a.png", picture)
    assert lk.read_mask(tmp_path / "a.png").array.tolist() == [[0, 200, 0]]
    picture[0, 2] = (0, 200, 0)
    lk.write(tmp_path / "a.png", picture)
    with pytest.raises(UnreadableFileError, match="several colours"):
        lk.read_mask(tmp_path / "a.png")


def test_mat_versions_agree(tmp_path):
    matrix, other = np.arange(6.0).reshape(2, 3), np.eye(2, 3)
    scipy.io.savemat(tmp_path / "a.mat", {"x": matrix, "note": "text", "n": 3})
    scipy.io.savemat(tmp_path / "b.mat", {"cjdata": {"image": matrix, "tumorMask": other}})
    save_v73(tmp_path / "c.mat", {"x": matrix})
    save_v73(tmp_path / "d.mat", {"cjdata/image": matrix, "cjdata/tumorMask": other})
    for name in "abcd":
        np.testing.assert_array_equal(lk.read(tmp_path / f"{name}.mat").array, matrix)
    for name in "bd":
        np.testing.assert_array_equal(lk.read_mask(tmp_path / f"{name}.mat").array, other)


def test_an_ambiguous_mat_file_lists_its_arrays(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"t1": np.eye(3), "scan": {"t2": np.ones((3, 3))}})
    with pytest.raises(UnreadableFileError, match=r"t1, scan\.t2.*variable="):
        lk.read(tmp_path / "a.mat")
    assert lk.read(tmp_path / "a.mat", variable="scan.t2").array.all()


@pytest.mark.parametrize("suffix", [*LOSSLESS, ".png", ".pgm", ".jpg"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6, 0.95])
def test_a_truncated_file_is_an_error(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    lk.write(path, scene((6, 40, 50) if suffix in LOSSLESS else (80, 90)))
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(UnreadableFileError, match=f"cannot read .*a{suffix}: ."):
        lk.read(path)


@pytest.mark.parametrize("side", [1200, 30000])
def test_an_absurd_header_is_refused(tmp_path, side):
    lk.write(tmp_path / "a.nii", np.zeros((2, 2, 2)))
    header = bytearray((tmp_path / "a.nii").read_bytes())
    struct.pack_into("<3h", header, 42, side, side, side)
    (tmp_path / "a.nii").write_bytes(header)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header))
    (tmp_path / "a.pgm").write_text(f"P5 {side * 50} {side * 50} 255\nabc")
    (tmp_path / "a.nrrd").write_text(
        f"NRRD0004\ntype: double\ndimension: 3\nsizes: {side} {side} {side}\n"
        "endian: little\nencoding: raw\n\nabc"
    )
    for path in tmp_path.iterdir():
        with pytest.raises(UnreadableFileError, match=r"header|truncated"):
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


@needs_scans
def test_figshare_originals_are_upright():
    image, mask = (read(DATA / "figshare/original/1.mat") for read in (lk.read, lk.read_mask))
    assert (image.shape, image.dtype) == ((512, 512), np.int16)
    assert lk.dice(mask.array[::2, ::2], lk.read_mask(DATA / "figshare/masks/1.png")) > 0.95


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
