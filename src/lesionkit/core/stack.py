"""The image of a call, checked and in the form that backends take; and the way back for results."""

from typing import Any

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core import color, dtypes
from lesionkit.core.frameworks import framework_of
from lesionkit.core.frameworks.host import NUMPY, Framework
from lesionkit.core.grid import Grid
from lesionkit.core.images import placed
from lesionkit.core.images.opening import Place, opened
from lesionkit.core.layout import layout_of
from lesionkit.core.types import Array, BackendName, Spacing

MAX_PIXELS: int = cpu.max_image_pixels
_BARE: tuple[Grid | None, Place, Framework] = (None, placed, NUMPY)
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class Stack:
    """Checked images, shaped (count, *shape), or (count, channels, *shape) with a channel axis.

    Attributes:
        data: The images in a native dtype.
        shape: The spatial shape of one image.
        dtype: The caller's dtype.
        grid: That of the caller's array, if it has one.
    """

    __slots__ = ("backend", "data", "dtype", "framework", "grid", "layout", "place", "shape")

    def __init__(
        self,
        image: Any,
        batch: bool,
        backend: BackendName,
        spacing: Spacing = None,
        channel_axis: int | None = None,
        name: str = "image",
        native: frozenset[Any] = dtypes.PIXELS,
        takes_dask: bool = False,
        keeps_thin_axis: bool = False,
        may_be_color: bool = True,
    ) -> None:
        """`spacing` serves only to tell a volume from a colour picture."""
        if type(image) is np.ndarray:
            grid, self.place, framework = _BARE
            self.dtype = dtype = image.dtype
        else:
            image, grid, self.place = opened(image, bool(batch) + (channel_axis is not None))
            framework = NUMPY
            if type(image) is not np.ndarray:
                framework = framework_of(image, takes_dask)
                image = framework.adopt(name, image)
            self.dtype = dtype = framework.dtype(image)
        self.grid: Grid | None = grid
        self.framework: Framework = framework
        self.backend = framework.backend(backend)
        is_native = dtype in native
        if not is_native:
            dtypes.require_real(name, dtype)

        if channel_axis is not None:
            channel_axis = check.integer("channel_axis", channel_axis, -64, 64)
        self.layout = layout = layout_of(
            name,
            image.shape,
            bool(batch),
            channel_axis,
            grid.axes if grid else (),
            keeps_thin_axis,
        )
        self.shape = layout.shape
        if layout.pixels > MAX_PIXELS and not framework.is_lazy:
            raise ValueError(
                f"{name} has shape {layout.given}, but one image may have at most "
                f"{MAX_PIXELS:,} pixels; process it in parts"
            )
        if may_be_color and (
            layout.has_picture_shape if grid is None else grid.color_axis is not None
        ):
            self._refuse_color(name, image, spacing, native)
        self.data: Array = layout.for_backend(image, framework)
        if not (is_native and framework.is_aligned(image)):
            self.data = dtypes.to_native(name, self.data, framework, native)

    @property
    def channels(self) -> Array:
        """The images with a channel axis, even if it has length 1."""
        return self.data[:, None] if self.layout.channel_axis is None else self.data

    @property
    def real(self) -> np.dtype[Any]:
        """The dtype of results that are not whole numbers."""
        return _FLOAT64 if self.framework.dtype(self.data) == _FLOAT64 else _FLOAT32

    def table(self, *shape: int) -> Array:
        """An empty float64 table with one entry of `shape` per image."""
        return self.framework.empty((self.layout.count, *shape), _FLOAT64)

    def empty(self, dtype: Any, *channels: int) -> Array:
        """Empty images of this shape in row-major order."""
        return self.framework.empty((self.layout.count, *channels, *self.shape), dtype)

    def images(self, array: Array, are_labels: bool = False) -> Any:
        """A result over the same pixels, as the caller's kind of image. Any channels come first."""
        result = self.framework.export(self.layout.for_caller(array))
        grid = self.grid
        if grid is None:
            return result
        if self.layout.channel_axis is not None:
            grid = grid.without(self.layout.channel_axis)
        if array.ndim > len(self.shape) + 1:
            grid = grid.with_axis(1 if self.layout.batch else 0, array.shape[1])
        if are_labels and not grid.holds_labels:
            grid = grid._replace(holds_labels=True)
        return self.place(result, grid)

    def elsewhere(self, array: Array, grid: Grid | None) -> Any:
        """A result on another grid, which has the caller's axes, as the caller's kind of image."""
        result = self.framework.export(array)
        return result if grid is None else self.place(result, grid)

    def values(self, table: Array) -> Any:
        """A table with one entry per image, as the caller's kind of array."""
        return self.framework.export(table if self.layout.batch else table[0])

    def number(self, table: Array, kind: type | None = None) -> Any:
        """One number per image: a Python number for a single image on the host."""
        if self.layout.batch or not self.framework.on_host:
            return self.values(table if kind is None else self.framework.astype(table, kind))
        return table.item() if kind is None else kind(table.item())

    def _refuse_color(self, name: str, image: Array, spacing: Any, native: frozenset[Any]) -> None:
        """An image knows whether it is colour. A bare array is asked here, once."""
        layout, axis = self.layout, image.ndim - 1
        if self.grid is not None:
            if self.grid.color_axis not in layout.space:
                return
            axis = self.grid.color_axis or 0
        elif (
            color.AlreadyGray.holds()
            or (not check.is_scalar(spacing) and len(spacing) == 3)
            or (native is not dtypes.PIXELS and self.dtype != np.uint8)  # a mask or labels
            or not color.has_picture_values(image, self.dtype)
        ):
            return
        raise color.ColorImageError(
            f"{name} has shape {layout.given} and looks like a colour picture. Turn it grey with "
            "lesionkit.to_gray(), or pass channel_axis=-1 where that is offered. If it is a "
            f"volume, give it three spacings, or pass lesionkit.Image({name}, color=False)",
            axis,
        )
