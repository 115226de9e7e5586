"""One whole run: plan, work, and write the table and the report."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lesionkit._version import __version__
from lesionkit.cohort import jobs, report, table
from lesionkit.cohort.cases import NO_CHOICES, Case, Choices
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.outputs import MaskFormat
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store import Entry, Result, ResultStore, State, journal
from lesionkit.cohort.store.inputs import digest
from lesionkit.cohort.task import Task
from lesionkit.cohort.upgrading import confirm
from lesionkit.cohort.workers import Lost, run_all
from lesionkit.io.files import write_json


@dataclass(frozen=True)
class Outcome:
    """Of this run's cases.

    Attributes:
        others: How many more the table has, from earlier runs.
        kept: For each of the user's files that the run left alone, a sentence that says so.
    """

    done: int
    reused: int
    failures: list[tuple[Case, str]]
    not_run: list[tuple[Case, str]]
    warnings: list[tuple[Case, str]]
    others: int
    kept: list[str]
    summary: list[Row]
    table: Path
    report: Path


def run_cohort(
    task: Task,
    inputs: list[Path],
    folder: Path,
    processes: int,
    scheduler: str | None,
    on_progress: Callable[[int, int], None],
    choices: Choices = NO_CHOICES,
    mask_format: MaskFormat = "auto",
) -> Outcome:
    """Calls `on_progress(finished, total)` as cases finish."""
    cases = task.plan(collect(inputs, folder, choices))
    _refuse_foreign_files(folder, task.command, inputs)
    arguments = [*(str(path.absolute()) for path in inputs), str(choices.mask), choices.mask_name]
    shared = task.parameters() | {"version": task.results_since}

    def parameters_of(case: Case) -> Row:
        own = {"spacing": case.spacing and list(case.spacing), "modality": case.modality}
        own["format"] = None if mask_format == "auto" else mask_format
        return shared | {name: value for name, value in own.items() if value is not None}

    with ResultStore.opened(folder, task.command) as store:
        entries = store.entries_for(cases, task.kinds, digest(arguments), task.measures_masks)
        pending, reused = {}, 0
        for entry in entries:
            if entry.case.problem:
                store.note(entry, State.FAILED, entry.case.problem)
                continue
            parameters = parameters_of(entry.case)
            confirm(store, entry, task, parameters)
            if store.is_current(entry, parameters):
                reused += 1
            else:
                pending[entry.name] = entry

        settled = len(entries) - len(pending)
        on_progress(settled, len(entries))
        work = functools.partial(jobs.do, task, store.staging, mask_format)
        queue = [jobs.Job(entry.name, entry.case) for entry in pending.values()]
        finished = run_all(
            work, queue, processes, scheduler, lambda job: (store.staging, *job.case.paths)
        )
        for job, made in finished:
            _record(store, pending[job.name], made, parameters_of(job.case))
            if pending[job.name].state is not State.NOT_RUN:
                settled += 1
                on_progress(settled, len(entries))
        settings = _settings(task, choices, mask_format)
        return _finish(store, task, settings, entries, reused, choices.tell)


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    if clashes := {path.resolve() for path in inputs} & {path.resolve() for path in outputs}:
        raise ValueError(f"the output would overwrite the input {clashes.pop()}; change -o")


def _refuse_foreign_files(folder: Path, command: str, inputs: list[Path]) -> None:
    """Another program's table under our name would be taken for ours."""
    paths = [folder / (command + suffix) for suffix in (".csv", ".json", ".html", journal.SUFFIX)]
    refuse_overwriting(inputs, paths)
    if not paths[-1].exists() and (foreign := [path for path in paths if path.exists()]):
        raise ValueError(f"{foreign[0]} is not from an earlier run; move it away, or change -o")


def _record(
    store: ResultStore, entry: Entry, made: jobs.Made | str | Lost, parameters: Row
) -> None:
    if isinstance(made, jobs.Made):
        masks = entry.case.mask, entry.case.mask_name
        store.add(entry, Result(parameters, made.inputs, made.rows, made.files, *masks))
    elif isinstance(made, Lost):
        store.note(entry, State.FAILED if made.is_to_blame else State.NOT_RUN, made.cause)
    else:
        store.note(entry, State.FAILED, made)


def _settings(task: Task, choices: Choices, mask_format: MaskFormat) -> Row:
    """As the user gave them: the task's, with those of the shared options that were given."""
    options = {
        "volume": choices.volume,
        "spacing": choices.spacing,
        "mask_name": choices.mask_name,
        "format": None if mask_format == "auto" else mask_format,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return {"version": __version__, "command": task.command, "parameters": task.options() | given}


def _finish(
    store: ResultStore,
    task: Task,
    settings: Row,
    entries: list[Entry],
    reused: int,
    tell: Callable[[str], None],
) -> Outcome:
    """The table and the report hold earlier runs' results too. The summary is of this run's."""
    names, command = {entry.name for entry in entries}, task.command
    others = [entry for entry in store.entries if entry.name not in names and entry.result]
    shown = [*others, *entries]
    for entry in shown:
        entry.kept = store.kept_files(entry)
    done = [entry for entry in entries if entry.state is State.DONE]
    summary = task.conclude([entry.case for entry in done], table.rows_of(done), tell)

    files = [f"{command}.csv", f"{command}.json", f"{command}.html"]
    table.write_csv(store.staging / files[0], table.rows_of(shown))
    record = {"format": journal.FORMAT, **settings, "summary": summary, **task.record()}
    write_json(store.staging / files[1], record)
    left_out = task.left_out_of_the_report()
    report.write_report(store.staging / files[2], store.folder, settings, shown, summary, left_out)
    for name, text in task.texts(settings["parameters"]).items():
        files.append(name)
        (store.staging / name).write_text(text, encoding="utf-8", errors="replace")
    if replaced := table.earlier_rows_of(shown):
        files.append(f"{command}-earlier.csv")
        table.write_csv(store.staging / files[-1], replaced)
    paths = store.publish(files)

    def in_state(state: State) -> list[tuple[Case, str]]:
        return [
            (entry.case, table.error_of(entry) or "") for entry in entries if entry.state is state
        ]

    kept = [remark for entry in entries for remark in table.kept_remarks(entry)]
    return Outcome(
        len(done),
        reused,
        in_state(State.FAILED),
        in_state(State.NOT_RUN),
        [(entry.case, entry.warning) for entry in done if entry.warning],
        len(others),
        kept + [table.kept_remark(name, new) for name, new in store.kept.items()],
        summary,
        paths[files[0]],
        paths[files[2]],
    )
