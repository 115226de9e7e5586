"""`radiomics`."""

import importlib
import math
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lesionkit.biomarkers import boxes, ibsi
from lesionkit.biomarkers.bins import Bins
from lesionkit.biomarkers.boxes import ANY_LABEL, Place
from lesionkit.biomarkers.processing import Processed, Processor
from lesionkit.biomarkers.scan import Scan, open_scan
from lesionkit.biomarkers.settings import (
    Aggregate,
    Normalization,
    NormalizedOver,
    Preset,
    Settings,
    checked_settings,
)
from lesionkit.core import checks as check
from lesionkit.core.types import ArrayLike, BackendName, Spacing

Label = int | Sequence[int] | Literal["all"] | None


class Radiomics(dict[str, Any]):
    """The result of `radiomics`: a dict of features by name.

    Attributes:
        diagnostics: What the processing came to, for a paper's methods. Like the features, these
            are arrays if there are several regions.

            - `unit`: of lengths, "mm"; or "px" for an image with no spacing
            - `spacing`: after resampling, along each axis
            - `mask_voxels`: in the mask as it was given
            - `shape_voxels`: after resampling
            - `value_voxels`: of those, the ones that are finite and that re-segmentation kept
            - `levels`, `bin_origin`, `bin_width`: the bins of the unfiltered image
        settings: The options that were used, with the defaults filled in, but for `label`,
            `spacing` and `backend`. With the same `label`,
            `radiomics(image, mask, **result.settings)` measures another scan alike.
    """

    diagnostics: dict[str, Any]
    _settings: Settings

    @property
    def settings(self) -> dict[str, Any]:
        return self._settings.options()


def radiomics(
    image: ArrayLike,
    mask: ArrayLike,
    *,
    label: Label = None,
    families: str | Sequence[str] | None = None,
    levels: int | None = None,
    bin_width: float | None = None,
    resample: float | Sequence[float] | None = None,
    value_range: Sequence[float | None] | None = None,
    outliers: float | None = None,
    filters: Any = (),
    preset: Preset = "ibsi",
    normalize: Normalization | None = None,
    normalize_over: NormalizedOver = "image",
    normalize_scale: float = 1.0,
    order: Literal[0, 1, 3] | None = None,
    round_values: bool | None = None,
    bin_origin: float | None = None,
    ivh_levels: int | None = None,
    ivh_bin_width: float | None = None,
    filter_levels: int | None = None,
    slice_axis: int | None = None,
    merge_slices: bool = False,
    aggregate: Aggregate = "mean",
    spacing: Spacing = None,
    backend: BackendName = None,
) -> Radiomics:
    """The features of the Image Biomarker Standardisation Initiative (IBSI) for a region.

    The steps are: normalise, resample, re-segment, filter, bin, measure. Only the region's box is
    worked on. Voxels that are NaN or infinite count for its shape, but not for its values.
    Resampling and filters spread them to the voxels nearby, with a warning. The definitions are
    those of Zwanenburg et al., Radiology 295(2), 2020.

    Args:
        image: A 2-D image or 3-D volume.
        mask: On the image's grid. Every voxel that is not 0 is inside, unless there is a `label`.
        label: The one value of the mask to measure. A list, or "all", measures each in turn.
        families: Of "morphology", "statistics", "histogram", "ivh", "glcm", "glrlm", "glszm",
            "gldzm", "ngtdm" and "ngldm", which are the "default"; and the costly "autocorrelation"
            (Moran's I, Geary's C) and "local_intensity" (the two peaks). Also "texture" and "all".
        levels: The number of equal bins between the region's least and greatest value. By default
            32, and at most 4096.
        bin_width: Bins of this width instead. They start at the low end of `value_range`, or else
            at the region's least value.
        resample: A new spacing in millimetres: one number, or one per axis. The mask is
            interpolated linearly, and a voxel that is at least half inside counts.
        value_range: (low, high). Voxels beyond it count only for the shape. Either may be None.
        outliers: The same for those more than this many deviations from the mean of the rest.
        filters: Filtered images, each of which adds all features but the morphology under a prefix:
            ("log", sigma in mm), ("mean", size), ("wavelet", name), or dicts with more options.
        preset: "pyradiomics" gives that library's 107 default features, with its names, defaults
            and numbers. Those defaults are a `bin_width` of 25 and, of several labels, label 1.
        normalize: "zscore", or "percentile", which brings the 1st and 99th to 0 and 1. Widths and
            ranges are then in those units, times `normalize_scale`.
        normalize_over: Whose statistics: the whole "image", its "nonzero" voxels, or the "region".
        order: Of the image's interpolation: 0 nearest, 1 linear (the default), 3 cubic B-spline.
        round_values: Whether to round after resampling, as the IBSI asks for CT. By default, an
            image of whole numbers is rounded unless it is normalised.
        bin_origin: Where the first bin starts, for either way of binning.
        ivh_levels: The number of bins of the intensity-volume histogram, whose intensities are then
            bin numbers. By default, whole numbers are not binned, and others get 1000 bins and
            stay in their units.
        ivh_bin_width: The width of those bins instead.
        filter_levels: The number of bins of each filtered image. By default `levels`, or 32.
        slice_axis: Resample, filter and take the texture within each slice along this axis, and
            average the slices' features (the IBSI's 2-D).
        merge_slices: Add the slices' matrices instead (its 2.5-D).
        aggregate: For the GLCM and GLRLM, "mean" averages the features of the directions, and
            "merge" adds their matrices.
        spacing: In millimetres, in place of the image's own. With neither, lengths are in pixels.

    Returns:
        A dict of floats, keyed by the IBSI's tags without the aggregation, with NaN where a feature
        is undefined. For several regions it has arrays, and a first column `label`.

    >>> scan = lk.Image(np.arange(64).reshape(4, 4, 4), spacing=2)
    >>> found = lk.radiomics(scan, scan < 32)
    >>> len(found), found["morph_vol_approx"], found["stat_mean"]
    (170, 256.0, 15.5)
    """
    settings = checked_settings(
        preset=preset,
        families=families,
        normalize=normalize,
        normalize_over=normalize_over,
        normalize_scale=normalize_scale,
        resample=resample,
        order=order,
        round_values=round_values,
        value_range=value_range,
        outliers=outliers,
        levels=levels,
        bin_width=bin_width,
        bin_origin=bin_origin,
        ivh_levels=ivh_levels,
        ivh_bin_width=ivh_bin_width,
        filters=filters,
        filter_levels=filter_levels,
        slice_axis=slice_axis,
        merge_slices=merge_slices,
        aggregate=aggregate,
    )
    return measure(image, mask, settings, label, spacing, backend)


