"""Transfer syntaxes, and files that are damaged or claim too much."""

import contextlib
import functools
import zlib

import imagecodecs
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from numpy.testing import assert_array_equal
from pydicom import uid

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom
from support.images import scene
from support.processes import run_python

ENCODERS = {
    uid.JPEGLosslessSV1: functools.partial(
        imagecodecs.jpeg8_encode, lossless=True, bitspersample=16
    ),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: functools.partial(imagecodecs.jpeg2k_encode, codecformat="J2K", level=0),
}
NATIVE = [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian]
LOSSLESS = [*NATIVE, uid.RLELossless, *ENCODERS]
by_name = {"ids": lambda syntax: syntax.keyword}


def encapsulated(data, syntax, frames, fragments=1):
    data.PixelData = pydicom.encaps.encapsulate(frames, fragments)
    data["PixelData"].VR = "OB"
    data.file_meta.TransferSyntaxUID = syntax
    return data


def save(path, frames, syntax, **tags):
    data = dicom.dataset(frames, dtype=frames.dtype)
    if syntax == uid.RLELossless:
        data.compress(syntax)
    elif syntax in ENCODERS:
        encapsulated(data, syntax, [ENCODERS[syntax](frame.view("u2")) for frame in frames], 2)
    else:
        data.file_meta.TransferSyntaxUID = syntax
        data.PixelData = (frames if syntax.is_little_endian else frames.byteswap()).tobytes()
    pydicom.dcmwrite(path, dicom.with_tags(data, tags), enforce_file_format=True)
    return path


@pytest.mark.parametrize("dtype", ["uint16", "int16"])
@pytest.mark.parametrize("syntax", LOSSLESS, **by_name)
def test_lossless_syntaxes(tmp_path, syntax, dtype):
    frames = scene((3, 41, 37), dtype)
    assert_array_equal(lk.read(save(tmp_path / "a", frames, syntax)).array, frames, strict=True)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_damaged_slice_is_named_on_any_thread(tmp_path, threads, request):
    request.addfinalizer(functools.partial(lk.set_num_threads, lk.get_num_threads()))
    lk.set_num_threads(threads)
    frames = scene((6, 1, 41, 37), "uint16")
    for z, frame in enumerate(frames):
        place = {"ImagePositionPatient": [0, 0, z], "ImageOrientationPatient": dicom.AXIAL}
        save(tmp_path / f"IM{z}", frame, uid.JPEGLSLossless, **place)
    assert_array_equal(lk.read(tmp_path).array, frames[:, 0])
    (tmp_path / "IM4").write_bytes((tmp_path / "IM4").read_bytes()[:-99])
    with pytest.raises(UnreadableFileError, match=r"IM4: .*truncated"):
        lk.read(tmp_path)


@pytest.mark.parametrize("compressor", ["JPEG", "JPEG2000"])
def test_files_that_gdcm_compressed(tmp_path, compressor):
    pixels = scene((64, 80), "int16")
    writer = sitk.ImageFileWriter()
    writer.SetCompressor(compressor)
    writer.Execute(sitk.GetImageFromArray(pixels), str(tmp_path / "a.dcm"), True, -1)
    assert pydicom.dcmread(tmp_path / "a.dcm").file_meta.TransferSyntaxUID.is_compressed
    assert_array_equal(lk.read(tmp_path / "a.dcm").array, pixels)


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit], **by_name)
def test_lossy_jpeg_equals_gdcms(tmp_path, syntax):
    bits, dtype = (8, "uint8") if syntax == uid.JPEGBaseline8Bit else (12, "uint16")
    pixels = (np.add.outer(np.arange(32), np.arange(40)) * 2 ** (bits - 7)).astype(dtype)
    data = dicom.dataset(pixels, dtype=dtype, BitsStored=bits, HighBit=bits - 1)
    encoded = imagecodecs.jpeg8_encode(pixels, level=95, bitspersample=bits)
    path = dicom.saved(tmp_path / "a.dcm", encapsulated(data, syntax, [encoded]))
    assert_array_equal(lk.read(path).array, sitk.GetArrayFromImage(sitk.ReadImage(path))[0])


