"""The cases that a manifest lists."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lesionkit.cohort.cases import Case, Choices, counted
from lesionkit.cohort.collecting import columns, folders
from lesionkit.cohort.collecting.found import Found, absolute
from lesionkit.cohort.rows import from_cell
from lesionkit.cohort.store.inputs import digest
from lesionkit.io.manifest import read_manifest, resolve

_SERIES_ID = re.compile(r"[0-9a-f]{20}")
#: A table with empty cells in a column of integers may be saved with "3.0" for 3.
_SAVED_INTEGER = re.compile(r"(\d+)\.0+")


def cases_in(path: Path, choices: Choices) -> Iterator[Case]:
    rows = [{name: from_cell(cell) for name, cell in row.items()} for row in read_manifest(path)]
    if not rows:
        return
    mask, patient = columns.mask_column(path, rows, choices), columns.patient_column(rows)
    kept = [row for row in rows if row.get("review", "").lower() not in ("rejected", "reject")]
    if rejected := len(rows) - len(kept):
        choices.tell(f"Left out {counted(rejected, 'rejected row')} of {path}.")
    series_in = functools.cache(_SeriesOfAFolder)
    first, *others = columns.sequence_columns(path, rows, choices.sequences)
    for row in kept:
        shown = row[first] or row["image"]
        image = resolve(path, shown)
        case = Case(absolute(image), shown)
        if first == "image" and row.get("series") and image.is_dir():
            case = series_in(image).chosen(case, row["series"])
        if empty := [name for name in (first, *others) if not row[name]]:
            case = replace(
                case, problem=f"its row has no {empty[0]}; fill that in, or drop the row"
            )
        yield replace(
            case,
            mask=absolute(resolve(path, row[mask])) if mask and row[mask] else None,
            label="" if mask == "label" else row.get("label", ""),
            patient=row[patient] if patient else "",
            volume=int(float(row["volume_index"])) if row.get("volume_index") else None,
            mask_name=None if mask == "mask_name" else row.get("mask_name") or None,
            modality=row.get("modality") or None,
            sequences=tuple(absolute(resolve(path, row[name])) for name in others if row[name]),
        )


class _SeriesOfAFolder:
    """It is searched once, however many rows name it."""

    def __init__(self, folder: Path) -> None:
        scans = [each for each in folders.search(folder) if each.names and not each.is_localizer]
        self._count = len(scans)
        self._named: dict[str, list[Found]] = {}
        for scan in scans:
            for name in scan.names:
                self._named.setdefault(name, []).append(scan)

    def chosen(self, whole: Case, cell: str) -> Case:
        """The same case as a search of the folder gives."""
        saved = _SAVED_INTEGER.fullmatch(cell)
        named = self._named.get(saved[1] if saved else cell.casefold(), [])
        if len(named) == 1:
            case = named[0].case
            below = Path(case.image).relative_to(whole.image)
            return replace(case, shown=str(whole.shown / below) if below.parts else whole.shown)
        if self._count <= 1 and not _SERIES_ID.fullmatch(cell):
            return whole  # there is nothing to choose, so the cell only describes it
        problem = (
            f"{len(named)} of its scans fit the row's series; give the path of one"
            if named
            else f"none of its {self._count} series is the row's; give a SeriesNumber as the series"
        )
        return replace(whole, series_id=digest(cell), problem=problem)
