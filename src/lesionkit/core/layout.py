"""Which axis of a caller's array is which, and the way to and from the form that backends take."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from lesionkit.core import checks as check
from lesionkit.core.color import has_picture_shape
from lesionkit.core.frameworks.host import Framework
from lesionkit.core.types import Array

T = TypeVar("T")
_ALL = slice(None)
#: Checking the same number again would be a good part of a small call.
_repeated: Callable[..., Any] = functools.lru_cache(maxsize=256, typed=True)(check.each)


class Layout:
    """Backends take (count, *shape), or (count, channels, *shape) if there is a channel axis.

    An axis of length 1 is not a direction, so a volume of one slice becomes an image.

    Attributes:
        name: Of the argument, for messages.
        given: The shape of the caller's array.
        space: The two or three of its axes that the caller counts as one image's.
        directions: Those of them that backends see.
        shape: The lengths of those.
    """

    def __init__(
        self,
        name: str,
        given: tuple[int, ...],
        batch: bool,
        channel_axis: int | None,
        space: tuple[int, ...],
        directions: tuple[int, ...],
    ) -> None:
        self.name = name
        self.given, self.batch, self.channel_axis = given, batch, channel_axis
        self.space, self.directions = space, directions
        self.shape = tuple([given[axis] for axis in directions])
        self.count = given[0] if batch else 1
        self.pixels = math.prod(self.shape)
        self.has_picture_shape = (
            len(space) == 3 and channel_axis is None and has_picture_shape(given)
        )
        #: The position within `space` of the axis that is no direction.
        self.thin_axis = next((i for i, axis in enumerate(space) if axis not in directions), None)

        own = [axis for axis in range(1 if batch else 0, len(given)) if axis != channel_axis]
        dropped = [axis for axis in own if axis not in directions]
        #: The shape of one image, as the caller has it.
        self.single = tuple([given[axis] for axis in own])
        self._into: Any = _ALL if batch else None
        self._back: Any = _ALL if batch else 0
        if dropped:
            picks = [0 if axis in dropped else _ALL for axis in range(len(given))]
            self._into = tuple(picks) if batch else (None, *picks)
            self._back = (self._back, ..., *[None if axis in dropped else _ALL for axis in own])
        self._order = None
        if channel_axis is not None:
            position = 1 + sum(axis < channel_axis for axis in directions)
            self._order = (
                0,
                position,
                *(a for a in range(1, len(directions) + 2) if a != position),
            )

    def for_backend(self, array: Array, framework: Framework) -> Array:
        """A view of an array that has the caller's shape."""
        array = array[self._into]
        return array if self._order is None else framework.permute(array, self._order)

    def for_caller(self, array: Array) -> Array:
        """A view of a result shaped (count, *shape) or (count, channels, *shape)."""
        return array[self._back]

    def given_as(self, shape: Sequence[int]) -> tuple[int, ...]:
        """The caller's shape, if each image had this one."""
        given = list(self.given)
        for position, axis in enumerate(self.directions):
            given[axis] = shape[position]
        return tuple(given)

    @functools.cached_property
    def gray(self) -> "Layout":
        """The same without the channel axis."""
        gone = self.channel_axis
        if gone is None:
            return self
        space, directions = (
            tuple([axis - 1 if axis > gone else axis for axis in axes])
            for axes in (self.space, self.directions)
        )
        given = self.given[:gone] + self.given[gone + 1 :]
        return Layout(self.name, given, self.batch, None, space, directions)

    def per_axis(self, name: str, value: Any, checked: Callable[[str, Any], T]) -> tuple[T, ...]:
        """A value for each direction, from one value or one per axis."""
        if type(value) is int or type(value) is float:
            return _repeated(name, value, len(self.directions), "axis", checked)
        if self.thin_axis is None or check.is_scalar(value) or len(value) == 2:
            return check.each(name, value, len(self.directions), "axis", checked)
        values = check.each(name, value, len(self.space), "axis", checked)
        return tuple([values[self.space.index(axis)] for axis in self.directions])


@functools.lru_cache(maxsize=256)
def layout_of(
    name: str,
    given: tuple[int, ...],
    batch: bool,
    channel_axis: int | None,
    spatial: tuple[int, ...],
    keeps_thin_axis: bool,
) -> Layout:
    """Of several axes of length 1, those that are not known to be `spatial` go first."""
    given = tuple(given)
    if 0 in given:
        raise ValueError(f"{name} is empty: its shape is {given}")
    space = list(range(1 if batch else 0, len(given)))
    if channel_axis is not None and len(space) > 2:
        channel_axis = check.integer("channel_axis", channel_axis, -len(given), len(given) - 1)
        channel_axis %= len(given)
        if batch and channel_axis == 0:
            raise ValueError(
                "channel_axis cannot be the first axis, which batch=True takes for images"
            )
        space.remove(channel_axis)
    elif channel_axis is not None:
        space = []

    short = sorted((axis for axis in space if given[axis] == 1), key=lambda axis: axis in spatial)
    while len(space) > 3 and short:
        space.remove(short.pop(0))
    if not 2 <= len(space) <= 3:
        raise ValueError(_shape_problem(name, given, batch, channel_axis))
    directions = list(space)
    if len(space) == 3 and short and not keeps_thin_axis:
        directions.remove(short[0])
    return Layout(name, given, batch, channel_axis, tuple(space), tuple(directions))


def _shape_problem(name: str, shape: tuple[int, ...], batch: bool, channel_axis: int | None) -> str:
    wanted, extra = f"{name} must be a 2-D image or a 3-D volume", []
    if batch:
        extra.append("a batch axis")
    if channel_axis is not None:
        extra.append("a channel axis")
    if extra:
        wanted += f" plus {' and '.join(extra)}"
    problem = f"{wanted}, but its shape is {shape}"
    if len(shape) > 3 and not batch:
        return f"{problem}; pass batch=True if the first axis holds separate images"
    return problem
