"""A header that is parsed by its difference from the last must equal pydicom's own."""

import contextlib

import numpy as np
import pydicom
import pytest
from pydicom import uid

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from lesionkit.io.dicom.headers import HeaderReader
from support import dicom

SYNTAXES = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian]


def save_variant(path, random, syntax):
    def seldom():
        return random.random() < 0.15

    data = dicom.dataset([[1, 2]], round(random.uniform(-99, 99), random.integers(5)))
    data.file_meta.TransferSyntaxUID = SYNTAXES[random.integers(3)] if seldom() else syntax
    data.SpecificCharacterSet = "ISO_IR 100" if seldom() else "ISO_IR 192"
    data.ImageComments = "é" * random.choice([0, 1, 8, 3000])
    data.ReferencedImageSequence = [dicom.item(CodeMeaning="ü" * random.integers(3))]
    data["ReferencedImageSequence"].is_undefined_length = not seldom()
    if seldom():
        setattr(data, random.choice(["StudyID", "ImageID"]), "7")
    pydicom.dcmwrite(path, data, enforce_file_format=True)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_each_header_equals_pydicoms(tmp_path, syntax):
    random, reader, path = np.random.default_rng(0), HeaderReader(), tmp_path / "a"
    for _ in range(60):
        save_variant(path, random, syntax)
        header, expected = reader.open(path), pydicom.dcmread(path)
        with header.open_pixels() as file:
            assert file.read(header.pixels.length) == expected.PixelData
        del expected.PixelData
        assert (header.data, header.data.file_meta) == (expected, expected.file_meta)


@pytest.mark.filterwarnings("error")
def test_a_damaged_byte_gives_an_image_or_an_error(tmp_path):
    dicom.save_slices(tmp_path, [dicom.at(z) for z in range(3)])
    random, whole = np.random.default_rng(0), (tmp_path / "IM1").read_bytes()
    for place in random.integers(128, len(whole), 200):
        (tmp_path / "IM1").write_bytes(whole[:place] + random.bytes(1) + whole[place + 1 :])
        with contextlib.suppress(UnreadableFileError):
            assert lk.read(tmp_path).shape == (3, 3, 4)
