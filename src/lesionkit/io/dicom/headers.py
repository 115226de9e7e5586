"""All of a DICOM file up to its pixels."""

import contextlib
import hashlib
import io
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.tags import pydicom

UNDEFINED_LENGTH = 0xFFFFFFFF

_PIXEL_KEYWORDS = {
    0x7FE00008: "FloatPixelData",
    0x7FE00009: "DoubleFloatPixelData",
    0x7FE00010: "PixelData",
}
_SEGMENTATIONS = ("1.2.840.10008.5.1.4.1.1.66.4", "1.2.840.10008.5.1.4.1.1.66.7")
_DEFLATED = pydicom.uid.DeflatedExplicitVRLittleEndian
_MOST_DEFLATED_HEADER_BYTES = 2**27
#: Longer values, such as a vendor's protocol, are read only if they are asked for.
_MOST_BYTES_KEPT = 4096
_CUT_SHORT = "it is truncated or damaged: its header runs past its end"
_NOT_DICOM = "it is not a DICOM file, or only a part of one"


class PixelElement(NamedTuple):
    """`start` and `length` count bytes. The length ends where the file does, if that is sooner."""

    keyword: str
    vr: str | None
    start: int
    length: int
    is_encapsulated: bool


@dataclass(frozen=True, eq=False)
class Header:
    """`data` is a pydicom dataset without the pixels, and `syntax` its transfer syntax."""

    path: Path
    data: Any
    syntax: Any
    pixels: PixelElement | None

    @property
    def sop_class(self) -> Any:
        stated = tags.code(self.data, "SOPClassUID")
        uid = stated or tags.code(self.data.file_meta, "MediaStorageSOPClassUID")
        return pydicom.uid.UID(uid, pydicom.config.IGNORE)

    @property
    def kind(self) -> Literal["image", "seg", "rtstruct", "other"]:
        sop_class = self.sop_class
        if sop_class in _SEGMENTATIONS:
            return "seg"
        if sop_class == pydicom.uid.RTStructureSetStorage:
            return "rtstruct"
        # A file that should have pixels counts, so that a slice which lost them is not skipped.
        is_image = self.pixels or not sop_class or "Image Storage" in sop_class.name
        return "image" if is_image else "other"

    @property
    def frame_count(self) -> int:
        return max(tags.integer(self.data, "NumberOfFrames"), 1)

    @property
    def frame_shape(self) -> tuple[int, int]:
        return tags.integer(self.data, "Rows"), tags.integer(self.data, "Columns")

    def open_pixels(self, length: int) -> BinaryIO:
        """A file that stands at the first of at least `length` bytes of pixels."""
        assert self.pixels
        file: BinaryIO
        if self.syntax == _DEFLATED:
            file = _inflated(self.path, self.pixels.start + length)[0]
        else:
            file = self.path.open("rb")
        file.seek(self.pixels.start)
        return file


def open_header(path: Path) -> Header:
    with path.open("rb") as file, without_warnings():
        start = file.read(1024)
        if not start:
            raise ValueError("it is empty")
        file.seek(0)
        # pydicom would inflate the whole file before its size could be checked.
        may_be_deflated = _DEFLATED.encode() in start
        if may_be_deflated and _stated_syntax(path) == _DEFLATED:
            return _deflated_header(path)
        watch = _PixelWatch(file, os.fstat(file.fileno()).st_size)
        has_magic_word = start[128:132] == b"DICM"
        with _refusing(_CUT_SHORT if has_magic_word else _NOT_DICOM):
            data = pydicom.filereader.read_partial(file, watch, _MOST_BYTES_KEPT, force=True)
        if not (has_magic_word or watch.pixels or "SOPClassUID" in data):
            raise ValueError(_NOT_DICOM)
        return Header(path, data, _syntax_of(data), watch.pixels)


def digest(uid: str) -> str:
    return hashlib.sha256(uid.encode()).hexdigest()[:20]


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """pydicom remarks on every breach of the standard, and quotes patients' details in doing so."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"pydicom\.")
        yield


class _PixelWatch:
    """Stops pydicom at the pixels, and at a value that is cut short, which it would accept."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._tell, self._size = file.tell, size
        self.pixels: PixelElement | None = None

    def __call__(self, tag: int, vr: str | None, length: int) -> bool:
        left = self._size - self._tell()
        if keyword := _PIXEL_KEYWORDS.get(int(tag)):
            is_encapsulated = length == UNDEFINED_LENGTH
            self.pixels = PixelElement(
                keyword, vr, self._tell(), min(length, left), is_encapsulated
            )
        elif left < length != UNDEFINED_LENGTH:
            raise EOFError
        return self.pixels is not None


@contextlib.contextmanager
def _refusing(cause: str) -> Iterator[None]:
    try:
        yield
    except (struct.error, EOFError, OSError, pydicom.errors.BytesLengthException) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise ValueError(cause) from error


def _syntax_of(data: Any) -> Any:
    if stated := tags.code(data.file_meta, "TransferSyntaxUID"):
        return pydicom.uid.UID(stated, pydicom.config.IGNORE)
    _, is_little_endian = data.original_encoding
    uids = pydicom.uid
    return uids.ImplicitVRLittleEndian if is_little_endian else uids.ExplicitVRBigEndian


def _stated_syntax(path: Path) -> str:
    return tags.code(pydicom.filereader.read_file_meta_info(path), "TransferSyntaxUID")


def _deflated_header(path: Path) -> Header:
    file, meta = _inflated(path, _MOST_DEFLATED_HEADER_BYTES)
    size = len(file.getbuffer())
    is_whole = size < _MOST_DEFLATED_HEADER_BYTES
    watch = _PixelWatch(file, size if is_whole else 2**33)
    with _refusing(_CUT_SHORT):
        data = pydicom.filereader.read_dataset(file, False, True, stop_when=watch)
    if not (is_whole or watch.pixels):
        raise ValueError(f"its header inflates to over {_MOST_DEFLATED_HEADER_BYTES:,} bytes")
    data.file_meta = meta
    return Header(path, data, _DEFLATED, watch.pixels)


def _inflated(path: Path, most_bytes: int) -> tuple[io.BytesIO, Any]:
    """The start of a deflated file's dataset, and the group of attributes before it."""
    with path.open("rb") as file:
        pydicom.filereader.read_preamble(file, force=False)
        meta = pydicom.filereader.read_dataset(
            file, False, True, stop_when=lambda tag, vr, length: tag.group != 2
        )
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        inflated = inflater.decompress(file.read(), most_bytes)
    if len(inflated) < most_bytes and not inflater.eof:
        raise ValueError("it is truncated: its deflated data ends early")
    return io.BytesIO(inflated), pydicom.dataset.FileMetaDataset(meta)
