"""Turns the files, folders and manifests of a command line into cases."""

import collections
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lesionkit import io
from lesionkit.cohort.journal import records_in
from lesionkit.io.files import is_dicom
from lesionkit.io.formats import companions_of, is_pair_voxels
from lesionkit.io.manifest import read_manifest, resolve
from lesionkit.io.masks import holds_segments

if TYPE_CHECKING:
    from lesionkit.io.dicom.folders import Scan

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
_UNSAFE_IN_A_NAME = re.compile(r"[^\w-]+")


@dataclass(frozen=True, slots=True)
class Case:
    """One image to work on. Paths are absolute, so that any worker can open them.

    Attributes:
        shown: The image's path as the user gave it.
        series: Its position among the DICOM series of a folder that holds several.
        prediction: The mask that another program made for it.
        files: Those of its series, if a search found it in the folder `image`.
        volume: Which of the scan's echoes, time points or sequences to take.
        mask_name: Which of the mask's segments to take.
        spacing: Millimetres that override the files' own: one number, or one for each axis.
    """

    image: str
    shown: str = field(compare=False)
    mask: str | None = None
    label: str = ""
    patient: str = ""
    series: int | None = None
    prediction: str | None = None
    files: tuple[str, ...] = field(default=(), compare=False)
    volume: int | None = None
    mask_name: str | None = None
    spacing: tuple[float, ...] | None = None

    @property
    def paths(self) -> tuple[str, str | None, str | None]:
        return self.image, self.mask, self.prediction

    @property
    def title(self) -> str:
        """Tells the user which case it is, among those of one path."""
        parts = {
            "series": None if self.series is None else self.series + 1,
            "volume": self.volume,
            "mask": self.mask_name,
        }
        which = ", ".join(f"{part} {value}" for part, value in parts.items() if value is not None)
        return f"{self.shown} ({which})" if which else self.shown

    @property
    def scan_stem(self) -> str:
        stem = stem_of(Path(self.image))
        return stem if self.series is None else f"{stem}_series{self.series + 1}"

    @property
    def stem(self) -> str:
        return self.scan_stem if self.volume is None else f"{self.scan_stem}_volume{self.volume}"

    @property
    def stem_with_mask_name(self) -> str:
        if self.mask_name is None:
            return self.stem
        return f"{self.stem}_{_UNSAFE_IN_A_NAME.sub('_', self.mask_name)}"


@dataclass(frozen=True)
class Choices:
    """What a command's options say of every case. A manifest's own cells come first."""

    volume: int | None = None
    spacing: tuple[float, ...] | None = None
    mask_name: str | None = None
    mask: Path | None = None

    def applied_to(self, case: Case) -> Case:
        mask = case.mask or (None if self.mask is None else str(self.mask.absolute()))
        return replace(
            case,
            volume=self.volume if case.volume is None else case.volume,
            spacing=self.spacing,
            mask=mask,
            mask_name=(case.mask_name or self.mask_name) if mask else None,
        )


NO_CHOICES = Choices()


def stem_of(path: Path) -> str:
    suffix = io.suffix_of(path) or (".dcm" if path.suffix.lower() == ".dcm" else "")
    return path.name[: len(path.name) - len(suffix)]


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
        label = "" if folder == root else folder.relative_to(root).parts[0]
        own = {file for record in records_in(folder, names) for file in record.files.values()}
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
            series = positions[scan.uid] if len(positions) > 1 else None
            yield replace(whole, series=series, files=own)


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
