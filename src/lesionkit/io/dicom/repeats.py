"""Frames that share a position: which echo, time point or kind of image each belongs to."""

import contextlib
import filecmp
import itertools
from typing import NamedTuple

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.tags import Numbers

#: Each attribute comes with the functional group that holds it in a multi-frame file.
_IDENTITY = (
    ("EchoNumbers",),
    ("EchoTime",),
    ("EffectiveEchoTime", "MREchoSequence"),
    ("TemporalPositionIdentifier",),
    ("TemporalPositionIndex", "FrameContentSequence"),
)
_SEQUENCE = (
    ("DimensionIndexValues", "FrameContentSequence"),
    ("FrameReferenceTime",),
    ("AcquisitionNumber",),
    ("TriggerTime",),
    ("AcquisitionDate",),
    ("AcquisitionTime",),
    ("InstanceNumber",),
)


class _Rank(NamedTuple):
    """All slices of a volume share an `identity`. `sequence` only rises from volume to volume."""

    identity: tuple[Numbers, ...]
    sequence: tuple[Numbers, ...]
    index_in_file: int


def as_volumes(places: list[list[Frame]]) -> list[list[Frame]]:
    """From the frames at each position to the slices of each volume."""
    places = [_without_copies(frames) for frames in places]
    fewest, most = min(places, key=len), max(places, key=len)
    if len(most) == 1:
        return [[frame for [frame] in places]]
    if len(fewest) != len(most):
        raise ValueError(
            f"slices are missing or repeated: {len(most)} share a position with {most[0].name}, "
            f"but {len(fewest)} with {fewest[0].name}"
        )

    # Magnitude and phase, or original and derived, come in the order in which they were stored.
    stored = sorted(places[0], key=lambda frame: (_hint(frame, "InstanceNumber"), frame.index))
    kinds = list(dict.fromkeys(map(_kind, itertools.chain(stored, *places))))
    ranks = {frame: _rank(frame, kinds) for frame in itertools.chain(*places)}
    for frames in places:
        frames.sort(key=ranks.__getitem__)
        for frame, following in itertools.pairwise(frames):
            if ranks[frame] == ranks[following]:
                raise ValueError(
                    f"{frame.name} and {following.name} share a position, and nothing says which "
                    "echo or time point each is; put each volume in a folder of its own"
                )
    volumes = [list(slices) for slices in zip(*places, strict=True)]
    for first, *others in volumes:
        for frame in others:
            if ranks[frame].identity != ranks[first].identity:
                raise ValueError(
                    f"slices are missing or repeated: the position of {frame.name} has other "
                    f"echoes or time points than that of {first.name}"
                )
    return volumes


def _without_copies(frames: list[Frame]) -> list[Frame]:
    """A file that was saved twice is still one slice."""
    if len(frames) == 1:
        return frames
    firsts: dict[tuple[str, int], Frame] = {}
    kept = []
    for frame in frames:
        uid = tags.code(frame.header, "SOPInstanceUID")
        first = firsts.setdefault((uid, frame.index), frame)
        if first is frame or not filecmp.cmp(first.header.path, frame.header.path, shallow=False):
            kept.append(frame)
    return kept


def _kind(frame: Frame) -> tuple[str, str]:
    part = frame.stating("ComplexImageComponent", "MRImageFrameTypeSequence")
    return frame.image_type, tags.code(part, "ComplexImageComponent")


def _rank(frame: Frame, kinds: list[tuple[str, str]]) -> _Rank:
    identity = ((kinds.index(_kind(frame)),), *[_hint(frame, *where) for where in _IDENTITY])
    return _Rank(identity, tuple([_hint(frame, *where) for where in _SEQUENCE]), frame.index)


def _hint(frame: Frame, keyword: str, *groups: str) -> Numbers:
    """Anonymising leaves words in times and numbers, and the other attributes may be enough."""
    with contextlib.suppress(ValueError):
        return frame.numbers(keyword, *groups)
    return ()
