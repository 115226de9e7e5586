"""Agreement between two masks. Inside means equal to `label` if one is given, else non-zero."""

from typing import Any

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.parameters import shared_spacing
from lesionkit.core.sizes import steps_for_distances
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike, BackendName, Spacing
from lesionkit.reference import scores
from lesionkit.reference.records import OverlapColumn


def dice(
    a: ArrayLike,
    b: ArrayLike,
    *,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """2 |a and b| / (|a| + |b|). Two empty masks score 1.

    Returns:
        A number from 0 to 1, or one for each image of a batch.

    >>> lk.dice([[1, 1, 0, 0]], [[0, 1, 1, 0]])
    0.5
    """
    stack, sizes, shared = _overlap(a, b, label, batch, backend)
    return stack.number(_ratio(2 * shared, sizes))


def iou(
    a: ArrayLike,
    b: ArrayLike,
    *,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """|a and b| / |a or b|, the Jaccard index. Two empty masks score 1.

    Returns:
        A number from 0 to 1, or one for each image of a batch.

    >>> lk.iou([[1, 1, 1, 0]], [[0, 0, 1, 1]])
    0.25
    """
    stack, sizes, shared = _overlap(a, b, label, batch, backend)
    return stack.number(_ratio(shared, sizes - shared))


def hausdorff(
    a: ArrayLike,
    b: ArrayLike,
    *,
    percentile: float = 100,
    spacing: Spacing = None,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """The Hausdorff distance; `percentile=95` gives HD95.

    Distances run from each pixel with a face on one boundary to the nearest such pixel of the
    other. The percentile is taken each way, and the larger counts. Two empty masks give 0, and one
    gives infinity.

    Returns:
        Millimetres if there is a spacing, else pixels; one for each image of a batch.

    >>> lk.hausdorff([[1, 1, 0, 0, 0]], [[1, 0, 0, 0, 1]], spacing=2)
    6.0
    """
    native = dtypes.MASKS if label is None else dtypes.PIXELS_AND_LABELS
    stack = Stack(a, batch, backend, spacing, name="a", native=native)
    first, second = stack.data, matching(stack, "b", b, native)
    steps = steps_for_distances(stack, shared_spacing(stack, spacing, b), "a")
    if label is not None:
        wanted = check.integer("label", label, -(2**53), 2**53)
        first, second = first == wanted, second == wanted
    if not 0 <= check.number("percentile", percentile) <= 100:
        raise ValueError(f"percentile must be from 0 to 100, not {percentile}")
    distances = stack.table()
    stack.backend.run(scores.hausdorff, first, second, float(percentile), steps, distances)
    return stack.number(distances)


def _overlap(
    a: ArrayLike, b: ArrayLike, label: int | None, batch: bool, backend: BackendName
) -> tuple[Stack, Array, Array]:
    """The stack, the sum of the two sizes, and the size of what they share."""
    stack = Stack(a, batch, backend, name="a", native=dtypes.PIXELS_AND_LABELS)
    first, second = stack.data, matching(stack, "b", b, dtypes.PIXELS_AND_LABELS)
    if label is None:
        first, second, wanted = _as_mask(stack, first), _as_mask(stack, second), None
    else:
        wanted = check.number("label", label)
    counts = stack.table(OverlapColumn.COUNT)
    stack.backend.run(scores.overlap, first, second, wanted, counts)
    sizes = counts[:, OverlapColumn.FIRST] + counts[:, OverlapColumn.SECOND]
    return stack, sizes, counts[:, OverlapColumn.BOTH]


def _as_mask(stack: Stack, array: Array) -> Array:
    """NaN is outside, though it is not zero."""
    if stack.framework.dtype(array).kind != "f":
        return array
    return dtypes.to_native("mask", array, stack.framework, dtypes.MASKS)


def _ratio(part: Array, whole: Array) -> Array:
    """0 of 0 counts as 1. There is no branch, so that a GPU is not waited for."""
    nothing = whole == 0
    return (part + nothing) / (whole + nothing)
