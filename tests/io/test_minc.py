import gzip

import h5py
import nibabel
import numpy as np
import pytest
import scipy.io

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.files import ras_affine

STORED = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)
AXES = {
    "xspace": {"step": -0.5, "start": 4.0, "direction_cosines": [0.8, 0.6, 0]},
    "yspace": {"step": 0.75, "start": -9.0, "direction_cosines": [-0.6, 0.8, 0]},
    "zspace": {"step": 3.0, "start": 2.0},
}
IMAGE = {"signtype": "signed__", "valid_range": [0.0, 200.0]}
RANGES = {"image-min": -np.arange(4.0), "image-max": np.arange(1.0, 5) * 10}


def encoded(attributes, text=np.bytes_):
    return {
        name: text(value.encode()) if isinstance(value, str) else np.float64(value)
        for name, value in attributes.items()
    }


def save_version_1(path, axes):
    with scipy.io.netcdf_file(path, "w") as file:
        for (name, attributes), length in zip(axes.items(), STORED.shape, strict=True):
            file.createDimension(name, length)
            variable = file.createVariable(name, "d", (name,))
            variable[:] = np.arange(length) ** 2
            variable._attributes.update(encoded({"spacing": "regular__"} | attributes, bytes))
        for name, values in {"image": STORED, **RANGES}.items():
            file.createVariable(name, values.dtype, tuple(axes)[: values.ndim])[:] = values
        file.variables["image"]._attributes.update(encoded(IMAGE, bytes))


def save_version_2(path, axes):
    with h5py.File(path, "w") as file:
        for (name, attributes), length in zip(axes.items(), STORED.shape, strict=True):
            axis = file.create_dataset(f"minc-2.0/dimensions/{name}", data=np.arange(length) ** 2)
            axis.attrs.update(encoded({"spacing": "regular__", "dimorder": name} | attributes))
        for name, values in {"image": STORED, **RANGES}.items():
            dataset = file.create_dataset(f"minc-2.0/image/0/{name}", data=values, compression=1)
            dataset.attrs["dimorder"] = np.bytes_(",".join(tuple(axes)[: values.ndim]))
        file["minc-2.0/image/0/image"].attrs.update(encoded(IMAGE))


both_versions = pytest.mark.parametrize("save", [save_version_1, save_version_2])


@both_versions
@pytest.mark.parametrize("order", ["zyx", "xzy", "yzx"])
def test_values_and_place_agree_with_nibabel(tmp_path, save, order):
    path = tmp_path / "a.mnc"
    save(path, {f"{letter}space": AXES[f"{letter}space"] for letter in order})
    (tmp_path / "a.mnc.gz").write_bytes(gzip.compress(path.read_bytes()))
    expected = nibabel.load(path)
    for image in map(lk.read, tmp_path.iterdir()):
        np.testing.assert_allclose(image.array, expected.get_fdata(), atol=1e-12)
        np.testing.assert_allclose(ras_affine(image)[:, [2, 1, 0, 3]], expected.affine, atol=1e-12)


@both_versions
@pytest.mark.parametrize(
    ("first", "spacing"),
    [
        ({"zspace": {"step": 2, "units": "cm"}}, (20, 0.75, 0.5)),
        ({"zspace": {}}, None),
        ({"time": {"step": 2}}, (0.75, 0.5)),
    ],
)
def test_spacing_is_what_is_stated(tmp_path, save, first, spacing):
    save(tmp_path / "a.mnc", first | {name: AXES[name] for name in ("yspace", "xspace")})
    image = lk.read(tmp_path / "a.mnc")
    assert (image.shape, image.spacing) == (STORED.shape, spacing and pytest.approx(spacing))


@both_versions
def test_a_refusal_names_its_cause(tmp_path, save, recwarn):
    path = tmp_path / "a.mnc"
    save(path, AXES | {"zspace": {"spacing": "irregular"}})
    with pytest.raises(UnreadableFileError, match="unevenly spaced along zspace"):
        lk.read(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UnreadableFileError, match="truncated"):
        lk.read(path)
    assert not recwarn
