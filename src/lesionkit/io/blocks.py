"""The block of voxels that follows a header, plain or compressed.

Memory is set aside only for what both the header claims and the file can hold.
"""

import bz2
import contextlib
import gzip
import io
import math
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.types import Array
from lesionkit.io.files import ALWAYS_PLAUSIBLE_BYTES, require_size, truncated

deflate = require("deflate", "io")

_GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_HEADER = _GZIP_MAGIC + bytes(6) + b"\xff"  # no name, time or system
_CHUNK = 2**20
#: What a stream may hold after the voxels, such as MGZ's tags, and still have its checksum tested.
_MOST_SURPLUS = 2**22
#: A large image that claims to be compressed further gets its memory only as it proves true.
_USUAL_COMPRESSION = 64


def read_block(
    file: IO[bytes], shape: Sequence[int], dtype: Any, encoding: str = "raw", skip: int = 0
) -> Array:
    """The array that starts at the file's position, in native byte order.

    Args:
        encoding: "raw", "gzip", "zlib", "bzip2", "text" or "hex".
        skip: Bytes before the array, after any decompression. With -1 the array ends the file.
    """
    shape, dtype = tuple(map(int, shape)), np.dtype(dtype)
    require_size(shape)
    count = math.prod(shape)
    size = count * dtype.itemsize
    if encoding == "text":
        file.seek(max(skip, 0), os.SEEK_CUR)
        data = _numbers(file.read(), count, dtype).view(np.uint8)
    elif encoding == "hex":
        file.seek(max(skip, 0), os.SEEK_CUR)
        data = np.frombuffer(bytearray.fromhex("".join(file.read().decode().split())), np.uint8)
    elif encoding == "raw":
        left = os.fstat(file.fileno()).st_size - file.tell()
        require_size(shape, dtype.itemsize, left - max(skip, 0))
        file.seek(left - size if skip < 0 else skip, os.SEEK_CUR)
        data = np.fromfile(file, np.uint8, size)
    else:
        data = _decompressed(file.read(), encoding, max(skip, 0), size)
        if skip < 0 and len(data) >= size + _MOST_SURPLUS:
            raise ValueError(f"it stores far more than the shape {shape} in its header")
        data = data[-size:] if skip < 0 else data
    if len(data) < size:
        raise truncated(shape)
    array = np.require(data[:size].view(dtype).reshape(shape), requirements="A")
    return array if dtype.isnative else array.byteswap(inplace=True).view(dtype.newbyteorder())


def encoding_of(file: IO[bytes]) -> str:
    """Whether the whole file is gzipped, which its name often has wrong."""
    start = file.read(3)
    file.seek(0)
    return "gzip" if start == _GZIP_MAGIC else "raw"


def start_of(file: IO[bytes], size: int) -> bytes:
    """The first bytes of a file that may be gzipped. The file is left at its start."""
    with naming_damage():
        start = (gzip.GzipFile(fileobj=file) if encoding_of(file) == "gzip" else file).read(size)
    file.seek(0)
    return start


def compressed(data: bytes | Array, encoding: str) -> bytes:
    """As "gzip" or "zlib". On a mask, zlib-ng is several times quicker than libdeflate."""
    values = np.frombuffer(data, np.uint8)
    stream = require("imagecodecs", "io").zlibng_encode(values, level=2)
    if encoding == "zlib":
        return stream
    # The two formats differ only in what they put before and after the stream.
    trailer = struct.pack("<II", deflate.crc32(values), len(values) % 2**32)
    return b"".join([_GZIP_HEADER, memoryview(stream)[2:-4], trailer])


@contextlib.contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise ValueError("it is truncated: its compressed data end early") from None
    except (OSError, zlib.error) as error:
        raise ValueError(f"its compressed data are damaged ({error})") from None


class ZlibStream(io.RawIOBase):
    """What `gzip.GzipFile` is for gzip."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source, self._decoder = source, zlib.decompressobj(zlib.MAX_WBITS)

    def read(self, size: int = -1) -> bytes:
        data = b""
        while len(data) < size and not self._decoder.eof:
            waiting = self._decoder.unconsumed_tail or self._source.read(2**16)
            part = self._decoder.decompress(waiting, size - len(data))
            if not (waiting or part):
                raise EOFError
            data += part
        return data


def _decompressed(data: bytes, encoding: str, skip: int, size: int) -> Array:
    """What follows `skip`: at least `size` bytes if the stream has them, and not many more."""
    if encoding == "zlib" and data.startswith(_GZIP_MAGIC):
        encoding = "gzip"
    # libdeflate is several times quicker, but takes only one whole stream of a known length.
    end = skip + size
    surplus = (int.from_bytes(data[-4:], "little") - end) % 2**32 if encoding == "gzip" else 0
    is_credible = end <= max(ALWAYS_PLAUSIBLE_BYTES, len(data) * _USUAL_COMPRESSION)
    if encoding != "bzip2" and surplus < _MOST_SURPLUS and is_credible:
        decompress = deflate.gzip_decompress if encoding == "gzip" else deflate.zlib_decompress
        with contextlib.suppress(deflate.DeflateError):
            if len(whole := decompress(data, end + surplus)) >= end:
                return np.frombuffer(whole, np.uint8)[skip:]
    opener: Any = {"gzip": gzip.open, "bzip2": bz2.open, "zlib": ZlibStream}[encoding]
    with naming_damage():
        return np.frombuffer(_streamed(opener(io.BytesIO(data)), skip, size), np.uint8)


def _streamed(stream: IO[bytes], skip: int, size: int) -> bytearray:
    """Grows only as the data arrive."""
    while skip and (part := stream.read(min(_CHUNK, skip))):
        skip -= len(part)
    whole = bytearray()
    try:
        while len(whole) < size and (part := stream.read(min(_CHUNK, size - len(whole)))):
            whole += part
        whole += stream.read(_MOST_SURPLUS)  # reaching the end tests the checksum
    except gzip.BadGzipFile as error:
        is_padding = len(whole) >= size and "Not a gzipped file" in str(error)
        if not is_padding:
            raise
    return whole


def _numbers(text: bytes, count: int, dtype: np.dtype[Any]) -> Array:
    words = text.replace(b",", b" ").split(maxsplit=count)[:count]
    return np.array(words, bytes).astype(dtype)
