"""A Dask cluster sends any NumPy array as a bare one, unless it is told to pickle it."""

import sys
from typing import Any, NoReturn

from lesionkit.core.images.host import Image


class _UsePickle(NotImplementedError, TypeError):
    """Each of Dask's two serialisers falls back on pickle at one of these errors."""


def _decline(image: Any) -> NoReturn:
    raise _UsePickle


def send_images_whole() -> None:
    """A worker has imported `distributed` before lesionkit, and a client before its first call."""
    if protocol := sys.modules.get("distributed.protocol"):
        protocol.dask_serialize.register(Image, _decline)
