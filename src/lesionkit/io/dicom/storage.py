"""How a file stores its pixels, checked before any is decoded."""

import math
from typing import Any, NamedTuple

import numpy as np

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.parsing import Parsed
from lesionkit.io.dicom.tags import pydicom
from lesionkit.io.files import require_size

_UID = pydicom.uid
#: The retired syntaxes for spectral selection and for progression, which libjpeg reads too.
OLD_JPEG = ("1.2.840.10008.1.2.4.53", "1.2.840.10008.1.2.4.55")
COMPRESSED = frozenset({
    *_UID.JPEGTransferSyntaxes, *OLD_JPEG, *_UID.JPEGLSTransferSyntaxes, _UID.RLELossless,
    _UID.JPEG2000Lossless, _UID.JPEG2000, _UID.HTJ2KLossless, _UID.HTJ2KLosslessRPCL, _UID.HTJ2K,
})  # fmt: skip

_FLOATS = {"FloatPixelData": "float32", "DoubleFloatPixelData": "float64"}
_GRAY = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_COLOR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")
#: Each compressed frame begins with a tag and a length.
_LEAST_FRAME_BYTES = 8


class Storage(NamedTuple):
    frame_count: int
    shape: tuple[int, int]
    samples: int
    photometric: str
    dtype: np.dtype[Any]
    bits_allocated: int
    bits_stored: int
    is_compressed: bool

    @classmethod
    def of(cls, parsed: Parsed) -> "Storage":
        data, pixels = parsed.elements, parsed.pixels
        if pixels is None or pixels.length == 0:
            raise ValueError("it has no pixel data: it was saved without, or is cut short")
        _require_known_syntax(parsed.syntax, pixels.is_encapsulated)
        shape = tags.integer(data, "Rows"), tags.integer(data, "Columns")
        allocated = tags.integer(data, "BitsAllocated")
        if 0 in (*shape, allocated):
            raise ValueError("it does not state its Rows, Columns and BitsAllocated")
        if allocated not in (1, 8, 16, 32, 64):
            raise ValueError(f"its pixels are packed in {allocated} bits, which is not supported")
        photometric = tags.code(data, "PhotometricInterpretation") or "MONOCHROME2"
        samples = tags.integer(data, "SamplesPerPixel") or 1
        if photometric not in {1: _GRAY, 3: _COLOR}.get(samples, ()):
            raise ValueError(f"{photometric} with {samples} samples per pixel is not supported")

        kind = "i" if tags.integer(data, "PixelRepresentation") and allocated > 1 else "u"
        storage = cls(
            max(tags.integer(data, "NumberOfFrames"), 1),
            shape,
            samples,
            photometric,
            np.dtype(_FLOATS.get(pixels.keyword) or f"{kind}{math.ceil(allocated / 8)}"),
            allocated,
            min(tags.integer(data, "BitsStored") or allocated, allocated),
            pixels.is_encapsulated,
        )
        storage._require_length(pixels.length)
        return storage

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest integer that a pixel can hold."""
        least = -(2 ** (self.bits_stored - 1)) if self.dtype.kind == "i" else 0
        return least, least + 2**self.bits_stored - 1

    @property
    def least_bytes(self) -> int:
        if self.is_compressed:
            return self.frame_count * _LEAST_FRAME_BYTES
        samples = 2 if self.photometric == "YBR_FULL_422" else self.samples
        count = self.frame_count * math.prod(self.shape) * samples
        return math.ceil(count * self.bits_allocated / 8)

    def _require_length(self, length: int) -> None:
        shape, needed = (self.frame_count, *self.shape), self.least_bytes
        require_size((*shape, self.samples) if self.samples > 1 else shape)
        if length < needed:
            raise ValueError(f"it is truncated: too short for the shape {shape} in its header")
        frame = needed / self.frame_count
        is_padding = length - needed - needed % 2 < frame * min(2 / self.shape[0] + 0.01, 0.5)
        if not (self.is_compressed or is_padding):
            raise ValueError(f"it holds more pixels than the shape {shape} in its header")


def _require_known_syntax(syntax: Any, is_encapsulated: bool) -> None:
    if syntax in _UID.UncompressedTransferSyntaxes:
        if is_encapsulated:
            raise ValueError(f"its pixels are compressed, but it states {syntax.name}")
    elif syntax not in COMPRESSED:
        raise ValueError(f"its transfer syntax is not supported: {syntax.name}")
    elif not is_encapsulated:
        raise ValueError(f"it states {syntax.name}, but its pixels are not stored in that way")
