"""The file that holds a store's entries: one JSON line for each, and a later line wins."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lesionkit.cohort.cases import Case
from lesionkit.cohort.store.entries import Entry, Former, Inputs, Result, State
from lesionkit.cohort.store.files import Written
from lesionkit.cohort.store.packing import packed, unpacked
from lesionkit.io.files import replacing

FORMAT = 2
SUFFIX = ".jsonl"
_CASE_FIELDS = (
    "image", "shown", "mask", "label", "patient", "series", "series_id", "volume", "mask_name",
    "prediction", "modality", "is_mask_found",
)  # fmt: skip


@dataclass
class Contents:
    """What a journal holds.

    Attributes:
        run_files: For each file that covers the whole run, by its usual name, the one last written
            and then the one before it.
        is_tidy: False if the file is absent, of an earlier format, torn, or mostly outdated lines.
    """

    entries: dict[str, Entry] = field(default_factory=dict)
    run_files: dict[str, list[Written]] = field(default_factory=dict)
    is_tidy: bool = False


def format_of(path: Path) -> int | None:
    """None for another program's file."""
    with path.open(errors="replace") as file:
        first = file.readline(100).strip()
    return next((n for n in range(1, FORMAT + 1) if first == _format_line(n)), None)


def read(path: Path) -> Contents:
    contents, whole = Contents(), 0
    with path.open(errors="replace") as file:
        lines = file.readlines()[1:]
    for line in lines:
        # A killed run may leave half a line; that case is done again.
        with contextlib.suppress(ValueError, TypeError, KeyError):
            stored = json.loads(line)
            if "run_files" in stored:
                contents.run_files = {n: _files(f) for n, f in stored["run_files"].items()}
            else:
                contents.entries[stored["name"]] = _entry(stored)
            whole += line.endswith("\n")
    contents.is_tidy = whole == len(lines) <= 2 * len(contents.entries) + 16
    return contents


def write(path: Path, contents: Contents) -> None:
    with replacing(path) as temporary, temporary.open("w") as file:
        print(_format_line(FORMAT), file=file)
        file.writelines([*map(_line, contents.entries.values()), _run_line(contents.run_files)])


def add_entries(path: Path, entries: Iterable[Entry]) -> None:
    with path.open("a") as file:
        file.writelines(map(_line, entries))


def add_run_files(path: Path, run_files: dict[str, list[Written]]) -> None:
    with path.open("a") as file:
        file.write(_run_line(run_files))


def _format_line(version: int) -> str:
    return json.dumps({"format": version})


def _run_line(run_files: dict[str, list[Written]]) -> str:
    return json.dumps({"run_files": run_files}) + "\n"


def _line(entry: Entry) -> str:
    stored = {
        "name": entry.name,
        "case": {name: getattr(entry.case, name) for name in _CASE_FIELDS},
        "route": entry.route,
        "origin": entry.origin,
        "state": entry.state,
        "error": entry.error,
        "result": entry.result and _stored(entry.result),
        "earlier": list(map(_stored, entry.earlier)),
        "replaced": entry.replaced,
        "kept": entry.kept,
        "former": entry.former,
        "named_after": entry.named_after,
    }
    return json.dumps(stored) + "\n"


def _stored(result: Result) -> dict[str, Any]:
    names = ("parameters", "inputs", "files", "mask", "mask_name")
    return {name: getattr(result, name) for name in names} | {"rows": [*map(packed, result.rows)]}


def _entry(stored: dict[str, Any]) -> Entry:
    former = stored["former"]
    return Entry(
        stored["name"],
        Case(**stored["case"]),
        tuple(stored["route"]),
        stored["origin"],
        State(stored["state"]),
        stored["error"],
        stored["result"] and _result(stored["result"]),
        list(map(_result, stored["earlier"])),
        _files(stored["replaced"]),
        stored["kept"],
        former and Former(tuple(former[0]), former[1]),
        stored.get("named_after", ""),
    )


def _result(stored: dict[str, Any]) -> Result:
    files = {kind: Written(*file) for kind, file in stored["files"].items()}
    inputs = stored["inputs"] and Inputs(*stored["inputs"])
    rows = list(map(unpacked, stored["rows"]))
    return Result(stored["parameters"], inputs, rows, files, stored["mask"], stored["mask_name"])


def _files(stored: list[Any]) -> list[Written]:
    return [Written(*file) for file in stored]
