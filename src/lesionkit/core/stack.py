"""The one place where a caller's array is checked and brought to the form that backends take."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.frameworks import framework_of
from lesionkit.core.frameworks.host import Framework
from lesionkit.core.image import Geometry, Image
from lesionkit.core.types import Array, BackendName, PerImage, Spacing

MAX_PIXELS = 2**31 - 1
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class ColorImageError(ValueError):
    """A colour picture was given where grey values are needed."""


class Stack:
    """Checked images, shaped (count, *space), or (count, channels, *space) with a channel axis.

    Attributes:
        data: The images in a native dtype.
        shape: The spatial shape of one image.
        dtype: The caller's dtype.
    """

    __slots__ = (
        "backend", "batch", "channel_axis", "data", "dtype", "framework", "geometry", "shape",
        "spacing",
    )  # fmt: skip

    def __init__(
        self,
        image: Array,
        batch: bool,
        backend: BackendName,
        spacing: Spacing = None,
        channel_axis: int | None = None,
        name: str = "image",
        native: frozenset[Any] = dtypes.PIXELS,
    ) -> None:
        color = None
        self.geometry: Geometry | None = None
        stated = spacing
        if type(image) is Image:
            stated = image.spacing if spacing is None else spacing
            color, self.geometry, image = image.color or None, image.geometry, image.array
        self.framework: Framework = framework_of(image)
        self.backend = self.framework.backend(backend)
        self.batch = batch

        data = self.framework.adopt(name, image)
        self.dtype = self.framework.dtype(data)
        given = tuple(data.shape)
        if self.dtype not in native:
            dtypes.require_real(name, self.dtype)
        if not 2 <= len(given) - bool(batch) - (channel_axis is not None) <= 3 or 0 in given:
            raise ValueError(_shape_problem(name, given, batch, channel_axis))
        if not batch:
            data = data[None]
        if channel_axis is not None:
            channel_axis = _checked_channel_axis(channel_axis, len(given), batch)
            axes = [axis for axis in range(1, data.ndim) if axis != channel_axis]
            data = self.framework.permute(data, [0, channel_axis, *axes])
        self.channel_axis = channel_axis
        self.shape: tuple[int, ...] = tuple(data.shape)[1 if channel_axis is None else 2 :]
        if math.prod(self.shape) > MAX_PIXELS:
            raise ValueError(
                f"{name} has shape {given}, but one image may have at most {MAX_PIXELS:,} pixels; "
                "process it in parts"
            )
        if len(self.shape) == 3 and channel_axis is None:
            _refuse_color(name, self.shape, self.dtype, color, stated)

        if stated is not None and spacing is None:
            stated = stated[-len(self.shape) :]  # type: ignore[index]  # a volume taken as slices
        self.spacing: tuple[float, ...] | None = (
            None if stated is None else self.per_axis("spacing", stated, check.positive)
        )
        if self.dtype not in native or not self.framework.is_aligned(data):
            data = dtypes.to_native(name, data, self.framework, native)
        self.data: Array = data

    @property
    def channels(self) -> Array:
        """The images with a channel axis, even if it has length 1."""
        return self.data[:, None] if self.channel_axis is None else self.data

    @property
    def real(self) -> Any:
        """The dtype of results that are not whole numbers."""
        return _FLOAT64 if self.framework.dtype(self.data) == _FLOAT64 else _FLOAT32

    def per_axis(
        self, name: str, value: Any, checked: Callable[[str, Any], Any]
    ) -> tuple[Any, ...]:
        return check.each(name, value, len(self.shape), "axis", checked)

    def in_pixels(self, lengths: tuple[float, ...]) -> tuple[float, ...]:
        if self.spacing is None:
            return lengths
        return tuple([length / step for length, step in zip(lengths, self.spacing, strict=True)])

    def per_image(self, name: str, value: PerImage, checked: Callable[[str, Any], float]) -> Array:
        """A table of one number per image. One that is on the GPU already stays there, unread."""
        count = self.data.shape[0]
        if not check.is_scalar(value):
            if not self.batch:
                raise TypeError(f"{name} must be one number unless batch=True, not {value!r}")
            if not framework_of(value).on_host and tuple(value.shape) == (count,):
                return self.framework.table(self.companion(name, value))
        return self.framework.table(check.each(name, value, count, "image", checked))

    def require_ordered(self, low_name: str, low: PerImage, high_name: str, high: PerImage) -> None:
        """Values that are on the GPU are not read."""
        if type(low) in (int, float) and type(high) in (int, float):
            ordered = low <= high
        else:
            on_host = framework_of(low).on_host and framework_of(high).on_host
            ordered = not on_host or np.all(np.asarray(low) <= np.asarray(high))
        if not ordered:
            raise ValueError(
                f"{low_name} must not exceed {high_name}, but they are {low} and {high}"
            )

    def ranges(self, value_range: Any, images: Array, mask: Array | None) -> Array:
        """A table of (low, high) for each of `images`: the caller's, or that inside the mask."""
        ranges = self.framework.empty((len(images), 2), _FLOAT64)
        if value_range is None:
            self.backend.value_range(images, mask, ranges)
            return ranges
        if check.is_scalar(value_range) or len(value_range) != 2:
            raise ValueError(f"value_range must be (low, high), not {value_range!r}")
        low, high = (check.number("value_range", end) for end in value_range)
        if low >= high:
            raise ValueError(f"value_range must rise from low to high, not {value_range!r}")
        ranges[:, 0], ranges[:, 1] = low, high
        return ranges

    def widen_to_hold(self, name: str, low: float, high: float) -> None:
        """Makes room in integer images for results from `low` to `high`."""
        if not dtypes.holds(self.dtype, low, high):
            raise ValueError(f"{name} is {(low, high)}, which the image's {self.dtype} cannot hold")
        if not dtypes.holds(self.framework.dtype(self.data), low, high):
            self.data = self.framework.astype(self.data, _FLOAT64)

    def table(self, *shape: int) -> Array:
        """An empty float64 table with one entry of `shape` per image."""
        return self.framework.empty((self.data.shape[0], *shape), np.float64)

    def empty(self, dtype: Any, *leading: int) -> Array:
        """Empty images of this shape in row-major order."""
        return self.framework.empty((self.data.shape[0], *leading, *self.shape), dtype)

    def companion(self, name: str, array: Array) -> Array:
        """Another array of the same call, which must lie in the same place."""
        if type(array) is Image:
            self._require_same_grid(name, array.geometry)
            array = array.array
        other = framework_of(array)
        if other.place != self.framework.place:
            raise ValueError(
                f"the image is in {self.framework.place} but {name} is in {other.place}; "
                f"move {name} to the image's device first"
            )
        adopted = other.adopt(name, array)
        return adopted if other.xp is self.framework.xp else self.framework.xp.from_dlpack(adopted)

    def matching(self, name: str, array: Array, native: frozenset[Any]) -> Array:
        """Another array over the same pixels. In a batch, one image may serve for all."""
        array = self.companion(name, array)
        full = (self.data.shape[0], *self.shape)
        given = tuple(array.shape)
        if given != self.shape and not (self.batch and given == full):
            raise ValueError(
                f"{name} has shape {given}, but must match the image's "
                f"{full if self.batch else self.shape}"
            )
        dtype = self.framework.dtype(array)
        if dtype not in native or not self.framework.is_aligned(array):
            array = dtypes.to_native(name, array, self.framework, native)
        if given == full:
            return array
        return array[None] if full[0] == 1 else self.framework.broadcast(array, full)

    def mask(self, mask: Array | None) -> Array | None:
        return None if mask is None else self.matching("mask", mask, dtypes.MASKS)

    def result(self, array: Array) -> Array:
        """One entry per image, as the caller's kind of array."""
        return self.framework.export(array if self.batch else array[0])

    def number(self, values: Array) -> Array:
        """One number per image: a Python number for a single image on the host."""
        if self.batch or not self.framework.on_host:
            return self.result(values)
        return values.item()

    def _require_same_grid(self, name: str, other: Geometry | None) -> None:
        if self.geometry and other and not self.geometry.matches(other, self.shape):
            raise ValueError(
                f"the image and {name} lie on different grids; resample {name} onto the image.\n"
                f"  image: {self.geometry}\n  {name}: {other}"
            )


