"""Tells a colour picture from a volume, where nothing but the array says which it is."""

from contextvars import ContextVar
from typing import Any

import numpy as np

_LEAST_SIDE = 17


class ColorImageError(ValueError):
    """A colour picture was given where grey values are needed."""

    def __init__(self, message: str, axis: int = -1) -> None:
        super().__init__(message)
        self.axis = axis


class AlreadyGray:
    """Within this context no bare array is colour. A whole job decides that of its input alone."""

    _is_set = ContextVar("already_gray", default=False)

    def __enter__(self) -> None:
        self._token = self._is_set.set(True)

    def __exit__(self, *error: object) -> None:
        self._is_set.reset(self._token)

    @classmethod
    def holds(cls) -> bool:
        return cls._is_set.get()


def has_picture_shape(shape: tuple[int, ...]) -> bool:
    return len(shape) >= 3 and shape[-1] in (3, 4) and min(shape[-3:-1]) >= _LEAST_SIDE


def has_picture_values(array: Any, dtype: np.dtype[Any]) -> bool:
    """True for bytes, for floats within the range of bytes, and for three equal channels."""
    if dtype == np.uint8:
        return True
    if dtype.kind not in "uif":
        return False
    red, green, blue = (array[..., channel] for channel in range(3))
    if not bool((red != red[..., :1, :1]).any()) and bool((red == blue).all()):
        return False  # a blank part of a volume
    if dtype.kind == "f" and bool(((array >= 0) & (array <= 255)).all()):
        return True
    return bool(((red == green) & (green == blue)).all())
