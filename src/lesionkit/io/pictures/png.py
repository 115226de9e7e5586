"""PNG, through libpng in imagecodecs. Pillow would cut 16-bit colour to 8 bits."""

import importlib
import struct
from pathlib import Path

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io.files import MOST_COMPRESSION, Request, require_size
from lesionkit.io.pictures import display

imagecodecs = require("imagecodecs", "io")

_SIGNATURE_BYTES = 8
_GRAY, _PALETTE = 0, 3
_SAMPLES = {_GRAY: 1, 2: 3, _PALETTE: 1, 4: 2, 6: 4}


def read(request: Request) -> Image:
    data = request.path.read_bytes()
    chunks = _chunks(data)
    width, height, bits, kind = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    samples = _SAMPLES.get(kind, 1)
    shape = (height, width) if samples == 1 else (height, width, samples)
    require_size(shape, bits / 8, len(data) * MOST_COMPRESSION)
    if kind == _PALETTE or b"acTL" in chunks:  # libpng gives neither indices nor further frames
        return importlib.import_module("lesionkit.io.pictures.pillow").read(request)
    try:
        array = imagecodecs.png_decode(data)
    except (imagecodecs.PngError, UnicodeDecodeError):  # the second from libpng's message
        raise ValueError("it is damaged: its pixels cannot be decoded") from None
    if kind == _GRAY and bits < 8:
        array //= 255 // (2**bits - 1)  # libpng stretches them to fill a byte
    orientation = 1
    if b"eXIf" in chunks:
        pillow = importlib.import_module("lesionkit.io.pictures.pillow")
        orientation = pillow.orientation_in(bytes(chunks[b"eXIf"]))
    return display.picture_of(array, orientation)


def write(path: Path, array: Array) -> None:
    """With the settings that are quickest on scans and masks."""
    options = {"strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.SUB}
    room = np.empty(array.nbytes + array.nbytes // 8 + 8 * len(array) + 1024, np.uint8)
    path.write_bytes(imagecodecs.png_encode(array, level=1, out=room, **options))


def _chunks(data: bytes) -> dict[bytes, memoryview]:
    chunks, position = {}, _SIGNATURE_BYTES
    while b"IEND" not in chunks and position + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, position)
        chunks[name] = memoryview(data)[position + 8 : position + 8 + size]
        position += 8 + size + 4
    if b"IEND" not in chunks and position != len(data):
        raise ValueError("it is truncated: it ends within a chunk")
    if len(chunks.get(b"IHDR", b"")) < 13 or b"IDAT" not in chunks:
        raise ValueError("it is truncated or damaged: it lacks its header or its pixels")
    return chunks
