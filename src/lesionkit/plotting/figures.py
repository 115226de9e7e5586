"""Matplotlib figures that belong to no window."""

from typing import Any

from lesionkit.core.extras import require


def new_figure(columns: int = 1, rows: int = 1, side: float = 4) -> tuple[Any, Any]:
    figure = require("matplotlib.figure", "cli").Figure(
        (side * columns, side * rows), layout="constrained"
    )
    return figure, figure.subplots(rows, columns)
