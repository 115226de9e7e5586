"""Brings a caller's image and hints to the form that the search takes, and results back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.layout import Layout
from lesionkit.core.sizes import AXIS_NAMES
from lesionkit.core.stack import Stack
from lesionkit.core.turns import Turn, upright_turn
from lesionkit.core.types import Array
from lesionkit.finding.frames import corners
from lesionkit.finding.search import Region, Seed

_HEAD_HEIGHT_MM, _THICKEST_SLICE_MM = 150, 6


@dataclass(frozen=True)
class Orientation:
    """The stored axes in upright order, after those in `flipped` have been reversed."""

    shape: tuple[int, ...]
    order: tuple[int, ...]
    flipped: tuple[int, ...]

    @classmethod
    def of(cls, stack: Stack) -> "Orientation":
        """Volumes become axial. A slice has the top of the head, or else the face, at its top."""
        turn = upright_turn(stack.grid, stack.layout.directions) or Turn.none(len(stack.shape))
        return cls(stack.shape, turn.order, turn.flipped)

    def upright(self, array: Array) -> Array:
        return np.flip(array, self.flipped).transpose(self.order)

    def as_stored(self, array: Array) -> Array:
        return np.flip(array.transpose(np.argsort(self.order)), self.flipped)

    def upright_lengths(self, lengths: Array) -> Array:
        return np.take(lengths, self.order)

    def upright_seed(self, seed: Seed) -> Seed:
        center, size = map(self.upright_lengths, (self._mirrored(seed.center), seed.size))
        return replace(seed, center=center, size=size)

    def stored(self, region: Region) -> Region:
        back = np.argsort(self.order)
        ends = np.sort([self._mirrored(corner[back]) for corner in corners(region.box)], axis=0)
        inside = self.as_stored(region.inside)
        return Region(tuple(map(slice, *ends.tolist())), inside, region.score)

    def _mirrored(self, position: Array) -> Array:
        is_flipped = [axis in self.flipped for axis in range(len(self.shape))]
        return np.where(is_flipped, self.shape - position, position)


def gray_levels(array: Array) -> Array:
    """The scan with finite values and a dark background."""
    return _with_dark_padding(finite(array))


def _with_dark_padding(array: Array) -> Array:
    """Standardising only the brain leaves the zeros around it in the middle of the range."""
    padding, *others = array[np.ix_(*[(0, -1)] * array.ndim)].ravel().tolist()
    if any(corner != padding for corner in others):
        return array
    low, high = array.min(), array.max()
    if padding - float(low) <= 0.1 * (float(high) - float(low)):
        return array
    return np.where(array == padding, low, array)


def finite(array: Array) -> Array:
    """Extreme scales are brought within float32. NaN and infinity are background."""
    if array.dtype.kind != "f":
        return array
    low, high = array.min(), array.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        is_finite = np.isfinite(array)
        if not is_finite.any():
            return np.zeros(array.shape, np.float32)
        return finite(np.where(is_finite, array, array[is_finite].min()))
    largest = max(-low, high) or 1
    if 1e-15 < largest < 1e15:
        return array
    return array / largest


def working_spacing(
    shape: tuple[int, ...], spacing: tuple[float, ...] | None, field_of_view: float
) -> Array:
    """Millimetres per pixel. A spacing that makes the scan absurdly large or small is scaled."""
    steps = np.ones(len(shape)) if spacing is None else np.array(spacing)
    longest = (shape * steps).max()
    if spacing is None or not 0.1 < longest / field_of_view < 2:
        steps *= field_of_view / longest
    if spacing is None and len(shape) == 3:  # few slices are more likely thick than a thin slab
        steps[0] = max(steps[0], min(_HEAD_HEIGHT_MM / shape[0], _THICKEST_SLICE_MM))
    return steps


def hint_from(point: Any, box: Any, layout: Layout) -> Seed | None:
    """The caller may count an axis of length 1, or leave it out."""
    thin = layout.thin_axis
    counts_thin_axis = np.size(point) == 3 or np.size(box) == 6
    if thin is None or not counts_thin_axis:
        return _hint(point, box, layout.shape)
    seed = _hint(point, box, tuple([layout.given[axis] for axis in layout.space]))
    assert seed
    return replace(seed, center=np.delete(seed.center, thin), size=np.delete(seed.size, thin))


def _hint(point: Any, box: Any, shape: tuple[int, ...]) -> Seed | None:
    names = AXIS_NAMES[-len(shape) :]
    if point is not None and box is not None:
        raise ValueError(f"give point or box, not both: point is {point!r} and box is {box!r}")
    if point is not None:
        center = _numbers("point", point, names) + 0.5
        if ((center < 0) | (center >= shape)).any():
            raise ValueError(
                f"point {point!r} lies outside the image, whose shape is {shape}; "
                f"give ({', '.join(names)})"
            )
        return Seed(center, np.zeros(len(shape)), source="point")
    if box is None:
        return None
    parts = tuple(f"{end} {name}" for end in ("start", "stop") for name in names)
    start, stop = _numbers("box", box, parts).reshape(2, -1).clip(0, shape)
    if (start >= stop).any():
        raise ValueError(
            f"box {box!r} holds no pixel of the image, whose shape is {shape}; "
            f"give ({', '.join(parts)})"
        )
    return replace(Seed.spanning(start, stop), source="box")


def _numbers(name: str, values: Any, parts: tuple[str, ...]) -> Array:
    if check.is_scalar(values) or len(values) != len(parts):
        raise ValueError(f"{name} must be ({', '.join(parts)}), not {values!r}")
    return np.array(check.each(name, values, len(parts), "axis", check.number))
