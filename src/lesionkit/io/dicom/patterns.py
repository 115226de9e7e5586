"""Parses a file by how it differs from another.

The slices of a series differ in a few elements of some hundred. Comparing the bytes of the others
is forty times quicker than parsing them, and the two files then share them in memory.
"""

import contextlib
import io
import itertools
from typing import BinaryIO

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.parsing import (
    DEFLATED,
    META_GROUP,
    PARSING_ERRORS,
    Elements,
    Parsed,
    is_cut_short,
)
from lesionkit.io.dicom.tags import pydicom

#: These say how all the others are to be read.
_MUST_BE_EQUAL = (tags.tag_for("TransferSyntaxUID"), tags.tag_for("SpecificCharacterSet"))
_MOST_EXTRA_BYTES = 1024


class Pattern:
    """The bytes of each element of one file."""

    def __init__(self, file: BinaryIO, parsed: Parsed) -> None:
        assert parsed.pixels
        file.seek(0)
        header = file.read(parsed.pixels.start)
        encoded = (header[start:end] for start, end in itertools.pairwise(parsed.bounds))
        self._parsed, self._length = parsed, len(header)
        self._elements = list(zip(parsed.elements, encoded, strict=True))
        self._preamble, self._pixel_tag = header[: parsed.bounds[0]], header[parsed.bounds[-1] :]
        self._character_sets = parsed.elements.character_sets()

    @classmethod
    def of(cls, file: BinaryIO, parsed: Parsed) -> "Pattern | None":
        """None unless it is an image whose elements lie in the file as they are, each once."""
        if parsed.pixels is None or parsed.syntax == DEFLATED:
            return None
        return cls(file, parsed) if len(parsed.bounds) == len(parsed.elements) + 1 else None

    def parse(self, file: BinaryIO, size: int) -> Parsed | None:
        """None unless the file has the same tags in the same order."""
        header = file.read(self._length + _MOST_EXTRA_BYTES)
        if not header.startswith(self._preamble):
            return None
        with contextlib.suppress(*PARSING_ERRORS, StopIteration):
            return self._parse(header, size)
        return None

    def _parse(self, header: bytes, size: int) -> Parsed | None:
        known, stream = self._parsed, io.BytesIO(header)
        is_little_endian = known.syntax != pydicom.uid.ExplicitVRBigEndian
        parser = pydicom.filereader.data_element_generator
        in_meta = parser(stream, False, True)
        in_dataset = parser(
            stream, known.is_implicit, is_little_endian, encoding=self._character_sets
        )
        elements, at = Elements(known.elements), len(self._preamble)
        for tag, encoded in self._elements:
            if header.startswith(encoded, at):
                at += len(encoded)
                continue
            stream.seek(at)
            element = next(in_meta if tag >> 16 == META_GROUP else in_dataset)
            if int(element.tag) != tag or tag in _MUST_BE_EQUAL or is_cut_short(element):
                return None
            elements[tag], at = element, stream.tell()
        if not header.startswith(self._pixel_tag, at):
            return None

        assert known.pixels
        start = at + len(self._pixel_tag)
        pixels = known.pixels._replace(start=start, left=size - start)
        return known._replace(elements=elements, pixels=pixels)
