"""The grid that the frames of a SEG lie on. Its empty frames are often left out of the file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lesionkit.core.geometry import TOLERANCE, Geometry
from lesionkit.core.grid import Grid, new_source
from lesionkit.core.types import Array
from lesionkit.io.contours import slabs
from lesionkit.io.contours.placing import to_indices
from lesionkit.io.contours.sources import instance_of, known_source_of
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame, normal_of
from lesionkit.io.dicom.stacking import Arrangement, difference

_NO_SLICE_SPACING = (
    "the segmentation does not state its slice spacing, and may have left out empty slices; "
    "read it with lesionkit.read_mask(path, like=scan)"
)


class Layout(NamedTuple):
    """`starts` has, for each frame, the slice, row and column of its first pixel on `grid`."""

    grid: Grid
    starts: list[tuple[int, ...]]


def layout_of(frames: Sequence[Frame], scan: Grid | None) -> Layout:
    first = frames[0]
    for frame in frames:
        if cause := difference(frame, first):
            raise ValueError(
                f"{frame.name} differs in {cause} from the first, so they form no grid"
            )
    if first.spacing and all(frame.is_placed for frame in frames):
        return _by_place(frames, scan)
    if (source := known_source_of(scan)) and all(map(_reference, frames)):
        return _on_the_source(frames, source)
    return _in_order(frames)


def _by_place(frames: Sequence[Frame], scan: Grid | None) -> Layout:
    first = frames[0]
    assert first.orientation and first.spacing
    normal = normal_of(first.orientation)
    plane = np.reshape(first.orientation, (2, 3)).T
    plane = plane / np.linalg.norm(plane, axis=0) * first.spacing[::-1]
    positions = np.array([frame.position for frame in frames])
    heights = positions @ normal
    planes, plane_of = slabs.planes_of(heights, min(first.spacing))
    lowest, extent = positions[heights.argmin()], planes[-1] - planes[0]
    # A tilted gantry moves each slice aside.
    line = (positions[heights.argmax()] - lowest) / extent if extent else normal

    for spacing in _slice_spacings(frames, planes, normal, line, scan):
        if not slabs.fit(planes, spacing):
            continue
        # Measured over all the frames, it is free of the rounding in the stated one.
        spacing = extent / np.rint(np.diff(planes) / spacing).sum() if extent else spacing
        is_straight = np.linalg.norm(line - normal) * extent < TOLERANCE * min(first.spacing) / 2
        for direction in [normal] if is_straight else [line, normal]:
            geometry = Geometry.from_steps(lowest, np.column_stack([plane, direction * spacing]))
            if layout := _on_the_voxels(positions, geometry, first.shape):
                return layout
    if scan and scan.is_placed:
        raise ValueError("its frames lie on no one grid of evenly spaced slices")
    layout = _stacked(plane_of.tolist(), len(planes), first.shape)
    return layout._replace(grid=layout.grid._replace(spacing_problem=_NO_SLICE_SPACING))


def _slice_spacings(
    frames: Sequence[Frame], planes: Array, normal: Array, line: Array, scan: Grid | None
) -> Iterator[float]:
    """What the distance between slices may be, the best attested first."""
    stated, thickness = (
        abs(next(iter(frames[0].numbers(keyword, "PixelMeasuresSequence")), 0))
        for keyword in ("SpacingBetweenSlices", "SliceThickness")
    )
    gap = float(np.diff(planes).min(initial=np.inf))
    if stated:
        yield stated
        yield stated / float(np.linalg.norm(line))  # some state it along the table
    step = _step_along(normal, scan)
    if step and slabs.follow(planes, step):
        yield step
    if gap < 1.5 * thickness:  # no slice can have been left out between these two
        yield gap
    if scan and scan.is_placed:
        source = known_source_of(scan)
        if source and _refers_to(frames, source) and (own := _step_along(normal, source.grid)):
            yield own
        yield from filter(None, (slabs.run_spacing(planes), thickness, step))
        if gap <= slabs.WIDEST_SLICE_GAP:
            yield gap
    if len(planes) == 1:
        yield thickness or 1.0  # a slice has no spacing along its normal, so any will do


def _step_along(normal: Array, scan: Grid | None) -> float | None:
    """The distance between the scan's slices that are square to `normal`, if it has such."""
    if scan is None or scan.geometry is None:
        return None
    rises = np.sort(np.abs(normal @ scan.geometry.in_3d().steps()))
    return float(rises[2]) if rises[1] < 1e-3 * rises[2] else None


