"""Frames that share a position: which echo, time point or kind of image each belongs to."""

import collections
import contextlib
import filecmp
from collections.abc import Hashable

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.tags import Numbers

#: Each attribute comes with the functional group that holds it in a multi-frame file.
_NUMBERING = (
    ("EchoNumbers",),
    ("EchoTime",),
    ("EffectiveEchoTime", "MREchoSequence"),
    ("TemporalPositionIdentifier",),
    ("TemporalPositionIndex", "FrameContentSequence"),
)
_TURN = (
    ("DimensionIndexValues", "FrameContentSequence"),
    ("FrameReferenceTime",),
    ("AcquisitionNumber",),
    ("TriggerTime",),
    ("AcquisitionDate",),
    ("AcquisitionTime",),
    ("InstanceNumber",),
)
_DIFFUSION = ("DiffusionBValue", "DiffusionGradientOrientation")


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

    firsts = _in_order(places[0])
    volumes, wanted = [[frame] for frame in firsts], list(map(_content, firsts))
    for frames in places[1:]:
        alike = _by_content(frames)
        for volume, content in zip(volumes, wanted, strict=True):
            if not alike[content]:
                raise ValueError(
                    f"slices are missing or repeated: the position of {frames[0].name} has other "
                    f"echoes or time points than that of {volume[0].name}"
                )
            volume.append(alike[content].popleft())
    return volumes


def _in_order(frames: list[Frame]) -> list[Frame]:
    """Magnitude and phase, or original and derived, come in the order in which they were stored."""
    stored = sorted(frames, key=lambda frame: (_hint(frame, "InstanceNumber"), frame.index))
    kinds = list(dict.fromkeys(map(_kind, stored)))

    def rank(frame: Frame) -> tuple[int, tuple[Numbers, ...], tuple[Numbers, ...]]:
        return kinds.index(_kind(frame)), _numbering(frame), _turn(frame)

    return sorted((frame for alike in _by_content(frames).values() for frame in alike), key=rank)


def _by_content(frames: list[Frame]) -> dict[Hashable, collections.deque[Frame]]:
    alike: dict[Hashable, collections.deque[Frame]] = collections.defaultdict(collections.deque)
    turns = {frame: _turn(frame) for frame in frames}
    for frame in sorted(frames, key=turns.__getitem__):
        earlier = alike[_content(frame)]
        if earlier and turns[earlier[-1]] == turns[frame]:
            raise ValueError(
                f"{earlier[-1].name} and {frame.name} share a position, and nothing says which "
                "echo or time point each is; put each volume in a folder of its own"
            )
        earlier.append(frame)
    return alike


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


def _numbering(frame: Frame) -> tuple[Numbers, ...]:
    return tuple([_hint(frame, *where) for where in _NUMBERING])


def _content(frame: Frame) -> Hashable:
    """What all the slices of a volume share. Some scanners number diffusion slices out of turn."""
    diffusion = [round(value, 2) for keyword in _DIFFUSION for value in _hint(frame, keyword)]
    return _kind(frame), _numbering(frame), tuple(diffusion)


def _turn(frame: Frame) -> tuple[Numbers, ...]:
    """It rises from one volume to the next, but may differ between the slices of one."""
    return (*[_hint(frame, *where) for where in _TURN], (frame.index,))


def _hint(frame: Frame, keyword: str, *groups: str) -> Numbers:
    """Anonymising leaves words in times and numbers, and the other attributes may be enough."""
    with contextlib.suppress(ValueError):
        return frame.numbers(keyword, *groups)
    return ()
