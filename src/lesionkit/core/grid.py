"""What the axes of an array mean: which run through space, how far apart, and where."""

import itertools
import operator
import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.dicom_source import DicomSource
from lesionkit.core.geometry import Geometry, are_sheared
from lesionkit.core.types import Spacing

_SOURCES = itertools.count()


class Grid(NamedTuple):
    """Describes one array. A change of the array's axes gives a new grid, so none goes stale.

    Attributes:
        shape: Of the whole array.
        axes: Those that run through space. The others hold channels or separate images.
        spacing: Millimetres along each of `axes`, or None if unknown.
        placement: Where the voxels lie, given a spacing. Its x is the last of `axes`.
        is_placed: True if that place was stated. Otherwise it only relates an image to its views.
        source: A number shared by an image, its views and the results made from them.
        spacing_problem: Why there is no spacing, if pixels must not be used in its place.
        holds_labels: True if integers on it are known to be labels, with no values between them.
        dicom: The files of the scan that it was made from, for contours that refer to them.
    """

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    spacing: tuple[float, ...] | None = None
    placement: Geometry | None = None
    is_placed: bool = False
    source: int = 0
    color_axis: int | None = None
    inverted: bool = False
    spacing_problem: str | None = None
    holds_labels: bool = False
    dicom: DicomSource | None = None

    @property
    def geometry(self) -> Geometry | None:
        return self.placement if self.is_placed else None

    @property
    def lengths(self) -> tuple[int, ...]:
        """The shape in space."""
        return tuple([self.shape[axis] for axis in self.axes])

    def directions(self, axes: Sequence[int]) -> Any:
        """A column for each of `axes`, in the three axes of the world."""
        assert self.placement
        columns = [len(self.axes) - 1 - self.axes.index(axis) for axis in axes]
        return np.array(self.placement.in_3d().direction).reshape(3, 3)[:, columns]

    @property
    def is_sheared(self) -> bool:
        """True if its own axes in space are not at right angles. A slice's may well be."""
        if self.placement is None or not self.placement.is_sheared:
            return False
        return are_sheared(self.directions([axis for axis in self.axes if self.shape[axis] > 1]))

    def at(self, placement: Geometry, is_placed: bool) -> "Grid":
        """The same axes, as an image in its own right at another place."""
        spacing = placement.spacing[: len(self.axes)][::-1]
        return self._replace(
            spacing=spacing, placement=placement, is_placed=is_placed, source=new_source()
        )

    def unplaced(self) -> "Grid":
        """The spacing alone, for values that belong to no one place."""
        if self.spacing is None or len(self.axes) < 2:
            return self._replace(spacing=None, placement=None, is_placed=False)
        return self.at(Geometry.upright(self.spacing[::-1]), is_placed=False)

    def viewed(
        self,
        shape: Sequence[int],
        sources: Sequence[int | None],
        starts: Sequence[float] | None = None,
        strides: Sequence[float] | None = None,
    ) -> "Grid":
        """The grid of a view.

        Args:
            shape: Of the view.
            sources: For each of its axes, the one that it was, or None for a new one.
            starts: For each axis of this grid, the index at which the view begins.
            strides: For each, how far the view moves from one voxel to the next.
        """
        starts, strides = starts or [0] * len(self.shape), strides or [1] * len(self.shape)
        axes = tuple([new for new, old in enumerate(sources) if old in self.axes])
        spacing, placement = None, None
        kept = [self.axes.index(old) for old in sources if old in self.axes]
        if self.spacing is not None:
            spacing = tuple([self.spacing[i] * abs(strides[self.axes[i]]) for i in kept])
        if self.placement is not None:
            backwards, missing = self.axes[::-1], len(self.placement.origin) - len(self.axes)
            order = [len(self.axes) - 1 - i for i in reversed(kept)]
            order += [i for i in range(len(self.placement.origin)) if i not in order]
            placement = self.placement.moved(
                [starts[axis] for axis in backwards] + [0] * missing,
                [strides[axis] for axis in backwards] + [1] * missing,
                order,
            )
        color_axis = None
        if self.color_axis is not None and self.color_axis in sources:
            color_axis = sources.index(self.color_axis)
            color_axis = color_axis if shape[color_axis] in (3, 4) else None
        return self._replace(
            shape=tuple(shape),
            axes=axes,
            spacing=spacing,
            placement=placement,
            color_axis=color_axis,
        )

    def transposed(self, order: Sequence[int], flipped: Collection[int] = ()) -> "Grid":
        """`flipped` counts the axes before they are put in `order`."""
        starts = [n - 1 if axis in flipped else 0 for axis, n in enumerate(self.shape)]
        strides = [-1 if axis in flipped else 1 for axis in range(len(self.shape))]
        return self.viewed([self.shape[axis] for axis in order], order, starts, strides)

    def without(self, *dropped: int) -> "Grid":
        """At index 0 along these axes."""
        return self.transposed([axis for axis in range(len(self.shape)) if axis not in dropped])

    def with_axis(self, position: int, length: int) -> "Grid":
        """With a new axis that does not run through space."""
        shape, axes, spacing, placement, is_placed, source, color_axis, *rest = self
        shape = (*shape[:position], length, *shape[position:])
        axes = tuple([axis + 1 if axis >= position else axis for axis in axes])
        if color_axis is not None and color_axis >= position:
            color_axis += 1
        return Grid._make((shape, axes, spacing, placement, is_placed, source, color_axis, *rest))

    def indexed(self, index: Any, shape: Sequence[int]) -> "Grid | None":
        """The grid of `array[index]`, which has `shape`. None if that is not a regular grid."""
        parts = list(index) if isinstance(index, tuple) else [index]
        used = sum([part is not None and part is not Ellipsis for part in parts])
        at = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
        parts[at : at + 1] = [slice(None)] * (len(self.shape) - used)

        sources: list[int | None] = []
        starts: list[int] = []
        strides: list[int] = []
        for part in parts:
            axis = len(starts)
            if part is None:
                sources.append(None)
                continue
            if isinstance(part, slice):
                start, _, stride = part.indices(self.shape[axis])
                sources.append(axis)
            elif _is_integer(part):
                start, stride = operator.index(part) % self.shape[axis], 1
            elif _is_only_list(part, parts) and (run := self._run_of(part, axis)):
                start, stride = run
                sources.append(axis)
            else:
                return None
            starts.append(start)
            strides.append(stride)
        return self.viewed(shape, sources, starts, strides)

    def _run_of(self, picks: Any, axis: int) -> tuple[int, int] | None:
        """The start and stride of a list of indices, if they are evenly spaced."""
        if axis not in self.axes:
            return 0, 1
        chosen = np.arange(self.shape[axis])[picks].tolist()
        stride = chosen[1] - chosen[0] if len(chosen) > 1 else 1
        is_even = chosen and stride != 0 and (np.diff(chosen) == stride).all()
        return (chosen[0], stride) if is_even else None

    def reshaped(self, shape: Sequence[int]) -> "Grid | None":
        """None unless only axes of length 1 come or go."""
        if tuple(shape) == self.shape:
            return self
        long = [axis for axis, length in enumerate(self.shape) if length != 1]
        if [self.shape[axis] for axis in long] != [length for length in shape if length != 1]:
            return None
        remaining = iter(long)
        return self.viewed(shape, [None if length == 1 else next(remaining) for length in shape])

    def broadcast(self, shape: tuple[int, ...]) -> "Grid | None":
        """None if an axis in space would be stretched."""
        if shape == self.shape:
            return self
        added = len(shape) - len(self.shape)
        if added < 0 or any(shape[added + axis] != self.shape[axis] for axis in self.axes):
            return None
        return self.viewed(shape, [None] * added + list(range(len(self.shape))))

    def reduced(self, axis: int | Sequence[int] | None, shape: tuple[int, ...]) -> "Grid | None":
        """The grid of a sum or a maximum along `axis`. A projection has a spacing but no place."""
        if axis is None:
            return None
        gone = {int(each) % len(self.shape) for each in np.ravel(axis)}
        grid = self.without(*gone)
        if gone & set(self.axes):
            grid = grid.unplaced()
        return grid.reshaped(shape)


