"""For the tests of file formats."""

import struct
import zlib

import numpy as np


def ras_affine(image):
    """As nibabel states a place."""
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = image.geometry.steps(), image.geometry.origin
    return np.diag([-1, -1, 1, 1]) @ affine


def png(width, height, bits, rows=b"", **chunks):
    """A grey PNG, whatever its rows hold."""
    header = struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0)
    pixels = chunks.pop("IDAT", None) or zlib.compress(rows)
    data = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": pixels, "IEND": b""}.items():
        named = name.encode() + body
        data += struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
    return data
