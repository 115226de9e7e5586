"""From stored values to true ones."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from numpy.testing import assert_array_equal

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support import dicom

TWELVE_BITS = {"BitsStored": 12, "HighBit": 11}
INVERTED = {"PhotometricInterpretation": "MONOCHROME1"}


@pytest.fixture
def read(tmp_path):
    return lambda stored, **tags: lk.read(dicom.save(tmp_path / "a.dcm", [stored], **tags))


def rescale(slope, intercept):
    return {"RescaleSlope": slope, "RescaleIntercept": intercept}


def table(first, entries):
    data = np.array(entries, "<u2").tobytes()
    return {"ModalityLUTSequence": {"LUTDescriptor": [len(entries), first, 16], "LUTData": data}}


def mapping(first, last, **tags):
    item = dicom.item(**{f"RealWorldValue{name}": value for name, value in tags.items()})
    item.add_new("RealWorldValueFirstValueMapped", "US", first)
    item.add_new("RealWorldValueLastValueMapped", "US", last)
    return item


def mapped(*items):
    return {"RealWorldValueMappingSequence": list(items)}


HALF = mapping(0, 65535, Slope=0.5, Intercept=1)


@pytest.mark.parametrize(
    ("stored", "tags", "values", "dtype"),
    [
        ([0, 65535], {}, [0, 65535], "uint16"),
        ([0, 65535], {"WindowCenter": 40, "WindowWidth": 400}, [0, 65535], "uint16"),
        ([0, 4095], rescale(1, -1024) | TWELVE_BITS, [-1024, 3071], "int16"),
        ([0, 65535], rescale(1, -1024), [-1024, 64511], "int32"),
        ([0, 65535], rescale(-2, 7), [7, -131063], "int32"),
        ([0, 3], rescale(0.1, 0), [0, 3 * 0.1], "float64"),
        ([0, 3], {"RescaleSlope": "", "RescaleIntercept": 5}, [5, 8], "uint32"),
        ([1, 3], {"DoseGridScaling": 0.25}, [0.25, 0.75], "float64"),
        ([0xF001, 0x0FFF], TWELVE_BITS, [1, 4095], "uint16"),
        ([0x0FFF, 0x07FF], TWELVE_BITS | {"PixelRepresentation": 1}, [-1, 2047], "int16"),
        ([0x0010, 0xFFF3], {"BitsStored": 12, "HighBit": 15}, [1, 4095], "uint16"),
        ([0, 5, 6, 7, 99], table(5, [10, 30, 900]), [10, 10, 30, 900, 900], "uint16"),
        ([0, 3], mapped(HALF), [1, 2.5], "float64"),
        ([0, 3], mapped(HALF) | rescale(1, 0), [1, 2.5], "float64"),
        ([0, 3], {"SharedFunctionalGroupsSequence": mapped(HALF)}, [1, 2.5], "float64"),
        ([0, 3], mapped(HALF) | rescale(2, 0), [0, 6], "uint32"),
        ([0, 3], mapped(HALF, mapping(0, 65535, Slope=3, Intercept=0)), [0, 3], "uint16"),
        (
            [0, 1, 2, 4, 5],
            mapped(mapping(3, 4, Slope=10, Intercept=0), mapping(1, 2, LUTData=[0.25, -7])),
            [np.nan, 0.25, -7, 40, np.nan],
            "float64",
        ),
        ([0, 100], INVERTED | TWELVE_BITS, [4095, 3995], "uint16"),
        ([0, 100], INVERTED | TWELVE_BITS | rescale(0.5, 10), [2057.5, 2007.5], "float64"),
        ([0, 1, 2], INVERTED | table(0, [0, 30, 900]), [900, 870, 0], "uint16"),
    ],
)
def test_transforms(read, stored, tags, values, dtype):
    assert_array_equal(read(stored, **tags).array, np.array([values], dtype), strict=True)


def test_signed_monochrome1_keeps_its_range(read):
    image = read([-2048, -20, 2047], dtype=np.int16, **INVERTED, **TWELVE_BITS)
    assert (image.tolist(), image.inverted) == ([[2047, 19, -2048]], True)


def test_a_table_may_begin_below_zero(read):
    image = read([-3, -2, -1], dtype=np.int16, **table(-2, [10, 30]))
    assert image.tolist() == [[10, 10, 30]]


def test_a_slope_of_zero_is_refused(read):
    with pytest.raises(UnreadableFileError, match="RescaleSlope is 0"):
        read([1, 2], **rescale(0, 0))


@pytest.mark.parametrize("seed", range(20))
def test_rescaling_equals_itks(tmp_path, seed):
    random = np.random.default_rng(seed)
    dtype, bits = [("uint8", 8), ("uint16", 12), ("uint16", 16), ("int16", 16)][seed % 4]
    low = -(2 ** (bits - 1)) if dtype == "int16" else 0
    stored = [[low, low + 2**bits - 1, *random.integers(low, low + 2**bits, 6)]]
    tags = rescale(random.choice([1, 2, 0.25]), random.choice([0, -1024, 3.5]))
    path = dicom.save(
        tmp_path / "a.dcm", stored, dtype=dtype, BitsStored=bits, HighBit=bits - 1, **tags
    )
    assert_array_equal(lk.read(path).array, sitk.GetArrayFromImage(sitk.ReadImage(path))[0])


def test_monochrome1_is_inverted_once(tmp_path):
    stored = np.full((20, 20), 4000)
    stored[5:15, 5:15], stored[8:12, 8:12] = 2000, 100
    image = lk.read(dicom.save(tmp_path / "a.dcm", stored, **INVERTED))
    assert_array_equal(lk.segment(image, "kifcm", k=2).mask, stored == 100)


@pytest.mark.parametrize(("keyword", "dtype"), [("Float", "<f4"), ("DoubleFloat", "<f8")])
def test_float_pixels(read, keyword, dtype):
    values = np.array([[-0.5, 1e30, np.nan]], dtype)
    tags = {f"{keyword}PixelData": values.tobytes(), "BitsAllocated": 8 * values.itemsize}
    gone = dict.fromkeys(["PixelData", "BitsStored", "HighBit", "PixelRepresentation"])
    assert_array_equal(read([0, 0, 0], **tags, **gone).array, values, strict=True)


def test_frames_of_single_bits_may_begin_inside_a_byte(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2, (7, 3, 5), np.uint8)
    tags = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0}
    path = dicom.save(tmp_path / "a.dcm", bits, PixelData=pydicom.pixels.pack_bits(bits), **tags)
    assert_array_equal(lk.read(path).array, bits, strict=True)


@pytest.mark.parametrize("order", "<>")
def test_a_palette_gives_colours_or_labels(tmp_path, order):
    colors = np.array([[0, 0, 0], [60000, 0, 7], [1, 2, 3]], f"{order}u2")
    data = dicom.dataset([[2, 0, 1]], dtype=np.uint8, PhotometricInterpretation="PALETTE COLOR")
    for name, entries in zip(("Red", "Green", "Blue"), colors.T, strict=True):
        data.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [3, 0, 16])
        data.add_new(f"{name}PaletteColorLookupTableData", "OW", entries.tobytes())
    if order == ">":
        data.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRBigEndian
    pydicom.dcmwrite(path := tmp_path / "a.dcm", data, enforce_file_format=True)
    assert (lk.read(path).tolist(), lk.read(path).color) == ([colors[[2, 0, 1]].tolist()], True)
    assert lk.read_mask(path).tolist() == [[2, 0, 1]]


@pytest.mark.parametrize(
    ("tags", "stored"),
    [
        ({}, [254, 0, 0, 254, 0, 0]),
        ({"PlanarConfiguration": 1}, [254, 254, 0, 0, 0, 0]),
        ({"PhotometricInterpretation": "YBR_FULL"}, [76, 85, 255, 76, 85, 255]),
        ({"PhotometricInterpretation": "YBR_FULL_422"}, [76, 76, 85, 255]),
    ],
)
def test_colour_comes_as_rgb(read, tags, stored):
    image = read(
        np.zeros((2, 3)), dtype=np.uint8, SamplesPerPixel=3, PixelData=bytes(stored), **tags
    )
    assert (image.tolist(), image.color) == ([[[254, 0, 0], [254, 0, 0]]], True)


def test_an_unknown_colour_space_is_named(read):
    with pytest.raises(UnreadableFileError, match=r"HSV.*not supported"):
        read(np.zeros((2, 3)), dtype=np.uint8, SamplesPerPixel=3, PhotometricInterpretation="HSV")
