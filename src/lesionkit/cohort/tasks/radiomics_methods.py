"""What the IBSI asks a paper to report of processing and of computing features, for some settings.

The items are numbered as in its reporting guidelines, chapter 4 of its reference manual.
"""

import math
from collections.abc import Iterable, Iterator

from lesionkit._version import __version__
from lesionkit.biomarkers.families import TEXTURE
from lesionkit.biomarkers.settings import MAX_IVH_LEVELS, Settings
from lesionkit.biomarkers.volume_histogram import DEFAULT_IVH_LEVELS
from lesionkit.cohort.rows import Row

#: The item's number, its topic, and the statement.
Items = Iterator[tuple[str, str, str]]

_INTERPOLATIONS = {0: "Nearest neighbour", 1: "Linear", 3: "Cubic B-spline"}
_NORMALIZED_OVER = {
    "image": "the whole image",
    "nonzero": "the image's voxels that are not 0",
    "region": "the region",
}
_FILTER_UNITS = {
    "log": "Sigma is in mm, or in pixels for a scan with no spacing, and the cutoff in sigmas. "
    "The derivatives are per the shortest filtered side of a voxel",
    "mean": "The size is in voxels",
    "wavelet": "The letters of a band go along x, y and z",
}
_NEIGHBOURS = "Chebyshev distance 1"
#: By the kind of neighbourhood: for the GLCM and GLRLM by `aggregate`, and for the other matrices.
_AGGREGATIONS = {
    "3D": {
        "mean": "3D:avg (ITBB), the mean over 13 directions",
        "merge": "3D:mrg (IAZD), from the merged matrices of 13 directions",
        "others": "3D (KOBO), from one matrix",
    },
    "2D": {
        "mean": "2D:avg (BTW3), the mean over slices and 4 directions",
        "merge": "2D:mrg (SUJT), the mean over slices, each with its 4 directions merged",
        "others": "2D (8QNN), the mean over slices",
    },
    "2.5D": {
        "mean": "2.5D:avg (JJUI), the mean over 4 directions, each with its slices merged",
        "merge": "2.5D:mrg (ZW7Z), from the merged matrices of all slices and 4 directions",
        "others": "2.5D (62GR), from the merged matrices of all slices",
    },
}
_TEXTURE_PARAMETERS = (
    ("glcm", "64", "GLCM symmetry", "Symmetric"),
    ("glcm", "65", "GLCM distance", _NEIGHBOURS),
    ("glszm", "66", "GLSZM linkage distance", _NEIGHBOURS),
    ("gldzm", "67", "GLDZM linkage distance", _NEIGHBOURS),
    (
        "gldzm",
        "68",
        "GLDZM zone distance norm",
        "Manhattan, in voxels, to the edge of the morphological mask; 1 at that edge",
    ),
    ("ngtdm", "69", "NGTDM distance", _NEIGHBOURS),
    ("ngldm", "70", "NGLDM distance", _NEIGHBOURS),
    ("ngldm", "71", "NGLDM coarseness", "0"),
)


def methods_of(settings: Settings) -> list[Row]:
    """Only the items that apply to the settings' families and steps."""
    steps = (_preparation, _interpolation, _resegmentation, _binning, _features, _texture)
    return [
        {"item": item, "topic": topic, "statement": statement}
        for step in steps
        for item, topic, statement in step(settings)
    ]


def _preparation(settings: Settings) -> Items:
    yield "46", "Intensity normalisation", _normalization(settings)
    yield (
        "47",
        "Other processing",
        "Values are the file's, with its slope and intercept applied, and colour is turned grey. "
        "There is no conversion to SUV, denoising or correction of non-uniformity",
    )
    yield (
        "49",
        "Conversion to mask",
        "A mask image lies on the scan's grid. For an RTSTRUCT, a voxel is inside if its centre is "
        "inside a contour or on its path, and each plane of contours is a slab as thick as its "
        "slice. A DICOM SEG or .seg.nrrd on another grid is placed by nearest neighbour, and a "
        "fractional SEG is cut at half its maximum",
    )


