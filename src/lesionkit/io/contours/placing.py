"""Brings a mask onto the grid of a scan, and tells what that loses."""

import itertools

import numpy as np

from lesionkit.core import turns
from lesionkit.core.geometry import TOLERANCE, Geometry
from lesionkit.core.grid import Grid, new_source
from lesionkit.core.images import Image, grid_of, named, placed
from lesionkit.core.images.opening import opened
from lesionkit.core.types import Array
from lesionkit.io.contours.segments import Segment, listed
from lesionkit.io.labels import labels_in


def space_of(like: Image | None) -> Grid | None:
    """The grid of a mask for this scan: no echoes, time points or colours."""
    if like is None:
        return None
    scan = opened(like).grid
    if scan is None:
        raise TypeError(f"like must be an Image or the path of one, not {type(like).__name__}")
    space = scan.transposed(scan.axes)
    return space._replace(inverted=False, holds_labels=True, source=new_source())


def to_indices(geometry: Geometry, points: Array) -> Array:
    """Rows of x, y, z in millimetres, as rows of slice, row and column."""
    return (points - geometry.origin) @ np.linalg.inv(geometry.steps())[::-1].T


def require_same_frame(digest: str | None, scan: Grid) -> None:
    """`digest` is of the frame of reference in which the contours were drawn."""
    own = scan.dicom.frame_of_reference if scan.dicom else None
    if digest and own and digest != own:
        raise ValueError(
            "its frame of reference differs from the scan's, so it was drawn on another scan. "
            "Give that scan as like=; or, if the two are known to be aligned, pass "
            "like=lesionkit.Image(scan.array, scan.spacing, scan.geometry)"
        )


def on_the_scan(mask: Image, scan: Grid) -> tuple[Image, list[str]]:
    """The mask on a grid from `space_of`, and remarks on any part of it that is lost."""
    grid = grid_of(mask)
    assert grid
    if not (grid.is_placed and scan.is_placed):
        return _index_by_index(mask, grid, scan), []
    if turn := turns.turn_onto(grid, scan):
        turned = np.ascontiguousarray(turn.of_array(mask.array))
        return _as_mask(turned, grid.shape[: grid.axes[0]], scan, mask), []

    from lesionkit.ops.sampling import resample  # most masks need none, and it takes time to load

    moved = resample(mask, like=placed(np.broadcast_to(np.uint8(0), scan.shape), scan), order=0)
    before, after = labels_in(mask.array), labels_in(moved.array)
    outside, total = _count_outside(mask, grid, scan), np.count_nonzero(mask.array)
    if total and outside == total and not after:
        raise ValueError(
            "it lies wholly outside the scan. If its place is stated wrongly, read it without "
            f"like= and use its .array.\n  scan: shape {scan.shape}, {scan.geometry}\n"
            f"  mask: shape {grid.shape}, {grid.geometry}"
        )
    remarks = []
    if outside:
        remarks.append(f"{outside:,} of its {total:,} voxels lie outside the scan and are left out")
    if gone := [Segment(label, mask.names.get(label, "")) for label in sorted(before - after)]:
        remarks.append(f"no voxel of the scan has its centre in {listed(gone)}")
    return _as_mask(moved.array, grid.shape[: grid.axes[0]], scan, mask), remarks


def is_part_of(grid: Grid, scan: Grid) -> bool:
    """True if the voxels of `grid` are of the scan's size and lie on the scan's, in any order."""
    mapping = _mapping(grid, scan)
    lengths = np.array((1, *grid.lengths)[-3:])
    whole = np.rint(mapping)
    drift = np.abs(mapping - whole) @ [*(lengths - 1), 1]
    moves = np.abs(whole[:, :3]).sum(axis=0)[lengths > 1]
    return bool(drift.max() <= TOLERANCE and (moves == 1).all())


def _index_by_index(mask: Image, grid: Grid, scan: Grid) -> Image:
    def long(lengths: tuple[int, ...]) -> list[int]:
        return [length for length in lengths if length > 1]

    # Layers of a picture that has no spacing look like the slices of a volume.
    split = grid.axes[0] if grid.spacing else max(len(grid.shape) - len(scan.shape), 0)
    split = split if long(grid.shape[split:]) == long(scan.shape) else 0
    if long(grid.shape[split:]) != long(scan.shape):
        lacks = "the scan" if grid.is_placed else "the mask"
        raise ValueError(
            f"it has shape {grid.shape} and the scan {scan.shape}, and {lacks} states no place in "
            "the patient by which to bring them together"
        )
    if not turns.spacings_agree(grid, scan):
        raise ValueError(
            f"its spacing is {grid.spacing} and the scan's {scan.spacing}; if it lies on the scan "
            "all the same, read it without like= and use its .array"
        )
    return _as_mask(mask.array, grid.shape[:split], scan, mask)


def _as_mask(labels: Array, layers: tuple[int, ...], scan: Grid, source: Image) -> Image:
    for length in reversed(layers):
        scan = scan.with_axis(0, length)
    return named(placed(labels.reshape(scan.shape), scan), source.names)


def _mapping(grid: Grid, scan: Grid) -> Array:
    """Takes a slice, row and column of `grid`, with a 1 appended, to those of the scan."""
    assert grid.placement and scan.placement
    own, target = grid.placement.in_3d(), scan.placement.in_3d()
    moves = np.linalg.solve(target.steps(), own.steps())[::-1, ::-1]
    start = to_indices(target, np.array(own.origin))
    are_slices = len(grid.axes) == len(scan.axes) == 2
    if are_slices and 2 in (len(grid.placement.origin), len(scan.placement.origin)):
        start[0] = 0  # a picture that lies at no height lies at any
    return np.column_stack([moves, start])


def _count_outside(mask: Image, grid: Grid, scan: Grid) -> int:
    mapping, limits = _mapping(grid, scan), np.array((1, *scan.shape)[-3:])

    def are_outside(indices: Array) -> Array:
        places = indices @ mapping[:, :3].T + mapping[:, 3]
        return (np.abs(places - (limits - 1) / 2) > limits / 2 + 1e-6).any(axis=1)

    depth, height, width = (1, *grid.lengths)[-3:]
    count = 0
    for at, picture in enumerate(mask.array.reshape(-1, height, width)):
        corners = itertools.product([at % depth], (0, height - 1), (0, width - 1))
        if are_outside(np.array(list(corners))).any() and picture.any():
            rows, columns = np.nonzero(picture)
            count += are_outside(
                np.column_stack([np.full_like(rows, at % depth), rows, columns])
            ).sum()
    return int(count)
