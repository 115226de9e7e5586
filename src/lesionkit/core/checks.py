"""Checks on scalar arguments. Each returns the value in the type that backends expect."""

import functools
import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from lesionkit._native import cpu
from lesionkit.core.types import Border, Extent

T = TypeVar("T")

BORDERS: tuple[Border, ...] = get_args(Border)
MAX_WINDOW_PIXELS: int = cpu.max_window_pixels
MAX_RADIUS: int = cpu.max_radius
_SCALARS = frozenset({int, float, str, type(None)})


def is_scalar(value: Any) -> bool:
    return type(value) in _SCALARS or not _has_length(value)


def _has_length(value: Any) -> bool:
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _plain(value: Any) -> Any:
    return value.item() if getattr(value, "ndim", None) == 0 else value


def integer(name: str, value: Any, least: int, most: int) -> int:
    if type(value) is not int:
        value = _plain(value)
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{name} must be an integer, not {value!r}")
        value = int(value)
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return value


def number(name: str, value: Any) -> float:
    if type(value) is not float and type(value) is not int:
        value = _plain(value)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number, not {value!r}")
    if not -1e308 < value < 1e308:
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    checked = number(name, value)
    if checked <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")
    return checked


def non_negative(name: str, value: Any) -> float:
    checked = number(name, value)
    if checked < 0:
        raise ValueError(f"{name} must be 0 or more, not {value}")
    return checked


def one_of(name: str, value: Any, choices: Collection[T]) -> T:
    if not (type(value) in _SCALARS or is_scalar(value)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def border(value: Any) -> Border:
    return one_of("border", value, BORDERS)


def each(
    name: str, value: Any, count: int, unit: str, check: Callable[[str, Any], T]
) -> tuple[T, ...]:
    """`count` checked values, from one value or from one per `unit`."""
    if type(value) in _SCALARS or is_scalar(value):
        return (check(name, value),) * count
    values = value.tolist() if hasattr(value, "tolist") else value
    if len(values) != count:
        raise ValueError(
            f"{name} has {len(values)} values; give one number, or {count}: one per {unit}"
        )
    return tuple([check(name, item) for item in values])


def radius(name: str, value: Any) -> int:
    return integer(name, value, 0, MAX_RADIUS)


def radius_of_size(name: str, value: Any) -> int:
    size = integer(name, value, 1, 2 * MAX_RADIUS + 1)
    if size % 2 == 0:
        raise ValueError(
            f"{name} must be odd, so that the window has a centre: use {size - 1} or {size + 1}, "
            f"not {size}"
        )
    return size // 2


@functools.lru_cache(maxsize=64)
def window(name: str, radii: Extent, most_pixels: int = MAX_WINDOW_PIXELS) -> Extent:
    """Refuses a window too large to be worth waiting for."""
    pixels = 1
    for r in radii:
        pixels *= 2 * r + 1
    if pixels > most_pixels or max(radii) > MAX_RADIUS:
        sides = " x ".join(str(2 * r + 1) for r in radii)
        raise ValueError(
            f"{name} gives a window of {sides}, but the limit is {most_pixels:,} pixels and "
            f"{2 * MAX_RADIUS + 1} a side; use a smaller {name}, or shrink the image"
        )
    return radii


def reach(sigmas: tuple[float, ...], multiple: float) -> Extent:
    """ceil(multiple * sigma), not pushed up by the rounding of a division by the spacing."""
    return tuple([math.ceil(min(multiple * sigma, 1e9) * (1 - 1e-12)) for sigma in sigmas])
