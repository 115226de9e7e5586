"""Arrays that carry their grid. `Image` is the one for NumPy, and the way to make any other."""

from lesionkit.core.images.base import OnGrid, bare, grid_of, named, placed
from lesionkit.core.images.host import Image
from lesionkit.core.images.kinds import ArrayT

__all__ = ["ArrayT", "Image", "OnGrid", "bare", "grid_of", "named", "placed"]
