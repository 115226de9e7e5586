"""Recognises a folder for each patient."""

import collections
import os
import re
from collections.abc import Sequence
from pathlib import Path

from lesionkit.cohort.cases import Case
from lesionkit.cohort.collecting import words

#: These divide a cohort in other ways than by person.
_NO_PERSON = re.compile(
    r"(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|fold|batch|part|set|split|site|cent(?:er|re)"
    r"|hospital|scanner|aug(?:mented)?|slices?)[\W_]*(?:\d*|[a-z])"
    r"|ax(?:ial)?|tra(?:nsverse)?|cor(?:onal)?|sag(?:ittal)?|left|right|[lr]?(?:cc|mlo)"
    r"|t[12][\W_]?(?:ce|c|gd|w)?|flair|dwi|adc|ct|pet|mri?|png|jpe?g|tiff?|dicom|dcm|nifti|nii"
)
#: Two folders are more likely to be sites than people. So are three, if more lie below them.
_FEWEST_FOLDERS = (4, 3)

Route = tuple[str, ...]


def folders_of_patients(cases: Sequence[Case]) -> list[Route]:
    """Each case's folder, or () if it lies in none. One name under two classes is one patient."""
    folders = [Path(case.image).parent for case in cases]
    shared = len(Path(os.path.commonpath(folders)).parts)
    routes = [
        tuple(part for part in map(str.casefold, folder.parts[shared:]) if _may_be_one(part, case))
        for folder, case in zip(folders, cases, strict=True)
    ]
    levels = [[route[:depth] for route in routes] for depth in range(1, max(map(len, routes)) + 1)]
    dividing = [level for level in levels if _divides_most_classes(level, cases)]
    believed = (each for least in _FEWEST_FOLDERS for each in dividing if len(set(each)) >= least)
    return next(believed, [()] * len(cases))


def _may_be_one(name: str, case: Case) -> bool:
    is_known = name == case.label.casefold() or words.is_folder_of_images(name)
    return not (is_known or _NO_PERSON.fullmatch(name))


def _divides_most_classes(level: list[Route], cases: Sequence[Case]) -> bool:
    """A folder that holds a whole class is that class under another name."""
    folders = collections.defaultdict(set)
    for route, case in zip(level, cases, strict=True):
        if route:
            folders[case.label].add(route)
    return 2 * sum(len(own) > 1 for own in folders.values()) > len(folders)
