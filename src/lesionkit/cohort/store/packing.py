"""A row of many floats as the journal holds it: a third the size of its JSON, and as exact."""

import base64
import functools
import json
import struct
import zlib
from typing import Any

from lesionkit.cohort.rows import Row

#: A row with fewer cells stays plain JSON.
_LEAST_PACKED = 100


def packed(row: Row) -> Row | list[Any]:
    """The row itself; or the names of all its cells, its floats, and its other cells."""
    if len(row) < _LEAST_PACKED:
        return row
    others = {name: cell for name, cell in row.items() if not isinstance(cell, float)}
    floats = [cell for cell in row.values() if isinstance(cell, float)]
    return [_packed_names(tuple(row)), _as_text(struct.pack(f"<{len(floats)}d", *floats)), others]


def unpacked(stored: Row | list[Any]) -> Row:
    """Raises ValueError if it is damaged."""
    if isinstance(stored, dict):
        return stored
    names, floats, others = stored
    try:
        names = _unpacked_names(names)
        cells = iter(struct.unpack(f"<{len(names) - len(others)}d", base64.b64decode(floats)))
        return {name: others[name] if name in others else next(cells) for name in names}
    except (zlib.error, struct.error, StopIteration) as error:
        raise ValueError(f"a packed row is damaged: {error}") from None


@functools.lru_cache(maxsize=16)
def _packed_names(names: tuple[str, ...]) -> str:
    return _as_text(zlib.compress(json.dumps(names).encode()))


@functools.lru_cache(maxsize=16)
def _unpacked_names(text: str) -> tuple[str, ...]:
    return tuple(json.loads(zlib.decompress(base64.b64decode(text))))


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
