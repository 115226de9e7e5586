"""What an image does in the same way, whichever library holds its values."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import Grid


class OnGrid:
    """The base of every kind of image.

    A method gives its result a grid only if it knows what became of the axes. Any other result has
    none, so a grid is never stale.
    """

    _grid: Grid | None = None
    _names: dict[int, str] | None = None
    shape: Any

    @classmethod
    def _holding(cls, array: Any) -> "OnGrid":
        """An image that shares the values of a bare array."""
        raise NotImplementedError

    @property
    def array(self) -> Any:
        """The values as a bare array that shares the image's memory."""
        raise NotImplementedError

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """Millimetres between voxels in array axis order, or None if unknown.

        Axes of colours, channels or separate images have no entry.
        """
        grid = grid_of(self)
        return grid.spacing if grid else None

    @property
    def geometry(self) -> Geometry | None:
        """The image's place in the scanner, if one was stated."""
        grid = grid_of(self)
        return grid.geometry if grid else None

    @property
    def color(self) -> bool:
        """True if the last axis holds red, green and blue, and perhaps alpha."""
        grid = grid_of(self)
        return grid is not None and grid.color_axis == len(grid.shape) - 1

    @property
    def inverted(self) -> bool:
        """True if the file stored dense tissue as dark (DICOM MONOCHROME1).

        The values have then been turned round, so that dense tissue is bright.
        """
        grid = grid_of(self)
        return grid is not None and grid.inverted

    @property
    def names(self) -> dict[int, str]:
        """The name of each label, for a mask whose file states them.

        Views, copies and `resample` keep them. Whatever could change a label does not.
        """
        return dict(self._names or {})

    def placement(self) -> Geometry:
        """The geometry, or else an upright one at the origin, with the image's spacing.

        What is cut or resampled from an image with no geometry keeps its place in that image.
        """
        grid = grid_of(self)
        if grid and grid.placement:
            return grid.placement
        return Geometry.upright((1.0,) * (len(grid.axes) if grid else min(len(self.shape), 3)))

    def _derived(self, result: Any, change: Callable[[Grid], Grid | None]) -> Any:
        grid = grid_of(self)
        if grid is None or len(getattr(result, "shape", ())) < 2:
            return result
        image = placed(result, change(grid))
        return image if self._names is None else with_names_of(self, image)

    def _indexed(self, index: Any) -> Any:
        result = self.array[index]
        return self._derived(result, lambda grid: grid.indexed(index, result.shape))

    def _transposed(self, result: Any, order: Any) -> Any:
        order = [int(axis) % len(self.shape) for axis in order]
        return self._derived(result, lambda grid: grid.transposed(order))

    def _reshaped(self, result: Any) -> Any:
        return self._derived(result, lambda grid: grid.reshaped(result.shape))

    def transpose(self, *axes: Any) -> Any:
        if len(axes) == 1:
            axes = () if axes[0] is None else tuple(np.ravel(axes[0]).tolist())
        order = axes or tuple(reversed(range(len(self.shape))))
        return self._transposed(self.array.transpose(order), order)

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        return self.swapaxes(-1, -2)

    def swapaxes(self, axis1: Any, axis2: Any) -> Any:
        result, order = self.array.swapaxes(axis1, axis2), list(range(len(self.shape)))
        order[axis1], order[axis2] = order[axis2], order[axis1]
        return self._transposed(result, order)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return self._reshaped(self.array.reshape(*shape, **options))

    def squeeze(self, *axis: Any, **options: Any) -> Any:
        return self._reshaped(self.array.squeeze(*axis, **options))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return placed, (self.array, grid_of(self)), self._names

    def __setstate__(self, names: Any) -> None:
        self._names = names

    def __reduce__(self) -> Any:
        return self.__reduce_ex__(None)

    def __repr__(self) -> str:
        array = self.array
        if grid_of(self) is None:
            return repr(array)
        return f"Image(shape={tuple(array.shape)}, dtype={array.dtype}, spacing={self.spacing})"

    def __str__(self) -> str:
        return repr(self) if grid_of(self) else str(self.array)


def grid_of(value: Any) -> Grid | None:
    if not isinstance(value, OnGrid):
        return None
    grid = value._grid
    # An array's shape can be assigned to.
    return grid if grid is not None and grid.shape == value.shape else None


def bare(value: Any) -> Any:
    """`value` with every image in it as a bare array."""
    if isinstance(value, OnGrid):
        return value.array
    if type(value) in (list, tuple):
        return type(value)([bare(item) for item in value])
    if type(value) is dict:
        return {key: bare(item) for key, item in value.items()}
    return value


def placed(array: Any, grid: Grid | None) -> Any:
    """A bare array as an image on `grid`. It stays bare if that has fewer than two axes."""
    array_kind: type = type(array)
    if grid is None or len(grid.axes) < 2 or (kind := _image_kind(array_kind)) is None:
        return array
    image = kind._holding(array)
    image._grid = grid
    return image


def named(image: Any, names: dict[int, str]) -> Any:
    """Gives the labels of a new image their names."""
    if isinstance(image, OnGrid) and names:
        image._names = names
    return image


def with_names_of(source: Any, image: Any) -> Any:
    """For a new image that holds the values of `source`. As bool, those are one label."""
    names = source._names if isinstance(source, OnGrid) else None
    if names is None or ("bool" in str(image.dtype) and list(names) != [1]):
        return image
    return named(image, names)


@functools.cache
def _image_kind(array_kind: type) -> type[OnGrid] | None:
    """Each kind is imported on first use, as it needs its library."""
    libraries = {base.__module__.partition(".")[0] for base in array_kind.__mro__}
    if array_kind in (np.ndarray, np.memmap):  # joblib hands a worker large arrays as maps
        module, name = "host", "Image"
    elif "dask" in libraries:
        module, name = "lazy", "DaskImage"
    elif "torch" in libraries:
        module, name = "tensors", "TensorImage"
    elif "numpy" in libraries:
        return None  # a masked array or a matrix would lose its own nature
    else:
        module, name = "foreign", "WrappedImage"
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)
