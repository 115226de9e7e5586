"""Connected regions, their measurements, and the distances within them."""

from typing import Any

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import shared_spacing
from lesionkit.core.sizes import Sizing, steps_for_distances
from lesionkit.core.stack import Stack
from lesionkit.core.types import ArrayLike, BackendName, Spacing
from lesionkit.ops.region_tables import Regions, measure
from lesionkit.reference import distances
from lesionkit.reference import regions as reference

#: By the number of axes a step may cross, or by the number of neighbours.
_CONNECTIVITY = {2: {1: 1, 2: 2, 4: 1, 8: 2}, 3: {1: 1, 2: 2, 3: 3, 6: 1, 18: 2, 26: 3}}


def label(
    mask: ArrayT,
    *,
    connectivity: int | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> ArrayT:
    """Numbers the connected regions of a mask from 1, in raster order.

    Args:
        mask: Non-zero is inside.
        connectivity: How many axes a step may cross, so 1 joins faces only; by default all of
            them. The number of neighbours is accepted too: 4 or 8, and 6, 18 or 26.

    Returns:
        int32 labels in the mask's shape, with 0 outside the mask.

    >>> lk.label([[1, 0, 0, 1], [0, 1, 0, 1]])
    array([[1, 0, 0, 2],
           [0, 1, 0, 2]], dtype=int32)
    """
    stack = Stack(mask, batch, backend, name="mask", native=dtypes.MASKS)
    crossings = len(stack.shape)
    if connectivity is not None:
        choices = _CONNECTIVITY[crossings] | _CONNECTIVITY[len(stack.layout.space)]
        crossings = min(choices[check.one_of("connectivity", connectivity, choices)], crossings)
    labels = stack.empty(np.int32)
    stack.backend.run(reference.label, stack.data, crossings, labels)
    return stack.images(labels, are_labels=True)


def distance_transform(
    mask: ArrayT, *, spacing: Spacing = None, batch: bool = False, backend: BackendName = None
) -> ArrayT:
    """The exact Euclidean distance from each pixel inside a mask to the nearest one outside.

    Distances run between the centres of pixels. What lies beyond the image is not outside, so a
    mask with no pixel outside gives infinity. For the distance to a mask, pass `mask == 0`.

    Args:
        mask: Non-zero is inside, but NaN and infinity are not.

    Returns:
        float32 in the mask's shape, correct to one unit in the last place, and 0 outside the mask.
        Millimetres if there is a spacing, else pixels.

    >>> lk.distance_transform([[0, 1, 1], [1, 1, 0]], spacing=(3, 2))
    array([[0., 2., 3.],
           [3., 2., 0.]], dtype=float32)
    """
    stack = Stack(mask, batch, backend, spacing, name="mask", native=dtypes.MASKS)
    steps = steps_for_distances(stack, spacing, "mask")
    if max(steps) / min(steps) > cpu.max_spacing_ratio:
        raise ValueError(
            f"spacing is {steps}, but its values may differ by a factor of at most "
            f"{cpu.max_spacing_ratio:g}; give them all in one unit"
        )
    found = stack.empty(np.float32)
    stack.backend.run(distances.distance_transform, stack.data, steps, found)
    return stack.images(found)


def regions(
    labels: ArrayLike,
    image: ArrayLike | None = None,
    *,
    spacing: Spacing = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """Measures each label above 0 that occurs.

    Args:
        labels: Whole numbers, or a mask.
        image: The values to describe within each region.

    Returns:
        `Regions`, a dict of columns with a row for each label; for a batch, a list of them.

    >>> found = lk.regions([[1, 1, 0, 5]], [[2, 4, 0, 9]], spacing=0.5)
    >>> found["label"], found["size"], found["mean"]
    (array([1, 5]), array([0.5 , 0.25]), array([3., 9.]))
    """
    stack = Stack(labels, batch, backend, spacing, name="labels", native=dtypes.PIXELS_AND_LABELS)
    values = None
    if image is not None:
        values = matching(stack, "image", image, dtypes.PIXELS_AND_LABELS)
        spacing = shared_spacing(stack, spacing, image)
    sizing = Sizing.of(stack, spacing)
    results = [
        Regions.of(measured, sizing, stack.framework, has_values=image is not None)
        for measured in measure(stack, stack.data, values)
    ]
    return results if batch else results[0]
