"""Compressed frames, through imagecodecs, as a plugin for pydicom's decoders.

pydicom's own plugins cannot read 12-bit JPEG without a GPL library, and GDCM ends the process on
some damaged files.
"""

import functools
import math
import struct
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.types import Array
from lesionkit.io.dicom.storage import COMPRESSED, OLD_JPEG
from lesionkit.io.dicom.tags import pydicom

imagecodecs = require("imagecodecs", "io")

_UID = pydicom.uid

_END_OF_IMAGE = b"\xff\xd9"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_LS_FRAME = 0xF7
_START_OF_FRAME = frozenset({*range(0xC0, 0xD0), _JPEG_LS_FRAME}) - {0xC4, 0xC8, 0xCC}
#: A run of 128 bytes takes two.
_MOST_RLE_COMPRESSION = 64


def decode(encoded: bytes, syntax: Any, options: dict[str, Any]) -> Array:
    """One frame."""
    decoder = _decoder(_UID.JPEGExtended12Bit if syntax in OLD_JPEG else syntax)
    alone = b"".join(map(pydicom.encaps.itemize_fragment, (b"", encoded)))  # with no offset table
    try:
        frames = decoder.iter_array(alone, validate=False, **options | {"number_of_frames": 1})
        return next(frames)[0]
    except (RuntimeError, struct.error) as error:
        cause = str(error).rpartition(f"{__name__}: ")[2]
        raise ValueError(f"its {syntax.name} data cannot be decoded: {cause}") from error


@functools.cache
def _decoder(syntax: Any) -> Any:
    """One of our own, as pydicom's are shared with the rest of the program."""
    decoder = pydicom.pixels.decoders.base.Decoder(syntax)
    decoder.add_plugin(__name__, (__name__, "decode_frame"))
    return decoder


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plugin."""
    return syntax in COMPRESSED


def decode_frame(encoded: bytes, runner: Any) -> Any:
    """The frame's bytes, with the samples of each pixel together."""
    syntax, shape = runner.transfer_syntax, (runner.rows, runner.columns)
    if syntax == _UID.RLELossless:
        frame = _run_lengths(encoded, runner)
    elif _END_OF_IMAGE not in encoded[-max(64, len(encoded) // 2) :]:
        raise ValueError("a frame is truncated")  # the codecs would fill in the rest
    elif syntax in _UID.JPEG2000TransferSyntaxes:
        _require_shape(_jpeg_2000_shape(encoded), shape)
        frame = imagecodecs.jpeg2k_decode(encoded, planar=False, numthreads=1)
    else:
        _require_shape(_jpeg_shape(encoded), shape)
        frame = _jpeg(encoded, runner)
    if frame.size != math.prod(shape) * runner.samples_per_pixel:
        raise ValueError(f"a frame has shape {frame.shape}, which is not what the header states")
    if frame.itemsize > runner.pixel_dtype.itemsize:
        raise ValueError(f"a frame has more than the {runner.bits_allocated} bits allocated to it")
    runner.set_option("planar_configuration", 0)
    return np.ascontiguousarray(frame, runner.pixel_dtype).data


def _jpeg(encoded: bytes, runner: Any) -> Array:
    if runner.transfer_syntax in _UID.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(encoded)
        has_planes = frame.ndim == 3 and frame.shape[:2] != (runner.rows, runner.columns)
        return np.moveaxis(frame, 0, -1) if has_planes else frame
    # DICOM states the colour space, so libjpeg must neither guess nor convert it.
    space = "RGB" if runner.samples_per_pixel == 3 else None
    return imagecodecs.jpeg8_decode(encoded, colorspace=space, outcolorspace=space)


def _run_lengths(encoded: bytes, runner: Any) -> Array:
    """There is a plane for each byte of each sample, the most significant first."""
    pixels, dtype = runner.rows * runner.columns, runner.pixel_dtype
    count, *starts = struct.unpack_from("<16L", encoded)
    if count != runner.samples_per_pixel * dtype.itemsize:
        raise ValueError(f"a frame has {count} planes, which is not what the header states")
    if count * pixels > len(encoded) * _MOST_RLE_COMPRESSION:
        raise ValueError("a frame is truncated")
    frame = np.empty((pixels, count), np.uint8)
    stops = [*starts[1:count], len(encoded)]
    for plane, (start, stop) in enumerate(zip(starts, stops, strict=False)):
        values = imagecodecs.packbits_decode(encoded[start:stop])
        if len(values) < pixels:
            raise ValueError("a frame is truncated")
        frame[:, plane] = np.frombuffer(values, np.uint8, pixels)
    return frame.view(dtype.newbyteorder(">"))


def _require_shape(found: tuple[int, int], stated: tuple[int, int]) -> None:
    """Before decoding, as a few bytes can claim any size."""
    if found != stated:
        raise ValueError(f"a frame has shape {found}, but the header states {stated}")


def _jpeg_shape(encoded: bytes) -> tuple[int, int]:
    at = 2
    while (at := encoded.find(b"\xff", at) + 1) > 0:
        if encoded[at] in _START_OF_FRAME:
            return struct.unpack_from(">HH", encoded, at + 4)
        if encoded[at] != 0xFF:  # which is padding
            at += 1 + struct.unpack_from(">H", encoded, at + 1)[0]
    raise ValueError("a frame is not JPEG")


def _jpeg_2000_shape(encoded: bytes) -> tuple[int, int]:
    if (at := encoded.find(_JPEG_2000_START)) < 0:
        raise ValueError("a frame is not JPEG 2000")
    right, bottom, left, top = struct.unpack_from(">4L", encoded, at + 8)
    return bottom - top, right - left
