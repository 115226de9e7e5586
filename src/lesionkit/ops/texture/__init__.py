"""Grey-level co-occurrence matrices (GLCM) and their features, as the IBSI defines them."""

from lesionkit.ops.texture.cooccurrence import glcm, glcm_features, glcm_maps
from lesionkit.ops.texture.options import DEFAULT_FEATURES, FEATURES
from lesionkit.ops.texture.wavelet import wavelet_features

__all__ = ["DEFAULT_FEATURES", "FEATURES", "glcm", "glcm_features", "glcm_maps", "wavelet_features"]
