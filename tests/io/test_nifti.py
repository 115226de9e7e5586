"""NIfTI and Analyze, with headers that are set field by field."""

import gzip

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.io import UnreadableFileError, suffix_of
from lesionkit.io.formats import companions_of, is_pair_voxels
from support.files import ras_affine
from support.images import scene

VOLUME = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)
AFFINE = np.array([[0, -1.25, 0, 9], [1.5, 0, 0, -8], [0, 0, 10, 7], [0, 0, 0, 1]])
SIZES = [1, 1.5, 1.25, 10, 1, 1, 1, 1]
UNIT_SFORM = {"srow_x": [-1, 0, 0, 0], "srow_y": [0, -1, 0, 0], "srow_z": [0, 0, 1, 0]}
NO_FORMS = {"qform_code": 0, "sform_code": 0}


def nifti(array=VOLUME, order="<", kind=nibabel.Nifti1Header, **fields):
    header = kind(endianness=order)
    header.set_data_shape(array.shape[::-1])
    header.set_data_dtype(array.dtype)
    header.set_qform(AFFINE, 1)
    header.set_sform(AFFINE, 2)
    header["vox_offset"] = header.sizeof_hdr + 4
    for name, value in fields.items():
        header[name] = value
    return header.binaryblock + bytes(4) + array.astype(header.get_data_dtype()).tobytes()


def read(folder, data, name="a.nii"):
    (folder / name).write_bytes(data)
    return lk.read(folder / name)


@pytest.mark.parametrize(
    "data",
    [
        nifti(),
        nifti(order=">"),
        nifti(order=">", kind=nibabel.Nifti2Header),
        nifti(xyzt_units=58),
        nifti(qform_code=0),
        nifti(sform_code=0),
        nifti(sform_code=99),
        nifti(vox_offset=0),
        nifti(scl_slope=0, scl_inter=5),
        nifti(scl_slope=np.nan, scl_inter=np.nan),
        nifti(pixdim=[1, 0, np.nan, 0, 0, 0, 0, 0]),
        nifti(pixdim=np.ones(8)),
        nifti(sform_code=0, pixdim=[0, -1.5, 1.25, -10, 0, 0, 0, 0]),
        nifti(srow_x=0, srow_y=0, srow_z=0),
        nifti(srow_x=np.nan),
        nifti(quatern_b=np.nan),
        nifti(dim=[4, 6, 5, 4, 0, 0, 0, 0]),
        nifti(**UNIT_SFORM),
        nifti(srow_x=AFFINE[0] * 1.1, sform_code=4),
        gzip.compress(nifti()),
        gzip.compress(nifti()[:400]) + gzip.compress(nifti()[400:]),
        gzip.compress(nifti()) + bytes(9),
        gzip.compress(nifti()) + b"\nnote",
        gzip.compress(nifti() + b"more"),
    ],
    ids=lambda data: "",
)
def test_odd_files_open_under_either_name(tmp_path, capfd, data):
    for name in ("a.nii", "a.nii.gz"):
        image = read(tmp_path, data, name)
        np.testing.assert_array_equal(image.array, VOLUME, strict=True)
        np.testing.assert_allclose(ras_affine(image), AFFINE, atol=1e-5)
        assert image.flags.writeable
    lk.write(tmp_path / "mask.nii", image > 3)
    assert lk.read(tmp_path / "mask.nii").geometry.matches(image.geometry, image.shape)
    assert capfd.readouterr().err == ""


def test_a_lone_sform_of_unit_size_takes_its_spacing_from_pixdim(tmp_path):
    image = read(tmp_path, nifti(qform_code=0, **UNIT_SFORM))
    assert image.spacing[::-1] == sitk.ReadImage(tmp_path / "a.nii").GetSpacing() == (1.5, 1.25, 10)


