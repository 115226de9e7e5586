"""The log of finished cases, from which a run resumes."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lesionkit.io.files import replacing

FORMAT = 1
SUFFIX = ".jsonl"

Row = dict[str, Any]
Identities = tuple[str, ...]


@dataclass(slots=True)
class Record:
    """The outcome of one case.

    Attributes:
        identities: Digests of which input it is, so that no other input takes its name.
        key: Changes with the method, the parameters and the input files. It is None in a claim,
            which holds the name for a case that is not finished.
        error: Why the case failed, or None.
    """

    name: str
    identities: Identities
    key: str | None
    rows: list[Row] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    error: str | None = None

    @property
    def is_claim(self) -> bool:
        return self.key is None

    @property
    def warning(self) -> str | None:
        """What the user must be told of a case that did not fail. Its first row holds it."""
        return self.rows[0].get("warning") if self.rows else None

    def as_claim(self, files: dict[str, str]) -> "Record":
        return Record(self.name, self.identities, key=None, files=files)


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
                record = _from_stored(**json.loads(line))
                records[record.name] = record
    return records


def stored_source(identities: Identities) -> str:
    return " ".join(identities)


def _line(record: Record) -> str:
    """The file has empty text where a record has None."""
    stored = {
        "name": record.name,
        "source": stored_source(record.identities),
        "key": record.key or "",
        "rows": record.rows,
        "files": record.files,
        "error": record.error or "",
    }
    return json.dumps(stored) + "\n"


def _from_stored(
    name: str, source: str, key: str, rows: list[Row], files: dict[str, str], error: str
) -> Record:
    return Record(name, tuple(source.split()), key or None, rows, files, error or None)
