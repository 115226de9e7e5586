"""Which cases are of one patient, from wherever that is stated, or else from their looks."""

import collections
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lesionkit.cohort.cases import Case, counted
from lesionkit.cohort.patient_folders import folders_of_patients
from lesionkit.cohort.samples import CaseSample
from lesionkit.io import persons
from lesionkit.learn.likeness import group_by_likeness
from lesionkit.learn.linking import Groups

_SOURCES = {
    "manifest": "the patient column",
    "dicom": "DICOM headers",
    "matlab": "the ids in MAT files",
    "folder": "their folders",
    "likeness": "their looks",
    "image": "image",
}
_GUESSED = ("likeness", "image")


@dataclass(frozen=True, eq=False)
class Patients:
    """Nothing from a header is kept.

    Attributes:
        numbers: Of each case's patient, from 0 in the order of the cases.
        sources: How many cases were placed by each way of telling.
    """

    numbers: NDArray[np.intp]
    sources: dict[str, int]

    @property
    def are_stated(self) -> bool:
        return not self.sources.keys() & _GUESSED

    @property
    def split_by(self) -> str:
        if self.are_stated:
            return "patient"
        return "likeness" if self.numbers.max() + 1 < len(self.numbers) else "image"

    def account(self) -> str:
        """Says how the cases were grouped."""
        sizes = np.bincount(self.numbers)
        ways = [
            _SOURCES[source] + (f" ({count})" if len(self.sources) > 1 else "")
            for source, count in self.sources.items()
        ]
        line = (
            f"Grouped {counted(len(self.numbers), 'image')} by {' and '.join(ways)} into "
            f"{counted(len(sizes), 'patient' if self.are_stated else 'group')}; "
            f"the largest has {sizes.max()}."
        )
        if self.are_stated:
            return line
        guessed = sum(self.sources.get(source, 0) for source in _GUESSED)
        return (
            f"{line}\nwarning: no patients were given for {counted(guessed, 'image')}, so the "
            "groups are a guess, and scores may be too high. Use a manifest with a patient column, "
            "or a folder for each patient."
        )


def find_patients(cases: Sequence[Case]) -> Patients:
    """A patient column that is full has the last word. Otherwise all that is stated counts."""
    keys: list[dict[Hashable, str]] = [
        {("manifest", case.patient): "manifest"} if case.patient else {} for case in cases
    ]
    if not all(keys):
        for own, stated in zip(keys, _in_files(cases), strict=True):
            own |= stated
    if not all(keys):
        for own, route in zip(keys, folders_of_patients(cases), strict=True):
            if route and not own:
                own["folder", route] = "folder"
    sources = collections.Counter(next(iter(own.values()), "likeness") for own in keys)
    groups = Groups(len(cases))
    groups.join_equal((position, key) for position, own in enumerate(keys) for key in own)
    if not all(keys):
        samples = [CaseSample.of(case) for case in cases]
        looks = group_by_likeness(samples, [case.label for case in cases])
        # Looks part nobody, and join stated patients only through a case that states none.
        unstated = {look for look, own in zip(looks, keys, strict=True) if not own}
        groups.join_equal((at, look) for at, look in enumerate(looks) if look in unstated)
    return Patients(groups.numbers(), dict(sources))


def _in_files(cases: Sequence[Case]) -> list[dict[Hashable, str]]:
    paths = [Path(case.files[0] if case.files else case.image) for case in cases]
    found: list[dict[Hashable, str]] = [
        {("matlab", pid): "matlab"} if (pid := persons.in_matlab(path)) else {} for path in paths
    ]
    stated = {at: person for at, path in enumerate(paths) if (person := persons.in_dicom(path))}
    # A value that all share is an anonymiser's, unless they are also of one class.
    is_mixed = len({cases[at].label for at in stated}) > 1
    columns = zip(*stated.values(), strict=True)
    is_dummy = [is_mixed and len(set(column)) == 1 for column in columns]
    studies = collections.Counter(person.study for person in stated.values())
    for at, person in stated.items():
        code, name, study = ("" if d else v for v, d in zip(person, is_dummy, strict=True))
        if code or name:
            found[at]["id" if code else "name", code or name] = "dicom"
        # With no id, a study of one picture may be all that an anonymiser has left of a patient.
        elif study and studies[study] > 1:
            found[at]["study", study] = "dicom"
    return found
