"""The work on one case, as a worker does it."""

from pathlib import Path
from typing import NamedTuple

from lesionkit.cohort.cases import Case
from lesionkit.cohort.outputs import MaskFormat, Outputs
from lesionkit.cohort.remarks import collected_remarks
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store.entries import Inputs
from lesionkit.cohort.store.files import Written
from lesionkit.cohort.store.inputs import inputs_of
from lesionkit.cohort.task import Task
from lesionkit.core.extras import MissingExtraError


class Job(NamedTuple):
    name: str
    case: Case


class Made(NamedTuple):
    inputs: Inputs
    rows: list[Row]
    files: dict[str, Written]


def do(task: Task, staging: Path, mask_format: MaskFormat, job: Job) -> Made | str:
    """What it made in `staging`, or else the cause of its failure."""
    outputs = Outputs(staging, job.name, mask_format)
    try:
        inputs = inputs_of(job.case)
        with collected_remarks() as remarks:
            rows = task.run(job.case, outputs)
        files = {kind: Written.of(staging, name) for kind, name in outputs.files.items()}
    except MissingExtraError:
        raise
    except Exception as error:  # whatever is wrong with one file, the others go on
        return str(error) or type(error).__name__
    if remarks:
        rows[0]["warning"] = "; ".join(remarks)
    return Made(inputs, rows, files)
