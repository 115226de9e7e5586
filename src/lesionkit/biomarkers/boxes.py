"""Finds the regions of a mask, and cuts boxes around them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.backends import Backend
from lesionkit.core.frameworks.host import NUMPY
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName
from lesionkit.reference import layout
from lesionkit.reference.radiomics.boxes import bounding_box, pixels_of
from lesionkit.reference.radiomics.records import BoxColumn
from lesionkit.reference.records import RegionColumn

Box = tuple[slice, ...]
#: In place of a label: every voxel that is not 0.
ANY_LABEL = 0
_MOST_LISTED = 12


def checked_label(name: str, label: Any) -> int:
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    return check.integer(name, label, 1, 2**53)


class Place(NamedTuple):
    """Where a region lies.

    Attributes:
        is_binary: True if the mask is known to be 1 in the region and 0 elsewhere.
    """

    box: Box
    voxels: int
    is_binary: bool = False


def place_of(labels: Array, label: int, backend: Backend) -> Place | None:
    table = np.empty((1, BoxColumn.count), np.int64)
    backend.run(bounding_box, labels[None], label, table)
    row = table.tolist()[0]
    voxels = row[BoxColumn.pixels]
    if not voxels:
        return None
    box = tuple(map(slice, row[BoxColumn.start : BoxColumn.stop], row[BoxColumn.stop :]))
    return Place(box[-labels.ndim :], voxels, label == ANY_LABEL and row[BoxColumn.ones] == voxels)


def required_place(labels: Array, label: int, backend: Backend) -> Place:
    if place := place_of(labels, label, backend):
        return place
    if label == ANY_LABEL:
        raise ValueError("mask is empty: it has no non-zero pixel")
    present = np.unique(labels[required_place(labels, ANY_LABEL, backend).box])
    listed = [f"{value:g}" for value in present[present != 0][: _MOST_LISTED + 1].tolist()]
    more = ["..."] if len(listed) > _MOST_LISTED else []
    raise ValueError(f"mask has no label {label}; it has {', '.join(listed[:_MOST_LISTED] + more)}")


def places_by_label(labels: Array, backend: Backend, name: BackendName) -> dict[int, Place]:
    """Of each label that occurs, in rising order."""
    from lesionkit.ops.region_tables import measure

    outer = required_place(labels, ANY_LABEL, backend).box
    part = labels[outer]
    if part.dtype.kind == "f":
        part = np.where(np.isfinite(part), part, 0)
    require_labels(part)
    stack = Stack(
        part, False, name, native=dtypes.PIXELS_AND_LABELS, keeps_thin_axis=True, may_be_color=False
    )
    ((present, columns),) = measure(stack, stack.data, None)
    rows, offset = columns.T.tolist(), [axis.start for axis in outer]
    places = {}
    for label, row in zip(present.tolist(), rows, strict=True):
        starts, stops = (
            map(int, row[first : first + 3][-labels.ndim :])
            for first in (RegionColumn.START, RegionColumn.STOP)
        )
        box = moved(list(map(slice, starts, stops)), offset)
        places[label] = Place(box, int(row[RegionColumn.PIXELS]))
    return places


def mask_in(labels: Array, label: int, place: Place, backend: Backend) -> Array:
    """Of bool, over the region's box."""
    part = labels[place.box]
    if place.is_binary and part.itemsize == 1:
        return in_rows(part.view(bool), backend)
    if label == ANY_LABEL and not place.is_binary:
        require_labels(part)
    return in_rows(pixels_of(part, label), backend)


def has_one_label(labels: Array) -> bool:
    inside = labels[pixels_of(labels, ANY_LABEL)]
    return bool(inside.min() == inside.max())


def require_labels(values: Array) -> None:
    kind = values.dtype.kind
    if kind == "f" and (np.floor(values) < values).any():
        raise ValueError(
            "mask holds fractions, as a probability map or an image does; threshold it first, as "
            "in mask > 0.5"
        )
    if kind in "if" and (values < 0).any():
        raise ValueError("mask holds values below 0; say what is inside, as in mask > 0")


def moved(box: Sequence[slice], offset: Sequence[int]) -> Box:
    return tuple([slice(s.start + d, s.stop + d) for s, d in zip(box, offset, strict=True)])


def within(box: Box, outer: Box) -> Box:
    """`box` as an index into the array that `outer` cuts out."""
    axes = zip(box, outer, strict=True)
    return tuple([slice(s.start - o.start, s.stop - o.start) for s, o in axes])


def widened(box: Box, margins: Sequence[int], shape: Sequence[int]) -> Box:
    return tuple(
        [
            slice(max(axis.start - margin, 0), min(axis.stop + margin, length))
            for axis, margin, length in zip(box, margins, shape, strict=True)
        ]
    )


def in_rows(values: Array, backend: Backend) -> Array:
    """In a dtype that the kernels take, and with dense rows, since several will read it."""
    values = dtypes.to_native("image", values, NUMPY, dtypes.PIXELS_AND_BOOL)
    if values.strides[-1] == values.itemsize:
        return values
    copy = np.empty(values.shape, values.dtype)
    backend.run(layout.copy, values[None], copy[None])
    return copy
