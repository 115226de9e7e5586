"""One whole run: plan, work, and write the table and the report."""

import functools
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lesionkit.cohort import report, table
from lesionkit.cohort.cases import NO_CHOICES, Case, Choices, collect
from lesionkit.cohort.journal import FORMAT, SUFFIX, Identities, Journal, Record, Row
from lesionkit.cohort.keys import identify, key_of
from lesionkit.cohort.naming import assign_names, possible_files, refuse_overwriting
from lesionkit.cohort.task import MaskFormat, Task
from lesionkit.cohort.upgrading import still_holds
from lesionkit.cohort.workers import Chunk, run_cases, run_chunks
from lesionkit.io.files import PARTIAL_PREFIX, write_json


@dataclass(frozen=True)
class Outcome:
    done: int
    reused: int
    failures: list[tuple[Case, str]]
    warnings: list[tuple[Case, str]]
    summary: list[Row]
    table: Path
    report: Path


class _RunFiles(NamedTuple):
    table: Path
    settings: Path
    report: Path
    journal: Path


def run_cohort(
    task: Task,
    inputs: list[Path],
    folder: Path,
    jobs: int,
    scheduler: str | None,
    on_progress: Callable[[int, int], None],
    choices: Choices = NO_CHOICES,
    mask_format: MaskFormat = "auto",
) -> Outcome:
    """Calls `on_progress(finished, total)` as cases finish."""
    cases = task.plan(collect(inputs, folder, choices))
    paths = _prepare_folder(folder, task.command, inputs)

    journal = Journal(paths.journal)
    identities = identify(cases, folder)
    names = assign_names(cases, identities, journal.records.values(), folder, task.kinds)
    named = zip(cases, names, identities, strict=True)
    pending = _pending(task, mask_format, named, journal, folder)
    redone = (journal.records.get(record.name) for _, record in pending)
    outdated = {old.name: old.files.values() for old in redone if old and not old.is_claim}
    # Names are claimed first, so the files of a killed run are known as ours, and as unfinished.
    journal.add([record.as_claim(possible_files(record.name, task.kinds)) for _, record in pending])

    finished = reused = len(cases) - len(pending)
    on_progress(finished, len(cases))
    work = functools.partial(run_cases, task, folder.absolute(), mask_format)
    for records in run_chunks(work, pending, jobs, scheduler):
        for record in records:  # what an earlier run left must not pass for this one's result
            for file in {*outdated.get(record.name, ())} - {*record.files.values()}:
                (folder / Path(file).name).unlink(missing_ok=True)
        journal.add(records)
        finished += len(records)
        on_progress(finished, len(cases))

    results = [(case, journal.records[name]) for case, name in zip(cases, names, strict=True)]
    rows = table.rows_of(results)
    summary = task.summarize([row for row in rows if row["error"] is None])
    table.write_csv(paths.table, rows)
    settings = _settings(task, choices, mask_format)
    write_json(paths.settings, {"format": FORMAT, **settings, "summary": summary})
    report.write_report(paths.report, settings, results, summary)
    failures = [(case, record.error) for case, record in results if record.error]
    warnings = [(case, record.warning) for case, record in results if record.warning]
    done = len(cases) - len(failures)
    return Outcome(done, reused, failures, warnings, summary, paths.table, paths.report)


def _prepare_folder(folder: Path, command: str, inputs: list[Path]) -> _RunFiles:
    """Refuses to overwrite what no earlier run wrote, and clears what a killed one half wrote."""
    paths = _RunFiles(
        table=folder / f"{command}.csv",
        settings=folder / f"{command}.json",
        report=folder / f"{command}.html",
        journal=folder / f"{command}{SUFFIX}",
    )
    refuse_overwriting(inputs, paths)
    if not paths.journal.exists() and (foreign := [path for path in paths if path.exists()]):
        raise ValueError(f"{foreign[0]} is not from an earlier run; move it away, or change -o")
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
        leftover.unlink(missing_ok=True)
    return paths


def _settings(task: Task, choices: Choices, mask_format: MaskFormat) -> Row:
    """The task's, with those of the shared options that were given."""
    options = {
        "volume": choices.volume,
        "spacing": choices.spacing,
        "mask_name": choices.mask_name,
        "format": None if mask_format == "auto" else mask_format,
    }
    settings = task.settings()
    settings["parameters"] |= {name: value for name, value in options.items() if value is not None}
    return settings


def _pending(
    task: Task,
    mask_format: MaskFormat,
    named: Iterable[tuple[Case, str, Identities]],
    journal: Journal,
    folder: Path,
) -> Chunk:
    settings = json.dumps([task.settings() | {"version": task.results_since}, mask_format])
    pending = {}
    for case, name, identities in named:
        record = Record(name, identities, key_of(case, settings))
        earlier = journal.records.get(name)
        is_done = (
            earlier is not None
            and earlier.key is not None
            and earlier.error is None
            and (earlier.key == record.key or still_holds(earlier.key, task, case, mask_format))
            and all((folder / file).is_file() for file in earlier.files.values())
        )
        if not is_done:
            pending[name] = (case, record)
    return list(pending.values())
