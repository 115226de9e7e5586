"""Puts frames in order as volumes, and refuses those that form none."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionkit.core.geometry import TOLERANCE, Geometry
from lesionkit.core.grid import Grid, new_source
from lesionkit.core.types import Array
from lesionkit.io.dicom.frames import Frame, normal_of
from lesionkit.io.dicom.repeats import as_volumes
from lesionkit.io.dicom.spacing import may_be_slices

#: Positions are stored as rounded text, so steps may differ by this share, or by these millimetres.
_STEP_SHARE, _STEP_ROUNDING = 0.05, 0.101
_SAME_PLACE = 2e-3
_AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


class Arrangement(NamedTuple):
    """`volumes` has the slices of each echo or time point. `grid` is that of their grey values."""

    volumes: list[list[Frame]]
    grid: Grid


def arranged(frames: Sequence[Frame]) -> Arrangement:
    first = frames[0]
    is_one_file = all(frame.header is first.header for frame in frames)
    is_placed = all(frame.is_placed for frame in frames)
    has_offsets = all(frame.offset is not None for frame in frames)
    if not is_placed and (not (is_one_file or has_offsets) or any(f.is_placed for f in frames)):
        name = next(frame.name for frame in frames if not frame.is_placed)
        raise ValueError(f"{name} is not a slice with a position; read the files one by one")
    _require_alike(frames)

    if is_placed or (has_offsets and len(frames) > 1):
        volumes, placement = _by_place(frames, is_placed)
    elif first.spacing is None and may_be_slices(first.header):
        volumes, placement = [list(frames)], None
    else:
        volumes = [[frame] for frame in frames]
        placement = Geometry.upright(first.spacing[::-1]) if first.spacing else None

    leading = (len(volumes),) if len(volumes) > 1 else ()
    lengths = (len(volumes[0]), *first.shape) if len(volumes[0]) > 1 else first.shape
    shape = (*leading, *lengths)
    grid = Grid(shape, tuple(range(len(leading), len(shape))), source=new_source())
    return Arrangement(volumes, grid.at(placement, is_placed) if placement else grid)


def difference(frame: Frame, other: Frame) -> str | None:
    """What keeps two frames from being slices of one volume, if anything."""
    if frame.shape != other.shape:
        return "size"
    if not _are_close(frame.orientation, other.orientation, 1e-3):
        return "orientation"
    least = min(frame.spacing or (0,))
    if not _are_close(frame.spacing, other.spacing, TOLERANCE * least / max(frame.shape)):
        return "spacing"
    return None


def _are_close(a: Sequence[float] | None, b: Sequence[float] | None, tolerance: float) -> bool:
    if a == b or a is None or b is None:
        return a == b
    return all(abs(x - y) <= tolerance for x, y in zip(a, b, strict=True))


def _require_alike(frames: Sequence[Frame]) -> None:
    # Of three frames, two that agree are not the odd one.
    is_first_odd = len(frames) > 2 and difference(frames[1], frames[2]) is None
    usual = frames[1] if is_first_odd else frames[0]
    for frame in frames:
        if cause := difference(frame, usual):
            raise ValueError(
                f"{frame.name} differs in {cause} from {usual.name}, so they form no one volume"
            )


def _by_place(
    frames: Sequence[Frame], is_placed: bool
) -> tuple[list[list[Frame]], Geometry | None]:
    first = frames[0]
    if is_placed:
        positions = np.array([frame.position for frame in frames])
    else:
        positions = np.array([(0, 0, frame.offset) for frame in frames], float)
        if frames[-1].header is first.header:  # with no place, a file's own order is as good as any
            positions = np.abs(positions)
    orientation = first.orientation if is_placed and first.orientation else _AXIAL
    plane = np.reshape(orientation, (2, 3)).T
    if np.linalg.norm(np.cross(*plane.T)) < 0.5:
        raise ValueError(f"the ImageOrientationPatient of {first.name} describes no plane")
    normal = normal_of(orientation)

    order = np.argsort(positions @ normal, kind="stable")
    frames, positions = [frames[i] for i in order], positions[order]
    starts = [0, *(np.flatnonzero(np.diff(positions @ normal) > _SAME_PLACE) + 1).tolist()]
    places = [frames[a:b] for a, b in itertools.pairwise([*starts, len(frames)])]
    pixel = min(first.spacing or (1.0,))
    _require_no_shift(frames, positions, starts, pixel)
    volumes, positions = as_volumes(places), positions[starts]

    if len(positions) > 1:
        step = _even_step(positions, volumes[0], normal, pixel)
    else:
        thickness = first.numbers("SliceThickness", "PixelMeasuresSequence")
        step = normal * (thickness[0] if thickness and thickness[0] > 0 else 1)
    if first.spacing is None:
        return volumes, None
    plane = plane / np.linalg.norm(plane, axis=0) * first.spacing[::-1]
    origin = positions[0] if is_placed else np.zeros(3)
    return volumes, Geometry.from_steps(origin, np.column_stack([plane, step]))


def _require_no_shift(
    frames: Sequence[Frame], positions: Array, starts: list[int], pixel: float
) -> None:
    leaders = np.repeat(starts, np.diff([*starts, len(frames)]))
    shifts = np.linalg.norm(positions - positions[leaders], axis=1)
    worst = int(shifts.argmax())
    if shifts[worst] > TOLERANCE * pixel:
        raise ValueError(
            f"{frames[worst].name} lies in the plane of {frames[leaders[worst]].name}, but "
            f"{shifts[worst]:.4g} mm aside, so they form no one volume"
        )


def _even_step(positions: Array, slices: list[Frame], normal: Array, pixel: float) -> Array:
    """The move from each slice to the next. With a tilted gantry, it is not along the normal."""
    steps, count = np.diff(positions, axis=0), len(positions)
    lengths = np.linalg.norm(steps, axis=1)
    usual = steps[np.argsort(lengths)[(len(steps) - 1) // 2]]
    length = float(np.linalg.norm(usual))
    errors = np.linalg.norm(steps - usual, axis=1)
    step = (positions[-1] - positions[0]) / (count - 1)
    drift = np.linalg.norm(positions - positions[0] - np.outer(range(count), step), axis=1)
    rounding = min(_STEP_ROUNDING, length / 4)
    is_uneven = errors.max() > max(_STEP_SHARE * length, rounding)
    if is_uneven or drift.max() > max(TOLERANCE * length, rounding):
        worst = int(errors.argmax())
        between = f"between {slices[worst].name} and {slices[worst + 1].name}"
        if abs(lengths[worst] - length) < errors[worst] / 2:
            raise ValueError(f"the slices move aside {between}, so they form no one volume")
        raise ValueError(
            f"slices are missing or unevenly spaced: the gap {between} is "
            f"{lengths[worst]:.4g} mm, where others are {length:.4g} mm"
        )
    straight = normal * (step @ normal)
    is_rounding = np.linalg.norm(step - straight) * (count - 1) < _STEP_ROUNDING * min(pixel * 2, 1)
    return straight if is_rounding else step
