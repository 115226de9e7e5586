"""Decodes arranged frames straight into one image."""

import collections
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lesionkit.core.dicom_source import DicomSource
from lesionkit.core.images import Image, placed
from lesionkit.core.runtime import get_num_threads
from lesionkit.core.types import Array
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import Header, digest, naming
from lesionkit.io.dicom.pixels import frame_decoders
from lesionkit.io.dicom.stacking import Arrangement
from lesionkit.io.dicom.values import Linear, Transform, transforms_of, turned_round
from lesionkit.io.files import require_size


class _Job(NamedTuple):
    """One stored frame, and the slices of the image that it fills. A mosaic fills many."""

    header: Header
    decode: Callable[[], Array]
    slices: list[int]


def load(arrangement: Arrangement, wants_mask: bool) -> Image:
    frames = [frame for volume in arrangement.volumes for frame in volume]
    _require_one_kind(frames)
    storage = frames[0].header.storage
    has_palette = storage.photometric == "PALETTE COLOR"
    is_color = storage.samples > 1 or (has_palette and not wants_mask)
    shape = (*arrangement.grid.shape, 3) if is_color else arrangement.grid.shape
    require_size(shape)

    transforms: list[Transform] = [Linear()] * len(frames)
    if not (has_palette and wants_mask):  # its indices are the labels
        transforms = transforms_of(frames)
    inverted = storage.photometric == "MONOCHROME1"
    if inverted:
        transforms = list(map(turned_round, transforms, frames))

    grid = arrangement.grid._replace(
        shape=shape,
        color_axis=len(shape) - 1 if is_color else None,
        inverted=inverted,
        dicom=source_of(list(dict.fromkeys(frame.header for frame in frames))),
    )
    return placed(_values(frames, transforms, is_color).reshape(shape), grid)


def source_of(headers: Sequence[Header]) -> DicomSource:
    instances = sorted(tags.code(header, "SOPInstanceUID") for header in headers)
    reference = tags.code(headers[0], "FrameOfReferenceUID")
    return DicomSource(
        tuple([str(header.path.absolute()) for header in headers]),
        digest(" ".join(instances)),
        digest(reference) if reference else None,
    )


def _require_one_kind(frames: list[Frame]) -> None:
    first = frames[0].header.storage
    for frame in frames:
        storage = frame.header.storage
        if storage.photometric != first.photometric and 1 in (storage.samples, first.samples):
            raise ValueError(
                f"{frame.name} is {storage.photometric}, but {frames[0].name} {first.photometric}"
            )


def _values(frames: list[Frame], transforms: list[Transform], is_color: bool) -> Array:
    storages = [frame.header.storage for frame in frames]
    dtype = np.result_type(*{t.dtype(s) for t, s in zip(transforms, storages, strict=True)})
    is_one_file = all(frame.header is frames[0].header for frame in frames)

    def decoded(job: _Job) -> Array:
        with naming(job.header.path, is_needed=not is_one_file):
            return job.decode()

    def fill(slices: list[int], stored: Array) -> None:
        for each in slices:
            transforms[each].apply(_own_part(frames[each], stored), array[each])

    jobs = _jobs(frames, is_one_file)
    first = next(jobs)
    stored = decoded(first)  # which shows that the header tells the truth, before memory is taken
    array = np.empty((len(frames), *frames[0].shape, *((3,) if is_color else ())), dtype)
    fill(first.slices, stored)

    if storages[0].is_compressed and get_num_threads() > 1:
        pool = ThreadPoolExecutor(get_num_threads())
        try:
            list(pool.map(lambda job: fill(job.slices, decoded(job)), jobs))
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        for job in jobs:
            fill(job.slices, decoded(job))
    return array


def _jobs(frames: list[Frame], is_one_file: bool) -> Iterator[_Job]:
    slices: dict[tuple[Header, int], list[int]] = collections.defaultdict(list)
    for position, frame in enumerate(frames):
        slices[frame.header, frame.index].append(position)
    for header in dict.fromkeys(frame.header for frame in frames):
        with naming(header.path, is_needed=not is_one_file):
            for index, decode in enumerate(frame_decoders(header)):
                if (header, index) in slices:
                    yield _Job(header, decode, slices[header, index])


def _own_part(frame: Frame, stored: Array) -> Array:
    if frame.corner is None:
        return stored
    (top, left), (rows, columns) = frame.corner, frame.shape
    return stored[top : top + rows, left : left + columns]
