"""Parts whatever a caller passes as an image into its values and its grid."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lesionkit.core.frameworks.host import is_dask
from lesionkit.core.grid import Grid
from lesionkit.core.images import joining, monai
from lesionkit.core.images.base import OnGrid, bare, grid_of, placed

#: Makes a bare result on a grid the kind of image that the caller's is.
Place: TypeAlias = Callable[[Any, Grid | None], Any]


class Opened(NamedTuple):
    array: Any
    grid: Grid | None
    place: Place = placed


def opened(image: Any, other_axes: int = 0) -> Opened:
    """`other_axes` is how many axes the call takes for images and channels."""
    if isinstance(image, OnGrid):
        return Opened(image.array, grid_of(image))
    if isinstance(image, list | tuple) and image and isinstance(image[0], OnGrid):
        return Opened(np.stack(bare(image)), joining.stacked(list(map(grid_of, image)), 0))
    if monai.is_metatensor(image):
        grid = monai.grid_of_tensor(image, other_axes)
        if grid is not None:
            return Opened(
                image.as_tensor(), grid, functools.partial(monai.tensor_like, image, grid)
            )
    if is_dask(image):
        return Opened(*importlib.import_module(f"{__package__}.lazy").cut_from_an_image(image))
    return Opened(image, None)