def _shape_problem(name: str, shape: tuple[int, ...], batch: bool, channel_axis: int | None) -> str:
    if 0 in shape:
        return f"{name} is empty: its shape is {shape}"
    extra = ["a batch axis"] * bool(batch) + ["a channel axis"] * (channel_axis is not None)
    wanted = f"{name} must be a 2-D image or a 3-D volume"
    if extra:
        wanted += f" plus {' and '.join(extra)}"
    hint = "; pass batch=True if the first axis holds separate images" * (
        len(shape) > 3 and not batch
    )
    return f"{wanted}, but its shape is {shape}{hint}"


def _checked_channel_axis(axis: int, ndim: int, batch: bool) -> int:
    """The channel axis within the batched array."""
    axis = check.integer("channel_axis", axis, -ndim, ndim - 1) % ndim
    if batch and axis == 0:
        raise ValueError("channel_axis cannot be the first axis, which batch=True takes for images")
    return axis if batch else axis + 1


def _refuse_color(
    name: str, shape: tuple[int, ...], dtype: np.dtype[Any], color: bool | None, spacing: Any
) -> None:
    looks_colored = shape[2] in (3, 4) and min(shape[:2]) > 16 and dtype == np.uint8
    if color or (looks_colored and (check.is_scalar(spacing) or len(spacing) != 3)):
        raise ColorImageError(
            f"{name} has shape {shape} and looks like a colour picture. Turn it grey with "
            "lesionkit.to_gray(), or pass channel_axis=-1 where that is offered. If it is a "
            f"volume, say so with three spacings: lesionkit.Image({name}, spacing=(1, 1, 1))"
        )