def test_a_quaternion_that_was_rounded_up(tmp_path):
    half = {"quatern_b": 0, "quatern_c": 0.7071071, "quatern_d": 0.7071071}
    image = read(tmp_path, nifti(sform_code=0, **half))
    expected = sitk.ReadImage(tmp_path / "a.nii").GetDirection()
    assert image.geometry.direction == pytest.approx(expected, abs=1e-6)
    lk.write(tmp_path / "mask.nii", image > 3)
    np.testing.assert_allclose(
        nibabel.load(tmp_path / "mask.nii").affine, ras_affine(image), 0, 1e-5
    )


@pytest.mark.parametrize(
    ("fields", "spacing"),
    [
        ({}, (10, 1.25, 1.5)),
        ({"xyzt_units": 1}, (10000, 1250, 1500)),
        ({"xyzt_units": 3 | 8}, (0.01, 0.00125, 0.0015)),
        ({"pixdim": np.ones(8), "xyzt_units": 2}, (1, 1, 1)),
        ({"pixdim": np.ones(8)}, None),
        ({"pixdim": [1, 2, 2, 0, 0, 0, 0, 0]}, None),
        ({"pixdim": np.nan}, None),
    ],
)
def test_with_neither_form_there_is_no_place(tmp_path, fields, spacing):
    image = read(tmp_path, nifti(**NO_FORMS, **fields))
    assert image.geometry is None
    assert image.spacing == (pytest.approx(spacing) if spacing else None)


@pytest.mark.parametrize(
    "fields",
    [UNIT_SFORM, UNIT_SFORM | {"sform_code": 1}, {"qoffset_x": 50}, {"qform_code": 0}, NO_FORMS],
)
def test_a_mask_lies_on_its_scan_in_itk_and_in_nibabel(tmp_path, fields):
    image = read(tmp_path, nifti(**fields))
    lk.write(tmp_path / "mask.nii.gz", image.array > 3, like=image)
    paths = (tmp_path / "a.nii", tmp_path / "mask.nii.gz")
    np.testing.assert_allclose(*(nibabel.load(path).affine for path in paths), atol=1e-6)
    scan, mask = map(sitk.ReadImage, paths)
    for getter in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(mask, getter)() == pytest.approx(getattr(scan, getter)(), abs=1e-6)


@pytest.mark.parametrize("fields", [UNIT_SFORM, {"qform_code": 0}, NO_FORMS])
def test_a_mask_that_itk_saved_pairs_with_its_scan(tmp_path, fields):
    image = read(tmp_path, nifti(**fields))
    sitk.WriteImage(sitk.ReadImage(tmp_path / "a.nii") > 3, tmp_path / "mask.nrrd")
    assert lk.dice(image > 3, lk.read_mask(tmp_path / "mask.nrrd")) == 1


def test_scaled_values_after_an_extension(tmp_path):
    stored = nibabel.Nifti1Image(VOLUME.T / 7 - 3, AFFINE, dtype=np.int16)
    stored.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a remark"))
    stored.to_filename(tmp_path / "a.nii.gz")
    expected = nibabel.load(tmp_path / "a.nii.gz").get_fdata().T
    np.testing.assert_array_equal(lk.read(tmp_path / "a.nii.gz").array, expected, strict=True)


@pytest.mark.parametrize(
    ("stored", "shape", "spacing"),
    [
        ((4, 2, 3, 5), (4, 2, 3, 5), (10, 1.25, 1.5)),
        ((3, 1, 2, 4, 5), (3, 2, 4, 5), (10, 1.25, 1.5)),
        ((4, 1, 5, 6), (4, 5, 6), (1.25, 1.5)),
        ((1, 1, 20, 6), (20, 6), (1.25, 1.5)),
    ],
)
def test_sequences_and_vectors_come_first(tmp_path, stored, shape, spacing):
    image = read(tmp_path, nifti(VOLUME.reshape(stored)))
    np.testing.assert_array_equal(image.array, VOLUME.reshape(shape))
    assert (image.spacing, image.color) == (spacing, False)


