"""The commands that find tumours and score methods."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from lesionkit.cli.options import (
    Format,
    Inputs,
    Jobs,
    MaskName,
    Output,
    Scheduler,
    Spacing,
    Volume,
    choices_of,
    numbers_in,
)
from lesionkit.cli.parsing import Argument, Option
from lesionkit.finding.api import ModalityName
from lesionkit.pipelines import Method

if TYPE_CHECKING:
    from lesionkit.cohort.cases import Choices

Manifest = Annotated[
    Path,
    Argument(
        help="A CSV manifest (image,mask,label,patient) with true masks.",
        exists=True,
        dir_okay=False,
    ),
]
ModelFile = Annotated[
    Path | None,
    Option(help="A model from train-finder. It needs no modality.", exists=True, dir_okay=False),
]


def find(
    inputs: Inputs,
    output: Output,
    modality: Annotated[
        ModalityName | None,
        Option("--modality", "-m", help="The kind of scan, where a manifest gives none."),
    ] = None,
    point: Annotated[
        str | None, Option(metavar="[SLICE,]ROW,COLUMN", help="A click on the tumour.")
    ] = None,
    box: Annotated[
        str | None,
        Option(
            metavar="START...,STOP...",
            help="A box around the tumour: its first index on each axis, then one past its last.",
        ),
    ] = None,
    model: ModelFile = None,
    mask_format: Format = "auto",
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find tumours; write mask and overlay, and a row of find.csv for each candidate.

    Masks in a manifest, or beside their scans, are taken as the truth, and the result is scored
    against them.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.finding import FindTask

    task = FindTask(
        modality,
        _absolute(model),
        numbers_in("--point", point, (2, 3)),
        numbers_in("--box", box, (4, 6)),
    )
    choices = choices_of(volume, spacing, mask_name, masks="scored", takes_modality=True)
    run_and_report(task, inputs, output, jobs, scheduler, _for(model, choices), mask_format)


def evaluate(
    manifest: Manifest,
    method: Annotated[
        Literal[ModalityName, Method] | None,
        Option(
            "--method",
            "--modality",
            "-m",
            help="A pipeline, or the modality where the manifest gives none.",
        ),
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(
            help="Score the masks in this folder instead. "
            "They are named after the images or the patients.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
    prediction_name: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The segment to take from each prediction. [default: its only one, or else the "
            "one named as the true mask is]",
        ),
    ] = None,
    output: Output = Path("lesionkit-evaluate"),
    model: ModelFile = None,
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a method against true masks: Dice, IoU and HD95, per case and per label.

    Intervals come from resampling patients. An empty or absent prediction counts as a miss.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.finding import EvaluateTask

    task = EvaluateTask(method, _absolute(predictions), _absolute(model), prediction_name)
    choices = choices_of(volume, spacing, mask_name, takes_modality=task.searches)
    run_and_report(task, [manifest], output, jobs, scheduler, _for(model, choices))


def _for(model: Path | None, choices: "Choices") -> "Choices":
    """With the sequences that a segmenter takes from a manifest."""
    if model is None:
        return choices
    from lesionkit.finding.model import Segmenter, load

    trained = load(model)
    return (
        replace(choices, sequences=trained.purpose.sequences)
        if isinstance(trained, Segmenter)
        else choices
    )


def _absolute(path: Path | None) -> str | None:
    return None if path is None else str(path.absolute())
