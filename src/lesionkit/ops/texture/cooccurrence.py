"""Co-occurrence counts, the features of regions, and feature maps."""

# Otherwise each call would work out the annotations of its inner functions.
from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core.calls import LocalCall
from lesionkit.core.companions import mask_of
from lesionkit.core.images import ArrayT
from lesionkit.core.parameters import refuse_on_dask
from lesionkit.core.running import run_maps
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, ArrayLike, BackendName, Border, Extent
from lesionkit.ops.region_tables import region_boxes
from lesionkit.ops.texture.options import (
    Binning,
    checked_offsets,
    default_offsets,
    feature_names,
    feature_request,
    keeps_thin_axis,
)
from lesionkit.reference import texture
from lesionkit.reference.radiomics.boxes import bounding_box
from lesionkit.reference.radiomics.records import BoxColumn
from lesionkit.reference.records import BinsColumn, FeatureRequest, Pairing

MAX_COUNT_CELLS = 2**29
MAX_MAP_LEVELS: int = cpu.max_map_levels
MAX_MAP_WINDOW: int = cpu.max_map_window
_MAX_MERGED_PAIRS: int = cpu.max_merged_pairs

Offsets = Sequence[Sequence[int]] | None
Features = str | Sequence[str] | None


def glcm(
    image: ArrayLike,
    levels: int = 32,
    *,
    offsets: Offsets = None,
    mask: ArrayLike | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Counts how often each pair of grey levels occurs at each offset.

    Args:
        image: A 2-D image or 3-D volume.
        levels: The number of equal bins, at most 4096.
        offsets: Steps in array axis order. By default, all 4 or 13 directions at distance 1.
        mask: A pair counts only if both its pixels are inside and finite.
        symmetric: Count each pair in both orders.
        value_range: (low, high) that the bins cover; by default the range inside the mask. Values
            beyond it go to the end bins.
        bin_width: Put the bin edges at multiples of this instead, with as many levels as it takes.

    Returns:
        int64 counts shaped (offsets, levels, levels). A row is the level of a pixel, and a column
        that of the pixel at the offset.

    >>> lk.glcm(np.array([[0, 0, 1, 0]]), 2, offsets=[(0, 1)], symmetric=False)
    array([[[1, 1],
            [1, 0]]])
    """
    stack = Stack(image, batch, backend, takes_dask=True, keeps_thin_axis=keeps_thin_axis(offsets))
    inside, steps = mask_of(stack, mask), checked_offsets(offsets, len(stack.shape))
    pairing = Binning(levels, value_range, bin_width).pairing(
        stack, stack.data, inside, steps, symmetric
    )
    shape = (len(stack.data), len(steps), pairing.levels, pairing.levels)
    if math.prod(shape) > MAX_COUNT_CELLS:
        raise ValueError(
            f"the counts would have shape {shape}, but the limit is {MAX_COUNT_CELLS:,} cells; "
            "use fewer levels, offsets or images, or call glcm_features"
        )
    counts = stack.framework.empty(shape, np.int64)
    stack.backend.run(texture.glcm, stack.data, inside, pairing, counts)
    return stack.values(counts)


def glcm_features(
    image: ArrayLike,
    levels: int = 32,
    *,
    features: Features = None,
    aggregate: Literal["mean", "merge"] | None = "mean",
    slice_axis: int | None = None,
    merge_slices: bool = False,
    labels: ArrayLike | None = None,
    offsets: Offsets = None,
    mask: ArrayLike | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """Texture features. A region with no pair of pixels gives NaN.

    Args:
        features: Names from `lesionkit.texture.FEATURES`, or "all" for the 25. By default:
            contrast, correlation, energy, homogeneity, entropy and variance.
        aggregate: "mean" averages the features of the offsets' matrices, and "merge" adds the
            matrices first. None gives a value for each offset.
        slice_axis: Take the slices of a volume along this axis one by one, with 2-D offsets, and
            average over them. The volume is still binned as a whole.
        merge_slices: With `slice_axis`, add the matrices of all slices first (the IBSI's 2.5-D).
        labels: An integer image. Each feature then has a value for each label above 0 that occurs,
            in rising order, as if that region were the mask. A batch gives a list of dicts.

    The other arguments are those of `glcm`. For a scan with a geometry, the default offsets are
    those of the scan turned upright, so its features are the same in any storage order.

    Returns:
        A dict by name: of numbers, or of arrays over images, labels or offsets.

    >>> lk.glcm_features(np.array([[0, 0, 1, 3]]), 4, features=["contrast", "joint_maximum"])
    {'contrast': 1.6666666666666667, 'joint_maximum': 0.3333333333333333}
    """
    is_volume = slice_axis is not None or keeps_thin_axis(offsets)
    stack = Stack(image, batch, backend, takes_dask=True, keeps_thin_axis=is_volume)
    names, request = feature_request(features, aggregate)
    binning, inside = Binning(levels, value_range, bin_width), mask_of(stack, mask)
    axes = list(stack.layout.directions)
    if slice_axis is not None:
        if len(axes) != 3:
            raise ValueError(f"slice_axis needs a volume, but the image has shape {stack.shape}")
        slice_axis = check.integer("slice_axis", slice_axis, -3, 2) % 3
        del axes[slice_axis]
    elif merge_slices:
        raise ValueError("merge_slices=True needs slice_axis")
    steps = default_offsets(stack, axes) if offsets is None else checked_offsets(offsets, len(axes))
    if merge_slices:
        steps, slice_axis = [(*s[:slice_axis], 0, *s[slice_axis:]) for s in steps], None
    refuse_on_dask(stack, slice_axis=slice_axis, labels=labels)

    def describe(images: Array, inside: Array | None) -> Array:
        pairing = binning.pairing(stack, images, inside, steps, symmetric)
        if slice_axis is None:
            return feature_table(stack, images, inside, pairing, request)
        return _mean_over_slices(stack, images, inside, pairing, request, slice_axis)

    if labels is None:
        return named_columns(stack, names, describe(*_cut_to_mask(stack, inside)))

    results = []
    label_images, boxes = region_boxes(stack, labels)
    for i, regions in enumerate(boxes):
        table = stack.framework.empty((len(regions), *_table_shape(steps, request)), np.float64)
        for row, (label, box) in enumerate(regions.items()):
            cut = (slice(i, i + 1), *box)
            own = label_images[cut] == label
            table[row] = describe(
                stack.data[cut], own if inside is None else own & (inside[cut] != 0)
            )[0]
        results.append(
            {name: stack.framework.export(table[..., f]) for f, name in enumerate(names)}
        )
    return results if batch else results[0]


def glcm_maps(
    image: ArrayT,
    levels: int = 32,
    *,
    window: int | Sequence[int] = 7,
    features: Features = None,
    aggregate: Literal["mean", "merge"] = "mean",
    offsets: Offsets = None,
    mask: ArrayLike | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    border: Border = "mirror",
    batch: bool = False,
    backend: BackendName = None,
) -> dict[str, ArrayT]:
    """The features of the window around each pixel.

    The image is binned once, and a window counts the pairs that lie wholly in it. A pixel outside
    the mask, or whose window has no pair, is NaN.

    Args:
        levels: At most 256.
        window: Its odd side, or one per axis. Default offsets that do not fit it are left out.
        border: As for the filters, except that "constant" cuts windows off at the edge.

    The other arguments are those of `glcm_features`.

    Returns:
        A dict by name of float32 images, in the image's shape.

    >>> lk.glcm_maps(np.array([[0, 0, 0, 1, 0, 1]]), 2, window=(1, 3))["contrast"]
    array([[0. , 0. , 0.5, 1. , 1. , 1. ]], dtype=float32)
    """
    stack = Stack(image, batch, backend, takes_dask=True)
    names, numbers = feature_names(features)
    request = FeatureRequest(numbers, check.one_of("aggregate", aggregate, ("mean", "merge")))
    radius = stack.layout.per_axis("window", window, check.radius_of_size)
    check.window("window", radius, MAX_MAP_WINDOW)
    steps = _map_offsets(stack, offsets)
    fitting = [s for s in steps if all(abs(d) <= 2 * r for d, r in zip(s, radius, strict=True))]
    if not fitting or (offsets is not None and fitting != steps):
        raise ValueError(
            f"window={window} is too small to hold a pair at each of the offsets {steps}"
        )
    if aggregate == "merge":
        check.window("window", radius, _MAX_MERGED_PAIRS // len(fitting))
    inside = mask_of(stack, mask)
    binning = Binning(levels, value_range, bin_width, MAX_MAP_LEVELS)
    pairing = binning.pairing(stack, stack.data, inside, fitting, symmetric)
    run, border = stack.backend.run, check.border(border)

    def fill(images: Array, mask: Array | None, bins: Array, maps: Array) -> None:
        own = Pairing(bins, pairing.levels, fitting, pairing.symmetric)
        run(texture.glcm_maps, images, mask, own, request, radius, border, maps)

    call = LocalCall(fill, radius, border, inside, pairing.bins)
    maps = run_maps(stack, call, np.float32, len(names))
    return {name: stack.images(maps[:, f]) for f, name in enumerate(names)}


def _cut_to_mask(stack: Stack, mask: Array | None) -> tuple[Array, Array | None]:
    """A lesion fills little of a volume, and its box is found in a fraction of one pass."""
    framework, is_volume = stack.framework, len(stack.shape) == 3
    if mask is None or len(mask) > 1 or not is_volume or framework.is_lazy or not framework.on_host:
        return stack.data, mask
    found = np.empty((1, BoxColumn.count), np.int64)
    stack.backend.run(bounding_box, mask, 0, found)
    row = found.tolist()[0]
    if not row[BoxColumn.pixels]:
        return stack.data, mask
    box = (slice(None), *map(slice, row[: BoxColumn.stop], row[BoxColumn.stop :]))
    return stack.data[box], mask[box]


def _map_offsets(stack: Stack, offsets: Offsets) -> list[Extent]:
    """An offset along an axis of length 1 has no pairs, and a border must not make any up."""
    if offsets is None:
        return default_offsets(stack, stack.layout.directions)
    thin = stack.layout.thin_axis
    if thin is None or not keeps_thin_axis(offsets):
        return checked_offsets(offsets, len(stack.shape))
    steps = checked_offsets(offsets, 3)
    if all(step[thin] for step in steps):
        raise ValueError(f"the maps would be empty: {steps} all leave an axis of length 1")
    return [step[:thin] + step[thin + 1 :] for step in steps if not step[thin]]


def feature_table(
    stack: Stack, images: Array, mask: Array | None, pairing: Pairing, request: FeatureRequest
) -> Array:
    table = stack.framework.empty(
        (len(images), *_table_shape(pairing.offsets, request)), np.float64
    )
    stack.backend.run(texture.glcm_features, images, mask, pairing, request, table)
    return table


def named_columns(stack: Stack, names: Sequence[str], table: Array) -> dict[str, Any]:
    if table.ndim == 2 and not stack.layout.batch and stack.framework.on_host:
        return dict(zip(names, table[0].tolist(), strict=True))
    return {name: stack.values(table[..., f]) for f, name in enumerate(names)}


def _table_shape(offsets: list[Extent], request: FeatureRequest) -> tuple[int, ...]:
    if request.aggregate == "none":
        return len(offsets), len(request.features)
    return (len(request.features),)


def _mean_over_slices(
    stack: Stack,
    images: Array,
    mask: Array | None,
    pairing: Pairing,
    request: FeatureRequest,
    axis: int,
) -> Array:
    """Every matrix with pairs counts alike, so one mean is taken over slices and offsets."""
    framework, xp = stack.framework, stack.framework.xp
    order = [axis, *(a for a in range(3) if a != axis)]
    each = request._replace(aggregate="merge" if request.aggregate == "merge" else "none")
    means = framework.empty((len(images), *_table_shape(pairing.offsets, request)), np.float64)
    for i in range(len(images)):
        slices = framework.permute(images[i], order)
        inside = None if mask is None else framework.permute(mask[i], order)
        bins = framework.empty((len(slices), BinsColumn.COUNT), np.float64)
        bins[...] = pairing.bins[i]
        values = feature_table(stack, slices, inside, pairing._replace(bins=bins), each)
        values = values.reshape(-1, *means.shape[1:])
        used = (values == values).sum(0)
        means[i] = xp.where(used > 0, xp.nansum(values, 0) / (used + (used == 0)), math.nan)
    return means