def _on_the_voxels(positions: Array, geometry: Geometry, shape: tuple[int, int]) -> Layout | None:
    """None unless every frame begins at a voxel. Frames may be cut to different boxes."""
    indices = to_indices(geometry, positions)
    starts = np.rint(indices).astype(int)
    if np.abs(indices - starts).max() > 2 * TOLERANCE:
        return None
    corner = starts.min(axis=0)
    lengths = (starts.max(axis=0) - corner + (1, *shape)).tolist()
    placement = geometry.moved(corner[::-1].tolist(), (1, 1, 1), range(3))
    return Layout(_grid(lengths).at(placement, True), list(map(tuple, (starts - corner).tolist())))


def _on_the_source(frames: Sequence[Frame], source: Arrangement) -> Layout:
    """Frames with no place lie on the images that they name."""
    volumes = source.volumes
    if not source.grid.is_placed and len(volumes[0]) == 1:
        volumes = [[volume[0] for volume in volumes]]  # the frames of a film
    slices = {
        (instance_of(frame), frame.index + 1): at
        for volume in volumes
        for at, frame in enumerate(volume)
    }
    if not all(_reference(frame) in slices for frame in frames):
        raise ValueError(
            "it was drawn on another image than the scan. Give that image as like=; or, if the "
            "two are known to be aligned, pass like=lesionkit.Image(scan.array, scan.spacing)"
        )
    indices = [slices[key] for frame in frames if (key := _reference(frame))]
    layout = _stacked(indices, len(volumes[0]), frames[0].shape)
    space = source.grid.transposed(source.grid.axes)
    return layout._replace(grid=space) if space.shape == layout.grid.shape else layout


def _in_order(frames: Sequence[Frame]) -> Layout:
    """With no place and no scan, the frames go by their height, or by the frame that they name."""
    first = frames[0]
    if first.orientation and all(frame.is_placed for frame in frames):
        heights = np.array([frame.position for frame in frames]) @ normal_of(first.orientation)
        indices = slabs.planes_of(heights, 1.0)[1].tolist()
    else:
        references = [_reference(frame) or ("", 1) for frame in frames]
        if len({instance for instance, _ in references}) > 1:
            raise ValueError(
                "its frames state no place, but only the images that they were drawn on; give "
                "those as like="
            )
        indices = [number - 1 for _, number in references]
    layout = _stacked(indices, max(indices) + 1, first.shape)
    if first.spacing and max(indices) == 0:
        return layout._replace(grid=layout.grid.at(Geometry.upright(first.spacing[::-1]), False))
    return layout


def _stacked(indices: Sequence[int], depth: int, shape: tuple[int, int]) -> Layout:
    return Layout(_grid((depth, *shape)), [(index, 0, 0) for index in indices])


def _grid(lengths: Sequence[int]) -> Grid:
    shape = tuple(lengths[1:] if lengths[0] == 1 else lengths)
    return Grid(shape, tuple(range(len(shape))), source=new_source())


def _reference(frame: Frame) -> tuple[str, int] | None:
    """The SOPInstanceUID and frame number of the image that a frame was drawn on."""
    derivation = frame.group("DerivationImageSequence") or frame.header.data
    images = tags.items(derivation, "SourceImageSequence")
    if not images or (derivation is frame.header.data and len(images) > 1):
        return None
    number = max(tags.integer(images[0], "ReferencedFrameNumber"), 1)
    return tags.code(images[0], "ReferencedSOPInstanceUID"), number


def _refers_to(frames: Sequence[Frame], source: Arrangement) -> bool:
    instances = {instance_of(frame) for volume in source.volumes for frame in volume}
    return any(key[0] in instances for frame in frames if (key := _reference(frame)))
