"""The statistics of labelled regions, and the table in which `regions` gives them."""

import copy
import functools
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.frameworks.host import Framework
from lesionkit.core.parameters import value_ranges
from lesionkit.core.sizes import AXIS_NAMES, Sizing
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike
from lesionkit.reference import regions
from lesionkit.reference.records import RegionColumn

_INTENSITIES = {
    "mean": RegionColumn.MEAN,
    "std": RegionColumn.STD,
    "min": RegionColumn.MIN,
    "max": RegionColumn.MAX,
}
_WHOLE_NUMBERS = slice(RegionColumn.CENTROID)
#: Beyond this label, and a share of the pixels, the labels that occur are numbered afresh.
_MOST_DENSE_LABELS = 4096


class Measured(NamedTuple):
    """The labels that occur in one image, and each `RegionColumn` as a row over them."""

    labels: Array
    columns: Array


class Regions(dict[str, Any]):
    """The result of `regions`: a dict of columns with a row for each label, in rising order.

    `pandas.DataFrame` takes it as it is. In the names, AXIS is "slice", "row" or "column".

    - `label` and `pixels`
    - `size`: the area or volume, in `size_unit`: "mm²", "mm³", or "px" without a spacing
    - `centroid_AXIS`: the distance from the first pixel, in `unit`: "mm" or "px"
    - `start_AXIS` and `stop_AXIS`: the first index, and one past the last
    - with an `image`, the `mean`, `std`, `min` and `max` of its finite values

    Two more keys give several columns at once: `centroid`, and `box`, which has every start and
    then every stop.
    """

    _grouped: Mapping[str, Any] = MappingProxyType({})

    @classmethod
    def of(
        cls, measured: Measured, sizing: Sizing, framework: Framework, has_values: bool
    ) -> "Regions":
        columns, export = measured.columns, framework.export
        places, count = _places(len(sizing.steps), sizing.thin_axis), len(measured.labels)
        whole = framework.astype(columns[_WHOLE_NUMBERS], np.int64)
        box, centroid = export(whole[places.box]), columns[places.centroid]
        if sizing.unit != "px":
            centroid = centroid * framework.table(sizing.given_steps())[:, None]
        centroid = export(centroid)

        found = cls(
            label=export(measured.labels),
            pixels=export(whole[RegionColumn.PIXELS]),
            size=export(columns[RegionColumn.PIXELS] * sizing.pixel),
            size_unit=_word(sizing.size_unit).repeat(count),
        )
        for position, name in enumerate(places.centroid_names):
            found[name] = centroid[position]
        found["unit"] = _word(sizing.unit).repeat(count)
        for position, name in enumerate(places.box_names):
            found[name] = box[position]
        for name, column in _INTENSITIES.items() if has_values else ():
            found[name] = export(columns[column])
        found._grouped = {"box": box.T, "centroid": centroid.T}
        return found

    def __missing__(self, key: str) -> Any:
        return self._grouped[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self._grouped

    def copy(self) -> "Regions":
        return copy.copy(self)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


class _Places(NamedTuple):
    """Columns of the backend's table in the caller's axis order, and their names."""

    centroid: slice | list[int]
    centroid_names: list[str]
    box: slice | list[int]
    box_names: list[str]


@functools.cache
def _places(axes: int, thin_axis: int | None) -> _Places:
    """The backend always has three axes, of which an image's first has length 1."""
    order = list(range(3 - axes, 3))
    if thin_axis is not None:
        order.insert(thin_axis, 0)
    names = AXIS_NAMES[-len(order) :]
    return _Places(
        _picking([RegionColumn.CENTROID + axis for axis in order]),
        [f"centroid_{name}" for name in names],
        _picking(
            [first + axis for first in (RegionColumn.START, RegionColumn.STOP) for axis in order]
        ),
        [f"{end}_{name}" for end in ("start", "stop") for name in names],
    )


def _picking(rows: list[int]) -> slice | list[int]:
    """A slice is several times quicker, where one will do."""
    return slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[-1] + 1)) else rows


@functools.cache
def _word(text: str) -> Array:
    return np.array([text])


def region_boxes(stack: Stack, labels: ArrayLike) -> tuple[Array, list[dict[int, list[slice]]]]:
    """The checked labels, and for each image the box of each label."""
    checked, axes = matching(stack, "labels", labels, dtypes.PIXELS_AND_LABELS), len(stack.shape)
    boxes = []
    for present, columns in measure(stack, checked, None):
        ends = stack.framework.astype(columns[_places(axes, None).box], np.int64).T.tolist()
        slices = [list(map(slice, box[:axes], box[axes:])) for box in ends]
        boxes.append(dict(zip(present.tolist(), slices, strict=True)))
    return checked, boxes


def measure(stack: Stack, labels: Array, values: Array | None) -> list[Measured]:
    framework, xp = stack.framework, stack.framework.xp
    is_float = framework.dtype(labels).kind == "f"
    if is_float and bool((labels != labels.round()).any()):
        raise ValueError("labels must hold whole numbers; use lesionkit.label() on a mask")
    measured = []
    for i, (low, high) in enumerate(value_ranges(stack, None, labels, None).tolist()):
        if low < 0:
            raise ValueError(f"labels must be 0 or more, but one is {low:.0f}")
        one, names = labels[i : i + 1], None
        if high > _MOST_DENSE_LABELS + stack.layout.pixels // 16:
            names, numbers = xp.unique(one, return_inverse=True)
            names, numbers = (names[1:], numbers) if low == 0 else (names, numbers + 1)
            one, high = numbers.reshape(1, *stack.shape), len(names)
        if is_float or names is not None:
            one = framework.astype(one, np.int32)
        table = framework.empty((1, int(high), RegionColumn.COUNT), np.float64)
        if high:
            image = None if values is None else values[i : i + 1]
            stack.backend.run(regions.region_statistics, one, image, table)
        columns = table[0].T
        (rows,) = xp.where(columns[RegionColumn.PIXELS])
        present = rows + 1 if names is None else framework.astype(names, np.int64)
        measured.append(Measured(present, columns if len(rows) == high else columns[:, rows]))
    return measured
