"""The commands that find tumours, score methods and train the finder."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from lesionkit.cli.options import Inputs, Jobs, Output, Scheduler
from lesionkit.core.extras import require
from lesionkit.finding.api import ModalityName
from lesionkit.pipelines import Method

TRAINING_STEPS = 6000

Manifest = Annotated[
    Path,
    typer.Argument(
        help="A CSV manifest (image,mask,label,patient) with true masks.",
        exists=True,
        dir_okay=False,
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option(help="For t1ce, a model from train-finder.", exists=True, dir_okay=False),
]
PixelSize = Annotated[
    str | None,
    typer.Option(
        metavar="MM[,MM...]", help="Millimetres per pixel, for files that do not state it."
    ),
]


def find(
    inputs: Inputs,
    output: Output,
    modality: Annotated[ModalityName, typer.Option("--modality", "-m", help="The kind of scan.")],
    spacing: PixelSize = None,
    point: Annotated[
        str | None, typer.Option(metavar="[SLICE,]ROW,COLUMN", help="A click on the tumour.")
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(
            metavar="START...,STOP...",
            help="A box around the tumour: its first index on each axis, then one past its last.",
        ),
    ] = None,
    model: ModelFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find tumours; write mask and overlay, and a row of find.csv for each candidate.

    Masks in a manifest are taken as the truth, and the result is scored against them.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.finding import FindTask

    task = FindTask(
        modality,
        _absolute(model),
        _numbers("--spacing", spacing, (1, 2, 3)),
        _numbers("--point", point, (2, 3)),
        _numbers("--box", box, (4, 6)),
    )
    run_and_report(task, inputs, output, jobs, scheduler)


def evaluate(
    manifest: Manifest,
    method: Annotated[
        Literal[ModalityName, Method] | None,
        typer.Option("--method", "--modality", "-m", help="A modality of find, or a pipeline."),
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(
            help="Score the masks in this folder instead. They are named as the images are.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
    output: Output = Path("lesionkit-evaluate"),
    spacing: PixelSize = None,
    model: ModelFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a method against true masks: Dice, IoU and HD95, per case and per label.

    Intervals come from resampling patients. An empty or absent prediction counts as a miss.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.finding import EvaluateTask

    task = EvaluateTask(
        method, _absolute(predictions), _absolute(model), _numbers("--spacing", spacing, (1, 2, 3))
    )
    run_and_report(task, [manifest], output, jobs, scheduler)


def train_finder(
    manifest: Manifest,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file to write (.npz).", dir_okay=False)
    ],
    steps: Annotated[int, typer.Option(min=2, help="Batches of 16 slices.")] = TRAINING_STEPS,
    seed: Annotated[int, typer.Option(min=0, help="Fixes every random choice.")] = 0,
    credit: Annotated[str, typer.Option(help="The source of the data, kept in the file.")] = "",
) -> None:
    """Train the t1ce model of find on your own images and masks. It needs the torch extra."""
    from lesionkit.cli.console import progress_bars
    from lesionkit.cohort.cases import collect

    if output.suffix != ".npz":
        raise ValueError(f"--output must end in .npz, but is {output}")
    require("torch", "torch")  # names the extra if it is missing
    from lesionkit.cohort.examples import read_examples
    from lesionkit.learn.networks.finder.train import train

    output.parent.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        examples = read_examples(progress.track(collect([manifest]), description="reading"))
        bar = progress.add_task("training", total=steps)
        train(examples, steps, seed, credit, lambda: progress.advance(bar)).save(output)
    print(
        f"Trained on {len(examples)} slices. Use it with: lesionkit find -m t1ce --model {output}"
    )


def _absolute(path: Path | None) -> str | None:
    return None if path is None else str(path.absolute())


def _numbers(option: str, text: str | None, counts: tuple[int, ...]) -> tuple[float, ...] | None:
    if text is None:
        return None
    with contextlib.suppress(ValueError):
        numbers = tuple(float(part) for part in text.split(","))
        if len(numbers) in counts:
            return numbers
    raise ValueError(
        f"{option} must be {' or '.join(map(str, counts))} numbers separated by commas, "
        f"not {text!r}"
    )
