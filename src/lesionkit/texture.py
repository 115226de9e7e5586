"""The names of the co-occurrence features."""

from lesionkit.ops.texture.options import DEFAULT_FEATURES, FEATURES

__all__ = ["DEFAULT_FEATURES", "FEATURES"]
