"""The command that trains a model for `find`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from lesionkit.cli.console import print_table, printable, progress_bars
from lesionkit.cli.finding import Manifest
from lesionkit.cli.options import MaskName, Spacing, Volume, choices_of
from lesionkit.cli.parsing import Option
from lesionkit.core.extras import require
from lesionkit.finding.model import Model, Segmenter, load
from lesionkit.finding.network import SIDE_MULTIPLE
from lesionkit.finding.purpose import LARGEST_SIZE, UNNAMED, Purpose

if TYPE_CHECKING:
    from lesionkit.cohort.cases import Case
    from lesionkit.cohort.labelling import Labelling
    from lesionkit.learn.networks.checkpoints import History

TRAINING_STEPS = 6000

_NO_PATIENTS = (
    "warning: rows without a patient are split one by one. If a patient has several, the scores "
    "will be too high: add a patient column"
)


def train_finder(
    manifest: Manifest,
    output: Annotated[
        Path, Option("--output", "-o", help="The model file to write (.npz).", dir_okay=False)
    ],
    sequences: Annotated[
        str,
        Option(
            metavar="NAME[,NAME...]",
            help="The manifest's columns that are the channels. The first may be any name for "
            "the column image.",
        ),
    ] = UNNAMED,
    labels: Annotated[
        str | None,
        Option(
            metavar="MARK[=NAME],...",
            help="The labels or segments to learn, as in 1=core,4=core,2=oedema or GTV,Liver. "
            "all=NAME joins every label. [default: each label of the masks]",
        ),
    ] = None,
    architecture: Annotated[
        Literal["unet", "segnet", "t1ce"],
        Option(help="t1ce is the pair of networks that ships, for heads alone."),
    ] = "unet",
    dimensions: Annotated[
        int, Option(min=2, max=3, help="2 takes a volume slice by slice, and 3 as a whole.")
    ] = 2,
    size: Annotated[
        int | None,
        Option(
            min=SIDE_MULTIPLE,
            max=LARGEST_SIZE,
            help="The most cells along a usual scan's longest side. [default: 256; 128 in 3-D]",
        ),
    ] = None,
    normalization: Annotated[
        Literal["scan", "fixed"],
        Option(help="Grey levels by each scan's own spread, or fixed, for units such as CT's."),
    ] = "scan",
    mirror: Annotated[
        bool, Option(help="Train on mirror images too. Not if labels tell left from right.")
    ] = True,
    test_fraction: Annotated[
        float, Option(min=0, max=0.9, help="The share of patients to hold out and score.")
    ] = 0.2,
    steps: Annotated[
        int, Option(min=2, help="Batches of 16 windows of slices, or 4 of volumes.")
    ] = TRAINING_STEPS,
    seed: Annotated[int, Option(min=0, max=2**32, help="Fixes every random choice.")] = 0,
    credit: Annotated[str, Option(help="The source of the data, kept in the file.")] = "",
    device: Annotated[str, Option(help="auto, cpu, cuda, or cuda:N.")] = "auto",
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"],
        Option(help="Of training. auto is bfloat16 where the hardware has it."),
    ] = "auto",
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
) -> None:
    """Train a model for find on your own scans and masks, of any organ and modality.

    It needs the torch extra. If it is stopped, the same command goes on.
    """
    from lesionkit.cohort.collecting import collect
    from lesionkit.cohort.labelling import Labelling

    _require_room_for_a_model(output)
    names, chosen = _names_in(sequences), None if labels is None else Labelling.parsed(labels)
    require("lesionkit.learn.networks.training", "torch")  # names the extra if it is missing
    from lesionkit.cohort import examples
    from lesionkit.learn.networks.devices import Device
    from lesionkit.learn.networks.finder import segmenter, t1ce
    from lesionkit.learn.networks.finder.fitting import Run
    from lesionkit.learn.networks.finder.survey import Wishes

    Device.choose(device, precision)  # refuses a bad one before the scans are read
    wishes = Wishes(names, "unet", dimensions, size, normalization, mirror)
    if architecture == "t1ce" and (chosen or wishes != Wishes()):
        raise ValueError(
            "--architecture t1ce takes none of --sequences, --labels, --dimensions, --size, "
            "--normalization and --no-mirror; leave them out, or choose unet"
        )
    choices = replace(choices_of(volume, spacing, mask_name), sequences=names)
    training, held_out = examples.split(collect([manifest], choices=choices), test_fraction, seed)
    if held_out and not all(case.patient for case in training + held_out):
        print(_NO_PATIENTS, file=sys.stderr)
    output.parent.mkdir(parents=True, exist_ok=True)
    run = Run(seed, device, precision, output.with_suffix(""))

    model: Model | Segmenter
    if architecture == "t1ce":
        shown, watched = (examples.read_examples(_tracked(part)) for part in (training, held_out))
        model, histories = t1ce.train(shown, steps, run, credit, watched)
        labelling = Labelling.of_values({1})
    else:
        wishes = replace(wishes, architecture=architecture)
        purpose = examples.read_purpose(_tracked(training, "surveying"), wishes, chosen)
        _describe(purpose)
        scans, others = (
            examples.read_prepared(_tracked(part), wishes, purpose) for part in (training, held_out)
        )
        model, histories = segmenter.train(scans, purpose, wishes, steps, run, credit, others)
        labelling = Labelling(purpose.labels, purpose.marks)

    model.save(_vacated(output))
    for name, history in histories.items():
        _plot(history, output.with_name(f"{output.stem}-{name}.png"))
        if checkpoint := run.checkpoint_of(name):
            checkpoint.unlink()
    _report(output, training, held_out, names, labelling)


def _names_in(sequences: str) -> tuple[str, ...]:
    names = tuple(name.strip().lower() for name in sequences.split(","))
    if not all(names) or len(set(names)) < len(names) or UNNAMED in names[1:] or "mask" in names:
        raise ValueError(
            f"--sequences must list different columns of scans, as in flair,t1ce, not {sequences!r}"
        )
    return names


def _tracked(cases: Sequence["Case"], doing: str = "reading") -> Iterator["Case"]:
    with progress_bars() as progress:
        yield from progress.track(cases, description=doing)


def _describe(purpose: Purpose) -> None:
    grid = f"with each scan resized to {purpose.size} cells, since not all state a spacing"
    if purpose.spacing:
        grid = f"on cells of {' x '.join(f'{step:.3g}' for step in purpose.spacing)} mm"
    labels, sequences = ", ".join(purpose.labels.values()), ", ".join(purpose.sequences)
    print(
        printable(f"Learning {labels} from {sequences}, in {purpose.axes}-D, {grid}."), flush=True
    )


def _report(
    model: Path,
    training: list["Case"],
    held_out: list["Case"],
    sequences: tuple[str, ...],
    labelling: "Labelling",
) -> None:
    from lesionkit.cohort import examples
    from lesionkit.cohort.cases import counted
    from lesionkit.cohort.scoring import DICE_OF_A_LABEL
    from lesionkit.cohort.table import write_csv

    scores = examples.score(_tracked(held_out, "scoring"), model, sequences, labelling)
    rows = [{"image": c.title, "patient": c.patient, "part": "train"} for c in training] + [
        {"image": case.title, "patient": case.patient, "part": "test"}
        | {DICE_OF_A_LABEL + name: value for name, value in dice.items()}
        for case, dice in zip(held_out, scores, strict=True)
    ]
    table = _vacated(model.with_name(f"{model.stem}-split.csv"))
    write_csv(table, rows)
    print_table(examples.summarize(held_out, scores))
    scored = f"scored on {len(held_out)} more" if held_out else "with none held out to score"
    print(f"Trained on {counted(len(training), 'case')}, {scored}. See {table}")
    print(f"Use it with: lesionkit find --model {model}")


def _require_room_for_a_model(output: Path) -> None:
    if output.suffix != ".npz":
        raise ValueError(f"--output must end in .npz, but is {output}")
    try:
        if output.exists():
            load(output)
    except ValueError:
        raise ValueError(f"{output} is there, and is no model; move it, or change -o") from None


def _vacated(path: Path) -> Path:
    """The path, once any file that was there has another name."""
    from lesionkit.cohort.store.files import OutputFolder

    if path.exists():
        earlier = OutputFolder(path.parent).move(path.name, f"{path.stem}-earlier{path.suffix}")
        print(f"The earlier {path.name} is now {path.with_name(earlier)}.")
    return path


def _plot(history: "History", path: Path) -> None:
    from lesionkit.learn.plots import history_figure

    history_figure(history).savefig(_vacated(path))
