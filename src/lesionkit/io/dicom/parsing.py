"""From a file's bytes to pydicom's elements, as far as the pixels."""

import contextlib
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.tags import pydicom

UNDEFINED_LENGTH = 0xFFFFFFFF
DEFLATED = pydicom.uid.DeflatedExplicitVRLittleEndian
META_GROUP = 2
PARSING_ERRORS = (struct.error, EOFError, OSError, pydicom.errors.BytesLengthException)

_PIXEL_KEYWORDS = {
    0x7FE00008: "FloatPixelData",
    0x7FE00009: "DoubleFloatPixelData",
    0x7FE00010: "PixelData",
}
_MOST_DEFLATED_HEADER_BYTES = 2**27
_CUT_SHORT = "it is truncated or damaged: its header runs past its end"
_NOT_DICOM = "it is not a DICOM file, or only a part of one"


class Elements(dict[int, Any]):
    """By tag, with values not yet converted. It is many times quicker to ask than a dataset."""

    get_item = dict.get

    def character_sets(self) -> list[str]:
        return pydicom.charset.convert_encodings(list(tags.values(self, "SpecificCharacterSet")))


class PixelElement(NamedTuple):
    """`start` is the offset of its value, and `left` how many bytes the file has from there."""

    keyword: str
    vr: str | None
    stated_length: int
    start: int
    left: int

    @property
    def length(self) -> int:
        return min(self.stated_length, self.left)

    @property
    def is_encapsulated(self) -> bool:
        return self.stated_length == UNDEFINED_LENGTH


class Parsed(NamedTuple):
    """A file up to its pixels.

    Attributes:
        bounds: The offset at which each element begins, and then that at which the last ends.
        dataset_start: The offset at which the group that describes the file itself ends.
    """

    elements: Elements
    bounds: list[int]
    dataset_start: int
    syntax: Any
    is_implicit: bool
    pixels: PixelElement | None


def parse(file: BinaryIO, size: int) -> Parsed:
    if size == 0:
        raise ValueError("it is empty")
    file.seek(128)
    has_magic_word = file.read(4) == b"DICM"
    file.seek(132 if has_magic_word else 0)
    try:
        parsed = _parse(file, size)
    except PARSING_ERRORS as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise ValueError(_CUT_SHORT if has_magic_word else _NOT_DICOM) from error
    if not (has_magic_word or parsed.pixels or tags.values(parsed.elements, "SOPClassUID")):
        raise ValueError(_NOT_DICOM)
    return parsed


def inflated(file: BinaryIO, most_bytes: int) -> io.BytesIO:
    """The start of a deflated dataset. pydicom would inflate all of it, whatever its size."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    start = inflater.decompress(file.read(), most_bytes)
    if len(start) < most_bytes and not inflater.eof:
        raise ValueError("it is truncated: its deflated data ends early")
    return io.BytesIO(start)


def _parse(file: BinaryIO, size: int) -> Parsed:
    elements, bounds = Elements(), [file.tell()]

    def collect(is_implicit: bool, is_little_endian: bool, stop: Callable[..., bool]) -> None:
        for element in _checked(file, size, is_implicit, is_little_endian, stop):
            elements[int(element.tag)] = element
            bounds.append(file.tell())

    collect(False, True, lambda tag, vr, length: tag >> 16 != META_GROUP)
    stated = tags.code(elements, "TransferSyntaxUID")
    dataset_start, is_partly_inflated = file.tell(), False
    if stated == DEFLATED:
        file = inflated(file, _MOST_DEFLATED_HEADER_BYTES)
        size = file.seek(0, io.SEEK_END)
        is_partly_inflated = size == _MOST_DEFLATED_HEADER_BYTES
        file.seek(0)
    syntax, is_implicit = _encoding(file, stated)

    pixels = None

    def is_at_pixels(tag: int, vr: str | None, length: int) -> bool:
        nonlocal pixels
        if keyword := _PIXEL_KEYWORDS.get(int(tag)):
            left = length if is_partly_inflated else size - file.tell()
            pixels = PixelElement(keyword, vr, length, file.tell(), left)
        return pixels is not None

    with contextlib.suppress(*PARSING_ERRORS if is_partly_inflated else ()):
        collect(is_implicit, syntax != pydicom.uid.ExplicitVRBigEndian, is_at_pixels)
    if is_partly_inflated and pixels is None:
        raise ValueError(f"its header inflates to over {_MOST_DEFLATED_HEADER_BYTES:,} bytes")
    return Parsed(elements, bounds, dataset_start, syntax, is_implicit, pixels)


def _checked(
    file: BinaryIO, size: int, is_implicit: bool, is_little_endian: bool, stop: Callable[..., bool]
) -> Iterator[Any]:
    """pydicom accepts a value that is cut short, and sets memory aside for any length."""

    def is_at_end(tag: int, vr: str | None, length: int) -> bool:
        if stop(tag, vr, length):
            return True
        if size < length != UNDEFINED_LENGTH:
            raise EOFError
        return False

    found = pydicom.filereader.data_element_generator(
        file, is_implicit, is_little_endian, is_at_end
    )
    for element in found:
        if not (element.tag or element.value):  # zeros to the end, as a broken copy leaves
            return
        if is_cut_short(element):
            raise EOFError
        yield element


def is_cut_short(element: Any) -> bool:
    return element.is_raw and len(element.value or b"") < element.length != UNDEFINED_LENGTH


def _encoding(file: BinaryIO, stated: str) -> tuple[Any, bool]:
    """Old files state no syntax, and some state wrongly whether their elements have a VR."""
    first = file.read(6)
    file.seek(-len(first), io.SEEK_CUR)
    is_implicit = not (first[4:].isalpha() and first[4:].isupper())
    if stated:
        return pydicom.uid.UID(stated, pydicom.config.IGNORE), is_implicit
    if first[:2] == b"\x00\x08":
        return pydicom.uid.ExplicitVRBigEndian, is_implicit
    return pydicom.uid.ExplicitVRLittleEndian, is_implicit
