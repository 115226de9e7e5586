"""The values of attributes, as plain numbers and text. An empty attribute counts as absent."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

from lesionkit.core.extras import require

pydicom = require("pydicom", "io")

Numbers = tuple[float, ...]
_T = TypeVar("_T")


def values(data: Any, keyword: str) -> tuple[Any, ...]:
    return _value(data, keyword, tuple)


def numbers(data: Any, keyword: str) -> Numbers:
    try:
        return _value(data, keyword, _as_numbers)
    except (ValueError, TypeError, pydicom.errors.BytesLengthException):
        raise ValueError(f"its {keyword} is not a number") from None


def number(data: Any, keyword: str) -> float | None:
    found = numbers(data, keyword)
    return found[0] if found else None


def integer(data: Any, keyword: str, default: int = 0) -> int:
    found = numbers(data, keyword)
    return int(found[0]) if found else default


def code(data: Any, keyword: str) -> str:
    """For attributes that are ASCII in every character set: codes, times and UIDs."""
    return _value(data, keyword, _as_code)


def has(data: Any, keyword: str) -> bool:
    """True for an empty attribute too."""
    return data.get_item(tag_for(keyword)) is not None


def items(data: Any, keyword: str) -> Any:
    return data[tag_for(keyword)].value or () if has(data, keyword) else ()


def first_item(data: Any, keyword: str) -> Any:
    return next(iter(items(data, keyword)), None)


@functools.cache
def tag_for(keyword: str) -> int:
    return int(pydicom.tag.Tag(keyword))


def _value(data: Any, keyword: str, convert: Callable[[Any], _T]) -> _T:
    tag = tag_for(keyword)
    element = data.get_item(tag)
    if element is None:
        return convert(())
    if element.is_raw:
        return _converted(tag, element.VR, element.value or b"", element.is_little_endian, convert)
    return convert(_parts(element))


# Converting takes longer than reading the file, and the slices of a series repeat most values.
@functools.lru_cache(maxsize=256)
def _converted(tag: int, vr: str | None, value: bytes, is_little_endian: bool, convert: Any) -> Any:
    raw = pydicom.dataelem.RawDataElement(
        pydicom.tag.BaseTag(tag), vr, len(value), value, 0, vr is None, is_little_endian
    )
    return convert(_parts(pydicom.dataelem.convert_raw_data_element(raw)))


def _parts(element: Any) -> Any:
    count = element.VM
    return element.value if count > 1 else (element.value,)[:count]


def _as_numbers(parts: Any) -> Numbers:
    found = tuple(map(float, parts))
    if not math.isfinite(sum(found)):
        raise ValueError
    return found


def _as_code(parts: Any) -> str:
    return "\\".join(map(str, parts)).strip().upper()
