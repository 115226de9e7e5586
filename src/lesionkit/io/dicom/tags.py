"""The values of attributes, as plain numbers and text. An empty attribute counts as absent."""

import functools
import math
from typing import Any

from lesionkit.core.extras import require

pydicom = require("pydicom", "io")

Numbers = tuple[float, ...]


def values(data: Any, keyword: str) -> tuple[Any, ...]:
    element = data.get_item(_tag_for(keyword))
    if element is None:
        return ()
    if isinstance(element, pydicom.dataelem.RawDataElement):
        return _converted(element._replace(value_tell=0))
    return _as_tuple(element)


def numbers(data: Any, keyword: str) -> Numbers:
    try:
        found = tuple([float(value) for value in values(data, keyword)])
    except (ValueError, TypeError, pydicom.errors.BytesLengthException):
        found = (math.nan,)
    if not math.isfinite(sum(found)):
        raise ValueError(f"its {keyword} is not a number")
    return found


def number(data: Any, keyword: str) -> float | None:
    return next(iter(numbers(data, keyword)), None)


def integer(data: Any, keyword: str, default: int = 0) -> int:
    found = number(data, keyword)
    return default if found is None else int(found)


def code(data: Any, keyword: str) -> str:
    """For attributes that are ASCII in every character set: codes, times and UIDs."""
    return "\\".join(map(str, values(data, keyword))).strip().upper()


def items(data: Any, keyword: str) -> Any:
    tag = _tag_for(keyword)
    return data[tag].value or () if tag in data else ()


def first_item(data: Any, keyword: str) -> Any:
    return next(iter(items(data, keyword)), None)


@functools.cache
def _tag_for(keyword: str) -> Any:
    return pydicom.tag.Tag(keyword)


# Converting takes longer than reading the file, and the slices of a series repeat most values.
@functools.lru_cache(maxsize=256)
def _converted(raw: Any) -> tuple[Any, ...]:
    return _as_tuple(pydicom.dataelem.convert_raw_data_element(raw))


def _as_tuple(element: Any) -> tuple[Any, ...]:
    count = element.VM
    return tuple(element.value) if count > 1 else (element.value,)[:count]
