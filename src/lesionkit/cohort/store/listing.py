"""What earlier runs have left in a folder, for those who only read it."""

from collections.abc import Iterable
from pathlib import Path

from lesionkit.cohort.store import format_1, journal
from lesionkit.cohort.store.entries import Entry
from lesionkit.cohort.store.journal import Contents

#: The subfolder into which `train` moves the files of each earlier model.
EARLIER_MODELS = "train-earlier"


def entries_in(folder: Path) -> list[Entry]:
    """Of every command that has written there."""
    found = _contents_in(folder, (path.name for path in folder.iterdir()))
    return [entry for contents in found for entry in contents.entries.values()]


def written_in(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of a folder's files that are results, also if the user has changed them since."""
    written = set()
    for contents in _contents_in(folder, names):
        written |= {file.name for files in contents.run_files.values() for file in files}
        for entry in contents.entries.values():
            written |= {*entry.kept, *[f.name for f in (*entry.files.values(), *entry.replaced)]}
    return written


def run_file_in(folder: Path, command: str, name: str) -> Path:
    """Where the command last wrote this file, which is elsewhere if the user's stood in the way."""
    for contents in _contents_in(folder, [command + journal.SUFFIX]):
        if name in contents.run_files:
            return folder / contents.run_files[name][0].name
    return folder / name


def _contents_in(folder: Path, names: Iterable[str]) -> list[Contents]:
    found = []
    for path in (folder / name for name in sorted(names) if name.endswith(journal.SUFFIX)):
        version = journal.format_of(path) if path.is_file() else None
        if version == 1:
            found.append(Contents({entry.name: entry for entry in format_1.listed(path)}))
        elif version is not None:
            found.append(journal.read(path))
    return found