@pytest.mark.parametrize("names", ["RGB", "RGBA"])
def test_rgb(tmp_path, names):
    colors = VOLUME.astype(np.uint8).reshape(2, 5, -1, len(names))
    packed = colors.view([(name, "u1") for name in names])[..., 0]
    image = read(tmp_path, nifti(packed, scl_slope=2))
    np.testing.assert_array_equal(image.array, colors)
    assert image.color


def test_colour_of_more_than_a_byte(tmp_path):
    picture = lk.Image(VOLUME.reshape(5, 8, 3), color=True)
    lk.write(tmp_path / "a.nii", picture)
    assert lk.read(tmp_path / "a.nii").color
    np.testing.assert_array_equal(lk.read(tmp_path / "a.nii").array, picture.array)


def with_wrong_checksum(data):
    return data[:-8] + bytes(4) + data[-4:]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (nifti(VOLUME * 1j), "complex numbers"),
        (nifti(datatype=1), "data type, binary"),
        (nifti(intent_code=3001), "CIFTI"),
        (nifti(dim=[3, 6, -5, 4, 1, 1, 1, 1]), "no image"),
        (nifti()[:200], "truncated"),
        (gzip.compress(nifti()[:-1]), "truncated"),
        (with_wrong_checksum(gzip.compress(nifti())), "damaged"),
        (b"text" * 200, "no NIfTI"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, data, message):
    with pytest.raises(UnreadableFileError, match=message):
        read(tmp_path, data)


@pytest.mark.parametrize("voxels", ["a.img", "a.img.gz", "A.IMG"])
def test_either_file_of_a_pair_names_the_scan(tmp_path, voxels):
    nibabel.Nifti1Pair(VOLUME.T, AFFINE).to_filename(tmp_path / voxels)
    header, data = sorted(tmp_path.iterdir())
    for path in (header, data):
        np.testing.assert_array_equal(lk.read(path).array, VOLUME)
        np.testing.assert_allclose(ras_affine(lk.read(path)), AFFINE)
    assert (companions_of(header), companions_of(data)) == ([data], [header])
    assert (is_pair_voxels(header), is_pair_voxels(data)) == (False, True)
    data.rename(tmp_path / "b.img")
    assert suffix_of(tmp_path / "b.img") is None
    with pytest.raises(UnreadableFileError, match=r"img.*is missing"):
        lk.read(header)


@pytest.mark.parametrize("order", "<>")
def test_analyze_has_spms_scale_and_no_place(tmp_path, order):
    header = nibabel.Spm2AnalyzeHeader(endianness=order)
    header.set_data_dtype(np.int16)
    nibabel.Spm2AnalyzeImage(VOLUME.T / 4, AFFINE, header).to_filename(tmp_path / "a.img")
    image = lk.read(tmp_path / "a.hdr")
    np.testing.assert_allclose(image.array, VOLUME / 4, atol=1e-3)
    assert (image.spacing, image.geometry) == ((10, 1.25, 1.5), None)
    assert companions_of(tmp_path / "a.hdr") == [tmp_path / "a.img", tmp_path / "a.mat"]
    lk.write(tmp_path / "mask.nii", image > 3)
    mask = lk.read(tmp_path / "mask.nii")
    assert (mask.spacing, mask.geometry) == (image.spacing, None)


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


def test_scaled_labels_are_rounded(tmp_path):
    stored = nibabel.Nifti1Image(np.array([[0, 1], [2, 3.0]]), np.eye(4), dtype=np.int16)
    stored.to_filename(tmp_path / "a.nii")
    assert lk.read(tmp_path / "a.nii").array[1, 1] != 3
    assert lk.read_mask(tmp_path / "a.nii").array.tolist() == [[0, 2], [1, 3]]
    lk.write(tmp_path / "b.nii", np.full((2, 2), 0.5))
    with pytest.raises(UnreadableFileError, match="not whole numbers"):
        lk.read_mask(tmp_path / "b.nii")
