import numpy as np
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from lesionkit.io.formats import companions_of

VOLUME = np.arange(4 * 5 * 6, dtype="<i2").reshape(4, 5, 6)
RAW = VOLUME.tobytes()


def saved(path, fields="", source="LOCAL", data=RAW):
    lines = ["ObjectType = Image", "NDims = 3", "DimSize = 6 5 4", *fields.splitlines()]
    lines += ["ElementType = MET_SHORT", f"ElementDataFile = {source}", ""]
    path.write_bytes("\n".join(lines).encode() + data)
    return path


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("is_vector", [False, True])
def test_channels_and_time_come_first(tmp_path, is_vector, is_compressed):
    volumes = np.stack([VOLUME, VOLUME + 1, VOLUME + 2])
    stored = sitk.GetImageFromArray(np.moveaxis(volumes, 0, 3 * is_vector), isVector=is_vector)
    stored.SetSpacing((0.5, 2, 3, 9)[: stored.GetDimension()])
    sitk.WriteImage(stored, tmp_path / "a.mhd", is_compressed)
    image = lk.read(tmp_path / "a.mhd")
    np.testing.assert_array_equal(image.array, volumes, strict=True)
    assert (image.spacing, image.color) == ((3, 2, 0.5), False)

    [data] = companions_of(tmp_path / "a.mhd")
    data.write_bytes(data.read_bytes()[:-20])
    with pytest.raises(UnreadableFileError, match="truncated"):
        lk.read(tmp_path / "a.mhd")


@pytest.mark.parametrize(
    ("fields", "spacing", "is_placed"),
    [
        ("", None, False),
        ("Offset = 1 2 3", None, False),
        ("ElementSpacing = 1 2 3", (3, 2, 1), False),
        ("ElementSize = 1 2 3", (3, 2, 1), False),
        ("ElementSize = 9 9 9\nElementSpacing = 1 2 3\nPosition = 0 0 1", (3, 2, 1), True),
        ("ElementSpacing = 1 2 3\nDistanceUnits = cm", (30, 20, 10), False),
    ],
)
def test_only_what_is_stated(tmp_path, fields, spacing, is_placed):
    image = lk.read(saved(tmp_path / "a.mha", fields))
    assert (image.spacing, image.geometry is not None) == (spacing, is_placed)


@pytest.mark.parametrize(
    ("fields", "data"),
    [
        ("ElementByteOrderMSB = True", VOLUME.astype(">i2").tobytes()),
        ("HeaderSize = 5", b"12345" + RAW),
        ("HeaderSize = -1", b"123" + RAW),
        ("BinaryData = False", " ".join(map(str, VOLUME.ravel())).encode() + b"\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_layouts_agree_with_itk(tmp_path, fields, data):
    (tmp_path / "a.raw").write_bytes(data)
    path = saved(tmp_path / "a.mhd", fields, "a.raw", b"")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(path)), VOLUME)
    np.testing.assert_array_equal(lk.read(path).array, VOLUME, strict=True)


@pytest.mark.parametrize("source", ["s%d.raw 0 3 1", "LIST 2D\ns0.raw\ns1.raw\ns2.raw\ns3.raw"])
def test_a_file_for_each_slice(tmp_path, source):
    for index, plane in enumerate(VOLUME):
        plane.tofile(tmp_path / f"s{index}.raw")
    np.testing.assert_array_equal(lk.read(saved(tmp_path / "a.mhd", "", source, b"")).array, VOLUME)
