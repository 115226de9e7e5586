"""The log of finished cases, from which a run resumes."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lesionkit.io.files import replacing

FORMAT = 1
SUFFIX = ".jsonl"

Row = dict[str, Any]


@dataclass(slots=True)
class Record:
    """The outcome of one case.

    Attributes:
        source: Digests of which input it is, so that no other input takes its name.
        key: Changes with the version, the parameters and the input files.
    """

    name: str
    source: str
    key: str
    rows: list[Row] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    error: str = ""


class Journal:
    """One JSON line per case, after a line that states the format. A later line for a name wins."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.records = _read(path) if path.exists() else {}
        with replacing(path) as temporary, temporary.open("w") as file:
            print(json.dumps({"format": FORMAT}), file=file)
            file.writelines(map(_line, self.records.values()))

    def add(self, records: list[Record]) -> None:
        with self._path.open("a") as file:
            file.writelines(map(_line, records))
        self.records.update((record.name, record) for record in records)


def records_in(folder: Path, names: Iterable[str]) -> list[Record]:
    """What the journals among a folder's files list."""
    records: list[Record] = []
    for name in (name for name in names if name.endswith(SUFFIX)):
        with contextlib.suppress(ValueError):  # some other program's file
            records += _read(folder / name).values()
    return records


def _read(path: Path) -> dict[str, Record]:
    records = {}
    with path.open(errors="replace") as file:
        if next(file, "").strip() != json.dumps({"format": FORMAT}):
            raise ValueError(
                f"{path} is damaged or was written by a newer lesionkit; "
                "upgrade, or choose another output folder"
            )
        for line in file:
            # A killed run may leave half a line; that case is done again.
            with contextlib.suppress(ValueError, TypeError):
                record = Record(**json.loads(line))
                records[record.name] = record
    return records


def _line(record: Record) -> str:
    return json.dumps(asdict(record)) + "\n"