def _normalization(settings: Settings) -> str:
    if settings.normalize is None:
        return "None"
    over, scale = _NORMALIZED_OVER[settings.normalize_over], _number(settings.normalize_scale)
    if settings.normalize == "percentile":
        how = f"The 1st and 99th percentiles of {over} go to 0 and {scale}, with no clipping"
    else:
        kind = "population" if settings.preset == "ibsi" else "sample"
        how = f"Z-score by the mean and the {kind} standard deviation of {over}, times {scale}"
    return f"{how}. The statistics are taken before any interpolation"


def _interpolation(settings: Settings) -> Items:
    if settings.resample is None:
        yield "50a", "Image interpolation", "None"
        yield "51", "Voxel dimensions", "Those of each scan, in the table's column spacing"
        return
    is_ibsi = settings.preset == "ibsi"
    is_in_slices = settings.slice_axis is not None and len(settings.resample) < 3
    where = "within each slice" if is_in_slices else "along every axis"
    thin = "" if is_ibsi else ", but for any along which the region is one voxel thick"
    yield "50a", "Image interpolation", f"{_INTERPOLATIONS[settings.order]}, {where}{thin}"
    aligned = "By the centres of the grids" if is_ibsi else "By the outer corner of the first voxel"
    tilted = "A scan from a tilted gantry goes onto a grid at right angles with the same centre"
    yield "50b", "Grid alignment", f"{aligned}. {tilted}"
    yield "50c", "Grid size", "The scan's extent over the new spacing, rounded up"
    beyond = "The image is mirrored" if settings.order == 3 else "The nearest value is taken"
    outside = (
        "No voxel of the new mask has its centre outside the scan"
        if is_ibsi
        else "A voxel whose centre lies outside the scan is outside the mask"
    )
    yield "50d", "Extrapolation", f"{beyond} beyond the centres of the outermost voxels. {outside}"
    yield "51", "Voxel dimensions", f"{_numbers(settings.resample, ' x ')} mm, {where}"
    yield "52", "Intensity rounding", _rounding(settings)
    if is_ibsi:
        yield "53", "Mask interpolation", "Linear"
        yield "54", "Partial volume", "A voxel is inside from a threshold of 0.5"
    else:
        yield "53", "Mask interpolation", "Nearest neighbour"
        yield "54", "Partial volume", "None arises"


def _rounding(settings: Settings) -> str:
    if settings.round_values:
        return "To the nearest integer, before any normalisation"
    if settings.round_values is False or settings.normalize:
        return "None"
    if settings.preset == "pyradiomics":
        return "Towards zero if the scan's type is an integer; otherwise none"
    return "To the nearest integer if the scan holds whole numbers around the region; else none"


def _resegmentation(settings: Settings) -> Items:
    kept = ["are finite"]
    if settings.value_range:
        kept.append(f"lie in the range [{_numbers(settings.value_range, ', ')}]")
    if settings.outliers:
        kept.append(
            f"lie within {_number(settings.outliers)} population standard deviations of the mean "
            "of those"
        )
    statement = (
        f"The intensity mask keeps the voxels that {', and '.join(kept)}. The morphological mask "
        "is unchanged"
    )
    if len(kept) == 1:
        statement = "None, but that NaN and infinity are left out of the intensity mask"
    yield "55", "Re-segmentation", statement


def _binning(settings: Settings) -> Items:
    # The entropy and the uniformity of PyRadiomics' statistics are those of the bins.
    binned = {"histogram", *TEXTURE, *(["statistics"] if settings.preset == "pyradiomics" else [])}
    if binned.isdisjoint(settings.families):
        yield "56a", "Discretisation", "None, since there is no histogram or texture matrix"
    elif settings.bin_width is None:
        yield "56a", "Discretisation", "Fixed bin number (FBN), up to the region's greatest value"
        yield "56b", "Number of bins", str(settings.levels)
        yield "56c", "Lowest bin edge", _lowest_edge(settings)
    else:
        yield "56a", "Discretisation", "Fixed bin size (FBS)"
        yield "56b", "Bin size", _number(settings.bin_width)
        yield "56c", "Lowest bin edge", _lowest_edge(settings)
    if "ivh" in settings.families:
        yield "56", "Discretisation for the intensity-volume histogram", _ivh_binning(settings)
    if settings.filters:
        yield (
            "56",
            "Discretisation of filtered images",
            f"Fixed bin number (FBN), {settings.filter_levels} bins over each response's range in "
            f"the region; {settings.ivh_levels or DEFAULT_IVH_LEVELS} for an intensity-volume "
            "histogram",
        )