def measure(
    image: ArrayLike,
    mask: ArrayLike,
    settings: Settings,
    label: Label = None,
    spacing: Spacing = None,
    backend: BackendName = None,
) -> Radiomics:
    """`radiomics`, with settings that are checked already."""
    scan = open_scan(image, mask, spacing, settings, backend)
    preset: Any = ibsi
    if settings.preset == "pyradiomics":
        preset = importlib.import_module("lesionkit.biomarkers.pyradiomics")
    names, regions = preset.names(scan, settings), _regions(scan, settings, label)
    process = Processor(scan, settings)

    rows, notes = [], []
    for number, place in regions.items():
        processed = process(number, place)
        region = processed.region
        if region is None:
            which = f"label {number}" if number else "the region"
            warnings.warn(
                f"resampling left no voxel of {which}, so its features are NaN", stacklevel=3
            )
        row, bins = (
            preset.features(scan, region, settings) if region else ([math.nan] * len(names), None)
        )
        rows.append(row)
        notes.append(_diagnostics(scan, place, processed, bins))

    if label is None or (check.is_scalar(label) and not isinstance(label, str)):
        found = Radiomics(zip(names, rows[0], strict=True))
        found.diagnostics = notes[0]
    else:
        found = Radiomics(label=np.array(list(regions)))
        found.update(zip(names, np.array(rows).T.copy(), strict=True))
        found.diagnostics = {name: np.array([note[name] for note in notes]) for name in notes[0]}
    found._settings = settings
    return found


def _regions(scan: Scan, settings: Settings, label: Label) -> dict[int, Place]:
    labels, backend = scan.labels, scan.backend
    if label is None:
        place = boxes.required_place(labels, ANY_LABEL, backend)
        if settings.preset == "ibsi" or place.is_binary or boxes.has_one_label(labels[place.box]):
            return {ANY_LABEL: place}
        label = 1
    if isinstance(label, str):
        if label != "all":
            raise ValueError(
                f"label must be a number, a list of them or 'all', not {label!r}; to take a "
                "segment by its name, use lesionkit.read_mask(path, name=...)"
            )
        return boxes.places_by_label(labels, backend, scan.backend_name)
    given: Any = [label] if check.is_scalar(label) else label
    numbers = [boxes.checked_label("label", number) for number in given]
    if not numbers or len(set(numbers)) < len(numbers):
        raise ValueError(f"label must list at least one label, and each once, not {label!r}")
    return {number: boxes.required_place(labels, number, backend) for number in numbers}


def _diagnostics(
    scan: Scan, place: Place, processed: Processed, bins: Bins | None
) -> dict[str, Any]:
    region, shape_voxels, spacing = processed
    value_voxels = shape_voxels
    if region and region.value_mask is not region.shape_mask:
        value_voxels = int(np.count_nonzero(region.value_mask))
    origin, width, levels = bins or (math.nan, math.nan, 0)
    return {
        "unit": scan.unit,
        "spacing": tuple([spacing[axis] for axis in scan.caller_order]),
        "mask_voxels": place.voxels,
        "shape_voxels": shape_voxels,
        "value_voxels": value_voxels,
        "levels": levels,
        "bin_origin": origin,
        "bin_width": width,
    }
