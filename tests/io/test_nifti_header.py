"""Our record of a NIfTI header, against nibabel's."""

import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import lesionkit as lk
from lesionkit.io import nifti_header

KINDS = pytest.mark.parametrize("kind", [nibabel.Nifti1Header, nibabel.Nifti2Header])


@KINDS
@pytest.mark.parametrize("order", "<>")
def test_each_field_lies_where_nibabel_has_it(kind, order):
    data = np.random.default_rng(0).bytes(kind.sizeof_hdr)
    ours, theirs = nifti_header.parsed(data, order), kind(data, order, check=False)
    for name in ours.dtype.names:
        assert ours[name].dtype == theirs[name].dtype
        assert ours[name].tobytes() == theirs[name].tobytes()


@KINDS
@pytest.mark.parametrize("code", [2, 4, 8, 16, 64, 128, 256, 512, 768, 1024, 1280, 2304])
def test_a_new_header_is_nibabels_byte_for_byte(kind, code):
    lengths, expected = (2**15 if kind is nibabel.Nifti2Header else 5, 4, 3), kind()
    expected.set_data_dtype(code)
    expected.set_data_shape(lengths)
    expected.set_data_offset(kind.single_vox_offset)
    ours = nifti_header.new_header(lengths, expected.get_data_dtype())
    assert ours.tobytes() == expected.binaryblock
    swapped = expected.as_byteswapped()
    parsed = nifti_header.parsed(swapped.binaryblock, swapped.endianness)
    assert nifti_header.dtype_of(parsed) == swapped.get_data_dtype()


def test_the_qform_of_any_rotation_or_mirror_image_is_its_sform(tmp_path):
    turns = [*Rotation.create_group("O").as_matrix(), *Rotation.random(20, 0).as_matrix()]
    for direction in (turn * [1, 1, side] for turn in turns for side in (1, -1)):
        geometry = lk.Geometry((5, -6, 7), (0.5, 1, 3), direction.ravel())
        lk.write(tmp_path / "a.nii", lk.Image(np.zeros((2, 3, 4), "u1"), geometry=geometry))
        scan = nibabel.load(tmp_path / "a.nii", mmap=False)
        np.testing.assert_allclose(scan.get_qform(), scan.get_sform(), atol=1e-4)
        scan.set_sform(None, 0)
        nibabel.save(scan, tmp_path / "b.nii")
        read = lk.read(tmp_path / "b.nii").geometry
        np.testing.assert_allclose(read.steps(), geometry.steps(), atol=1e-4)
