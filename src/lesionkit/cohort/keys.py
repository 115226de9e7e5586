"""Digests that tell which input a result is for, and whether it still holds."""

import collections
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Identities
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import companions_of
from lesionkit.io.masks import holds_segments

#: What a digest takes in place of a file that a case lacks.
_NO_FILE = ""


class _FileState(NamedTuple):
    name: str
    size: int
    modified: int
    changed: int


def identities_of(case: Case, folder: Path, *details: str | None) -> Identities:
    """By the image's path, and by the way to it from the output folder, which moves with it."""
    paths = (case.image, os.path.relpath(case.image, folder))
    volume = [] if case.volume is None else [case.volume]
    return tuple(digest([path, case.series, *volume, *details]) for path in paths)


def possible_identities(case: Case, folder: Path) -> tuple[Identities, Identities, Identities]:
    """By its image alone, by its mask too, and by its segment too."""
    mask = case.mask or _NO_FILE
    return (
        identities_of(case, folder),
        identities_of(case, folder, mask),
        identities_of(case, folder, mask, case.mask_name),
    )


def identify(cases: list[Case], folder: Path) -> list[Identities]:
    """Each case's identities. Its mask, or segment, counts only where an image has several."""
    masks: dict[Any, dict[str | None, set[str | None]]] = collections.defaultdict(dict)
    for case in cases:
        masks[case.image, case.volume].setdefault(case.mask, set()).add(case.mask_name)

    def chosen(case: Case) -> Identities:
        by_image, by_mask, by_segment = possible_identities(case, folder)
        names = masks[case.image, case.volume]
        if len(names[case.mask]) > 1:
            return by_segment
        return by_mask if len(names) > 1 else by_image

    return list(map(chosen, cases))


def key_of(case: Case, settings: str) -> str:
    return digest([settings, case.volume, case.mask_name, case.spacing, *states_of(case)])


def states_of(case: Case) -> list[Any]:
    """Of its image, its mask and its prediction."""
    image = _states_of(map(Path, case.files)) if case.files else fingerprint(Path(case.image))
    masks = (case.mask, case.prediction)
    return [image, *(_NO_FILE if path is None else fingerprint(Path(path)) for path in masks)]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def fingerprint(path: Path) -> list[_FileState] | None:
    """The state of a file and its data files, or of a folder's files. None if it cannot be read."""
    return _states_of(_files_of(path))


def _files_of(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield from sorted(file for file in path.iterdir() if file.is_file())
        # A study's one series may lie further down, and so may the results.
        below = (file for file in path.glob("*/**/*") if file.is_file() and is_dicom(file))
        yield from sorted(file for file in below if not holds_segments(file))
    else:
        yield from (path, *companions_of(path))


def _states_of(files: Iterable[Path]) -> list[_FileState] | None:
    try:
        return [_state_of(file) for file in files]
    except OSError:
        return None


def _state_of(file: Path) -> _FileState:
    status = file.stat()
    return _FileState(file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
