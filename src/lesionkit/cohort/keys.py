"""Digests that tell which input a result is for, and whether it still holds."""

import collections
import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Identities

#: What a digest takes in place of a file that a case lacks.
_NO_FILE = ""


class _FileState(NamedTuple):
    name: str
    size: int
    modified: int
    changed: int


def identities_of(case: Case, folder: Path, by_mask: bool = False) -> Identities:
    """By the image's path, and by the way to it from the output folder, which moves with it."""
    paths = (case.image, os.path.relpath(case.image, folder))
    if by_mask:
        return tuple(digest([path, case.series, case.mask or _NO_FILE]) for path in paths)
    return tuple(digest([path, case.series]) for path in paths)


def identify(cases: list[Case], folder: Path) -> list[Identities]:
    """Each case's identities. Its mask counts only where one image comes with several."""
    masks = collections.defaultdict(set)
    for case in cases:
        masks[case.image].add(case.mask)
    return [identities_of(case, folder, by_mask=len(masks[case.image]) > 1) for case in cases]


def key_of(case: Case, settings: str) -> str:
    paths = (case.image, case.mask, case.prediction)
    states = (_NO_FILE if path is None else fingerprint(Path(path)) for path in paths)
    return digest([settings, *states])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def fingerprint(path: Path) -> list[_FileState] | None:
    """The state of a file, or of each file in a folder. None if it cannot be read."""
    try:
        files = sorted(p for p in path.iterdir() if p.is_file()) if path.is_dir() else [path]
        return [_state_of(file) for file in files]
    except OSError:
        return None


def _state_of(file: Path) -> _FileState:
    status = file.stat()
    return _FileState(file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
