"""The self-contained page in which a run's results are reviewed."""

import base64
import hashlib
import html
import json
import math
import string
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lesionkit.cohort import table
from lesionkit.cohort.review import pictures, records
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store import Entry, State
from lesionkit.io.files import replacing

_PAGE = Path(__file__).parent / "review" / "page"
#: They are joined into one module, in this order.
_SCRIPTS = (
    "text",
    "cases",
    "decisions",
    "manifest",
    "pictures",
    "viewer",
    "details",
    "list",
    "main",
)
_SET_APART = {
    State.FAILED.value: "Failures",
    State.NOT_RUN.value: "Not run",
    records.NOT_SEARCHED: "Not searched",
}
_DIGITS = 4


def write_report(
    path: Path,
    folder: Path,
    settings: Row,
    entries: Sequence[Entry],
    summary: list[Row],
    left_out: tuple[str, ...] = (),
) -> None:
    """Holds one case's pictures in memory at a time. `left_out` are prefixes of columns."""
    script = "\n".join(_source(f"{name}.js") for name in _SCRIPTS)
    start = string.Template(_source("page.html")).substitute(
        command=html.escape(settings["command"]),
        version=html.escape(settings["version"]),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=_source("page.css"),
        overview="".join(_overview(settings, entries, summary)),
    )
    folder = folder.resolve()
    columns = [name for name in records.columns_of(entries) if not name.startswith(left_out)]
    with replacing(path) as temporary, temporary.open("wb") as page:
        page.write(start.encode(errors="replace"))
        shortfall = pictures.write_pictures(page, folder, entries)
        run = settings | shortfall._asdict()
        run |= {"folder": str(folder), "columns": columns, "budget": pictures.BUDGET}
        run["summary"] = summary and {key: format_cell(cell) for key, cell in summary[0].items()}
        page.write(b'<script type="text/plain" id="data">' + _line(run))
        page.writelines(map(_line, records.records_of(entries, columns, folder)))
        page.write(
            f'</script>\n<script type="module">{script}</script>\n</body>\n</html>\n'.encode()
        )


def format_cell(value: Any) -> str:
    """A number has four significant digits, or all its whole ones, and never an exponent."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(map(format_cell, value))
    if not isinstance(value, float) or not math.isfinite(value):
        return str(value)
    decimals = _DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals > 0 else f"{value:,.0f}"


def _overview(settings: Row, entries: Sequence[Entry], summary: list[Row]) -> Iterator[str]:
    """As plain HTML, so that it can be read without scripts."""
    for group, heading in _SET_APART.items():
        members = (entry for entry in entries if records.group_of(entry) == group)
        causes = [(records.title_of(entry), records.cause_of(entry)) for entry in members]
        yield _section(heading, ("Image", "Cause"), causes)
    if summary:
        yield _section("Summary", summary[0], [row.values() for row in summary])
    given = [(name, value) for name, value in settings["parameters"].items() if value is not None]
    yield _section("Parameters", ("Name", "Value"), given)
    warned = [(records.title_of(e), e.warning) for e in entries]
    yield _section("Warnings", ("Image", "Warning"), [each for each in warned if each[1]])
    kept = [(records.title_of(e), text) for e in entries for text in table.kept_remarks(e)]
    yield _section("Your files", ("Image", "File"), kept)


def _section(heading: str, header: Iterable[str], rows: Sequence[Iterable[Any]]) -> str:
    def line(tag: str, cells: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(format_cell(cell))}" for cell in cells) + "\n"

    if not rows:
        return ""
    body = "".join(line("td", row) for row in rows)
    return f"<h2>{heading}</h2>\n<table>\n{line('th', header)}{body}</table>\n"


def _line(value: Row) -> bytes:
    """With no "<", no text can end the element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c").encode() + b"\n"


def _source(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")
