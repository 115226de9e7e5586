"""Co-occurrence counts, the features of regions, and feature maps."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Border, Extent
from lesionkit.ops.regions import region_boxes
from lesionkit.ops.texture.options import Binning, checked_offsets, feature_names, feature_request
from lesionkit.reference.records import FeatureRequest, Pairing

MAX_COUNT_CELLS = 2**29
MAX_MAP_LEVELS = 256
#: 181 x 181 in an image, 31 x 31 x 31 in a volume.
MAX_MAP_WINDOW = 2**15
_MAX_MERGED_PAIRS = 2**20

Offsets = Sequence[Sequence[int]] | None
Features = str | Sequence[str] | None


def glcm(
    image: Array,
    levels: int = 32,
    *,
    offsets: Offsets = None,
    mask: Array | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """Counts how often each pair of grey levels occurs at each offset.

    The result is int64, shaped (offsets, levels, levels). Its rows are the level of a pixel and its
    columns that of the pixel at the offset.

    Args:
        image: A 2-D image or 3-D volume.
        levels: The number of equal bins, at most 4096.
        offsets: Steps in array axis order. By default, all 4 or 13 directions at distance 1.
        mask: A pair counts only if both its pixels are inside and finite.
        symmetric: Count each pair in both orders.
        value_range: (low, high) that the bins cover; by default the range inside the mask. Values
            beyond it go to the end bins.
        bin_width: Put the bin edges at multiples of this instead, with as many levels as it takes.

    >>> lk.glcm(np.array([[0, 0, 1, 0]]), 2, offsets=[(0, 1)], symmetric=False)
    array([[[1, 1],
            [1, 0]]])
    """
    stack = Stack(image, batch, backend)
    inside, steps = stack.mask(mask), checked_offsets(offsets, len(stack.shape))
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
    stack.backend.glcm(stack.data, inside, pairing, counts)
    return stack.result(counts)


def glcm_features(
    image: Array,
    levels: int = 32,
    *,
    features: Features = None,
    aggregate: Literal["mean", "merge"] | None = "mean",
    slice_axis: int | None = None,
    merge_slices: bool = False,
    labels: Array | None = None,
    offsets: Offsets = None,
    mask: Array | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Any:
    """Texture features as a dict by name. A region with no pair of pixels gives NaN.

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

    The other arguments are those of `glcm`.

    >>> lk.glcm_features(np.array([[0, 0, 1, 3]]), 4, features=["contrast", "joint_maximum"])
    {'contrast': 1.6666666666666667, 'joint_maximum': 0.3333333333333333}
    """
    stack = Stack(image, batch, backend)
    names, request = feature_request(features, aggregate)
    binning, inside = Binning(levels, value_range, bin_width), stack.mask(mask)
    if slice_axis is None:
        if merge_slices:
            raise ValueError("merge_slices=True needs slice_axis")
        steps = checked_offsets(offsets, len(stack.shape))
    elif len(stack.shape) != 3:
        raise ValueError(f"slice_axis needs a volume, but the image has shape {stack.shape}")
    else:
        slice_axis = check.integer("slice_axis", slice_axis, -3, 2) % 3
        steps = checked_offsets(offsets, 2)
        if merge_slices:
            steps, slice_axis = [(*s[:slice_axis], 0, *s[slice_axis:]) for s in steps], None

    def describe(images: Array, inside: Array | None) -> Array:
        pairing = binning.pairing(stack, images, inside, steps, symmetric)
        if slice_axis is None:
            return feature_table(stack, images, inside, pairing, request)
        return _mean_over_slices(stack, images, inside, pairing, request, slice_axis)

    if labels is None:
        return named_columns(stack, names, describe(stack.data, inside))

    results = []
    for i, regions in enumerate(region_boxes(stack, labels)):
        table = stack.framework.empty((len(regions), *_table_shape(steps, request)), np.float64)
        for row, (label_images, label, box) in enumerate(regions):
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
    image: Array,
    levels: int = 32,
    *,
    window: int | Sequence[int] = 7,
    features: Features = None,
    aggregate: Literal["mean", "merge"] = "mean",
    offsets: Offsets = None,
    mask: Array | None = None,
    symmetric: bool = True,
    value_range: Any = None,
    bin_width: float | None = None,
    border: Border = "mirror",
    batch: bool = False,
    backend: BackendName = None,
) -> dict[str, Array]:
    """The features of the window around each pixel, as a dict of float32 images.

    The image is binned once, and a window counts the pairs that lie wholly in it. A pixel outside
    the mask, or whose window has no pair, is NaN.

    Args:
        levels: At most 256.
        window: Its odd side, or one per axis. Default offsets that do not fit it are left out.
        border: As for the filters, except that "constant" cuts windows off at the edge.

    The other arguments are those of `glcm_features`.

    >>> lk.glcm_maps(np.array([[0, 0, 0, 1, 0, 1]]), 2, window=(1, 3))["contrast"]
    array([[0. , 0. , 0.5, 1. , 1. , 1. ]], dtype=float32)
    """
    stack = Stack(image, batch, backend)
    names, numbers = feature_names(features)
    request = FeatureRequest(numbers, check.one_of("aggregate", aggregate, ("mean", "merge")))
    radius = check.window(
        "window", stack.per_axis("window", window, check.radius_of_size), MAX_MAP_WINDOW
    )
    steps = checked_offsets(offsets, len(stack.shape))
    fitting = [s for s in steps if all(abs(d) <= 2 * r for d, r in zip(s, radius, strict=True))]
    if not fitting or (offsets is not None and fitting != steps):
        raise ValueError(
            f"window={window} is too small to hold a pair at each of the offsets {steps}"
        )
    if aggregate == "merge":
        check.window("window", radius, _MAX_MERGED_PAIRS // len(fitting))
    inside = stack.mask(mask)
    binning = Binning(levels, value_range, bin_width, MAX_MAP_LEVELS)
    pairing = binning.pairing(stack, stack.data, inside, fitting, symmetric)
    maps = stack.empty(np.float32, len(names))
    stack.backend.glcm_maps(
        stack.data, inside, pairing, request, radius, check.border(border), maps
    )
    return {name: stack.result(maps[:, f]) for f, name in enumerate(names)}


def feature_table(
    stack: Stack, images: Array, mask: Array | None, pairing: Pairing, request: FeatureRequest
) -> Array:
    table = stack.framework.empty(
        (len(images), *_table_shape(pairing.offsets, request)), np.float64
    )
    stack.backend.glcm_features(images, mask, pairing, request, table)
    return table


def named_columns(stack: Stack, names: Sequence[str], table: Array) -> dict[str, Any]:
    if table.ndim == 2 and not stack.batch and stack.framework.on_host:
        return dict(zip(names, table[0].tolist(), strict=True))
    return {name: stack.result(table[..., f]) for f, name in enumerate(names)}


def _table_shape(offsets: list[Extent], request: FeatureRequest) -> tuple[int, ...]:
    return (len(offsets),) * (request.aggregate == "none") + (len(request.features),)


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
        bins = framework.empty((len(slices), 3), np.float64)
        bins[...] = pairing.bins[i]
        values = feature_table(stack, slices, inside, pairing._replace(bins=bins), each)
        values = values.reshape(-1, *means.shape[1:])
        used = (values == values).sum(0)
        means[i] = xp.where(used > 0, xp.nansum(values, 0) / (used + (used == 0)), math.nan)
    return means
