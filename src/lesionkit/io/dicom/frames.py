"""One 2-D frame and where it lies. A slice's own file and a multi-frame file give the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionkit.core.types import Array
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.headers import Header
from lesionkit.io.dicom.spacing import pixel_spacing, slice_offsets
from lesionkit.io.dicom.tags import Numbers

_TYPE_GROUPS = ("MRImageFrameTypeSequence", "CTImageFrameTypeSequence", "PETFrameTypeSequence")


@dataclass(eq=False)
class Frame:
    """What the file does not state is None.

    Attributes:
        index: Among the frames of its file.
        groups: Its own functional groups and the shared ones, as far as there are any.
        corner: The row and column at which it begins, if it is a tile of a mosaic.
        position: Of its first pixel in the patient.
        orientation: The directions along a row and down a column.
        spacing: Between rows, and between columns.
        offset: How far along the normal it lies, where only that is stated.
    """

    header: Header
    index: int
    groups: tuple[Any, ...]
    shape: tuple[int, int]
    corner: tuple[int, int] | None = None
    position: Numbers | None = None
    orientation: Numbers | None = None
    spacing: Numbers | None = None
    offset: float | None = None

    def group(self, name: str) -> Any:
        """The item of a functional group, or None."""
        return tags.first_item(self.holder(name), name)

    def holder(self, name: str) -> Any:
        """The dataset in which to look for a sequence."""
        return next((groups for groups in self.groups if tags.has(groups, name)), self.header)

    def stating(self, keyword: str, *groups: str) -> Any:
        """The dataset with this attribute: one of these functional groups, or else the file's."""
        for name in groups if self.groups else ():
            item = self.group(name)
            if item is not None and tags.values(item, keyword):
                return item
        return self.header

    def numbers(self, keyword: str, *groups: str) -> Numbers:
        return tags.numbers(self.stating(keyword, *groups), keyword)

    @property
    def is_placed(self) -> bool:
        return self.position is not None and self.orientation is not None

    @property
    def image_type(self) -> str:
        own = tags.code(self.stating("FrameType", *_TYPE_GROUPS), "FrameType")
        return own or tags.code(self.header, "ImageType")

    @property
    def name(self) -> str:
        number = f"frame {self.index + 1} of " if self.header.frame_count > 1 else ""
        return number + self.header.path.name


def frames_of(header: Header) -> list[Frame]:
    count, shape = header.frame_count, header.storage.shape
    if count > 1 and tags.has(header, "TotalPixelMatrixRows"):
        raise ValueError("it holds the tiles of a microscope slide, which are not supported")
    shared = tags.items(header, "SharedFunctionalGroupsSequence")[:1]
    own = tags.items(header, "PerFrameFunctionalGroupsSequence")
    if own and len(own) != count:
        raise ValueError(f"it has {count} frames, but describes {len(own)}")
    frames = [
        Frame(header, index, (own[index], *shared) if own else (*shared,), shape)
        for index in range(count)
    ]
    for frame in frames:
        _locate(frame)
    if count > 1 and not frames[0].group("PlanePositionSequence"):
        _spread(frames)
    elif not frames[0].is_placed:
        frames[0].offset = tags.number(header, "SliceLocation")
    return frames


def normal_of(orientation: Numbers) -> Array:
    normal = np.cross(orientation[:3], orientation[3:])
    return normal / np.linalg.norm(normal)


def _locate(frame: Frame) -> None:
    position = frame.numbers("ImagePositionPatient", "PlanePositionSequence")
    orientation = frame.numbers("ImageOrientationPatient", "PlaneOrientationSequence")
    data = frame.header
    if not position and tags.has(data, "SliceVector"):  # nuclear medicine, after reconstruction
        detector = tags.first_item(data, "DetectorInformationSequence") or data
        position = tags.numbers(detector, "ImagePositionPatient")
        orientation = tags.numbers(detector, "ImageOrientationPatient")
    frame.position = position if len(position) == 3 else None
    is_stated = len(orientation) == 6 and any(orientation[:3]) and any(orientation[3:])
    frame.orientation = orientation if is_stated else None
    frame.spacing = pixel_spacing(frame)


def _spread(frames: list[Frame]) -> None:
    """The older multi-frame files place their first frame at most, and the others from there."""
    for frame, offset in zip(frames, slice_offsets(frames), strict=False):
        frame.offset = offset
        if frame.position and frame.orientation:
            moved = frame.position + offset * normal_of(frame.orientation)
            frame.position = tuple(moved.tolist())
