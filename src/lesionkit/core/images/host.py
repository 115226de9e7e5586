"""`Image`: a NumPy array together with its size and place in the world."""

from abc import ABCMeta
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from lesionkit.core import color as colors
from lesionkit.core.frameworks import framework_of
from lesionkit.core.frameworks.host import NUMPY
from lesionkit.core.geometry import Geometry
from lesionkit.core.grid import stated_grid
from lesionkit.core.images import functions, transport
from lesionkit.core.images.base import OnGrid, bare, grid_of, placed, with_names_of
from lesionkit.core.images.opening import opened
from lesionkit.core.images.pairing import assign, elementwise, index_for
from lesionkit.core.types import Spacing


class Image(OnGrid, np.ndarray[Any, np.dtype[Any]], metaclass=ABCMeta):
    """An array with its voxel spacing and geometry, as `read` returns it.

    It is a NumPy array, and whatever is made from it carries both: the results of operations,
    comparisons and arithmetic, and slices, flips and transposes. Given a tensor, a CuPy array or a
    Dask array, it is one of those instead. The values are never copied.

    Args:
        array: The values, shaped (row, column) or (slice, row, column). If it is an image, what is
            not given stays as it has it.
        spacing: Millimetres between voxels in array axis order; by default the geometry's.
        geometry: Its place in the scanner.
        color: Whether the last axis holds red, green and blue. By default the array decides, as
            it does in every operation.
        inverted: Whether the file stored dense tissue as dark.

    >>> scan = lk.Image(np.zeros((20, 64, 64)), spacing=(3, 0.5, 0.5))
    >>> (scan > 0)[::2, 10].T
    Image(shape=(64, 10), dtype=bool, spacing=(0.5, 6.0))
    """

    def __new__(
        cls,
        array: Any,
        spacing: Spacing = None,
        geometry: Geometry | None = None,
        color: bool | None = None,
        inverted: bool | None = None,
    ) -> "Image":
        values, own, _ = opened(array)
        transport.introduce(Image)
        framework = framework_of(values, takes_dask=True)
        adopted = framework.adopt("array", values)
        if framework is NUMPY:
            values = adopted
        shape = tuple(adopted.shape)

        if own is not None and spacing is None and geometry is None and color is None:
            grid = own
        else:
            if own is not None:
                spacing = own.spacing if spacing is None and geometry is None else spacing
                geometry = geometry or own.geometry
            if color is None:
                is_volume = geometry is not None if spacing is None else np.size(spacing) == 3
                if own is not None:
                    color = own.color_axis == len(shape) - 1 and not (is_volume and len(shape) == 3)
                elif colors.has_picture_shape(shape) and not is_volume:
                    color = colors.has_picture_values(adopted, framework.dtype(adopted))
            grid = stated_grid(shape, spacing, geometry, bool(color))
            if own is not None:
                grid = grid._replace(holds_labels=own.holds_labels, dicom=own.dicom)
        if inverted is None:
            inverted = own is not None and own.inverted
        return with_names_of(array, placed(values, grid._replace(inverted=bool(inverted))))

    @classmethod
    def _holding(cls, array: Any) -> "Image":
        return array.view(cls)

    @property
    def array(self) -> Any:
        """The values as a bare array that shares the image's memory."""
        return np.ndarray.view(self, np.ndarray)

    def __getitem__(self, index: Any) -> Any:
        return self._indexed(index_for(self, index))

    def __setitem__(self, index: Any, value: Any) -> None:
        assign(self, index, value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *args: Any, **options: Any) -> Any:
        return functions.call_ufunc(ufunc, method, args, options)

    def __array_function__(
        self, function: Callable[..., Any], kinds: Iterable[type], args: Any, options: Any
    ) -> Any:
        if function in functions.ON_HOST_METHODS:
            return super().__array_function__(function, kinds, args, options)
        return functions.call_function(function, args, options)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return bare(array)[()] if return_scalar else bare(array)

    def astype(self, *args: Any, **options: Any) -> Any:
        result = self.array.astype(*args, **options)
        return self._reshaped(result) if options.get("subok", True) else result

    def copy(self, order: Any = "C") -> Any:
        return self._reshaped(self.array.copy(order))

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy("K")

    def view(self, *args: Any, **options: Any) -> Any:
        result = self.array.view(*args, **options)
        asks_for_kind = any(
            isinstance(each, type) and issubclass(each, np.ndarray)
            for each in (*args, *options.values())
        )
        return result if asks_for_kind else self._reshaped(result)

    def round(self, *args: Any, **options: Any) -> Any:
        return elementwise(np.round, self, *args, **options)

    def take(self, indices: Any, axis: Any = None, *args: Any, **options: Any) -> Any:
        result = self.array.take(bare(indices), axis, *args, **options)
        if axis is None or options.get("mode", "raise") != "raise":
            return result
        index = (*[slice(None)] * (axis % self.ndim), indices)
        return self._derived(result, lambda grid: grid.indexed(index, result.shape))

    def argmax(self, axis: Any = None, *args: Any, **options: Any) -> Any:
        return self._reduced(self.array.argmax(axis, *args, **options), axis)

    def argmin(self, axis: Any = None, *args: Any, **options: Any) -> Any:
        return self._reduced(self.array.argmin(axis, *args, **options), axis)

    def ravel(self, order: Any = "C") -> Any:
        return self.array.ravel(order)

    def flatten(self, order: Any = "C") -> Any:
        return self.array.flatten(order)

    def _reduced(self, result: Any, axis: int | Sequence[int] | None) -> Any:
        grid = grid_of(self)
        if grid is None or np.ndim(result) < 2:
            return result
        return placed(result, grid.reduced(axis, result.shape))


transport.introduce(Image)
