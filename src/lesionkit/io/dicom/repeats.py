"""Shares the frames at each position among the volumes that they belong to."""

import collections
import filecmp
import itertools
from collections.abc import Callable, Hashable, Sequence

from lesionkit.io.dicom import contrasts, tags
from lesionkit.io.dicom.contrasts import INSTANCE, Attribute, kind_of, numbers_of, turn_of, value_of
from lesionkit.io.dicom.frames import Frame

_APART = "put each volume in a folder of its own"


def as_volumes(places: list[list[Frame]]) -> list[list[Frame]]:
    """From the frames at each position to the slices of each volume."""
    places = [_without_copies(frames) for frames in places]
    fewest, most = min(places, key=len), max(places, key=len)
    if len(fewest) != len(most):
        raise ValueError(
            f"slices are missing or repeated: {len(most)} share a position with {most[0].name}, "
            f"but {len(fewest)} with {fewest[0].name}"
        )
    if len(most) > 1:
        return _shared_out(places)
    slices = [frame for [frame] in places]
    if mixture := contrasts.mixture_in(slices):
        raise ValueError(f"its slices are of different {mixture}, and form no one volume")
    return [slices]


def _shared_out(places: list[list[Frame]]) -> list[list[Frame]]:
    phases = [each for each in contrasts.PHASES if _is_everywhere_alike(places, each)]
    settings = [each for each in contrasts.SETTINGS if _is_everywhere_alike(places, each)]
    ordering = (*contrasts.NUMBERING, *phases)
    contents = {
        frame: (kind_of(frame), *[value_of(frame, each) for each in (*ordering, *settings)])
        for frame in itertools.chain(*places)
    }
    groups = [_by_content(frames, contents.__getitem__) for frames in places]
    volumes: list[list[Frame]] = []
    for content, firsts in groups[0].items():
        for frames, alike in zip(places, groups, strict=True):
            if len(alike.get(content, ())) != len(firsts):
                raise ValueError(
                    f"slices are missing or repeated: the position of {frames[0].name} has other "
                    f"echoes or time points than that of {firsts[0].name}"
                )
        repeats = [alike[content] for alike in groups]
        _require_one_order(repeats)
        volumes += map(list, zip(*repeats, strict=True))

    # Magnitude and phase, or original and derived, come in the order in which they were stored.
    stored = sorted(places[0], key=lambda frame: (numbers_of(frame, INSTANCE), frame.index))
    kinds = list(dict.fromkeys(map(kind_of, stored)))

    def rank(volume: list[Frame]) -> tuple[object, ...]:
        first = volume[0]
        return kinds.index(kind_of(first)), [numbers_of(first, a) for a in ordering], turn_of(first)

    return sorted(volumes, key=rank)


def _is_everywhere_alike(places: list[list[Frame]], attribute: Attribute) -> bool:
    counts = (collections.Counter(value_of(f, attribute) for f in frames) for frames in places)
    first = next(counts)
    return len(first) > 1 and all(each == first for each in counts)


def _by_content(
    frames: list[Frame], content_of: Callable[[Frame], Hashable]
) -> dict[Hashable, list[Frame]]:
    alike: dict[Hashable, list[Frame]] = {}
    turns = {frame: turn_of(frame) for frame in frames}
    for frame in sorted(frames, key=turns.__getitem__):
        earlier = alike.setdefault(content_of(frame), [])
        if earlier and turns[earlier[-1]] == turns[frame]:
            raise ValueError(
                f"{earlier[-1].name} and {frame.name} share a position, and nothing says which "
                f"echo or time point each is; {_APART}"
            )
        earlier.append(frame)
    return alike


def _require_one_order(repeats: Sequence[list[Frame]]) -> None:
    """Each list is in order of time. Numbers that follow a pattern must give the same volumes."""
    numbers = [[sum(numbers_of(frame, INSTANCE)) for frame in frames] for frames in repeats]
    offsets = {tuple([number - min(each) for number in each]) for each in numbers}
    if len(offsets) > 1 and len({tuple(sorted(each)) for each in offsets}) == 1:
        raise ValueError(
            f"the times and the numbers of the images that share the position of "
            f"{repeats[0][0].name}, and of the others, give different volumes; {_APART}"
        )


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
