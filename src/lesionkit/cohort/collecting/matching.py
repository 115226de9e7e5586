"""Which scans a mask fits, by its name and folder or by the UIDs that it refers to."""

import collections
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lesionkit import io
from lesionkit.cohort.cases import stem_of
from lesionkit.cohort.collecting import words
from lesionkit.cohort.collecting.found import Found, Uids
from lesionkit.cohort.collecting.words import Key

#: Stands for the folders of a scan, when a mask's own tell nothing.
_ANYWHERE = None
_MOST_SEQUENCES = 16


class Name(NamedTuple):
    """What a path says of a file.

    Attributes:
        word: That by which its name, or else a folder, calls it a mask.
        is_in_mask_folder: True if a folder has such a word.
    """

    folders: tuple[Key, ...]
    stem: str
    key: Key
    word: str | None
    is_in_mask_folder: bool


class Fit(NamedTuple):
    """The scans that a mask fits.

    Attributes:
        is_shared: True if they are one scan, or the sequences of one case.
        is_close: True if the names differ only in such words as "mask" and "flair".
    """

    scans: Sequence[Found] = ()
    is_shared: bool = False
    is_close: bool = False


def names_of(found: Sequence[Found]) -> dict[Found, Name]:
    """The folders that all have in common tell nothing, and may be called anything."""
    paths = {each: Path(each.case.image) for each in found}
    folders = {path.parent for path in paths.values()}
    try:
        common = len(Path(os.path.commonpath(folders)).parts)
    except ValueError:  # there are none, or they lie on several drives
        common = 0
    return {each: _name_of(each, path, path.parts[common:-1]) for each, path in paths.items()}


def _name_of(found: Found, path: Path, folders: tuple[str, ...]) -> Name:
    stem = stem_of(path) if io.suffix_of(path) or not found.case.problem else path.stem
    folder_word = words.mask_word_of_folders(folders)
    word = words.mask_word_in(stem) or folder_word
    return Name(words.key_of_folders(folders), stem, words.key_of(stem), word, bool(folder_word))


def named_after_others(names: dict[Found, Name]) -> set[Found]:
    """Those whose name is that of another file with words added, as "x_tumor" is beside "x"."""
    cases = {each: words.key_without_sequence(name.stem) for each, name in names.items()}
    taken = {(name.folders, cases[each]) for each, name in names.items() if not name.word}
    return {
        each
        for each, name in names.items()
        if any((name.folders, key) in taken for key in words.beginnings_of(cases[each]))
    }


class Scans:
    """Answers for each mask without a look at the scans that it does not fit."""

    def __init__(self, scans: Iterable[Found], names: dict[Found, Name]) -> None:
        self._names = names
        self._listed: dict[Hashable, list[Found]] = collections.defaultdict(list)
        for scan in scans:
            if not scan.is_localizer:
                for key in set(self._keys_of(scan)):
                    self._listed[key].append(scan)

    def fit(self, mask: Found) -> Fit:
        if mask.uids and (fit := self._fit_by_uids(mask.uids)).scans:
            return fit
        for key, is_close in self._keys_for(mask):
            if scans := self._listed.get(key):
                if mask.uids and mask.uids.frames and scans[0].uids and scans[0].uids.frames:
                    break  # both state where they lie, and it is not the same place
                return Fit(scans, self._are_of_one_case(scans), is_close)
        return Fit()

    def _keys_of(self, scan: Found) -> Iterator[Hashable]:
        name = self._names[scan]
        for folders in (name.folders, _ANYWHERE):
            yield "name", folders, name.key
            yield "case", folders, words.key_without_sequence(name.stem)
            yield "case", folders, words.key_without_channel(name.stem)
        for length, token in enumerate(name.key):
            if length == 0 or not token.isdecimal():  # "x_2" is another scan than "x"
                yield "start", name.folders, name.key[:length]
        if scan.case.files:
            yield "around", scan.case.image
        if scan.uids:
            yield from (("series", uid) for uid in scan.uids.series)
            yield from (("frame", uid) for uid in scan.uids.frames)
            yield from (("instance", uid) for uid in scan.uids.instances)

    def _keys_for(self, mask: Found) -> Iterator[tuple[Hashable, bool]]:
        """The surest first, each with whether it is close."""
        name = self._names[mask]
        if name.key:
            yield ("name", name.folders, name.key), True
        yield ("case", name.folders, name.key), bool(name.key)
        yield ("around", str(Path(mask.case.image).parent)), False
        if name.key and (mask.is_given or name.is_in_mask_folder):
            yield from (((kind, _ANYWHERE, name.key), False) for kind in ("name", "case"))
        yield ("start", name.folders, name.key), False
        for key in words.shorter_keys_of_mask(name.stem):
            yield from (((kind, name.folders, key), False) for kind in ("name", "case"))

    def _fit_by_uids(self, uids: Uids) -> Fit:
        scans = self._with("series", uids.series) or self._with("frame", uids.frames)
        if len(scans) > 1:
            scans = self._with("instance", uids.instances) or scans
        return Fit(scans, len(scans) == 1, True)

    def _with(self, kind: str, uids: Iterable[str]) -> list[Found]:
        return [scan for uid in sorted(uids) for scan in self._listed.get((kind, uid), ())]

    def _are_of_one_case(self, scans: Sequence[Found]) -> bool:
        if len(scans) == 1:
            return True
        if len(scans) > _MOST_SEQUENCES:
            return False
        names = [self._names[scan] for scan in scans]
        if len({name.folders for name in names}) > 1 or len({n.key for n in names}) < len(names):
            return False
        ways = (words.key_without_sequence, words.key_without_channel)
        return any(len({key_of(name.stem) for name in names}) == 1 for key_of in ways)
