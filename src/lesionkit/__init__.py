"""Fast classical tumour segmentation and texture analysis. For research, not diagnosis."""

from lesionkit import texture as texture
from lesionkit._version import __version__
from lesionkit.core.image import Geometry, Image
from lesionkit.core.lazy import accepts_dask as _accepts_dask
from lesionkit.core.runtime import (
    get_include,
    get_library_dir,
    get_num_threads,
    set_num_threads,
    show_config,
)
from lesionkit.finding.api import find_tumor
from lesionkit.finding.results import Candidate, Finding
from lesionkit.io import read, read_mask, write
from lesionkit.ops import clustering, filters, morphology
from lesionkit.ops.clustering import (
    ElbowResult,
    FuzzyResult,
    KMeansResult,
    elbow,
)
from lesionkit.ops.edges import Gradient, canny, gradient
from lesionkit.ops.filters import (
    clahe,
    to_gray,
)
from lesionkit.ops.morphology import fill_holes
from lesionkit.ops.phantoms import Phantom, phantom
from lesionkit.ops.regions import label, regions
from lesionkit.ops.scores import dice, hausdorff, iou
from lesionkit.ops.texture import cooccurrence, wavelet_features
from lesionkit.ops.wavelets import Pyramid, haar_dwt, haar_idwt
from lesionkit.pipelines import Segmentation, segment

fuzzy_cmeans = _accepts_dask(clustering.fuzzy_cmeans)
kmeans = _accepts_dask(clustering.kmeans)
otsu = _accepts_dask(clustering.otsu)
bilateral_filter = _accepts_dask(filters.bilateral_filter)
box_filter = _accepts_dask(filters.box_filter)
gaussian_filter = _accepts_dask(filters.gaussian_filter)
median_filter = _accepts_dask(filters.median_filter)
closing = _accepts_dask(morphology.closing)
dilate = _accepts_dask(morphology.dilate)
erode = _accepts_dask(morphology.erode)
opening = _accepts_dask(morphology.opening)
glcm = _accepts_dask(cooccurrence.glcm)
glcm_features = _accepts_dask(cooccurrence.glcm_features)
glcm_maps = _accepts_dask(cooccurrence.glcm_maps)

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
    "Segmentation",
    "__version__",
    "bilateral_filter",
    "box_filter",
    "canny",
    "clahe",
    "closing",
    "dice",
    "dilate",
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
    "median_filter",
    "opening",
    "otsu",
    "phantom",
    "read",
    "read_mask",
    "regions",
    "segment",
    "set_num_threads",
    "show_config",
    "to_gray",
    "wavelet_features",
    "write",
]
