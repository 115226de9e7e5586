"""Fast classical tumour segmentation and texture analysis. For research, not diagnosis."""

import importlib
from typing import TYPE_CHECKING, Any

from lesionkit._version import __version__

if TYPE_CHECKING:
    from lesionkit import texture as texture
    from lesionkit.biomarkers.api import Radiomics, radiomics
    from lesionkit.core.geometry import Geometry
    from lesionkit.core.images import Image
    from lesionkit.core.runtime import (
        get_include,
        get_library_dir,
        get_num_threads,
        set_num_threads,
        show_config,
    )
    from lesionkit.finding.api import find_tumor
    from lesionkit.finding.results import Candidate, Finding
    from lesionkit.io import UnreadableFileError, list_series, read, read_mask, write
    from lesionkit.ops.band_pass import laplacian_of_gaussian, wavelet_bands
    from lesionkit.ops.clustering import (
        ElbowResult,
        FuzzyResult,
        KMeansResult,
        elbow,
        fuzzy_cmeans,
        kmeans,
        otsu,
    )
    from lesionkit.ops.edges import Gradient, canny, gradient
    from lesionkit.ops.filters import (
        bilateral_filter,
        box_filter,
        clahe,
        gaussian_filter,
        median_filter,
        to_gray,
    )
    from lesionkit.ops.intensity import normalize
    from lesionkit.ops.morphology import closing, dilate, erode, fill_holes, opening
    from lesionkit.ops.phantoms import Phantom, phantom
    from lesionkit.ops.region_tables import Regions
    from lesionkit.ops.regions import distance_transform, label, regions
    from lesionkit.ops.sampling import reorient, resample
    from lesionkit.ops.scores import dice, hausdorff, iou
    from lesionkit.ops.texture import glcm, glcm_features, glcm_maps, wavelet_features
    from lesionkit.ops.wavelets import Pyramid, haar_dwt, haar_idwt
    from lesionkit.pipelines import Segmentation, segment

__all__ = [
    "Candidate",
    "ElbowResult",
    "Finding",
    "FuzzyResult",
    "Geometry",
    "Gradient",
    "Image",
    "KMeansResult",
    "Phantom",
    "Pyramid",
    "Radiomics",
    "Regions",
    "Segmentation",
    "UnreadableFileError",
    "__version__",
    "bilateral_filter",
    "box_filter",
    "canny",
    "clahe",
    "closing",
    "dice",
    "dilate",
    "distance_transform",
    "elbow",
    "erode",
    "fill_holes",
    "find_tumor",
    "fuzzy_cmeans",
    "gaussian_filter",
    "get_include",
    "get_library_dir",
    "get_num_threads",
    "glcm",
    "glcm_features",
    "glcm_maps",
    "gradient",
    "haar_dwt",
    "haar_idwt",
    "hausdorff",
    "iou",
    "kmeans",
    "label",
    "laplacian_of_gaussian",
    "list_series",
    "median_filter",
    "normalize",
    "opening",
    "otsu",
    "phantom",
    "radiomics",
    "read",
    "read_mask",
    "regions",
    "reorient",
    "resample",
    "segment",
    "set_num_threads",
    "show_config",
    "to_gray",
    "wavelet_bands",
    "wavelet_features",
    "write",
]

#: Each module is imported when one of its names is first used, so a command loads only its own.
_NAMES = {
    "biomarkers.api": ("Radiomics", "radiomics"),
    "core.geometry": ("Geometry",),
    "core.images": ("Image",),
    "core.runtime": (
        "get_include",
        "get_library_dir",
        "get_num_threads",
        "set_num_threads",
        "show_config",
    ),
    "finding.api": ("find_tumor",),
    "finding.results": ("Candidate", "Finding"),
    "io": ("UnreadableFileError", "list_series", "read", "read_mask", "write"),
    "ops.band_pass": ("laplacian_of_gaussian", "wavelet_bands"),
    "ops.clustering": (
        "ElbowResult",
        "FuzzyResult",
        "KMeansResult",
        "elbow",
        "fuzzy_cmeans",
        "kmeans",
        "otsu",
    ),
    "ops.edges": ("Gradient", "canny", "gradient"),
    "ops.filters": (
        "bilateral_filter",
        "box_filter",
        "clahe",
        "gaussian_filter",
        "median_filter",
        "to_gray",
    ),
    "ops.intensity": ("normalize",),
    "ops.morphology": ("closing", "dilate", "erode", "fill_holes", "opening"),
    "ops.phantoms": ("Phantom", "phantom"),
    "ops.region_tables": ("Regions",),
    "ops.regions": ("distance_transform", "label", "regions"),
    "ops.sampling": ("reorient", "resample"),
    "ops.scores": ("dice", "hausdorff", "iou"),
    "ops.texture": ("glcm", "glcm_features", "glcm_maps", "wavelet_features"),
    "ops.wavelets": ("Pyramid", "haar_dwt", "haar_idwt"),
    "pipelines": ("Segmentation", "segment"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
_SUBMODULES = ("finding", "io", "pipelines", "plotting", "texture")

if not TYPE_CHECKING:  # a type checker would take any misspelt name for Any

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
        globals()[name] = value
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_SUBMODULES})
