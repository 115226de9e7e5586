"""Matplotlib figures that belong to no window."""

from pathlib import Path
from typing import Any

from lesionkit._extras import require
from lesionkit.io.files import replacing


def new_figure(columns: int = 1, rows: int = 1, side: float = 4) -> tuple[Any, Any]:
    figure = require("matplotlib.figure", "cli").Figure(
        (side * columns, side * rows), layout="constrained"
    )
    return figure, figure.subplots(rows, columns)


def save_figure(figure: Any, path: Path) -> None:
    with replacing(path, path.suffix) as temporary:
        figure.savefig(temporary)