def test_colour_jpeg_is_converted_once(tmp_path):
    rgb = np.full((16, 16, 3), (200, 30, 90), np.uint8)
    tags = {"SamplesPerPixel": 3, "PhotometricInterpretation": "YBR_FULL_422"}
    data = dicom.dataset(rgb, dtype=np.uint8, **tags)
    encapsulated(data, uid.JPEGBaseline8Bit, [imagecodecs.jpeg8_encode(rgb, level=100)])
    assert np.abs(lk.read(dicom.saved(tmp_path / "a", data)).array - rgb.astype(int)).max() <= 1


@pytest.mark.parametrize("planes", [0, 1])
@pytest.mark.parametrize("syntax", [uid.JPEGLSLossless, uid.RLELossless], **by_name)
def test_lossless_colour(tmp_path, syntax, planes):
    rgb = scene((20, 21, 3), "uint8")
    data = dicom.dataset(rgb, dtype=np.uint8, SamplesPerPixel=3, PlanarConfiguration=planes)
    data.compress(syntax, rgb)
    assert_array_equal(lk.read(dicom.saved(tmp_path / "a", data)).array, rgb)


def test_an_old_file_without_a_preamble(tmp_path):
    data = dicom.dataset([[1, 2]])
    del data.file_meta
    data.save_as(tmp_path / "old", implicit_vr=True, little_endian=True)
    assert lk.read(tmp_path / "old").tolist() == [[1, 2]]


def test_video_is_named_and_not_called_damaged(tmp_path):
    data = encapsulated(dicom.dataset([[1, 2]]), uid.MPEG4HP41, [b"film"])
    with pytest.raises(UnreadableFileError, match="syntax is not supported: MPEG-4"):
        lk.read(dicom.saved(tmp_path / "a", data))


@pytest.mark.parametrize("syntax", LOSSLESS, **by_name)
def test_a_truncated_file_is_refused_or_whole(tmp_path, syntax):
    frames = scene((2, 33, 34), "uint16")
    whole = save(tmp_path / "a.dcm", frames, syntax).read_bytes()
    for length in [*range(1, len(whole), 67), *range(len(whole) - 14, len(whole))]:
        (tmp_path / "a.dcm").write_bytes(whole[:length])
        with contextlib.suppress(UnreadableFileError):
            assert_array_equal(lk.read(tmp_path / "a.dcm").array, frames)
            assert len(whole) - length <= 10  # only what marks the end is gone


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless], **by_name)
def test_a_false_count_of_frames_is_refused(tmp_path, syntax, count):
    path = save(tmp_path / "a", scene((3, 33, 34), "uint16"), syntax, NumberOfFrames=count)
    with pytest.raises(UnreadableFileError, match=r"truncated|holds more"):
        lk.read(path)


def test_a_false_width_is_not_taken_for_padding(tmp_path):
    with pytest.raises(UnreadableFileError, match="holds more pixels"):
        lk.read(dicom.save(tmp_path / "a", np.ones((64, 64)), Columns=60))


READ_UNDER_A_CAP = """
import resource, sys
import lesionkit as lk
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        print(lk.read(path).shape)
    except ValueError as error:
        print(error)
assert not {"SimpleITK", "nibabel", "highdicom", "cv2"} & set(sys.modules)
"""


@pytest.mark.plain_build
def test_false_sizes_are_refused_in_little_memory(tmp_path):
    frames, paths = scene((1, 33, 34), "uint16"), []
    claims = [
        {"Rows": 46000, "Columns": 46000},
        {"NumberOfFrames": 10**6},
        {"NumberOfFrames": 10**9},
    ]
    for syntax in LOSSLESS:
        paths += [
            save(tmp_path / f"{syntax}-{i}", frames, syntax, **c) for i, c in enumerate(claims)
        ]

    # A small picture, followed by 2 GB of zeros.
    bomb = save(tmp_path / "bomb", frames, uid.DeflatedExplicitVRLittleEndian)
    start = 144 + pydicom.dcmread(bomb).file_meta.FileMetaInformationGroupLength
    whole, deflater = bomb.read_bytes(), zlib.compressobj(wbits=-15)
    first = deflater.compress(zlib.decompress(whole[start:], -15)) + deflater.flush(
        zlib.Z_FULL_FLUSH
    )
    zeros = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    bomb.write_bytes(whole[:start] + first + zeros * 2048 + deflater.flush())

    *refusals, shape = run_python(READ_UNDER_A_CAP, *paths, bomb).stdout.splitlines()
    assert shape == "(33, 34)"
    assert len(refusals) == len(paths)
    for refusal in refusals:
        assert any(word in refusal for word in ("truncated", "the limit is", "header states")), (
            refusal
        )
