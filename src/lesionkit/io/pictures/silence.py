"""Keeps the libraries' remarks on a file from the user. What matters is checked and raised."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

_is_reading = ContextVar("is_reading", default=False)

for _name in ("tifffile", "imagecodecs", "PIL.TiffImagePlugin"):
    logging.getLogger(_name).addFilter(lambda record: not _is_reading.get())


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    token = _is_reading.set(True)
    try:
        yield
    finally:
        _is_reading.reset(token)
