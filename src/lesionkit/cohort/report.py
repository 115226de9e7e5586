"""A self-contained HTML page of a run, worst cases first."""

import base64
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionkit.cohort.rows import Row
from lesionkit.cohort.store import Entry, State
from lesionkit.core.extras import require
from lesionkit.io import read
from lesionkit.io.files import replacing

MOST_PICTURES = 120
MOST_COLUMNS = 10
_PICTURE_SIDE = 256


def write_report(
    path: Path, folder: Path, settings: Row, entries: Sequence[Entry], summary: list[Row]
) -> None:
    jinja2 = require("jinja2", "cli")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lesionkit.cohort", ""), autoescape=True
    )
    environment.filters["cell"] = format_cell
    results = [(entry.case, entry) for entry in entries]
    done = sorted(((c, r) for c, r in results if r.state is State.DONE), key=_least_dice)
    pictured = [(c, r, f) for c, r in done for kind, f in r.files.items() if "overlay" in kind]
    pictured = [each for each in pictured if (folder / each[2].name).is_file()]
    columns = list(dict.fromkeys(key for _, record in done for row in record.rows for key in row))
    columns = [column for column in columns if column != "warning"]
    page = environment.get_template("report.html").generate(
        settings=settings,
        summary=summary,
        failed=[(case, record) for case, record in results if record.error],
        warned=[
            (case, record) for case, record in results if record.result and record.result.warning
        ],
        done=done,
        scored="dice" in columns,
        columns=columns[:MOST_COLUMNS],
        more_columns=len(columns) > MOST_COLUMNS,
        picture_count=min(len(pictured), MOST_PICTURES),
        pictures=((c, r, _thumbnail(folder / f.name)) for c, r, f in pictured[:MOST_PICTURES]),
    )
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(page)


def format_cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _least_dice(result: tuple[Any, Entry]) -> float:
    _, record = result
    return min((row.get("dice", math.inf) for row in record.rows), default=math.inf)


def _thumbnail(path: Path) -> str:
    pillow, jpeg = require("PIL.Image", "io"), io.BytesIO()
    picture = pillow.fromarray(read(path).array)
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE), pillow.Resampling.BOX)
    picture.save(jpeg, "JPEG", quality=85)
    return base64.b64encode(jpeg.getvalue()).decode()
