"""Pairs each case with the mask that another program, or an earlier run, made for it."""

import collections
import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.cases import Case, stem_of
from lesionkit.cohort.collecting.folders import without_data_files
from lesionkit.cohort.reading import OpenCase
from lesionkit.cohort.store import entries_in
from lesionkit.cohort.store.identity import Index
from lesionkit.core.images import Image
from lesionkit.io import selecting
from lesionkit.io.labels import labels_in

_CHOOSE_ONE = "choose one with --prediction-name"


def with_predictions(cases: list[Case], folder: Path) -> list[Case]:
    """A journal in the folder says which mask is whose. Otherwise the names do."""
    journal, named = _Journal(folder), _files_by_name(folder, cases)
    owners: dict[Path, Case] = {}
    paired = []
    by_patient = _names_after_patients(cases)
    for case in cases:
        found = next(filter(None, _candidates(case, journal, named, by_patient[case])), set())
        if len(found) > 1:
            raise ValueError(f"{case.title} has several predictions: {sorted(map(str, found))}")
        for path in found:
            owner = owners.setdefault(path, case)
            if (owner.image, owner.series) != (case.image, case.series):
                raise ValueError(
                    f"{path} could be for {owner.title} or for {case.title}; "
                    "put the predictions in subfolders named like those of the images"
                )
        paired.append(replace(case, prediction=str(min(found))) if found else case)
    if not owners:
        raise ValueError(
            f"{folder} holds no prediction for any image; "
            "for scan.png, name it scan.png or scan_mask.png, or after its patient"
        )
    return paired


def read_prediction(path: str, opened: OpenCase, name: str | None) -> Image:
    """Without a name, a file of several segments gives the one that is named as the truth is."""
    mask = selecting.read_on_scan(path, opened.stored, name)
    names, true_name = selecting.segments_of(mask, path).values(), opened.case.mask_name
    if len(names) > 1 and true_name and true_name.casefold() in map(str.casefold, names):
        mask = selecting.read_on_scan(path, opened.stored, true_name)
    selecting.require_one_segment(mask, path, _CHOOSE_ONE)
    if true_name and len(labels := labels_in(mask.array)) > 1:
        raise ValueError(f"{path} has {len(labels)} labels, but the truth is one; {_CHOOSE_ONE}")
    return opened.fitted("prediction", mask)


class _Journal:
    """What the runs into a folder have recorded of the masks that they wrote."""

    def __init__(self, folder: Path) -> None:
        entries = entries_in(folder)
        self._folder, self._index = folder, Index(entries, folder)
        self._made_for: dict[Path, Case] = {}
        self._by_stem: dict[str, set[Path]] = collections.defaultdict(set)
        for entry in entries:
            if entry.case.image and "mask" in entry.files:
                mask = folder / entry.files["mask"].name
                self._by_stem[entry.case.stem].add(mask)
                for path in (mask, *(folder / name for name in entry.kept)):
                    self._made_for[path] = entry.case

    def masks_of(self, case: Case) -> Iterator[set[Path]]:
        for entries in (self._index.with_its_mask(case), self._index.with_any_mask(case)):
            masks = (self._folder / e.files["mask"].name for e in entries if "mask" in e.files)
            yield set(filter(Path.is_file, masks))

    def mask_from_before_a_move(self, case: Case) -> set[Path]:
        masks = self._by_stem[case.stem]
        return masks if len(masks) == 1 else set()

    def allows(self, path: Path, case: Case) -> bool:
        """The mask that was made for patient 2 is not that of 2.png."""
        earlier = self._made_for.get(path)
        if earlier is None:
            return True
        if earlier.patient and case.patient:
            return earlier.patient.casefold() == case.patient.casefold()
        return earlier.scan_stem == case.scan_stem


def _candidates(
    case: Case, journal: _Journal, named: dict[str, set[Path]], patient_names: list[str]
) -> Iterator[set[Path]]:
    """The files that each way of pairing gives, the surest way first."""
    yield from journal.masks_of(case)
    names = itertools.chain(_names_for(case), patient_names)
    by_name = (named.get(name, set()) for name in names)
    for paths in itertools.chain(by_name, [journal.mask_from_before_a_move(case)]):
        yield {path for path in paths if _is_a_mask(path) and journal.allows(path, case)}


def _is_a_mask(path: Path) -> bool:
    is_plain = path.is_file() and io.suffix_of(path) is not None
    return is_plain or bool(selecting.files_of_segments_at(path))


def _files_by_name(folder: Path, cases: list[Case]) -> dict[str, set[Path]]:
    """Folders too, as one may hold a SEG. The images and their true masks never count."""
    given = {Path(os.path.realpath(path)) for case in cases for path in case.paths if path}
    truths = {Path(os.path.realpath(case.mask)) for case in cases if case.mask}
    given |= {path.parent for path in truths}
    files = collections.defaultdict(set)
    for path in without_data_files(list(folder.rglob("*"))):
        real = Path(os.path.realpath(path))
        if real not in given and real.parent not in truths:
            stem = stem_of(path).removesuffix(".seg")
            files[(path.parent.relative_to(folder) / stem).as_posix()].add(path)
    return files


def _names_after_patients(cases: list[Case]) -> dict[Case, list[str]]:
    """A patient's name alone will do only if the patient has one scan."""
    scans = collections.defaultdict(set)
    for case in cases:
        scans[case.patient].add((case.image, case.series))
    names: dict[Case, list[str]] = {}
    for case in cases:
        patient = case.patient
        stems = [f"{patient}_{case.stem}", f"{patient}/{case.stem}"] if patient else []
        if patient and len(scans[patient]) == 1:
            stems.append(patient)
        names[case] = [stem + ending for stem in stems for ending in ("_mask", "", "_seg", "_pred")]
    return names


def _names_for(case: Case) -> Iterator[str]:
    """Those with more of the image's folders come first, as they tell apart equal file names."""
    folders = Path(case.image).parent.parts[1:]
    stems = dict.fromkeys((case.stem_with_mask_name, case.stem, case.scan_stem))
    for first in range(len(folders) + 1):
        for stem, separator in itertools.product(stems, ("/", "_")):
            name = separator.join((*folders[first:], stem))
            yield from (f"{name}_mask", name)