def _lowest_edge(settings: Settings) -> str:
    if settings.bin_origin is not None:
        return _number(settings.bin_origin)
    own = "each region's least value, in the table's column bin_origin"
    if settings.bin_width and settings.preset == "pyradiomics":
        return f"The multiple of the bin size at or below {own}"
    if settings.bin_width and settings.value_range and math.isfinite(settings.value_range[0]):
        return f"{_number(settings.value_range[0])}, the low end of the re-segmentation range"
    return own.capitalize()


def _ivh_binning(settings: Settings) -> str:
    if settings.ivh_levels:
        return (
            f"Fixed bin number (FBN), {settings.ivh_levels} bins over the region's range; "
            "intensities are bin numbers"
        )
    over = "the region's range"
    if settings.value_range:
        over = "the re-segmentation range, with the region's own value at an open end"
    if settings.ivh_bin_width:
        return (
            f"Fixed bin size (FBS) of {_number(settings.ivh_bin_width)} over {over}; intensities "
            "are bin centres"
        )
    return (
        f"Over {over}. None for whole numbers that span fewer than {MAX_IVH_LEVELS - 1:,}; "
        f"otherwise {DEFAULT_IVH_LEVELS} bins, whose centres are the intensities"
    )


def _features(settings: Settings) -> Items:
    for each in settings.filters:
        parameters = ", ".join(f"{key} {value}" for key, value in each.settings().items())
        where = "along every axis" if settings.slice_axis is None else "within each slice"
        mirror = " (the IBSI's mirror)" if each.border == "reflect" else ""
        statement = f"After any interpolation, {where}: {parameters}{mirror}"
        yield "57", "Image filter", f"{statement}. {_FILTER_UNITS[each.kind]}"
    if not settings.filters:
        yield "57", "Image filter", "None"
    families = ", ".join(settings.families)
    if settings.preset == "ibsi":
        source = "Zwanenburg et al., Radiology 295(2), 2020"
        compliance = (
            "The software is tested against the IBSI's reference values for the digital phantom, "
            "and for configurations A to E of the lung CT"
        )
    else:
        source = "PyRadiomics"
        compliance = (
            "These are PyRadiomics' conventions, which depart from the IBSI's in the edges of the "
            "bins, the interpolation grid and the kurtosis, among others"
        )
    yield "58", "Biomarker set", f"The families {families}, as defined by {source}"
    yield "59", "IBSI compliance", compliance
    yield "61", "Software", f"lesionkit {__version__}"


def _texture(settings: Settings) -> Items:
    families = [family for family in settings.families if family in TEXTURE]
    if not families:
        return
    kind = "3D" if settings.slice_axis is None else "2.5D" if settings.merge_slices else "2D"
    directed = [family for family in families if family in ("glcm", "glrlm")]
    others = [family for family in families if family not in directed]
    for group, key in ((directed, settings.aggregate), (others, "others")):
        if group:
            yield (
                "62",
                f"Aggregation of {', '.join(group).upper()}",
                f"For a volume, {_AGGREGATIONS[kind][key]}. A 2-D image is one slice: "
                f"{_AGGREGATIONS['2D'][key].partition(',')[0]}",
            )
    yield "63", "Distance weighting", "None"
    for family, item, topic, statement in _TEXTURE_PARAMETERS:
        if family in families:
            yield item, topic, statement


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _numbers(values: Iterable[float], separator: str) -> str:
    return separator.join(map(_number, values))
