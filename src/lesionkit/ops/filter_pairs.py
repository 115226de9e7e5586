"""The low-pass and high-pass filters of a wavelet, and the names of its bands."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from lesionkit._native import cpu
from lesionkit.core import checks as check

MAX_TAPS: int = cpu.max_wavelet_taps
#: A name, or the taps of the low-pass and of the high-pass filter.
Wavelet: TypeAlias = str | Sequence[Sequence[float]]


class FilterPair(NamedTuple):
    """In the order and with the signs of PyWavelets' `dec_lo` and `dec_hi`."""

    low: tuple[float, ...]
    high: tuple[float, ...]


def _orthonormal(*proportions: float) -> FilterPair:
    low = tuple(tap * math.sqrt(2) / math.fsum(proportions) for tap in proportions)
    return FilterPair(low, tuple(tap if k % 2 else -tap for k, tap in enumerate(reversed(low))))


_ROOT_3, _ROOT_7 = math.sqrt(3), math.sqrt(7)
WAVELETS = {
    "haar": _orthonormal(1, 1),
    "db2": _orthonormal(1 - _ROOT_3, 3 - _ROOT_3, 3 + _ROOT_3, 1 + _ROOT_3),
    "coif1": _orthonormal(
        _ROOT_7 - 3, 1 - _ROOT_7, 14 - 2 * _ROOT_7, 14 + 2 * _ROOT_7, 5 + _ROOT_7, 1 - _ROOT_7
    ),
}
#: By the number of axes.
BANDS = {n: tuple("".join(band) for band in itertools.product("LH", repeat=n)) for n in (2, 3)}


def filter_pair(wavelet: Any) -> FilterPair:
    if isinstance(wavelet, str) and wavelet in WAVELETS:
        return WAVELETS[wavelet]
    if not _is_list(wavelet) or len(wavelet) != 2 or not all(map(_is_list, wavelet)):
        raise ValueError(
            f"wavelet must be one of {', '.join(map(repr, WAVELETS))}, or a pair of filters "
            f"(low, high) such as pywt.Wavelet('sym4').filter_bank[:2], not {wavelet!r}"
        )
    for taps in wavelet:
        check.integer("the length of a filter of wavelet", len(taps), 1, MAX_TAPS)
    low, high = (tuple(check.number("a tap of wavelet", tap) for tap in taps) for taps in wavelet)
    return FilterPair(low, high)


def checked_bands(bands: Any, axes: int | None = None) -> tuple[str, ...]:
    """One name or several. Where the number of axes is not known, they must agree on it."""
    names = tuple(bands) if _is_list(bands) else (bands,)
    if not names:
        raise ValueError("bands is empty; name a band such as 'LLH', or leave it out to get all")
    if axes is None:
        axes = 2 if names[0] in BANDS[2] else 3
    for name in names:
        check.one_of(f"a band of {axes} filtered axes", name, BANDS[axes])
    if len(set(names)) < len(names):
        raise ValueError(f"bands names a band twice: {list(names)}")
    return tuple(map(str, names))


def _is_list(value: Any) -> bool:
    return not check.is_scalar(value) and not isinstance(value, str | dict)
