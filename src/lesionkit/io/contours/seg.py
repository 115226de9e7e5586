"""DICOM segmentations: binary, fractional and label maps."""

import collections
import re
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.images import Image, placed
from lesionkit.io.contours.patches import Patch, patch_of_slice, patches_of
from lesionkit.io.contours.placing import require_same_frame
from lesionkit.io.contours.seg_grids import Layout, layout_of
from lesionkit.io.contours.segments import Drawing, Segment, Wanted, chosen, labels_for, listed
from lesionkit.io.contours.sources import digest_of, text_of
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame, frames_of
from lesionkit.io.dicom.headers import Header, open_header, without_warnings
from lesionkit.io.dicom.pixels import stored_frames
from lesionkit.io.files import require_size

MANUFACTURER = "lesionkit"
#: A binary SEG must number its segments 1, 2, 3, and a SegmentLabel is short. So the files written
#: here keep a segment's own label and its whole name in its SegmentDescription.
DESCRIPTION = re.compile(r"Label (\d+)(?:: (.*))?", re.S)
_BACKGROUND_CODE = "125040"


def read(path: Path, wanted: Wanted) -> Drawing:
    with without_warnings():
        header = open_header(path)
        data = header.data
        _require_no_tiles(header)
        if wanted.scan:
            require_same_frame(digest_of(data, "FrameOfReferenceUID"), wanted.scan)
        frames = frames_of(header)
        layout = layout_of(frames, wanted.scan)
        require_size(layout.grid.shape)
        if tags.code(data, "SegmentationType") == "LABELMAP":
            return _label_map(header, layout, wanted)
        return _frames_by_segment(header, frames, layout, wanted)


def fractions(path: Path) -> Image | None:
    """Those of a fractional SEG, from 0 to 1, with a leading axis if it has several segments."""
    with without_warnings():
        header = open_header(path)
        if not _is_fractional(header):
            return None
        _require_no_tiles(header)
        frames, described = frames_of(header), _described(header.data)
        grid, starts = layout_of(frames, None)
        numbers = [_segment_number(frame, described) for frame in frames]
        if len(set(zip(numbers, starts, strict=True))) < len(frames):
            raise _frames_at_one_place()
        layers = sorted({*described, *numbers})
        shape = (len(layers), *(1, *grid.shape)[-3:])
        require_size(shape)
        shares = np.zeros(shape, np.float32)
        for number, start, values in zip(numbers, starts, stored_frames(header), strict=True):
            box = shares[layers.index(number), start[0], start[1] :, start[2] :]
            box[: len(values), : values.shape[1]] = values / _greatest_value(header)
    grid = grid.with_axis(0, len(layers)) if len(layers) > 1 else grid
    return placed(shares.reshape(grid.shape), grid)


def _require_no_tiles(header: Header) -> None:
    if tags.has(header, "TotalPixelMatrixRows"):
        raise ValueError("it is a segmentation of a tiled slide, which is not supported")


def _is_fractional(header: Header) -> bool:
    return tags.code(header, "SegmentationType") == "FRACTIONAL"


def _greatest_value(header: Header) -> int:
    return tags.integer(header, "MaximumFractionalValue") or 255


def _frames_by_segment(
    header: Header, frames: list[Frame], layout: Layout, wanted: Wanted
) -> Drawing:
    described = _described(header.data)
    numbers = [_segment_number(frame, described) for frame in frames]
    segments = _labelled({number: Segment(number) for number in numbers} | described)
    picked = chosen(list(segments.values()), wanted.choice)
    is_fractional, most = _is_fractional(header), _greatest_value(header)
    least = max(int(np.ceil(wanted.threshold * most - 1e-9)), 1) if is_fractional else 1

    found: dict[Segment, dict[tuple[int, ...], Patch]] = {segment: {} for segment in picked}
    faint = set()
    for number, start, values in zip(numbers, layout.starts, stored_frames(header), strict=True):
        if (segment := segments[number]) in found:
            patch = patch_of_slice(values >= least, start)
            earlier = found[segment].setdefault(start, patch)
            if earlier.start != patch.start or not np.array_equal(earlier.bits, patch.bits):
                raise _frames_at_one_place()
            if is_fractional and values.any():
                faint.add(segment)
    patches = {segment: Patch.union(list(found.pop(segment).values())) for segment in picked}
    lost = [segment for segment in picked if segment in faint and patches[segment].is_empty]
    remark = f"no voxel of {listed(lost)} reaches the threshold, which is {least} of {most}"
    return Drawing(patches, layout.grid, [remark] if lost else [])


def _label_map(header: Header, layout: Layout, wanted: Wanted) -> Drawing:
    if len(set(layout.starts)) < len(layout.starts):
        raise _frames_at_one_place()
    described = _described(header.data)
    background = _background(header.data)
    parts = collections.defaultdict(list)
    for start, values in zip(layout.starts, stored_frames(header), strict=True):
        # One is added, as 0 too may be a segment.
        for label, patch in patches_of(values[None].astype(np.int32) + 1, start).items():
            parts[label - 1].append(patch)
    found = {number: Segment(number) for number in parts} | described
    segments = _labelled({number: found[number] for number in found if number != background})
    picked = chosen(list(segments.values()), wanted.choice)
    patches = {
        segment: Patch.union(parts[number])
        for number, segment in segments.items()
        if segment in picked
    }
    return Drawing(patches, layout.grid)


def _background(data: Any) -> int | None:
    """The value of a label map that is no segment. It is 0, unless the file says otherwise."""
    if data.get("PixelPaddingValue") is not None:
        return int(data.PixelPaddingValue)
    for item in tags.items(data, "SegmentSequence"):
        if tags.integer(item, "SegmentNumber") == 0:
            kinds = tags.items(item, "SegmentedPropertyTypeCodeSequence")
            is_coded = any(tags.code(kind, "CodeValue") == _BACKGROUND_CODE for kind in kinds)
            is_named = text_of(item, "SegmentLabel").casefold() in ("", "background")
            return 0 if is_coded or is_named else None
    return 0


def _described(data: Any) -> dict[int, Segment]:
    """By SegmentNumber."""
    is_own = text_of(data, "Manufacturer") == MANUFACTURER
    segments = {}
    for item in tags.items(data, "SegmentSequence"):
        number, name = tags.integer(item, "SegmentNumber"), text_of(item, "SegmentLabel")
        if number in segments:
            raise ValueError(f"it describes two segments with the number {number}")
        own = DESCRIPTION.fullmatch(text_of(item, "SegmentDescription")) if is_own else None
        segments[number] = Segment(int(own[1]), own[2] or name) if own else Segment(number, name)
    return segments


def _labelled(segments: dict[int, Segment]) -> dict[int, Segment]:
    numbers = sorted(segments)
    labels = labels_for([segments[number].label for number in numbers])
    return {
        number: segments[number]._replace(label=label)
        for number, label in zip(numbers, labels, strict=True)
    }


def _segment_number(frame: Frame, described: dict[int, Segment]) -> int:
    stated = frame.numbers("ReferencedSegmentNumber", "SegmentIdentificationSequence") or described
    if len(stated) != 1:
        raise ValueError(f"its frame {frame.index + 1} does not say which segment it shows")
    return int(next(iter(stated)))


def _frames_at_one_place() -> ValueError:
    return ValueError(
        "it has different frames for one segment at one place, as for several time points"
    )
