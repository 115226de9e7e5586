"""What the commands print."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from lesionkit.cohort.report import format_cell
from lesionkit.cohort.rows import Row


def progress_bars() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def print_table(rows: Sequence[Row]) -> None:
    if not rows:
        return
    table = Table(*rows[0], box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(format_cell(value))) for value in row.values()))
    Console(width=200).print(table)


def printable(text: str) -> str:
    """File names and labels must not reach the terminal as control codes."""
    return "".join(c if c.isprintable() or c == "\n" else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()
