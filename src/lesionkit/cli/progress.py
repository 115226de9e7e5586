"""Shows how far a run has come: as a bar on a terminal, and otherwise at each tenth."""

import sys
import time
from typing import TYPE_CHECKING

from lesionkit.cli.console import progress_bars

if TYPE_CHECKING:
    from rich.progress import Progress

#: Also before the first, so that a short run never loads Rich.
_SECONDS_BETWEEN_BARS = 0.25
_LEAST_CASES_TO_COUNT = 20


class RunProgress:
    """It draws only when told, since a thread of its own would keep workers from being forked."""

    def __init__(self, title: str) -> None:
        self._title, self._tenths, self._drawn_at = title, 0, time.monotonic()
        self._bars: Progress | None = None

    def show(self, finished: int, total: int) -> None:
        if sys.stderr.isatty():
            self._draw(finished, total)
        elif total >= _LEAST_CASES_TO_COUNT and 10 * finished // total > self._tenths:
            self._tenths = 10 * finished // total
            print(f"{finished}/{total}", file=sys.stderr)

    def close(self) -> None:
        if self._bars is not None:
            self._bars.stop()

    def _draw(self, finished: int, total: int) -> None:
        if finished == total or time.monotonic() - self._drawn_at < _SECONDS_BETWEEN_BARS:
            return
        if self._bars is None:
            self._bars = progress_bars(auto_refresh=False)
            self._bars.add_task(self._title, total=total, completed=finished)
            self._bars.start()
        self._bars.update(self._bars.task_ids[0], completed=finished, refresh=True)
        self._drawn_at = time.monotonic()
