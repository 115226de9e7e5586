"""Reads an output folder of format 1.

Its journal has neither paths nor parameters, which come from the table and the settings beside it.
Nor has it digests, so a file is presumed to be ours only if nothing speaks against that.
"""

import contextlib
import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row, from_cell
from lesionkit.cohort.store.entries import Entry, Former, Result, State
from lesionkit.cohort.store.files import Written
from lesionkit.cohort.store.journal import Contents

#: Stands for the digest of a file that was changed, which no file can match.
_UNKNOWN = "unknown"
_PICTURES = ("overlay", "gradcam")
#: In nanoseconds. Copying a folder gives its files new times, in any order.
_COPYING = 2 * 10**9


def records_in(journal: Path) -> Iterator[dict[str, Any]]:
    records = {}
    with journal.open(errors="replace") as file:
        for line in file:
            with contextlib.suppress(ValueError, KeyError, TypeError):  # half a line, or the first
                record = json.loads(line)
                records[record["name"]] = record
    return iter(records.values())


def listed(journal: Path) -> list[Entry]:
    """The entries with the names of their files, and no more than the journal itself holds."""
    return [_entry(record) for record in records_in(journal)]


def migrated(journal: Path) -> Contents:
    folder, table = journal.parent, journal.with_suffix(".csv")
    entries = {entry.name: entry for entry in listed(journal)}
    settings, rows = _settings(journal.with_suffix(".json")), _rows_by_name(table)
    is_table_ours = bool(rows) and rows.keys() <= entries.keys()
    for name, entry in entries.items():
        if name in rows:
            about = [
                from_cell(rows[name][0].get(key) or "") for key in ("image", "label", "patient")
            ]
            entry.case = Case("", about[0], label=about[1], patient=about[2])
            is_listed = _are_the_same(rows[name], entry)
            is_table_ours &= is_listed or entry.state is State.NOT_RUN
            if entry.result and is_listed and settings:
                entry.result.parameters = settings["parameters"] | {"version": settings["version"]}
        if entry.result:
            entry.result.files = _presumed_files(journal, entry.result)

    run_files = {}
    last = _modified(journal.with_suffix(".json"))
    for suffix, is_ours in (
        (".csv", is_table_ours and _modified(table) <= last + _COPYING),
        (".json", bool(settings)),
        (".html", True),
    ):
        name = journal.with_suffix(suffix).name
        if is_ours and (folder / name).is_file():
            run_files[name] = [presumed(folder, name)]
    return Contents(entries, run_files)


def presumed(folder: Path, name: str) -> Written:
    return Written.of(folder, name)._replace(is_presumed=True)


def _entry(record: dict[str, Any]) -> Entry:
    entry = Entry(record["name"], Case("", ""), former=Former(tuple(record["source"].split()), ""))
    names = [Path(name).name for name in record["files"].values()]
    if record["key"] and not record["error"]:
        files = {k: Written(n, 0, 0, _UNKNOWN) for k, n in zip(record["files"], names, strict=True)}
        entry.state, entry.result = State.DONE, Result({}, None, record["rows"], files)
        entry.former = Former(tuple(record["source"].split()), record["key"])
    else:  # it failed, or the run was killed, and nothing says whose these files are by now
        entry.state = State.FAILED if record["error"] else State.NOT_RUN
        entry.error, entry.kept = record["error"] or None, names
    return entry


def _settings(path: Path) -> Row:
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        settings = json.loads(path.read_text())
        if settings["format"] == 1:
            return {name: settings[name] for name in ("version", "parameters")}
    return {}


def _rows_by_name(table: Path) -> dict[str, list[dict[str, str]]]:
    rows: dict[str, list[dict[str, str]]] = {}
    with (
        contextlib.suppress(OSError, csv.Error),
        table.open(encoding="utf-8", errors="replace", newline="") as file,
    ):
        for row in csv.DictReader(file):
            rows.setdefault(from_cell(row.get("name") or ""), []).append(row)
    return rows


def _are_the_same(cells: list[dict[str, str]], entry: Entry) -> bool:
    def stated(row: Row) -> dict[str, str]:
        about = ("name", "image", "label", "patient", "error")
        values = (
            item for item in row.items() if item[0] not in about and item[1] not in (None, "")
        )
        return {column: from_cell(str(value)) for column, value in values}

    return list(map(stated, cells)) == list(map(stated, entry.rows or [{}]))


def _presumed_files(journal: Path, result: Result) -> dict[str, Written]:
    """A case's picture was its last file, and the journal was written after that."""
    folder = journal.parent
    pictures = [folder / file.name for kind, file in result.files.items() if kind in _PICTURES]
    files = {}
    for kind, file in result.files.items():
        path = folder / file.name
        if kind in _PICTURES:
            is_ours = _modified(path) <= _modified(journal) + _COPYING
        else:
            is_ours = all(_modified(path) <= _modified(picture) for picture in pictures)
        if is_ours and kind == "mask":
            is_ours = _count_pixels(path) == result.rows[0].get("pixels")
        files[kind] = presumed(folder, file.name) if is_ours and path.is_file() else file
    return files


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _count_pixels(mask: Path) -> int | None:
    try:
        return int(np.count_nonzero(io.read(mask)))
    except (OSError, ValueError):
        return None
