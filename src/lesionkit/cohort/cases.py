"""Turns the files, folders and manifests of a command line into cases."""

import collections
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.journal import records_in
from lesionkit.core.images import Image
from lesionkit.io.files import is_dicom
from lesionkit.io.manifest import read_manifest, resolve
from lesionkit.ops.color import as_gray

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True, slots=True)
class Case:
    """One image to work on. Paths are absolute, so that any worker can open them.

    Attributes:
        shown: The image's path as the user gave it.
        series: Its position among the DICOM series of a folder that holds several.
        prediction: The mask that another program made for it.
    """

    image: str
    shown: str = field(compare=False)
    mask: str | None = None
    label: str = ""
    patient: str = ""
    series: int | None = None
    prediction: str | None = None

    def read(self) -> Image:
        """In grey."""
        if self.series is None:
            return as_gray(io.read(self.image))
        series = list(_series_in(Path(self.image)))[self.series]
        return as_gray(io.read(self.image, series=series))

    def read_mask(self) -> Image | None:
        return None if self.mask is None else io.read_mask(self.mask)

    @property
    def stem(self) -> str:
        path = Path(self.image)
        suffix = io.suffix_of(path) or (".dcm" if path.suffix.lower() == ".dcm" else "")
        stem = path.name[: len(path.name) - len(suffix)]
        return stem if self.series is None else f"{stem}_series{self.series + 1}"


def collect(inputs: Iterable[Path], skip: Path | None = None) -> list[Case]:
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
        cases.update(dict.fromkeys(found))
    if not any(path.exists() for path in inputs):
        raise FileNotFoundError(f"{inputs[0]} does not exist")
    if not cases:
        raise ValueError(f"found no image in {', '.join(map(str, inputs))}")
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


def _case(path: Path, label: str = "", series: int | None = None) -> Case:
    return Case(_absolute(path), str(path), label=label, series=series)


def _in_manifest(path: Path) -> Iterator[Case]:
    for row in read_manifest(path):
        mask = _absolute(resolve(path, row["mask"])) if row.get("mask") else None
        image = _absolute(resolve(path, row["image"]))
        yield Case(image, row["image"], mask, row.get("label", ""), row.get("patient", ""))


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
        label = "" if folder == root else folder.relative_to(root).parts[0]
        own = {file for record in records_in(folder, names) for file in record.files.values()}
        files = [folder / n for n in sorted(names) if not n.startswith(".") and n not in own]
        yield from (_case(file, label) for file in files if io.suffix_of(file))
        if any(not io.suffix_of(file) and file.is_file() and is_dicom(file) for file in files):
            yield from _dicom_cases(folder, label)


def _series_in(folder: Path) -> dict[str, list[Path]]:
    from lesionkit.io.dicom import series_in

    return series_in(folder)


def _dicom_cases(folder: Path, label: str) -> Iterator[Case]:
    from lesionkit.io.dicom import is_slice

    try:
        found = _series_in(folder)
    except ValueError:
        yield _case(folder, label)  # reading it will report the damaged file
        return
    for position, files in enumerate(found.values()):
        if len(files) > 1 and is_slice(files[0]):
            yield _case(folder, label, position if len(found) > 1 else None)
        else:
            yield from (_case(file, label) for file in files)
