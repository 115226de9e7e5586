"""From stored values to true ones. Windows and other aids to display are not applied."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.types import Array
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import Header
from lesionkit.io.dicom.storage import Storage
from lesionkit.io.dicom.tags import pydicom

_INTEGERS = tuple(map(np.dtype, ("uint8", "uint16", "int16", "uint32", "int32")))
_FLOAT64 = np.dtype(np.float64)
_TRANSFORMATION = "PixelValueTransformationSequence"
_MAPPING = "RealWorldValueMappingSequence"


class Linear(NamedTuple):
    slope: float = 1
    intercept: float = 0

    def dtype(self, storage: Storage) -> np.dtype[Any]:
        """It depends on what the file could hold, and not on what it does."""
        if self == Linear():
            return storage.dtype
        if storage.dtype.kind == "f" or self.slope % 1 or self.intercept % 1:
            return _FLOAT64
        ends = [self.slope * end + self.intercept for end in storage.limits]
        wide = (dtype for dtype in _INTEGERS if dtype.itemsize >= storage.dtype.itemsize)
        return next((each for each in wide if dtypes.holds(each, min(ends), max(ends))), _FLOAT64)

    def apply(self, stored: Array, out: Array) -> None:
        """Integers may wrap round on the way, which changes no result that fits."""
        out[...] = stored
        number = float if out.dtype.kind == "f" else int
        if self.slope != 1:
            out *= np.array(number(self.slope)).astype(out.dtype)
        if self.intercept != 0:
            out += np.array(number(self.intercept)).astype(out.dtype)


class Table(NamedTuple):
    """`entries` begin at the stored value `first`. Values beyond an end take that end's entry."""

    first: int
    entries: Array

    def dtype(self, storage: Storage) -> np.dtype[Any]:
        return self.entries.dtype

    def apply(self, stored: Array, out: Array) -> None:
        out[...] = self.entries.take(stored.astype(np.intp) - self.first, axis=0, mode="clip")


class Part(NamedTuple):
    low: float
    high: float
    transform: Linear | Table


class Ranges(NamedTuple):
    """A transform for each range of stored values. Those in no range stand for nothing: NaN."""

    parts: Sequence[Part]

    def dtype(self, storage: Storage) -> np.dtype[Any]:
        return _FLOAT64

    def apply(self, stored: Array, out: Array) -> None:
        out[...], mapped = np.nan, np.empty_like(out)
        for low, high, transform in self.parts:
            transform.apply(stored, mapped)
            np.copyto(out, mapped, where=(stored >= low) & (stored <= high))


Transform: TypeAlias = Linear | Table | Ranges


def transforms_of(frames: Sequence[Frame]) -> list[Transform]:
    """The rescale or modality LUT. If those change nothing, the real-world value mapping."""
    first = frames[0].header.storage
    if first.samples > 1:
        return [Linear()] * len(frames)
    if first.photometric == "PALETTE COLOR":
        tables = {header: _palette(header) for header in {frame.header for frame in frames}}
        return [tables[frame.header] for frame in frames]

    transforms: list[Transform] = [_modality(frame) for frame in frames]
    if all(isinstance(each, Linear) and each.slope == 0 for each in transforms):
        raise ValueError("its RescaleSlope is 0, which would give every pixel one value")
    _require_no_lost_rescale(frames, transforms)
    if all(isinstance(each, Linear) and each == Linear() for each in transforms):
        mapped = [transform for frame in frames if (transform := _real_world(frame))]
        transforms = mapped if len(mapped) == len(frames) else transforms
    return transforms


def turned_round(transform: Transform, frame: Frame) -> Transform:
    """For MONOCHROME1: the same range of values, with dense tissue at its top."""
    if isinstance(transform, Table):
        entries = transform.entries
        return Table(transform.first, entries.max() - entries + entries.min())
    if isinstance(transform, Ranges):
        raise ValueError("it is MONOCHROME1 with a real-world value mapping, which is unsupported")
    storage = frame.header.storage
    ends = 0 if storage.dtype.kind == "f" else sum(storage.limits)
    return Linear(-transform.slope, transform.intercept + transform.slope * ends)


