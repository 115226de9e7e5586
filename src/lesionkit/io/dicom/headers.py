"""All of a DICOM file up to its pixels."""

import contextlib
import functools
import hashlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal

from lesionkit.io.dicom import parsing, tags
from lesionkit.io.dicom.patterns import Pattern
from lesionkit.io.dicom.storage import Storage
from lesionkit.io.dicom.tags import pydicom

_SEGMENTATIONS = ("1.2.840.10008.5.1.4.1.1.66.4", "1.2.840.10008.5.1.4.1.1.66.7")


class Header:
    """The functions of `tags` take it as they take a dataset."""

    def __init__(self, path: Path, parsed: parsing.Parsed) -> None:
        self.path, self._parsed = path, parsed
        self.syntax, self.pixels = parsed.syntax, parsed.pixels
        self.get_item = parsed.elements.get

    def __getitem__(self, tag: int) -> Any:
        return self.data[tag]

    @functools.cached_property
    def data(self) -> Any:
        """As a pydicom dataset."""
        parsed = self._parsed
        elements = {element.tag: element for element in parsed.elements.values()}
        meta = {tag: elements.pop(tag) for tag in list(elements) if tag.group == parsing.META_GROUP}
        data = pydicom.Dataset(elements)
        data.file_meta = pydicom.dataset.FileMetaDataset(meta)
        is_little_endian = self.syntax != pydicom.uid.ExplicitVRBigEndian
        data.set_original_encoding(
            parsed.is_implicit, is_little_endian, parsed.elements.character_sets()
        )
        return data

    @property
    def sop_class(self) -> Any:
        uid = tags.code(self, "SOPClassUID") or tags.code(self, "MediaStorageSOPClassUID")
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

    @functools.cached_property
    def storage(self) -> Storage:
        """Raises if the pixels are missing, too many or of an unknown kind."""
        return Storage.of(self._parsed)

    @property
    def frame_count(self) -> int:
        return self.storage.frame_count

    @contextlib.contextmanager
    def open_pixels(self) -> Iterator[BinaryIO]:
        assert self.pixels
        with self.path.open("rb") as file:
            pixels: BinaryIO = file
            if self.syntax == parsing.DEFLATED:
                file.seek(self._parsed.dataset_start)
                pixels = parsing.inflated(file, self.pixels.start + self.storage.least_bytes)
            pixels.seek(self.pixels.start)
            yield pixels


class HeaderReader:
    """Opens one file after another, and is quickest where they are alike."""

    def __init__(self) -> None:
        self._pattern: Pattern | None = None

    def open(self, path: Path) -> Header:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            parsed = self._pattern and self._pattern.parse(file, size)
            if not parsed:
                with without_warnings():
                    parsed = parsing.parse(file, size)
                    self._pattern = Pattern.of(file, parsed)
        return Header(path, parsed)


def open_header(path: Path) -> Header:
    return HeaderReader().open(path)


def digest(uid: str) -> str:
    return hashlib.sha256(uid.encode()).hexdigest()[:20]


@contextlib.contextmanager
def naming(path: Path, is_needed: bool = True) -> Iterator[None]:
    """Says which file of several an error is about."""
    try:
        yield
    except ValueError as error:
        if not is_needed:
            raise
        raise ValueError(f"{path.name}: {error}") from error


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """pydicom remarks on every breach of the standard, and quotes patients' details in doing so."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"pydicom\.")
        yield