def new_source() -> int:
    return os.getpid() << 40 | next(_SOURCES)


def stated_grid(
    shape: tuple[int, ...], spacing: Spacing, geometry: Geometry | None, color: bool
) -> Grid:
    """Checks what a caller says of an array. Space is the last axes, before any colour."""
    if color and (len(shape) < 3 or shape[-1] not in (3, 4)):
        raise ValueError(f"a colour image ends in an axis of 3 or 4, but its shape is {shape}")
    if len(shape) < 2:
        raise ValueError(f"an Image has at least two axes, but this array's shape is {shape}")
    if geometry is not None and not isinstance(geometry, Geometry):
        raise TypeError(f"geometry must be a lesionkit.Geometry, not {type(geometry).__name__}")

    end = len(shape) - 1 if color else len(shape)
    count = min(end, len(geometry.origin) if geometry else 3)
    if spacing is not None and not check.is_scalar(spacing):
        count = len(spacing) if 2 <= len(spacing) <= min(end, 3) else count  # type: ignore[arg-type]
    if count == 2 and end == 3 and shape[2] == 1:
        end = 2
    grid = Grid(shape, tuple(range(end - count, end)), color_axis=end if color else None)
    if spacing is None:
        return grid if geometry is None else grid.at(geometry, is_placed=True)

    steps = check.each("spacing", spacing, count, "axis", check.positive)
    if geometry is None:
        return grid.at(Geometry.upright(steps[::-1]), is_placed=False)
    geometry = geometry.in_3d() if count == 3 else geometry
    wanted = (*steps[::-1], *geometry.spacing[count:])
    if wanted != geometry.spacing and not np.allclose(wanted, geometry.spacing):
        geometry = Geometry(geometry.origin, wanted, geometry.direction)
    return grid.at(geometry, is_placed=True)._replace(spacing=steps)


def _is_integer(part: Any) -> bool:
    return isinstance(part, int | np.integer) and not isinstance(part, bool)


def _is_only_list(part: Any, parts: list[Any]) -> bool:
    """Beside another list or an integer, NumPy would move the axis or pick single voxels."""
    picking = [other for other in parts if other is not None and not isinstance(other, slice)]
    return len(picking) == 1 and isinstance(part, list | range | np.ndarray) and np.ndim(part) == 1
