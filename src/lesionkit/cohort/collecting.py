"""Turns the files, folders and manifests of a command line into cases."""

import collections
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lesionkit import io
from lesionkit.cohort.cases import NO_CHOICES, Case, Choices
from lesionkit.cohort.store import EARLIER_MODELS, written_in
from lesionkit.cohort.store.inputs import digest
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import companions_of, is_pair_voxels
from lesionkit.io.manifest import read_manifest, resolve
from lesionkit.io.masks import holds_segments

if TYPE_CHECKING:
    from lesionkit.io.dicom.folders import Scan

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")


def collect(
    inputs: Iterable[Path], skip: Path | None = None, choices: Choices = NO_CHOICES
) -> list[Case]:
    """Every case once, in order.

    Folders are searched in depth, except for the folder `skip` and the results of earlier runs.
    """
    inputs = list(inputs)
    cases: dict[Case, None] = {}
    for path in inputs:
        if not path.exists():
            found: Iterable[Case] = [_case(path)]  # it fails in its turn, and the rest finish
        elif path.is_dir():
            found = _in_folder(path, skip)
        elif path.suffix.lower() in _MANIFEST_SUFFIXES:
            found = _in_manifest(path)
        else:
            found = [_case(path)]
        cases.update(dict.fromkeys(map(choices.applied_to, found)))
    if not any(path.exists() for path in inputs):
        raise FileNotFoundError(f"{inputs[0]} does not exist")
    if not cases:
        raise ValueError(f"found no image in {', '.join(map(str, inputs))}")
    if choices.mask_name and not any(case.mask for case in cases):
        raise ValueError("--mask-name chooses a segment of a mask, but no image has a mask")
    labels = _usual_spellings(case.label for case in cases)
    patients = _usual_spellings(case.patient for case in cases)
    spelled = (replace(c, label=labels[c.label], patient=patients[c.patient]) for c in cases)
    return list(dict.fromkeys(spelled))


def _usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Texts that differ only in letter case take the commonest of their forms."""
    usual: dict[str, str] = {}
    counts = collections.Counter(texts).most_common()
    return {text: usual.setdefault(text.casefold(), text) for text, _ in counts}


def _absolute(path: Path) -> str:
    """Links keep their names, but ".." leads out of the place that a link points to."""
    whole = Path()
    for part in path.absolute().parts:
        whole = whole.resolve().parent if part == ".." else whole / part
    return str(whole)


def _case(path: Path, label: str = "") -> Case:
    return Case(_absolute(path), str(path), label=label)


def _in_manifest(path: Path) -> Iterator[Case]:
    for row in read_manifest(path):
        mask = _absolute(resolve(path, row["mask"])) if row.get("mask") else None
        yield Case(
            _absolute(resolve(path, row["image"])),
            row["image"],
            mask,
            row.get("label", ""),
            row.get("patient", ""),
            volume=int(float(row["volume_index"])) if row.get("volume_index") else None,
            mask_name=row.get("mask_name") or None,
        )


def _in_folder(root: Path, skip: Path | None) -> Iterator[Case]:
    """The subfolder of `root` that holds an image gives its label."""
    seen = set()
    if skip is not None and skip.resolve() != root.resolve():
        seen.add(skip.resolve())
    for parent, folders, names in os.walk(root, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in seen:
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if "train.jsonl" in names and EARLIER_MODELS in folders:
            folders.remove(EARLIER_MODELS)
        label = "" if folder == root else folder.relative_to(root).parts[0]
        own = written_in(folder, names)
        files = [folder / n for n in sorted(names) if not n.startswith(".") and n not in own]
        yield from _among(without_data_files(files), folder, label)


def without_data_files(files: list[Path]) -> list[Path]:
    """A scan with a detached header is known by that header."""
    files = [file for file in files if not is_pair_voxels(file)]
    data = {os.path.normpath(part) for file in files for part in companions_of(file)}
    return [file for file in files if os.path.normpath(file) not in data]


def _among(files: list[Path], folder: Path, label: str) -> Iterator[Case]:
    images = [file for file in files if io.suffix_of(file) and not holds_segments(file)]
    yield from (_case(file, label) for file in images)
    if dicom := [f for f in files if not io.suffix_of(f) and f.is_file() and is_dicom(f)]:
        yield from _dicom_cases(folder, label, dicom)


def _dicom_cases(folder: Path, label: str, files: list[Path]) -> Iterator[Case]:
    """A scan of one file is known by that file, and a series by its position in the folder."""
    from lesionkit.io.dicom.folders import scans_in

    whole = _case(folder, label)
    try:
        scans = scans_in(folder)
        positions = _positions_of_series(scans, files)
    except ValueError:
        yield whole  # reading it will report the damaged file
        return
    for scan in scans:
        if len(scan.files) == 1:
            yield _case(scan.files[0], label)
        else:
            own = tuple(str(Path(whole.image, file.name)) for file in scan.files)
            if len(positions) == 1:
                yield replace(whole, files=own)
            else:
                yield replace(
                    whole, files=own, series=positions[scan.uid], series_id=digest(scan.uid)
                )


def _positions_of_series(scans: list["Scan"], files: list[Path]) -> dict[str, int]:
    """By their first files. A SEG takes a position too, and stored results are named by these."""
    from lesionkit.io.dicom import folders, headers

    uids = {file: scan.uid for scan in scans for file in scan.files}
    with headers.without_warnings():
        for header in folders.headers_of([file for file in files if file not in uids]):
            if header.kind == "seg":
                uids[header.path] = str(header.data.get("SeriesInstanceUID"))
    ordered = dict.fromkeys(uids[file] for file in sorted(uids))
    return {uid: position for position, uid in enumerate(ordered)}
