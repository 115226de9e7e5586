"""The form of what a command does to each case."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar

from lesionkit.cohort.cases import Case
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store.files import digest_of

_DIGITS_OF_A_MODEL = 12


@dataclass(frozen=True)
class Task:
    """A subclass's fields are its options."""

    command: ClassVar[str]
    #: The kinds of file that `run` writes for a case.
    kinds: ClassVar[tuple[str, ...]] = ()
    #: The release that last changed its results. Those of any since then are kept in a rerun.
    results_since: ClassVar[str] = "0.1.0"
    #: True if an image with another mask is another measurement, and not the same one scored anew.
    measures_masks: ClassVar[bool] = False

    def plan(self, cases: list[Case]) -> list[Case]:
        """What needs the whole cohort in view, before any work."""
        return cases

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        raise NotImplementedError

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        """A short table over all the cases that were done."""
        return []

    def conclude(
        self, cases: Sequence[Case], rows: Sequence[Row], tell: Callable[[str], None]
    ) -> list[Row]:
        """In place of `summarize`, for a task that needs the cases too, or has more to say."""
        return self.summarize(rows)

    def record(self) -> Row:
        """More entries for the run's JSON file."""
        return {}

    def texts(self, parameters: Row) -> dict[str, str]:
        """More files that cover the whole run, by name. `parameters` are those of its JSON file."""
        return {}

    def left_out_of_the_report(self) -> tuple[str, ...]:
        """How the columns begin that only the table has."""
        return ()

    def options(self) -> Row:
        return json.loads(json.dumps(asdict(self)))

    def parameters(self) -> Row:
        """What results depend on. A file counts by its bytes, wherever it lies."""
        options = self.options()
        if options.get("model"):
            options["model"] = digest_of(Path(options["model"]))[:_DIGITS_OF_A_MODEL]
        return {name: options[name] for name in options if name not in ("predictions", "sha256")}
