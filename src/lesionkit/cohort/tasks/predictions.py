"""Pairs each case with the mask that another program, or an earlier run, made for it."""

import collections
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import records_in
from lesionkit.cohort.keys import identities_of


def with_predictions(cases: list[Case], folder: Path) -> list[Case]:
    """A journal in the folder says which mask is whose. Otherwise the names do."""
    listed, named = _listed_masks(folder), _files_by_name(folder, cases)
    owners: dict[Path, Case] = {}
    paired = []
    for case in cases:
        found = {path for identity in identities_of(case, folder) for path in listed[identity]}
        found = found or next((named[name] for name in _names_for(case) if name in named), set())
        if len(found) > 1:
            raise ValueError(f"{case.shown} has several predictions: {sorted(map(str, found))}")
        for path in found:
            owner = owners.setdefault(path, case)
            if (owner.image, owner.series) != (case.image, case.series):
                raise ValueError(
                    f"{path} could be for {owner.shown} or for {case.shown}; "
                    "put the predictions in subfolders named like those of the images"
                )
        paired.append(replace(case, prediction=str(min(found))) if found else case)
    if not owners:
        raise ValueError(
            f"{folder} holds no prediction for any image; "
            "for scan.png, name it scan.png or scan_mask.png"
        )
    return paired


def _listed_masks(folder: Path) -> dict[str, set[Path]]:
    masks = collections.defaultdict(set)
    for record in records_in(folder, (path.name for path in folder.iterdir())):
        if "mask" in record.files and (folder / record.files["mask"]).is_file():
            for identity in record.identities:
                masks[identity].add(folder / record.files["mask"])
    return masks


def _files_by_name(folder: Path, cases: list[Case]) -> dict[str, set[Path]]:
    """The images and their true masks never count."""
    given = {os.path.realpath(path) for case in cases for path in (case.image, case.mask) if path}
    files = collections.defaultdict(set)
    for path in folder.rglob("*"):
        if (suffix := io.suffix_of(path)) and os.path.realpath(path) not in given:
            files[path.relative_to(folder).as_posix()[: -len(suffix)]].add(path)
    return files


def _names_for(case: Case) -> Iterator[str]:
    """Those with more of the image's folders come first, as they tell apart equal file names."""
    parts = [*Path(case.image).parent.parts[1:], case.stem]
    for first in range(len(parts)):
        for separator in ("/", "_"):
            name = separator.join(parts[first:])
            yield from (f"{name}_mask", name)
