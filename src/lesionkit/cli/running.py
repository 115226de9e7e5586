"""Runs a command over its cases, and says how that went."""

import sys
from pathlib import Path

import typer

from lesionkit.cli.console import print_table, printable, progress_bars
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.task import MaskFormat, Task
from lesionkit.core.runtime import get_num_threads

_MOST_SHOWN = 20


def run_and_report(
    task: Task,
    inputs: list[Path],
    output: Path,
    jobs: int | None,
    scheduler: str | None,
    choices: Choices,
    mask_format: MaskFormat = "auto",
) -> None:
    with progress_bars() as progress:
        bar = progress.add_task(task.command, total=None)
        tenths_shown = 0

        def on_progress(finished: int, total: int) -> None:
            nonlocal tenths_shown
            progress.update(bar, completed=finished, total=total)
            if progress.disable and total >= 20 and 10 * finished // total > tenths_shown:
                tenths_shown = 10 * finished // total
                print(f"{finished}/{total}", file=sys.stderr)

        jobs = jobs or get_num_threads()
        outcome = run_cohort(
            task, inputs, output, jobs, scheduler, on_progress, choices, mask_format
        )

    for case, remark in outcome.warnings[:_MOST_SHOWN]:
        print(printable(f"warning: {case.title}: {remark}"), file=sys.stderr)
    for case, cause in outcome.failures[:_MOST_SHOWN]:
        print(printable(f"failed: {case.title}: {cause}"), file=sys.stderr)
    print_table(outcome.summary)
    reused = f" ({outcome.reused} from an earlier run)" if outcome.reused else ""
    print(
        f"{outcome.done} done{reused}, {len(outcome.failures)} failed. "
        f"See {outcome.table} and {outcome.report}"
    )
    if outcome.failures:
        raise typer.Exit(1)
