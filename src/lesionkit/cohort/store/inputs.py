"""Whether a case's files have changed. Only their bytes count, not their times or places."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lesionkit.cohort.cases import Case
from lesionkit.cohort.store.entries import Inputs
from lesionkit.cohort.store.files import digest_of
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import companions_of
from lesionkit.io.masks import holds_segments


def inputs_of(case: Case, known: Inputs | None = None) -> Inputs:
    """Reads no file if all have the sizes and times that `known` was taken with."""
    groups = _files_of(case)
    # The stamp comes first, so that a change during the reading shows next time.
    stamp = digest([[[str(file), *state_of(file)] for file in files] for files in groups])
    if known is not None and known.stamp == stamp:
        return known
    contents = (sorted(digest_of(file) for file in files if file.is_file()) for files in groups)
    return Inputs(stamp, digest(list(contents)))


def state_of(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def _files_of(case: Case) -> list[list[Path]]:
    image = list(map(Path, case.files)) or list(_files_at(Path(case.image), are_segments=False))
    paths = (case.mask, case.prediction)
    masks = ([*_files_at(Path(path), are_segments=True)] if path else [] for path in paths)
    others = ([*_files_at(Path(path), are_segments=False)] for path in case.sequences)
    return [image, *masks, *others]


def _files_at(path: Path, are_segments: bool) -> Iterator[Path]:
    """In a folder, neither notes nor the results that lie among a scan's slices count."""
    if not path.is_dir():
        yield from (path, *companions_of(path))
        return
    for file in sorted(path.rglob("[!.]*")):
        if file.is_file() and (
            are_segments if holds_segments(file) else is_dicom(file) and not _is_hidden(file, path)
        ):
            yield file


def _is_hidden(file: Path, root: Path) -> bool:
    return any(part.startswith(".") for part in file.relative_to(root).parts)
