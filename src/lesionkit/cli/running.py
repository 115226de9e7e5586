"""Runs a command over its cases, and says how that went."""

import sys
from pathlib import Path
from typing import TextIO

import typer

from lesionkit.cli.console import print_table, printable, progress_bars
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.outputs import MaskFormat
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.task import Task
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

    _print_each([f"warning: {case.title}: {remark}" for case, remark in outcome.warnings])
    _print_each([f"failed: {case.title}: {cause}" for case, cause in outcome.failures])
    _print_each([f"not run: {case.title}: {cause}" for case, cause in outcome.not_run])
    print_table(outcome.summary)
    _print_each(outcome.kept, file=sys.stdout)
    reused = f" ({outcome.reused} from an earlier run)" if outcome.reused else ""
    not_run = f", {len(outcome.not_run)} not run" if outcome.not_run else ""
    others = f" The table also has {outcome.others} from other runs." if outcome.others else ""
    print(
        f"{outcome.done} done{reused}, {len(outcome.failures)} failed{not_run}.{others} "
        f"See {outcome.table} and {outcome.report}"
    )
    if outcome.failures or outcome.not_run:
        raise typer.Exit(1)


def _print_each(lines: list[str], file: TextIO | None = None) -> None:
    more = (
        [f"and {len(lines) - _MOST_SHOWN} more, in the table"] if len(lines) > _MOST_SHOWN else []
    )
    for line in (*lines[:_MOST_SHOWN], *more):
        print(printable(line), file=file or sys.stderr)
