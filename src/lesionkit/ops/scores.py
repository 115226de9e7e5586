"""Agreement between two masks. Inside means equal to `label` if one is given, else non-zero."""

from typing import Any

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.image import Image
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Spacing


def dice(
    a: Array,
    b: Array,
    *,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """2 |a and b| / (|a| + |b|). Two empty masks score 1.

    >>> lk.dice([[1, 1, 0, 0]], [[0, 1, 1, 0]])
    0.5
    """
    stack, sizes, shared = _overlap(a, b, label, batch, backend)
    return stack.number(_ratio(2 * shared, sizes))


def iou(
    a: Array,
    b: Array,
    *,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """|a and b| / |a or b|, the Jaccard index. Two empty masks score 1.

    >>> lk.iou([[1, 1, 1, 0]], [[0, 0, 1, 1]])
    0.25
    """
    stack, sizes, shared = _overlap(a, b, label, batch, backend)
    return stack.number(_ratio(shared, sizes - shared))


def hausdorff(
    a: Array,
    b: Array,
    *,
    percentile: float = 100,
    spacing: Spacing = None,
    label: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """The Hausdorff distance, in the units of `spacing`; `percentile=95` gives HD95.

    Distances run from each pixel with a face on one boundary to the nearest such pixel of the
    other. The percentile is taken each way, and the larger counts. Two empty masks give 0, and one
    gives infinity.

    >>> lk.hausdorff([[1, 1, 0, 0, 0]], [[1, 0, 0, 0, 1]], spacing=2)
    6.0
    """
    if spacing is None and isinstance(b, Image) and getattr(a, "spacing", None) is None:
        spacing = b.spacing
    native = dtypes.MASKS if label is None else dtypes.PIXELS_AND_LABELS
    stack = Stack(a, batch, backend, spacing, name="a", native=native)
    first, second = stack.data, stack.matching("b", b, native)
    if label is not None:
        wanted = check.integer("label", label, -(2**53), 2**53)
        first, second = first == wanted, second == wanted
    if not 0 <= check.number("percentile", percentile) <= 100:
        raise ValueError(f"percentile must be from 0 to 100, not {percentile}")
    distances = stack.table()
    stack.backend.hausdorff(
        first, second, float(percentile), stack.spacing or (1.0,) * len(stack.shape), distances
    )
    return stack.number(distances)


def _overlap(
    a: Array, b: Array, label: int | None, batch: bool, backend: BackendName
) -> tuple[Stack, Array, Array]:
    stack = Stack(a, batch, backend, name="a", native=dtypes.PIXELS_AND_LABELS)
    other = stack.matching("b", b, dtypes.PIXELS_AND_LABELS)
    counts = stack.table(3)
    wanted = None if label is None else check.number("label", label)
    pair = [stack.data, other]
    for i, array in enumerate(pair):
        if label is None and stack.framework.dtype(array).kind == "f":  # NaN is not zero
            pair[i] = dtypes.to_native("mask", array, stack.framework, dtypes.MASKS)
    stack.backend.overlap(pair[0], pair[1], wanted, counts)
    return stack, counts[:, 0] + counts[:, 1], counts[:, 2]


def _ratio(part: Array, whole: Array) -> Array:
    nothing = whole == 0
    return (part + nothing) / (whole + nothing)
