"""One whole run: plan, work, and write the table and the report."""

import functools
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lesionkit.cohort import report, table
from lesionkit.cohort.cases import Case, collect
from lesionkit.cohort.journal import FORMAT, SUFFIX, Journal, Record, Row
from lesionkit.cohort.keys import key_of, sources_of
from lesionkit.cohort.naming import assign_names, possible_files, refuse_overwriting
from lesionkit.cohort.task import Task
from lesionkit.cohort.workers import Chunk, run_cases, run_chunks
from lesionkit.io.files import PARTIAL_PREFIX, write_json


@dataclass(frozen=True)
class Outcome:
    done: int
    reused: int
    failures: list[tuple[Case, str]]
    summary: list[Row]
    table: Path
    report: Path


def run_cohort(
    task: Task,
    inputs: list[Path],
    folder: Path,
    jobs: int,
    scheduler: str | None,
    on_progress: Callable[[int, int], None],
    mask: Path | None = None,
) -> Outcome:
    """Calls `on_progress(finished, total)` as cases finish. `mask` serves those with none."""
    cases = collect(inputs, skip=folder)
    if mask is not None:
        cases = [case if case.mask else replace(case, mask=str(mask.absolute())) for case in cases]
    cases = task.plan(cases)
    paths = {s: folder / f"{task.command}{s}" for s in (".csv", ".json", ".html", SUFFIX)}
    refuse_overwriting(inputs, paths.values())
    if not paths[SUFFIX].exists() and (foreign := [p for p in paths.values() if p.exists()]):
        raise ValueError(f"{foreign[0]} is not from an earlier run; move it away, or change -o")
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
        leftover.unlink(missing_ok=True)

    journal = Journal(paths[SUFFIX])
    sources = sources_of(cases, folder)
    names = assign_names(cases, sources, journal.records.values(), folder, task.kinds)
    pending = _pending(task, zip(cases, names, sources, strict=True), journal, folder)
    redone = (journal.records.get(record.name) for _, record in pending)
    outdated = {record.name: record.files.values() for record in redone if record and record.key}
    # Names are claimed first, so the files of a killed run are known as ours, and as unfinished.
    journal.add(
        [
            replace(record, key="", files=possible_files(record.name, task.kinds))
            for _, record in pending
        ]
    )

    finished = reused = len(cases) - len(pending)
    on_progress(finished, len(cases))
    work = functools.partial(run_cases, task, folder.absolute())
    for records in run_chunks(work, pending, jobs, scheduler):
        for record in records:  # what an earlier run left must not pass for this one's result
            for file in {*outdated.get(record.name, ())} - {*record.files.values()}:
                (folder / Path(file).name).unlink(missing_ok=True)
        journal.add(records)
        finished += len(records)
        on_progress(finished, len(cases))

    results = [(case, journal.records[name]) for case, name in zip(cases, names, strict=True)]
    rows = table.rows_of(results)
    summary = task.summarize([row for row in rows if not row["error"]])
    table.write_csv(paths[".csv"], rows)
    write_json(paths[".json"], {"format": FORMAT, **task.settings(), "summary": summary})
    report.write_report(paths[".html"], task.settings(), results, summary)
    failures = [(case, record.error) for case, record in results if record.error]
    return Outcome(
        len(cases) - len(failures), reused, failures, summary, paths[".csv"], paths[".html"]
    )


def _pending(
    task: Task, named: Iterable[tuple[Case, str, str]], journal: Journal, folder: Path
) -> Chunk:
    settings = json.dumps(task.settings())
    pending = {}
    for case, name, source in named:
        record, earlier = Record(name, source, key_of(case, settings)), journal.records.get(name)
        is_done = (
            earlier is not None
            and (earlier.key, earlier.error) == (record.key, "")
            and all((folder / file).is_file() for file in earlier.files.values())
        )
        if not is_done:
            pending[name] = (case, record)
    return list(pending.values())
