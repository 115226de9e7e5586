"""The stored values of a file's frames, in any transfer syntax."""

import functools
import math
import struct
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.types import Array
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.headers import Header
from lesionkit.io.dicom.tags import pydicom


def stored_frames(header: Header) -> Iterator[Array]:
    """Each frame's values before any transform. Colour comes as (row, column, RGB)."""
    return (decode() for decode in frame_decoders(header))


def frame_decoders(header: Header) -> Iterator[Callable[[], Array]]:
    """Reads each frame, and gives a function that decodes it on any thread."""
    storage, count = header.storage, 0
    with header.open_pixels() as file:
        if storage.is_compressed:
            decode, parts = _decompressed, _compressed_frames(file, header)
        else:
            read = _bit_frames if storage.bits_allocated == 1 else _plain_frames
            decode, parts = _without_unused_bits, read(file, header)
        for count, part in enumerate(parts, start=1):
            if count > storage.frame_count:
                raise ValueError(f"it holds more than the {storage.frame_count} frames it states")
            yield functools.partial(decode, part, header)
    if count < storage.frame_count:
        raise ValueError(f"it is truncated: it holds {count} of its {storage.frame_count} frames")


def _compressed_frames(file: BinaryIO, header: Header) -> Iterator[Any]:
    offsets = None
    if tags.has(header, "ExtendedOffsetTable"):
        offsets = header.data.ExtendedOffsetTable, header.data.ExtendedOffsetTableLengths
    try:
        yield from pydicom.encaps.generate_frames(
            file, number_of_frames=header.frame_count, extended_offsets=offsets
        )
    except (ValueError, struct.error) as error:
        raise ValueError("it is truncated or damaged: its frames cannot be told apart") from error


def _decompressed(frame: Any, header: Header) -> Array:
    codecs = require("lesionkit.io.dicom.codecs", "io")
    return codecs.decode(frame, header.syntax, _options(header))


def _options(header: Header) -> dict[str, Any]:
    """What pydicom's decoders need in place of a dataset."""
    assert header.pixels
    storage = header.storage
    options = {
        "rows": storage.shape[0],
        "columns": storage.shape[1],
        "number_of_frames": storage.frame_count,
        "samples_per_pixel": storage.samples,
        "photometric_interpretation": storage.photometric,
        "bits_allocated": storage.bits_allocated,
        "bits_stored": storage.bits_stored,
        "pixel_representation": int(storage.dtype.kind == "i"),
        "pixel_keyword": header.pixels.keyword,
        "pixel_vr": header.pixels.vr,
    }
    if storage.samples > 1:
        options["planar_configuration"] = tags.integer(header, "PlanarConfiguration")
    return options


def _plain_frames(file: BinaryIO, header: Header) -> Iterator[Array]:
    storage = header.storage
    if storage.samples == 1 and header.syntax != pydicom.uid.ExplicitVRBigEndian:
        # There is nothing to decode, and setting up a decoder takes longer than reading a slice.
        for _ in range(storage.frame_count):
            frame = np.empty(storage.shape, storage.dtype)
            if file.readinto(frame) < frame.nbytes:  # type: ignore[attr-defined]
                return
            yield frame
        return
    decoder, options = pydicom.pixels.get_decoder(header.syntax), _options(header)
    for frame, _ in decoder.iter_array(file, validate=False, correct_unused_bits=False, **options):
        yield frame.astype(storage.dtype, copy=False)


def _bit_frames(file: BinaryIO, header: Header) -> Iterator[Array]:
    """A frame may begin inside a byte, which pydicom 3.0 does not always allow for."""
    assert header.pixels
    storage = header.storage
    size, length = math.prod(storage.shape), storage.least_bytes
    packed = np.frombuffer(file.read(length + length % 2), np.uint8)
    if header.pixels.vr == "OW" and header.syntax == pydicom.uid.ExplicitVRBigEndian:
        packed = packed.view(np.uint16).byteswap().view(np.uint8)
    for start in range(0, size * storage.frame_count, size):
        bits = np.unpackbits(packed[start // 8 : (start + size + 7) // 8], bitorder="little")
        yield bits[start % 8 :][:size].reshape(storage.shape)


def _without_unused_bits(frame: Array, header: Header) -> Array:
    """Old files keep overlays in them. pydicom does not look at HighBit."""
    allocated, stored = header.storage.bits_allocated, header.storage.bits_stored
    if stored == allocated or frame.dtype.kind == "f":
        return frame
    high_bit = tags.integer(header, "HighBit")
    if not stored <= high_bit < allocated:
        high_bit = stored - 1
    frame <<= allocated - 1 - high_bit
    frame >>= allocated - stored
    return frame
