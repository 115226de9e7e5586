"""The stored values of a file's frames, in any transfer syntax."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.types import Array
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.headers import Header
from lesionkit.io.dicom.tags import pydicom
from lesionkit.io.files import require_size

_FLOATS = {"FloatPixelData": "float32", "DoubleFloatPixelData": "float64"}
_GRAY = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_COLOR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")
#: Each compressed frame begins with a tag and a length.
_LEAST_FRAME_BYTES = 8


class Storage(NamedTuple):
    """How a file stores one pixel."""

    dtype: np.dtype[Any]
    samples: int
    photometric: str
    bits_allocated: int
    bits_stored: int

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest integer that it can hold."""
        least = -(2 ** (self.bits_stored - 1)) if self.dtype.kind == "i" else 0
        return least, least + 2**self.bits_stored - 1


def storage_of(header: Header) -> Storage:
    """Refuses a file whose pixels are missing, too many or of an unknown kind. Decodes nothing."""
    data, pixels = header.data, header.pixels
    if pixels is None or pixels.length == 0:
        raise ValueError("it has no pixel data: it was saved without, or is cut short")
    _require_known_syntax(header)
    allocated, samples = tags.integer(data, "BitsAllocated"), tags.integer(data, "SamplesPerPixel")
    if 0 in (*header.frame_shape, allocated):
        raise ValueError("it does not state its Rows, Columns and BitsAllocated")
    if allocated not in (1, 8, 16, 32, 64):
        raise ValueError(f"its pixels are packed in {allocated} bits, which is not supported")
    photometric = tags.code(data, "PhotometricInterpretation") or "MONOCHROME2"
    samples = samples or 1
    if photometric not in {1: _GRAY, 3: _COLOR}.get(samples, ()):
        raise ValueError(f"{photometric} with {samples} samples per pixel is not supported")

    kind = "i" if tags.integer(data, "PixelRepresentation") and allocated > 1 else "u"
    dtype = np.dtype(_FLOATS.get(pixels.keyword) or f"{kind}{math.ceil(allocated / 8)}")
    stored = min(tags.integer(data, "BitsStored") or allocated, allocated)
    storage = Storage(dtype, samples, photometric, allocated, stored)
    shape = (header.frame_count, *header.frame_shape)
    require_size((*shape, samples) if samples > 1 else shape)
    needed = _least_bytes(header, storage)
    if pixels.length < needed:
        raise ValueError(f"it is truncated: too short for the shape {shape} in its header")
    spare = pixels.length - needed - needed % 2
    if not pixels.is_encapsulated and spare >= needed / header.frame_count / 2:  # not padding
        raise ValueError(f"it holds more pixels than the shape {shape} in its header")
    return storage


def stored_frames(header: Header) -> Iterator[Array]:
    """Each frame's values before any transform. Colour comes as (row, column, RGB)."""
    storage = storage_of(header)
    assert header.pixels
    count = 0
    with header.open_pixels(_least_bytes(header, storage)) as file:
        if header.pixels.is_encapsulated:
            frames = _codecs().decoded(file, header, _options(header, storage))
        else:
            frames = _native_frames(file, header, storage)
        for count, frame in enumerate(frames, start=1):
            if count > header.frame_count:
                raise ValueError(f"it holds more than the {header.frame_count} frames it states")
            yield frame
    if count < header.frame_count:
        raise ValueError(f"it is truncated: it holds {count} of its {header.frame_count} frames")


def _codecs() -> Any:
    return require("lesionkit.io.dicom.codecs", "io")


def _require_known_syntax(header: Header) -> None:
    assert header.pixels
    syntax = header.syntax
    if syntax in pydicom.uid.UncompressedTransferSyntaxes:
        if header.pixels.is_encapsulated:
            raise ValueError(f"its pixels are compressed, but it states {syntax.name}")
    elif syntax not in _codecs().SYNTAXES:
        raise ValueError(f"its transfer syntax is not supported: {syntax.name}")
    elif not header.pixels.is_encapsulated:
        raise ValueError(f"it states {syntax.name}, but its pixels are not stored in that way")


def _least_bytes(header: Header, storage: Storage) -> int:
    assert header.pixels
    if header.pixels.is_encapsulated:
        return header.frame_count * _LEAST_FRAME_BYTES
    samples = 2 if storage.photometric == "YBR_FULL_422" else storage.samples
    count = header.frame_count * math.prod(header.frame_shape) * samples
    return math.ceil(count * storage.bits_allocated / 8)


def _options(header: Header, storage: Storage) -> dict[str, Any]:
    """What pydicom's decoders need in place of a dataset."""
    assert header.pixels
    rows, columns = header.frame_shape
    options = {
        "rows": rows,
        "columns": columns,
        "number_of_frames": header.frame_count,
        "samples_per_pixel": storage.samples,
        "photometric_interpretation": storage.photometric,
        "bits_allocated": storage.bits_allocated,
        "bits_stored": storage.bits_stored,
        "pixel_representation": int(storage.dtype.kind == "i"),
        "pixel_keyword": header.pixels.keyword,
        "pixel_vr": header.pixels.vr,
    }
    if storage.samples > 1:
        options["planar_configuration"] = tags.integer(header.data, "PlanarConfiguration")
    return options


def _native_frames(file: Any, header: Header, storage: Storage) -> Iterator[Array]:
    if storage.bits_allocated == 1:
        yield from _bit_frames(file, header)
        return
    decoder = pydicom.pixels.get_decoder(header.syntax)
    options = _options(header, storage) | {"correct_unused_bits": False, "view_only": True}
    high_bit = tags.integer(header.data, "HighBit", storage.bits_stored - 1)
    for frame, _ in decoder.iter_array(file, validate=False, **options):
        yield _without_unused_bits(frame.astype(storage.dtype, copy=False), storage, high_bit)


def _bit_frames(file: Any, header: Header) -> Iterator[Array]:
    """A frame may begin inside a byte, which pydicom 3.0 does not always allow for."""
    assert header.pixels
    size = math.prod(header.frame_shape)
    length = math.ceil(size * header.frame_count / 8)
    packed = np.frombuffer(file.read(length + length % 2), np.uint8)
    if header.pixels.vr == "OW" and not header.syntax.is_little_endian:
        packed = packed.view(np.uint16).byteswap().view(np.uint8)
    for start in range(0, size * header.frame_count, size):
        bits = np.unpackbits(packed[start // 8 : (start + size + 7) // 8], bitorder="little")
        yield bits[start % 8 :][:size].reshape(header.frame_shape)


def _without_unused_bits(frame: Array, storage: Storage, high_bit: int) -> Array:
    """Old files keep overlays in them. pydicom does not look at HighBit."""
    allocated, stored = storage.bits_allocated, storage.bits_stored
    if stored == allocated or storage.dtype.kind == "f":
        return frame
    if not stored - 1 <= high_bit < allocated:
        high_bit = stored - 1
    frame = frame << (allocated - 1 - high_bit)
    frame >>= allocated - stored
    return frame
