"""The CSV of a run."""

import collections
import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row, as_cell
from lesionkit.cohort.store import Entry, State
from lesionkit.cohort.store.files import usual_name
from lesionkit.io.files import replacing

_LAST_COLUMNS = ("kept", "warning", "error")


def rows_of(entries: Sequence[Entry]) -> list[Row]:
    """At least one row per case, whether or not it failed."""
    rows = []
    for entry, about in zip(entries, describe_entries(entries), strict=True):
        end = {"kept": "; ".join(entry.kept)} if entry.kept else {}
        own = [{**about, **row, **end, "error": error_of(entry)} for row in entry.rows or [{}]]
        if entry.warning:
            own[0]["warning"] = entry.warning
        rows += own
    return rows


def earlier_rows_of(entries: Sequence[Entry]) -> list[Row]:
    """Of the results that later ones have replaced, each with all its parameters."""
    earlier = [(entry, result) for entry in entries for result in entry.earlier]
    described = describe([result.case_as_it_was(entry.case) for entry, result in earlier])
    return [
        {"name": entry.name, **about, "mask": result.mask, "parameters": _text(result.parameters)}
        | row
        for (entry, result), about in zip(earlier, described, strict=True)
        for row in result.rows
    ]


def describe_entries(entries: Sequence[Entry]) -> list[Row]:
    """As `describe`, with each name, and with the parameters in which the results differ."""
    used = [entry.result.parameters for entry in entries if entry.result]
    names = dict.fromkeys(name for parameters in used for name in parameters)
    differing = [name for name in names if any(p.get(name) != used[0].get(name) for p in used)]
    is_mixed = bool(differing) or not all(used)
    cases = [e.result.case_as_it_was(e.case) if e.result else e.case for e in entries]
    rows = []
    for entry, about in zip(entries, describe(cases), strict=True):
        rows.append({"name": entry.name, **about})
        if is_mixed:
            rows[-1]["parameters"] = entry.result and _text(entry.result.parameters, differing)
    return rows


def describe(cases: Sequence[Case]) -> list[Row]:
    """The columns that say which case a row is for. The last three come only if they are needed."""
    has_volumes = any(case.volume is not None for case in cases)
    has_names = any(case.mask_name for case in cases)
    masks = collections.defaultdict(set)
    for case in cases:
        masks[case.image, case.series_id].add(case.mask)
    has_several_masks = any(len(each) > 1 for each in masks.values())
    is_partly_masked = len({case.mask is None for case in cases}) > 1
    shows_masks = has_several_masks or is_partly_masked or any(case.is_mask_found for case in cases)
    rows = []
    for case in cases:
        row: Row = {"image": case.shown, "label": case.label, "patient": case.patient}
        if shows_masks:
            row["mask"] = case.mask
        if has_volumes:
            row["volume_index"] = case.volume
        if has_names:
            row["mask_name"] = case.mask_name
        rows.append(row)
    return rows


def error_of(entry: Entry) -> str | None:
    if entry.state is State.DONE:
        return None
    cause = entry.error or "it was not run"
    return f"{cause}; its earlier result is kept" if entry.result else cause


def kept_remarks(entry: Entry) -> list[str]:
    if not entry.kept:
        return []
    current = {usual_name(file.name): file.name for file in entry.files.values()}
    return [kept_remark(name, current.get(usual_name(name), name)) for name in entry.kept]


def kept_remark(name: str, new: str) -> str:
    if new == name:
        return f"kept {name}, which has been changed since it was written"
    return f"kept {name} as it is; the new one is {new}"


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    columns = _columns_of(rows)
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(as_cell, columns))
        writer.writerows([as_cell(row.get(column, "")) for column in columns] for row in rows)


def _columns_of(rows: Sequence[Row]) -> list[str]:
    """One that only later rows have keeps its place, as `slice` does before `row`."""
    columns: list[str] = []
    for names in dict.fromkeys(map(tuple, rows)):
        place = len(columns)
        for name in reversed([name for name in names if name not in _LAST_COLUMNS]):
            if name in columns:
                place = columns.index(name)
            else:
                columns.insert(place, name)
    return columns + [name for name in _LAST_COLUMNS if any(name in row for row in rows)]


def _text(parameters: Row, names: Sequence[str] | None = None) -> str:
    def shown(value: Any) -> str:
        if value is None:
            return "none"
        return ",".join(map(str, value)) if isinstance(value, list) else str(value)

    if not parameters:
        return "unknown"
    return " ".join(f"{name}={shown(parameters.get(name))}" for name in names or parameters)
