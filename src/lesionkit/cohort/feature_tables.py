"""Reads back a table of `lesionkit features` or `lesionkit radiomics`, to learn from it."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lesionkit.biomarkers import families, morphology
from lesionkit.cohort.cases import Case, counted
from lesionkit.cohort.collecting import collect, columns, usual_spellings
from lesionkit.cohort.patients import Patients, find_patients
from lesionkit.cohort.rows import from_cell
from lesionkit.cohort.store import entries_in
from lesionkit.io.manifest import read_manifest, resolve
from lesionkit.learn.samples import numbered
from lesionkit.ops.texture import FEATURES

Cells = dict[str, str]

#: Each table that lesionkit writes has one of these.
_COUNTS = {"pixels", "mask_voxels"}
#: Without it: a manifest may have a column "contrast", but not so many of the kind.
_FEWEST_FEATURES = 5
#: What the commands write beside the features, so that it need not be named as left out.
_OWN = {
    "name", "image", "label", "patient", "mask", "volume_index", "mask_name", "mask_labels",
    "region", "parameters", "dimensions", "unit", "spacing", "scan_spacing", "shape_voxels",
    "value_voxels", "levels", "bin_origin", "bin_width", "kept", "warning", "error", "review", "",
    *_COUNTS,
}  # fmt: skip
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}


@dataclass(frozen=True, eq=False)
class MeasuredTable:
    """`about` has the cells that say which case a row is. A missing value is NaN."""

    names: list[str]
    values: NDArray[np.float64]
    labels: list[str]
    about: list[Cells]
    patients: Patients


def is_feature_table(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt") or not path.is_file():
        return False
    names = next(iter(read_manifest(path)), {}).keys()
    return sum(map(_is_feature, names)) >= (1 if names & _COUNTS else _FEWEST_FEATURES)


def read_feature_table(path: Path, tell: Callable[[str], None]) -> MeasuredTable:
    """Only a column with the name of one of lesionkit's features is one: any other, such as a
    grade or a fold that was added, might give the answer away."""
    every = [{name: from_cell(cell) for name, cell in row.items()} for row in read_manifest(path)]
    names, patient = list(filter(_is_feature, every[0])), columns.patient_column(every)
    if others := [name for name in every[0] if name not in {*names, *_OWN, patient}]:
        tell(f"These columns are not features, and were left out: {', '.join(others)}.")
    rows = [row for row in every if not row.get("error") and any(row[name] for name in names)]
    rows = [row for row in rows if row.get("review", "").lower() not in ("rejected", "reject")]
    if left_out := len(every) - len(rows):
        tell(f"Left out {counted(left_out, 'row')} that failed, were rejected or have no features.")
    _require_usable(path, rows)
    values = np.array([[_number(path, row, name) for name in names] for row in rows])
    labels = _spelled([row["label"] for row in rows])
    people = _spelled([row[patient] if patient else "" for row in rows])
    shown = [name for name in ("name", "image", "region", "mask_name") if name in rows[0]]
    about = [
        {name: row[name] for name in shown} | {"label": label, "patient": person}
        for row, label, person in zip(rows, labels, people, strict=True)
    ]
    return MeasuredTable(names, values, labels, about, _patients(path, about))


def _is_feature(name: str) -> bool:
    return bool(_feature_names().fullmatch(name))


@functools.cache
def _feature_names() -> re.Pattern[str]:
    """In lower case, as a manifest's headings come. A filter or a band goes before the name."""
    of_values = "|".join(tag for tags in families.TAGS.values() for tag in tags)
    return re.compile(
        rf"(?:[lh]{{2,3}}\d+_)?(?:{'|'.join(FEATURES)})|{'|'.join(morphology.names(2))}"
        rf"|(?:.+_)?(?:{of_values})|original_(?:shape|shape2d|firstorder|gl[a-z]+m|ngtdm)_\w+".lower()
    )


def _require_usable(path: Path, rows: list[Cells]) -> None:
    if not rows:
        raise ValueError(f"{path} has no row with features")
    if unlabelled := [row for row in rows if not row.get("label")]:
        raise ValueError(
            f"{path} has {counted(len(unlabelled), 'row')} with no label, the first being "
            f"{unlabelled[0]['image']!r}; give each its class in the column 'label'"
        )
    for name in ("dimensions", "unit", "parameters"):
        if len(kinds := {row.get(name, "") for row in rows}) > 1:
            raise ValueError(
                f"the rows of {path} differ in their {name} ({' and '.join(sorted(kinds)[:2])}), "
                "so their features do not compare; measure them alike, or keep only one kind"
            )


def _number(path: Path, row: Cells, name: str) -> float:
    try:
        value = math.nan if row[name].lower() in _MISSING else float(row[name])
    except ValueError:
        raise ValueError(
            f"{path} has {row[name]!r} as the {name} of {row['image']!r}; give a number with a "
            "decimal point, or leave the cell empty"
        ) from None
    return value if math.isfinite(value) else math.nan


def _spelled(texts: list[str]) -> list[str]:
    usual = usual_spellings(texts)
    return [usual[text] for text in texts]


def _patients(path: Path, about: list[Cells]) -> Patients:
    """Without a full column of patients, the scans are asked, if they are still there."""
    people = [row["patient"] for row in about]
    if all(people):
        return Patients(numbered(people), {"manifest": len(about)})
    if cases := _cases_of(path, about):
        return find_patients(cases)
    if any(people):
        raise ValueError(
            f"{path} has {counted(people.count(''), 'row')} with no patient; name the patient of "
            "every row or of none"
        )
    return Patients(numbered(row["image"] for row in about), {"image": len(about)})


def _cases_of(path: Path, about: list[Cells]) -> list[Case] | None:
    """The journal beside the table knows where the scans lie, whatever folder its run began in."""
    known = {(entry.name, entry.case.shown): entry.case for entry in entries_in(path.parent)}
    series_in = functools.cache(_series_in)
    cases = []
    for row in about:
        case = known.get((row.get("name", ""), row["image"]))
        case = case or Case(str(resolve(path, row["image"]).absolute()), row["image"])
        if not Path(case.image).exists():
            return None
        if case.series_id:  # a journal does not list the files
            case = series_in(case.image).get(case.series_id, case)
        cases.append(replace(case, label=row["label"], patient=row["patient"]))
    return cases


def _series_in(folder: str) -> dict[str | None, Case]:
    return {case.series_id: case for case in collect([Path(folder)])}
