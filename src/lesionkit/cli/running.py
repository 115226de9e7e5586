"""Runs a command over its cases, and says how that went."""

import collections
import contextlib
import sys
from pathlib import Path
from typing import TextIO

from lesionkit.cli.console import print_table, printable
from lesionkit.cli.progress import RunProgress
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
    jobs = jobs or get_num_threads()
    try:
        with contextlib.closing(RunProgress(task.command)) as progress:
            outcome = run_cohort(
                task, inputs, output, jobs, scheduler, progress.show, choices, mask_format
            )
    except KeyboardInterrupt:
        print("Stopped. The finished cases are kept; the same command resumes.", file=sys.stderr)
        raise

    _print_each([f"warning: {case.title}: {remark}" for case, remark in outcome.warnings])
    _print_each([f"failed: {case.title}: {cause}" for case, cause in outcome.failures])
    causes = collections.Counter(cause for _, cause in outcome.not_run)
    _print_each([f"{count} not run: {cause}" for cause, count in causes.items()])
    print_table(outcome.summary)
    _print_each(outcome.kept, file=sys.stdout)
    reused = f" ({outcome.reused} from an earlier run)" if outcome.reused else ""
    not_run = f", {len(outcome.not_run)} not run" if outcome.not_run else ""
    others = f" The table also has {outcome.others} from other runs." if outcome.others else ""
    print(
        f"{outcome.done} done{reused}, {len(outcome.failures)} failed{not_run}.{others} "
        f"See {outcome.table} and {outcome.report}"
    )
    if outcome.not_run:
        print("When the cause is put right, the same command does the rest.")
    if outcome.failures or outcome.not_run:
        sys.exit(1)


def _print_each(lines: list[str], file: TextIO | None = None) -> None:
    more = (
        [f"and {len(lines) - _MOST_SHOWN} more, in the table"] if len(lines) > _MOST_SHOWN else []
    )
    for line in (*lines[:_MOST_SHOWN], *more):
        print(printable(line), file=file or sys.stderr)
