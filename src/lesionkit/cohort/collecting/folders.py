"""Finds the scans and masks in a folder, and among the files of a command line."""

import collections
import os
from collections.abc import Iterator
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.collecting import kinds
from lesionkit.cohort.collecting.found import Found, case_at
from lesionkit.cohort.store import EARLIER_MODELS, written_in
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import companions_of, is_pair_voxels
from lesionkit.io.masks import holds_segments


def search(root: Path, skip: Path | None = None) -> list[Found]:
    """In depth, except for the folder `skip` and the results of earlier runs."""
    found: list[Found] = []
    seen = set()
    if skip is not None and skip.resolve() != root.resolve():
        seen.add(skip.resolve())

    def list_as_unreadable(error: OSError) -> None:
        problem = f"the folder cannot be read: {error.strerror}"
        found.append(Found(case_at(Path(error.filename), problem)))

    for parent, folders, names in os.walk(root, onerror=list_as_unreadable, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in seen:
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if "train.jsonl" in names and EARLIER_MODELS in folders:
            folders.remove(EARLIER_MODELS)
        subfolders = folder.relative_to(root).parts
        try:
            own = written_in(folder, names)
            files = [folder / n for n in sorted(names) if not n.startswith(".") and n not in own]
            for each in _among(without_data_files(files), folder):
                each.subfolders = subfolders
                found.append(each)
        except PermissionError as error:  # its names can be listed, but its files not reached
            list_as_unreadable(OSError(error.errno, error.strerror, parent))
    if sum(each.uids is not None for each in found) < 2:
        return found
    from lesionkit.cohort.collecting import series

    return series.across_folders(found)


def given(path: Path) -> Found:
    """One that does not exist fails in its turn, and the rest finish."""
    if path.suffix.lower() in kinds.SPREADSHEETS:
        problem = "it is a spreadsheet; to use it as a manifest, save it as 'CSV UTF-8'"
        return Found(case_at(path, problem), is_given=True)
    return Found(case_at(path), is_given=True, is_segments=path.is_file() and holds_segments(path))


def no_cases_among(files: list[Path]) -> set[Path]:
    """What a shell's pattern gives along with the scans: their data files, and earlier results."""
    headers = (file for file in files if not is_pair_voxels(file))
    left_out = {part for header in headers for part in companions_of(header)}
    names_in = collections.defaultdict(set)
    for file in files:
        names_in[file.parent].add(file.name)
    for folder, names in names_in.items():
        own = written_in(folder, (path.name for path in folder.glob("*.jsonl")))
        if names - own:
            left_out |= {folder / name for name in names & own}
    return left_out


def without_data_files(files: list[Path]) -> list[Path]:
    """A scan with a detached header is known by that header."""
    files = [file for file in files if not is_pair_voxels(file)]
    data = {os.path.normpath(part) for file in files for part in companions_of(file)}
    return [file for file in files if os.path.normpath(file) not in data]


def _among(files: list[Path], folder: Path) -> Iterator[Found]:
    dicom, others = [], {}
    for file in files:
        try:
            if file.is_symlink() and not file.exists():
                if not kinds.is_named_as_no_image(file):
                    yield Found(case_at(file, "it is a link to something that is not there"))
            elif io.suffix_of(file):
                is_segments = file.name.lower().endswith(".seg.nrrd")
                yield Found(case_at(file), is_segments=is_segments)
            elif file.is_file() and is_dicom(file):
                dicom.append(file)
            elif file.is_file():
                others[file] = kinds.why_unreadable(file)
        except OSError as error:
            if not kinds.is_named_as_no_image(file):
                yield Found(case_at(file, f"it cannot be read: {error.strerror}"))
    if dicom:
        from lesionkit.cohort.collecting import series  # it imports pydicom

        lost = series.named_like_slices(others, dicom)
        others = {file: problem for file, problem in others.items() if file not in lost}
        yield from series.found_in(folder, dicom, lost)
    yield from (Found(case_at(file, problem)) for file, problem in others.items() if problem)
