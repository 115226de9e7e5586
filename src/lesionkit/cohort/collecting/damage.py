"""Which scans of a folder a damaged file may be a slice of."""

import bisect
import collections
import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lesionkit.io.dicom.folders import Opened, Scan
from lesionkit.io.masks import holds_segments

#: The tag of SeriesInstanceUID, four bytes for its length, and a value that is not cut short.
_SERIES_UID = re.compile(rb"\x20\x00\x0e\x00....([0-9.]+)[^0-9.]", re.S)
_HEAD_BYTES = 2**17
_NUMBER = re.compile(r"([0-9]+)")


def files_that_may_belong_to(
    scans: Sequence[tuple[Scan, Opened]], damaged: Iterable[Path]
) -> dict[Scan, set[Path]]:
    """By the series that a file still states, or else by its name."""
    blamed = collections.defaultdict(set)
    if files := [file for file in damaged if not holds_segments(file)]:
        order = sorted(_parts(file) for scan, _ in scans for file in scan.files)
        stacks = [_Stack(scan, order) for scan, opened in scans if _is_of_slices(scan, opened)]
        for file in files:
            stated, name = _series_stated_in(file), _parts(file)
            for stack in stacks:
                if stack.scan.uid in stated if stated else stack.may_have(name):
                    blamed[stack.scan].add(file)
    return dict(blamed)


def _is_of_slices(scan: Scan, opened: Opened) -> bool:
    """A projection, a localizer and a volume in one file lack nothing if another file is lost."""
    frames, *others = opened.values()
    is_a_slice = len(frames) == 1 and frames[0].is_placed and not scan.is_localizer
    return bool(others) or is_a_slice


def _series_stated_in(file: Path) -> set[str]:
    with contextlib.suppress(OSError), file.open("rb") as opened:
        return {uid.decode() for uid in _SERIES_UID.findall(opened.read(_HEAD_BYTES))}
    return set()


def _parts(file: Path) -> list[str]:
    """Text and numbers in turn. The numbers are padded, so that 9 sorts before 10."""
    return [part.zfill(64) if part.isdecimal() else part for part in _NUMBER.split(file.name)]


class _Stack:
    """The names of a scan's files. `order` has those of all the folder's scans, sorted."""

    def __init__(self, scan: Scan, order: list[list[str]]) -> None:
        self.scan, self._order = scan, order
        names = sorted(map(_parts, scan.files))
        self._name = names[0]
        self._is_regular = all(name[::2] == self._name[::2] for name in names)
        self._fixed = [
            at
            for at, part in enumerate(self._name if self._is_regular and len(names) > 1 else ())
            if all(name[at] == part for name in names)
        ]
        self._start = bisect.bisect_left(order, names[0])
        self._stop = bisect.bisect_right(order, names[-1])

    def may_have(self, name: list[str]) -> bool:
        if not self._is_regular:
            return True
        if name[::2] != self._name[::2] or any(name[at] != self._name[at] for at in self._fixed):
            return False
        if len(self.scan.files) == 1:
            return len(self._order) == 1  # otherwise the folder is one of single pictures
        is_mixed_with_others = self._stop - self._start > len(self.scan.files)
        return is_mixed_with_others or self._start <= bisect.bisect(self._order, name) <= self._stop
