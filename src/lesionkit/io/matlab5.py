"""The arrays in a MAT file of version 5, with every size checked before SciPy trusts it."""

import math
import os
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from lesionkit.io.blocks import ZlibStream, naming_damage
from lesionkit.io.files import MOST_COMPRESSION, require_size

HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _OBJECT, _SPARSE, _OPAQUE = 1, 2, 3, 5, 17
_NUMERIC = range(6, 16)
_COMPLEX_FLAG = 0x800
_MOST_LABEL_BYTES = 2**20

Listing = Iterator[tuple[str, tuple[int, ...]]]


def arrays_in(file: IO[bytes], order: str) -> Listing:
    """The name and shape of each array of real numbers. One in a struct is named "struct.field"."""
    position, end = HEADER_BYTES, os.fstat(file.fileno()).st_size
    while position + 8 <= end:
        file.seek(position)
        kind, size = struct.unpack(f"{order}II", file.read(8))
        if position + 8 + size > end:
            raise ValueError("it is truncated: too short for the arrays in its header")
        file.seek(position + 8 if kind == _COMPRESSED else position)
        stream = ZlibStream(file) if kind == _COMPRESSED else file
        walk = _Walk(stream, order, 8 + size * (MOST_COMPRESSION if kind == _COMPRESSED else 1))
        with naming_damage():
            yield from walk.matrix(None)
        position += 8 + size


class _Walk:
    """Through one variable. Values are decompressed only to reach what follows them."""

    def __init__(self, stream: Any, order: str, most_bytes: int) -> None:
        self._stream, self._order, self._most_bytes = stream, order, most_bytes
        self._position = self._unread = 0

    def matrix(self, name: str | None) -> Listing:
        """A variable states its own name. One that is given "" is not listed."""
        kind, size = struct.unpack(f"{self._order}II", self._read(8))
        end = self._position + size
        if kind != _MATRIX or end > self._most_bytes:
            raise ValueError("it is truncated or damaged: an array is not as its header says")
        flags = int(self._integers()[0]) if size else _OPAQUE
        array_class = flags & 0xFF
        if array_class < _NUMERIC.stop:  # the rest are functions and opaque objects
            shape = tuple(self._integers().tolist())
            own_name = self._label().decode("latin-1")
            name = own_name if name is None else name
            if array_class in (_CELL, _STRUCT, _OBJECT):
                yield from self._members(array_class, name, shape, end)
            else:
                self._check_values(array_class, shape, end)
            if name and array_class in _NUMERIC and not flags & _COMPLEX_FLAG:
                yield name, shape
        self._skip(end - self._position)

    def _members(self, array_class: int, name: str, shape: tuple[int, ...], end: int) -> Listing:
        count, fields = math.prod(shape), [""]
        if array_class == _OBJECT:
            self._label()  # its class
        if array_class != _CELL:
            width, text = int(self._integers()[0]) or 1, self._label().decode("latin-1")
            fields = [text[at : at + width].split("\0")[0] for at in range(0, len(text), width)]
        require_size(shape, 8 * len(fields), end - self._position)
        is_listed = name and count == 1 and array_class != _CELL
        for index in range(count * len(fields)):
            yield from self.matrix(f"{name}.{fields[index]}" if is_listed else "")

    def _check_values(self, array_class: int, shape: tuple[int, ...], end: int) -> None:
        """They lie in parts, such as the real and the imaginary, which each state their size."""
        most_bytes = end - self._position
        if array_class != _SPARSE:
            require_size(shape, 1 if array_class in _NUMERIC else 0, most_bytes)
            most_bytes = min(most_bytes, 8 * math.prod(shape))
        while self._position + 8 <= end:
            size, small = self._tag()
            if size > most_bytes:
                raise ValueError("it is damaged: it stores far more than the shape in its header")
            self._skip(size + -size % 8 if small is None else 0)
            if not size:
                break

    def _tag(self) -> tuple[int, bytes | None]:
        """The size of an element, and its bytes if they are few enough to lie within the tag."""
        tag = self._read(8)
        first, second = struct.unpack(f"{self._order}II", tag)
        return (first >> 16, tag[4 : 4 + (first >> 16)]) if first >> 16 else (second, None)

    def _label(self) -> bytes:
        size, small = self._tag()
        if size > _MOST_LABEL_BYTES:
            raise ValueError(f"it is damaged: an array's header claims {size:,} bytes")
        return self._read(size + -size % 8)[:size] if small is None else small

    def _integers(self) -> Any:
        return np.frombuffer(self._label(), f"{self._order}i4")

    def _skip(self, size: int) -> None:
        self._position += max(size, 0)
        self._unread += max(size, 0)

    def _read(self, size: int) -> bytes:
        while self._unread and (skipped := self._stream.read(min(self._unread, 2**20))):
            self._unread -= len(skipped)
        data = self._stream.read(size)
        if len(data) < size:
            raise ValueError("it is truncated: too short for the arrays in its header")
        self._position += size
        return data
