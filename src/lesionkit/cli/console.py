"""What the commands print. Rich is slow to import, so it is loaded only to draw a bar."""

import itertools
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lesionkit.cohort.report import format_cell
from lesionkit.cohort.rows import Row
from lesionkit.cohort.table import kept_remark

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bars(auto_refresh: bool = True) -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        auto_refresh=auto_refresh,
        transient=True,
        disable=not sys.stderr.isatty(),
    )


def print_kept(kept: dict[str, str]) -> None:
    """Takes a store's `kept`."""
    for name, new in kept.items():
        print(printable(kept_remark(name, new)))


def print_table(rows: Sequence[Row]) -> None:
    if not rows:
        return
    cells = [list(rows[0]), *([format_cell(value) for value in row.values()] for row in rows)]
    lines = [[printable(cell).replace("\n", " ") for cell in line] for line in cells]
    columns = itertools.zip_longest(*lines, fillvalue="")
    widths = [max(map(len, column)) for column in columns]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def printable(text: str) -> str:
    """File names and labels must not reach the terminal as control codes."""
    return "".join(c if c.isprintable() or c == "\n" else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()
