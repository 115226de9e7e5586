"""Fast classical tumour segmentation and texture analysis. For research, not diagnosis."""

from lesionkit import texture as texture
from lesionkit._version import __version__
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
from lesionkit.io import list_series, read, read_mask, write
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
    "Regions",
    "Segmentation",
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
    "list_series",
    "median_filter",
    "normalize",
    "opening",
    "otsu",
    "phantom",
    "read",
    "read_mask",
    "regions",
    "reorient",
    "resample",
    "segment",
    "set_num_threads",
    "show_config",
    "to_gray",
    "wavelet_features",
    "write",
]
