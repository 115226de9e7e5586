"""Names for new cases, which collide neither with each other nor with a file that is there."""

import collections
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lesionkit.cohort.cases import Case
from lesionkit.cohort.store.inputs import digest

_LONGEST_STEM = 150
_HASH_LENGTH = 10
_UNSAFE = re.compile(r"[^\w.-]+")
_SUFFIXES = (".png", ".nii.gz", ".dcm")


class Namer:
    """`kinds` are those of the files that a case gets, and `taken` the names that entries have."""

    def __init__(
        self, cases: Sequence[Case], taken: Iterable[str], folder: Path, kinds: Sequence[str]
    ) -> None:
        self._taken = set(map(str.casefold, taken))
        self._present = set(map(str.casefold, os.listdir(folder)))  # noqa: PTH208
        self._endings = [f"_{kind}{suffix}" for kind in kinds for suffix in _SUFFIXES]
        self._segments = collections.defaultdict(set)
        for case in cases:
            self._segments[case.image, case.stem].add(case.mask_name)
        self._patients = collections.Counter(case.patient for case in cases)
        self._counts = collections.Counter(self._stem(case).casefold() for case in cases)

    def name(self, case: Case) -> str:
        name = next(filter(self._is_free, self._choices(case)))
        self._taken.add(name.casefold())
        return name

    def _is_free(self, name: str) -> bool:
        name = name.casefold()
        return name not in self._taken and self._present.isdisjoint(name + e for e in self._endings)

    def _choices(self, case: Case) -> Iterator[str]:
        """After the patient, after the file, after its folder too, and at last with a hash."""
        stem = self._stem(case)
        if (patient := _safe(case.patient)) and self._patients[case.patient] == 1:
            yield _shortened(patient)
        if self._counts[stem.casefold()] == 1 and stem:  # a file called ".png" has none
            yield _shortened(stem)
        if case.mask_name:
            yield _shortened(_after_patient(case, case.stem_with_mask_name))
        folder = f"{Path(case.image).parent.name}_{self._file_stem(case)}"
        yield _shortened(_after_patient(case, folder))
        salt = digest([case.image, case.series_id, case.mask])
        while True:
            salt = digest(salt)
            yield f"{_shortened(stem)}_{salt[:_HASH_LENGTH]}"

    def _stem(self, case: Case) -> str:
        return _after_patient(case, self._file_stem(case))

    def _file_stem(self, case: Case) -> str:
        """A segment's name counts only where one image comes with several."""
        has_several = len(self._segments[case.image, case.stem]) > 1
        return case.stem_with_mask_name if has_several else case.stem


def _after_patient(case: Case, stem: str) -> str:
    patient = _safe(case.patient)
    names_patient = re.match(rf"{re.escape(patient)}($|[\W_])", stem, re.I)
    return f"{patient}_{stem}" if patient and not names_patient else stem


def _safe(text: str) -> str:
    """A name must stay in its folder, and be neither hidden nor taken for an option."""
    return _UNSAFE.sub("_", text).strip("._-")


def _shortened(stem: str) -> str:
    return stem.encode(errors="replace")[:_LONGEST_STEM].decode(errors="ignore")
