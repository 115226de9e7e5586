"""Connected regions and their measurements."""

import math
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.image import Image
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Spacing
from lesionkit.reference.records import RegionColumn

#: By the number of axes a step may cross, or by the number of neighbours.
_CONNECTIVITY = {2: {1: 1, 2: 2, 4: 1, 8: 2}, 3: {1: 1, 2: 2, 3: 3, 6: 1, 18: 2, 26: 3}}
_INTENSITIES = {
    "mean": RegionColumn.MEAN,
    "std": RegionColumn.STD,
    "min": RegionColumn.MIN,
    "max": RegionColumn.MAX,
}


def label(
    mask: Array,
    *,
    connectivity: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Numbers the connected regions of a mask from 1, in raster order. The result is int32.

    Args:
        mask: Non-zero is inside.
        connectivity: How many axes a step may cross, so 1 joins faces only; by default all of
            them. The number of neighbours is accepted too: 4 or 8, and 6, 18 or 26.

    >>> lk.label([[1, 0, 0, 1], [0, 1, 0, 1]])
    array([[1, 0, 0, 2],
           [0, 1, 0, 2]], dtype=int32)
    """
    stack = Stack(mask, batch, backend, name="mask", native=dtypes.MASKS)
    axes = len(stack.shape)
    choices = _CONNECTIVITY[axes]
    crossings = (
        axes
        if connectivity is None
        else choices[check.one_of("connectivity", connectivity, choices)]
    )
    labels = stack.empty(np.int32)
    stack.backend.label(stack.data, crossings, labels)
    return stack.result(labels)


def regions(
    labels: Array,
    image: Array | None = None,
    *,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """Measures each label above 0 that occurs. A batch gives a list of results.

    The result is a dict of columns with a row for each label, in rising order:

    - `label` and `pixels`
    - `size`: the area or volume, in the units of `spacing`
    - `box`: the first index along each axis, then one past the last along each
    - `centroid`: from the first pixel along each axis, in the units of `spacing`
    - with an `image`, the `mean`, `std`, `min` and `max` of its finite values

    >>> found = lk.regions([[1, 1, 0, 5]], [[2, 4, 0, 9]], spacing=0.5)
    >>> found["label"], found["size"], found["mean"]
    (array([1, 5]), array([0.5 , 0.25]), array([3., 9.]))
    """
    if spacing is None and isinstance(image, Image) and getattr(labels, "spacing", None) is None:
        spacing = image.spacing
    stack = Stack(labels, batch, backend, spacing, name="labels", native=dtypes.PIXELS_AND_LABELS)
    values = None if image is None else stack.matching("image", image, dtypes.PIXELS_AND_LABELS)
    framework, axes = stack.framework, len(stack.shape)
    steps = stack.spacing or (1.0,) * axes
    results = []
    for present, table in _measure(stack, stack.data, values):
        pixels = table[:, RegionColumn.PIXELS]
        columns = {
            "label": present,
            "pixels": framework.astype(pixels, np.int64),
            "size": pixels * math.prod(steps),
            "box": framework.astype(table[:, _box_columns(axes)], np.int64),
            "centroid": table[:, RegionColumn.CENTROID + 3 - axes : RegionColumn.CENTROID + 3]
            * framework.table(steps),
        }
        if image is not None:
            columns.update((name, table[:, column]) for name, column in _INTENSITIES.items())
        results.append({name: framework.export(column) for name, column in columns.items()})
    return results if batch else results[0]


def region_boxes(stack: Stack, labels: Array) -> list[list[tuple[Array, int, list[slice]]]]:
    """For each image and each of its regions: the checked labels, the label and its box."""
    checked, axes = stack.matching("labels", labels, dtypes.PIXELS_AND_LABELS), len(stack.shape)
    return [
        [
            (checked, number, [slice(int(box[a]), int(box[axes + a])) for a in range(axes)])
            for number, box in zip(
                present.tolist(), table[:, _box_columns(axes)].tolist(), strict=True
            )
        ]
        for present, table in _measure(stack, checked, None)
    ]


def _box_columns(axes: int) -> list[int]:
    return [
        first + a for first in (RegionColumn.START, RegionColumn.STOP) for a in range(3 - axes, 3)
    ]


def _measure(stack: Stack, labels: Array, values: Array | None) -> list[tuple[Array, Array]]:
    """For each image, the labels that occur and their rows of statistics."""
    framework, xp = stack.framework, stack.framework.xp
    is_float = framework.dtype(labels).kind == "f"
    if is_float and bool((labels != labels.round()).any()):
        raise ValueError("labels must hold whole numbers; use lesionkit.label() on a mask")
    measured = []
    for i, (low, high) in enumerate(stack.ranges(None, labels, None).tolist()):
        if low < 0:
            raise ValueError(f"labels must be 0 or more, but one is {low:.0f}")
        one, names = labels[i : i + 1], None
        if high > 4096 + math.prod(stack.shape) // 16:  # few but large numbers need no large table
            names, one = xp.unique(one, return_inverse=True)
            one = one.reshape(1, *stack.shape) + int(low > 0)
            names, high = names[int(low == 0) :], len(names) - int(low == 0)
        if is_float or names is not None:
            one = framework.astype(one, np.int32)
        table = framework.empty((1, int(high), RegionColumn.COUNT), np.float64)
        if high:
            stack.backend.region_statistics(
                one, None if values is None else values[i : i + 1], table
            )
        rows = xp.where(table[0, :, RegionColumn.PIXELS] > 0)[0]
        measured.append(
            (rows + 1 if names is None else framework.astype(names, np.int64), table[0, rows])
        )
    return measured
