"""Turns the files, folders and manifests of a command line into cases."""

import collections
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lesionkit.cohort.cases import NO_CHOICES, Case, Choices
from lesionkit.cohort.collecting import folders, manifests, pairing
from lesionkit.cohort.collecting.found import Found

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")


def collect(
    inputs: Iterable[Path], skip: Path | None = None, choices: Choices = NO_CHOICES
) -> list[Case]:
    """Every case once, in order. One that cannot be done comes with its `problem`.

    Folders are searched in depth, except for the folder `skip` and the results of earlier runs.
    """
    inputs = list(inputs)
    if not any(path.exists() for path in inputs):
        raise FileNotFoundError(f"{inputs[0]} does not exist")
    cases = list(map(choices.applied_to, _cases_of(inputs, skip, choices)))
    if not cases:
        raise ValueError(f"found no image in {', '.join(map(str, inputs))}")
    if choices.mask_name and choices.masks != "unused" and not any(case.mask for case in cases):
        raise ValueError("--mask-name chooses a segment of a mask, but no image has a mask")
    labels = _usual_spellings(case.label for case in cases)
    patients = _usual_spellings(case.patient for case in cases)
    spelled = (replace(c, label=labels[c.label], patient=patients[c.patient]) for c in cases)
    return list(dict.fromkeys(spelled))


def _cases_of(inputs: list[Path], skip: Path | None, choices: Choices) -> list[Case]:
    """A mask may come in another argument than its scan, so all are searched before any pairing."""
    left_out = folders.no_cases_among([path for path in inputs if path.is_file()])
    listed: list[Case | Found] = []
    for path in inputs:
        if path.is_dir():
            listed += folders.search(path, skip)
        elif path.suffix.lower() in _MANIFEST_SUFFIXES and path.exists():
            listed += manifests.cases_in(path, choices)
        elif path not in left_out:
            listed.append(folders.given(path))
    once: dict[Case, Found] = {}
    listed = [once.setdefault(x.case, x) if isinstance(x, Found) else x for x in listed]
    paired = pairing.paired(list(once.values()), choices)
    return [case for x in listed if (case := paired.get(x) if isinstance(x, Found) else x)]


def _usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Texts that differ only in letter case take the commonest of their forms."""
    usual: dict[str, str] = {}
    counts = collections.Counter(texts).most_common()
    return {text: usual.setdefault(text.casefold(), text) for text, _ in counts}
