"""Turns the files, folders and manifests of a command line into cases."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.cases import NO_CHOICES, Case, Choices
from lesionkit.cohort.collecting import folders, manifests, pairing
from lesionkit.cohort.collecting.found import Found
from lesionkit.cohort.store import entries_in
from lesionkit.io.selecting import files_of_segments_at

_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")

_Listed = Sequence[Case | Found]


def collect(
    inputs: Iterable[Path], skip: Path | None = None, choices: Choices = NO_CHOICES
) -> list[Case]:
    """Every case once, in order. One that cannot be done comes with its `problem`.

    Folders are searched in depth, except for the folder `skip` and the results of earlier runs.
    """
    inputs = list(inputs)
    if not any(path.exists() for path in inputs):
        raise FileNotFoundError(f"{inputs[0]} does not exist")
    if choices.mask and choices.mask.is_dir():
        _refuse_a_folder_of_masks(choices.mask)
    listed = _listed_by(inputs, skip, choices)
    cases = list(map(choices.applied_to, _paired(listed.values(), choices)))
    if not cases:
        raise ValueError(f"found no image in {', '.join(map(str, inputs))}")
    if choices.mask_name and choices.masks != "unused" and not any(case.mask for case in cases):
        raise ValueError("--mask-name chooses a segment of a mask, but no image has a mask")
    lacks_masks = choices.masks == "measured" and not any(case.mask for case in cases)
    for path, found in listed.items():
        if not found and not (skip and skip.resolve() == path.resolve()):
            if lacks_masks and path.is_dir():
                _refuse_results_as_masks(path)
            choices.tell(f"Found no image in {path}.")
    labels = usual_spellings(case.label for case in cases)
    patients = usual_spellings(case.patient for case in cases)
    spelled = (replace(c, label=labels[c.label], patient=patients[c.patient]) for c in cases)
    return list(dict.fromkeys(spelled))


def _listed_by(inputs: list[Path], skip: Path | None, choices: Choices) -> dict[Path, _Listed]:
    left_out = folders.no_cases_among([path for path in inputs if path.is_file()])
    listed: dict[Path, _Listed] = {}
    for path in inputs:
        if path.is_dir():
            listed[path] = folders.search(path, skip)
        elif path.suffix.lower() in _MANIFEST_SUFFIXES and path.exists():
            listed[path] = list(manifests.cases_in(path, choices))
        elif path not in left_out:
            listed[path] = [folders.given(path)]
    return listed


def _paired(lists: Iterable[_Listed], choices: Choices) -> list[Case]:
    """A mask may come in another argument than its scan, so all are paired at once."""
    once: dict[Case, Found] = {}
    every = itertools.chain.from_iterable(lists)
    listed = [once.setdefault(x.case, x) if isinstance(x, Found) else x for x in every]
    paired = pairing.paired(list(once.values()), choices)
    return [case for x in listed if (case := paired.get(x) if isinstance(x, Found) else x)]


def _refuse_a_folder_of_masks(folder: Path) -> None:
    if any(map(io.suffix_of, folder.iterdir())) and not files_of_segments_at(folder):
        raise ValueError(
            f"--mask takes one mask for all images, but {folder} is a folder; name a file in it, "
            "or give the folder as another input to pair each image with its own mask"
        )


def _refuse_results_as_masks(folder: Path) -> None:
    if any("mask" in entry.files for entry in entries_in(folder)):
        raise ValueError(
            f"{folder} holds the results of a run, which a search leaves out; to use its masks, "
            f"export a manifest from its report, or name them: {folder / '*_mask.*'}"
        )


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Texts that differ only in letter case take the commonest of their forms."""
    usual: dict[str, str] = {}
    counts = collections.Counter(texts).most_common()
    return {text: usual.setdefault(text.casefold(), text) for text, _ in counts}
