"""The CSV of a run."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Record, Row
from lesionkit.io.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def rows_of(results: Sequence[tuple[Case, Record]]) -> list[Row]:
    """At least one row per case, whether or not it failed."""
    rows = []
    for about, (_, record) in zip(describe([case for case, _ in results]), results, strict=True):
        start = {"name": record.name, **about}
        rows += [{**start, **row, "error": record.error} for row in record.rows or [{}]]
    return rows


def describe(cases: Sequence[Case]) -> list[Row]:
    """The columns that say which case a row is for. The last two come only if a case uses them."""
    has_volumes = any(case.volume is not None for case in cases)
    has_names = any(case.mask_name for case in cases)
    rows = []
    for case in cases:
        row: Row = {"image": case.shown, "label": case.label, "patient": case.patient}
        if has_volumes:
            row["volume_index"] = case.volume
        if has_names:
            row["mask_name"] = case.mask_name
        rows.append(row)
    return rows


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    columns.sort(key=lambda column: (column == "error", column == "warning"))  # these go last
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_as_text, columns))
        writer.writerows([_as_text(row.get(column, "")) for column in columns] for row in rows)


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
