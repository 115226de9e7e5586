"""Between segments and one array of labels, with layers to keep overlapping segments apart."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from lesionkit.core.images import Image, grid_of, named, placed
from lesionkit.io.contours.patches import EMPTY, Patch, patches_of
from lesionkit.io.contours.segments import Drawing, Segment
from lesionkit.io.files import require_size
from lesionkit.io.labels import as_labels, dtype_for


def painted(drawing: Drawing, keeps_layers: bool = False) -> Image:
    """The labels, with a leading axis of layers only if some segments overlap.

    The layers that the segments state are kept if they are as few, or with `keeps_layers`.
    """
    segments, grid = sorted(drawing.patches), drawing.grid
    patches = [drawing.patches[segment] for segment in segments]
    layers = _layers(patches)
    stated = [segment.layer for segment in segments if segment.layer is not None]
    is_as_few = max(stated, default=0) <= max(layers, default=0)
    if len(stated) == len(segments) and (keeps_layers or is_as_few):
        layers = stated
    count = max(layers, default=0) + 1

    require_size(grid.shape)
    dtype = dtype_for(0, max([segment.label for segment in segments], default=0))
    labels = np.zeros((count, *(1, *grid.shape)[-3:]), dtype)
    for segment, patch, layer in zip(segments, patches, layers, strict=True):
        for index in patch.slices():
            patch.paint_slice(index, labels[layer, index], segment.label)
    grid = (grid.with_axis(0, count) if count > 1 else grid)._replace(holds_labels=True)
    names = {segment.label: segment.name for segment in segments if segment.name}
    return named(placed(labels.reshape(grid.shape), grid), names)


def only(mask: Image, labels: Sequence[int], as_one: bool) -> Image:
    """The mask with these labels alone. `as_one` makes them all 1."""
    is_kept = np.isin(mask.array, labels)
    return placed(is_kept.view(np.uint8) if as_one else mask.array * is_kept, grid_of(mask))


def taken_apart(mask: Image, names: Mapping[int, str]) -> Drawing:
    """The segments of a mask whose axes in space come last. A name with no voxels is one too."""
    grid = grid_of(mask)
    assert grid
    if mask.color:
        raise ValueError("a segmentation holds labels, but this array is a colour picture")
    try:
        labels = as_labels(mask.array)
    except ValueError as error:
        raise ValueError(f"the array is no mask: {error}") from None
    if labels.min() < 0:
        raise ValueError("the array is no mask: it has values below 0")
    count = math.prod(grid.shape[: grid.axes[0]])
    layers = [patches_of(layer) for layer in labels.reshape(count, *(1, *grid.lengths)[-3:])]
    if count > 1 and mask.dtype == bool:
        layers = [{at + 1: layer.get(1, EMPTY)} for at, layer in enumerate(layers)]

    found: dict[int, tuple[int, Patch]] = {}
    for at, layer in enumerate(layers):
        for label, patch in layer.items():
            if label in found:
                raise ValueError(
                    f"label {label} occurs in several layers along the mask's leading axis; give "
                    "each segment a label of its own, or pass layers of bool"
                )
            found[label] = at, patch
    found = dict.fromkeys(names, (0, EMPTY)) | found
    patches = {
        Segment(label, names.get(label, ""), found[label][0]): found[label][1]
        for label in sorted(found)
    }
    return Drawing(patches, grid.transposed(grid.axes))


def overlap(patches: Sequence[Patch]) -> bool:
    return any(_layers(patches))


def _layers(patches: Sequence[Patch]) -> list[int]:
    """Each takes the first free layer. The one barred from the most goes next, as in DSATUR."""
    starts = np.array([patch.start for patch in patches])
    stops = np.array([patch.stop for patch in patches])
    rivals: list[list[int]] = [[] for _ in patches]
    for one, patch in enumerate(patches):
        is_near = ((starts[:one] < patch.stop) & (stops[:one] > patch.start)).all(axis=1)
        for other in np.flatnonzero(is_near).tolist():
            if patch.overlaps(patches[other]):
                rivals[one].append(other)
                rivals[other].append(one)

    layers = [0] * len(patches)
    barred: list[set[int]] = [set() for _ in patches]
    waiting = [one for one in range(len(patches)) if rivals[one]]
    while waiting:
        one = max(waiting, key=lambda each: len(barred[each]))
        waiting.remove(one)
        layers[one] = min(set(range(len(barred[one]) + 1)) - barred[one])
        for other in rivals[one]:
            barred[other].add(layers[one])
    return layers
