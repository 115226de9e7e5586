"""Dask takes any NumPy array for a bare one, unless it is told otherwise."""

import functools
import sys
from typing import Any, NoReturn

from lesionkit.core.images.base import grid_of


def introduce(image_kind: type) -> None:
    """To those parts of Dask that have been imported. A worker imports them before lesionkit."""
    if "dask.base" in sys.modules:
        _name_by_grid_too(image_kind)
    if "distributed.protocol" in sys.modules:
        _send_by_pickle(image_kind)


@functools.cache
def _name_by_grid_too(image_kind: type) -> None:
    """Two images with equal values would otherwise be one task."""
    normalize = sys.modules["dask.base"].normalize_token

    def token(image: Any) -> Any:
        grid = grid_of(image)
        return normalize(image.array), grid and repr(grid._replace(source=0))

    normalize.register(image_kind, token)


class _UsePickle(NotImplementedError, TypeError):
    """Each of Dask's two serialisers falls back on pickle at one of these errors."""


@functools.cache
def _send_by_pickle(image_kind: type) -> None:
    def decline(image: Any) -> NoReturn:
        raise _UsePickle

    sys.modules["distributed.protocol"].dask_serialize.register(image_kind, decline)