def _require_no_lost_rescale(frames: Sequence[Frame], transforms: Sequence[Transform]) -> None:
    """One CT slice without its intercept would be a thousand units off."""
    shifts = [each.intercept for each in transforms if isinstance(each, Linear) and each.intercept]
    if 1 < len(shifts) < len(frames) and len(set(shifts)) == 1:
        for frame, transform in zip(frames, transforms, strict=True):
            is_plain = isinstance(transform, Linear) and transform == Linear()
            if is_plain and not frame.numbers("RescaleIntercept", _TRANSFORMATION):
                raise ValueError(f"{frame.name} lacks the RescaleIntercept that the others state")


def _modality(frame: Frame) -> Linear | Table:
    data = frame.group(_TRANSFORMATION) or frame.header
    if lut := tags.first_item(data, "ModalityLUTSequence"):
        count, first, _ = lut.LUTDescriptor
        entries = lut.LUTData
        if isinstance(entries, bytes):
            word = "<u2" if frame.header.syntax != pydicom.uid.ExplicitVRBigEndian else ">u2"
            entries = np.frombuffer(entries, word if len(entries) >= 2 * _length(count) else "u1")
        entries = np.ravel(entries)[: _length(count)].astype(np.uint16)
        return Table(_as_stored(first, frame.header.storage), entries)
    if dose := tags.number(data, "DoseGridScaling"):
        return Linear(dose)
    slope, intercept = tags.number(data, "RescaleSlope"), tags.number(data, "RescaleIntercept")
    return Linear(1 if slope is None else slope, intercept or 0)


def _real_world(frame: Frame) -> Transform | None:
    """None if there is none, or a choice of several."""
    items, storage = tags.items(frame.holder(_MAPPING), _MAPPING), frame.header.storage
    parts = sorted((_mapped_range(item, storage) for item in items), key=lambda part: part.low)
    if not parts or any(a.high >= b.low for a, b in itertools.pairwise(parts)):
        return None
    low, high, transform = parts[0]
    least, greatest = (-np.inf, np.inf) if storage.dtype.kind == "f" else storage.limits
    is_identity = isinstance(transform, Linear) and transform == Linear()
    if len(parts) == 1 and (is_identity or low <= least <= greatest <= high):
        return transform
    return Ranges(parts)


def _mapped_range(item: Any, storage: Storage) -> Part:
    keywords = ("RealWorldValueFirstValueMapped", "RealWorldValueLastValueMapped")
    ends = [tags.number(item, f"DoubleFloat{keyword}") for keyword in keywords]
    if None in ends and storage.dtype.kind != "f":
        stated = [item.get(keyword) for keyword in keywords]
        ends = [None if end is None else _as_stored(end, storage) for end in stated]
    low, high = ends
    if low is None or high is None or low > high:
        low, high = -np.inf, np.inf
    if entries := tags.numbers(item, "RealWorldValueLUTData"):
        return Part(low, high, Table(int(low), np.array(entries)))
    slope = tags.number(item, "RealWorldValueSlope")
    intercept = tags.number(item, "RealWorldValueIntercept")
    return Part(low, high, Linear(1 if slope is None else slope, intercept or 0))


def _palette(header: Header) -> Table:
    data, storage = header.data, header.storage
    least, greatest = storage.limits
    if greatest >= 2**16:
        raise ValueError(f"it has a palette for {storage.bits_stored} bits, where 16 is the most")
    indices = np.arange(least, greatest + 1, dtype=storage.dtype)
    colors = pydicom.pixels.apply_color_lut(indices, data)[:, :3]
    # pydicom minds the byte order only of a segmented palette.
    is_swapped = header.syntax == pydicom.uid.ExplicitVRBigEndian
    is_plain = tags.has(header, "RedPaletteColorLookupTableData")
    return Table(least, colors.byteswap() if is_swapped and is_plain else colors)


def _length(count: int) -> int:
    return count % 2**16 or 2**16


def _as_stored(value: int, storage: Storage) -> int:
    """These attributes are signed if the pixels are, whatever the file says of them."""
    value %= 2**16
    return value - 2**16 if storage.dtype.kind == "i" and value >= 2**15 else value
