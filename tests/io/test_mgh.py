import nibabel
import numpy as np
import pytest

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.files import ras_affine

AFFINE = np.array([[-0.8, 0, 1.2, 9], [0.6, 0, 1.6, -8], [0, -3, 0, 7], [0, 0, 0, 1]])
GOOD_RAS_FLAG = slice(28, 30)


@pytest.mark.parametrize("name", ["a.mgh", "a.mgz"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32"])
@pytest.mark.parametrize("shape", [(4, 5, 6), (2, 4, 5, 3)])
def test_values_and_place(tmp_path, name, dtype, shape):
    array = np.arange(120, dtype=dtype).reshape(shape)
    nibabel.MGHImage(array.T, AFFINE).to_filename(tmp_path / name)
    image = lk.read(tmp_path / name)
    np.testing.assert_array_equal(image.array, array, strict=True)
    np.testing.assert_allclose(ras_affine(image), AFFINE, atol=1e-5)


def test_without_its_flag_there_is_no_spacing(tmp_path):
    data = bytearray(nibabel.MGHImage(np.ones((4, 5, 6), np.uint8), AFFINE).to_bytes())
    data[GOOD_RAS_FLAG] = bytes(2)
    (tmp_path / "a.mgh").write_bytes(data)
    assert lk.read(tmp_path / "a.mgh").spacing is None
    (tmp_path / "a.mgh").write_bytes(data[:350])
    with pytest.raises(UnreadableFileError, match="truncated"):
        lk.read(tmp_path / "a.mgh")
