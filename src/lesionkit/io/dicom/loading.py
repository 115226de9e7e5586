"""Decodes arranged frames straight into one image."""

import collections
from collections.abc import Sequence

import numpy as np

from lesionkit.core.dicom_source import DicomSource
from lesionkit.core.images import Image, placed
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import Header, digest
from lesionkit.io.dicom.pixels import storage_of, stored_frames
from lesionkit.io.dicom.stacking import Arrangement
from lesionkit.io.dicom.values import Linear, Transform, transforms_of, turned_round
from lesionkit.io.files import require_size


def load(arrangement: Arrangement, wants_mask: bool) -> Image:
    frames = [frame for volume in arrangement.volumes for frame in volume]
    by_file: dict[Header, list[int]] = collections.defaultdict(list)
    for position, frame in enumerate(frames):
        by_file[frame.header].append(position)
    stored_as = {header: storage_of(header) for header in by_file}
    storages = [stored_as[frame.header] for frame in frames]
    first = storages[0]
    for frame, storage in zip(frames, storages, strict=True):
        if storage.photometric != first.photometric and 1 in (storage.samples, first.samples):
            raise ValueError(
                f"{frame.name} is {storage.photometric}, but {frames[0].name} {first.photometric}"
            )

    has_palette = first.photometric == "PALETTE COLOR"
    is_color = first.samples > 1 or (has_palette and not wants_mask)
    shape = (*arrangement.grid.shape, 3) if is_color else arrangement.grid.shape
    require_size(shape)
    transforms: list[Transform] = [Linear()] * len(frames)
    if not (has_palette and wants_mask):  # its indices are the labels
        transforms = transforms_of(frames, storages)
    inverted = first.photometric == "MONOCHROME1"
    if inverted:
        transforms = list(map(turned_round, transforms, storages))
    dtype = np.result_type(*{t.dtype(s) for t, s in zip(transforms, storages, strict=True)})

    array = None
    for header, positions in by_file.items():
        wanted = collections.defaultdict(list)
        for position in positions:
            wanted[frames[position].index].append(position)
        try:
            for index, stored in enumerate(stored_frames(header)):
                if array is None:  # only now is it certain that the header tells the truth
                    array = np.empty((len(frames), *frames[0].shape, *[3] * is_color), dtype)
                for position in wanted[index]:
                    transforms[position].apply(_own_part(frames[position], stored), array[position])
        except ValueError as error:
            if len(by_file) == 1:
                raise
            raise ValueError(f"{header.path.name}: {error}") from error
    assert array is not None

    grid = arrangement.grid._replace(
        shape=shape,
        color_axis=len(shape) - 1 if is_color else None,
        inverted=inverted,
        dicom=source_of(list(by_file)),
    )
    return placed(array.reshape(shape), grid)


def source_of(headers: Sequence[Header]) -> DicomSource:
    instances = sorted(tags.code(header.data, "SOPInstanceUID") for header in headers)
    reference = tags.code(headers[0].data, "FrameOfReferenceUID")
    return DicomSource(
        tuple([str(header.path.absolute()) for header in headers]),
        digest(" ".join(instances)),
        digest(reference) if reference else None,
    )


def _own_part(frame: Frame, stored: np.ndarray) -> np.ndarray:
    if frame.corner is None:
        return stored
    (top, left), (rows, columns) = frame.corner, frame.shape
    return stored[top : top + rows, left : left + columns]
