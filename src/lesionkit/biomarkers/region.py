"""A region after processing, as every family of features takes it."""

from typing import NamedTuple

from lesionkit.core.backends import Backend
from lesionkit.core.types import Array


class Region(NamedTuple):
    """NumPy arrays with two or three axes, in any memory layout.

    Attributes:
        surroundings: The image in and around the region, in a dtype that kernels take. It reaches
            as far as the features that were asked for look, or to the image's edge.
        box: The part of `surroundings` that just holds `shape_mask`.
        shape_mask: The IBSI's morphological mask over the box, as bool.
        value_mask: Its intensity mask: the voxels of `shape_mask` whose values are finite and that
            re-segmentation kept. It may be empty.
        spacing: Along each axis; 1 if the image states none.
    """

    surroundings: Array
    box: tuple[slice, ...]
    shape_mask: Array
    value_mask: Array
    spacing: tuple[float, ...]
    backend: Backend

    @property
    def values(self) -> Array:
        return self.surroundings[self.box]
