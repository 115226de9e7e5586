import bz2
import gzip
import os

import nrrd
import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from lesionkit.io.formats import companions_of
from lesionkit.io.nrrd import load

VOLUME = np.arange(4 * 5 * 6, dtype="<i2").reshape(4, 5, 6)
RAW = VOLUME.tobytes()
DIRECTIONS = "space directions: (0,2,0) (-1,0,0) (0,0,3)\nspace origin: (4,5,6)"


def saved(path, fields, data=RAW, encoding="raw", sizes="6 5 4", endian="little"):
    lines = ["NRRD0005", "type: short", f"dimension: {len(sizes.split())}", f"sizes: {sizes}"]
    lines += [f"endian: {endian}", f"encoding: {encoding}", *fields.splitlines(), "", ""]
    path.write_bytes("\n".join(lines).encode() + data)
    return path


@pytest.mark.parametrize(
    ("encoding", "fields", "data"),
    [
        ("raw", "", RAW + b"\n"),
        ("raw", "line skip: 2\nbyteskip: 3", b"a\nb\nccc" + RAW),
        ("raw", "byte skip: -1", b"anything" + RAW),
        ("gzip", "byte skip: 3", gzip.compress(b"ccc" + RAW)),
        ("gzip", "byte skip: -1", gzip.compress(b"ccc" + RAW)),
        ("GZ", "type:=note\nDICOM:a:=1\nDICOM:b:=2", gzip.compress(RAW)),
        ("bz2", "", bz2.compress(RAW)),
        ("hex", "", RAW.hex("\n", 7).encode()),
        ("ascii", "", " ".join(map(str, VOLUME.ravel())).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_encodings_attached_and_detached(tmp_path, encoding, fields, data):
    (tmp_path / "my voxels").write_bytes(data)
    attached = saved(tmp_path / "a.nrrd", fields, data, encoding)
    detached = saved(tmp_path / "a.nhdr", f"data file: my voxels\n{fields}", b"", encoding)
    for path in (attached, detached):
        np.testing.assert_array_equal(lk.read(path).array, VOLUME, strict=True)
        assert lk.read(path).spacing is None
    assert companions_of(detached) == [tmp_path / "my voxels"]


@pytest.mark.parametrize("field", ["s%02d.raw 3 0 -1", "LIST\ns03.raw\ns02.raw\ns01.raw\ns00.raw"])
def test_a_file_for_each_slice(tmp_path, field):
    for index, plane in enumerate(VOLUME[::-1]):
        plane.astype(">i2").tofile(tmp_path / f"s{index:02}.raw")
    path = saved(tmp_path / "a.nhdr", f"data file: {field}", b"", endian="big")
    np.testing.assert_array_equal(lk.read(path).array, VOLUME, strict=True)
    assert len(companions_of(path)) == 4


def test_a_data_file_is_a_regular_file(tmp_path):
    path = saved(tmp_path / "a.nhdr", "data file: a.raw", b"")
    with pytest.raises(UnreadableFileError, match=r"a\.raw, is missing"):
        lk.read(path)
    os.mkfifo(tmp_path / "a.raw")
    with pytest.raises(UnreadableFileError, match="not a regular file"):
        lk.read(path)
    assert companions_of(path) == []


@pytest.mark.parametrize(
    "space", ["RAS", "LAS", "LPS", "right-anterior-superior", "scanner-xyz", "3D-right-handed"]
)
def test_spaces_agree_with_itk(tmp_path, space):
    path = saved(tmp_path / "a.nrrd", f"space: {space}\n{DIRECTIONS}")
    geometry, expected = lk.read(path).geometry, sitk.ReadImage(path)
    assert geometry == lk.Geometry(
        expected.GetOrigin(), expected.GetSpacing(), expected.GetDirection()
    )


@pytest.mark.parametrize(
    ("fields", "spacing", "origin"),
    [
        (f'space: LPS\n{DIRECTIONS}\nspace units: "cm" "cm" "cm"', (30, 10, 20), (40, 50, 60)),
        (f'space: LPS\n{DIRECTIONS}\nspace units: "µm" "m" "mm"', (3, 1e-3, 2e3), (4e-3, 5e3, 6)),
        (f'space: LPS\n{DIRECTIONS}\nspace units: "pixel" "pixel" "pixel"', None, None),
        ("spacings: 1 -2 3", (3, 2, 1), None),
        ('spacings: 1 2 3\nunits: "cm" "microns" ""', (3, 0.002, 10), None),
        ("spacings: 1 2 nan", (2, 1), None),
        ("spacings: 1 2 nan\nkinds: space space space", None, None),
        ("spacings: 1 2 3\nkinds: space space time", (2, 1), None),
        ("space: LPS\nspace directions: (2,0,0) (0,0,1) none", (1, 2), (0, 0, 0)),
    ],
)
def test_units_and_spacings(tmp_path, fields, spacing, origin):
    image = lk.read(saved(tmp_path / "a.nrrd", fields))
    assert image.shape == VOLUME.shape
    assert image.spacing == (spacing and pytest.approx(spacing))
    assert (image.geometry and image.geometry.origin) == (origin and pytest.approx(origin))


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize("kind", ["list", "time", "vector", "RGB-color"])
def test_only_a_colour_axis_is_colour(tmp_path, kind, position):
    volumes = np.stack([VOLUME, VOLUME + 1, VOLUME + 2])
    kinds, directions = ["domain"] * 3, np.insert(np.diag([1.0, 1, 2]), position, np.nan, axis=0)
    kinds.insert(position, kind)
    header = {"kinds": kinds, "space": "LPS", "space directions": directions}
    nrrd.write(str(tmp_path / "a.nrrd"), np.moveaxis(volumes.T, 3, position), header)
    image = lk.read(tmp_path / "a.nrrd")
    assert (image.spacing, image.color) == ((2, 1, 1), kind == "RGB-color")
    np.testing.assert_array_equal(image.array, np.moveaxis(volumes, 0, 3 * image.color))


def test_a_picture_that_itk_saved_is_colour(tmp_path):
    picture = VOLUME.astype(np.uint8).reshape(5, 8, 3)
    sitk.WriteImage(sitk.GetImageFromArray(picture, isVector=True), tmp_path / "a.nrrd")
    assert lk.read(tmp_path / "a.nrrd").color
    np.testing.assert_array_equal(lk.read(tmp_path / "a.nrrd").array, picture)


def test_the_header_keeps_its_accents(tmp_path):
    assert load(saved(tmp_path / "a.nrrd", "Segment0_Name:=œdème"))[1]["Segment0_Name"] == "œdème"


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ("kinds: complex domain domain", {"sizes": "2 6 10"}, "complex numbers"),
        ("kinds: domain domain", {}, "one entry for each axis"),
        ("", {"encoding": "zrl"}, "encoding, zrl"),
        ("", {"sizes": "120"}, "no image"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, fields, options, message):
    with pytest.raises(UnreadableFileError, match=message):
        lk.read(saved(tmp_path / "a.nrrd", fields, **options))
