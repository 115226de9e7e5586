"""The command that trains a model for `find`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from lesionkit.cli.finding import Manifest
from lesionkit.cli.options import MaskName, Spacing, Volume, choices_of
from lesionkit.cli.parsing import Option
from lesionkit.core.extras import require

if TYPE_CHECKING:
    from lesionkit.learn.networks.checkpoints import History

TRAINING_STEPS = 6000


def train_finder(
    manifest: Manifest,
    output: Annotated[
        Path, Option("--output", "-o", help="The model file to write (.npz).", dir_okay=False)
    ],
    steps: Annotated[int, Option(min=2, help="Batches of 16 slices.")] = TRAINING_STEPS,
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
    """Train the t1ce model of find on your own images and masks. It needs the torch extra."""
    from lesionkit.cli.console import progress_bars
    from lesionkit.cohort.collecting import collect

    _require_room_for_a_model(output)
    require("lesionkit.learn.networks.training", "torch")  # names the extra if it is missing
    from lesionkit.cohort.examples import read_examples
    from lesionkit.learn.networks.devices import Device
    from lesionkit.learn.networks.finder.fitting import Run
    from lesionkit.learn.networks.finder.t1ce import train

    Device.choose(device, precision)  # refuses a bad one before the scans are read
    cases = collect([manifest], choices=choices_of(volume, spacing, mask_name))
    output.parent.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        examples = read_examples(progress.track(cases, description="reading"))
    run = Run(seed, device, precision, output.with_suffix(""))
    model, histories = train(examples, steps, run, credit)
    model.save(_vacated(output))
    for name, history in histories.items():
        _plot(history, output.with_name(f"{output.stem}-{name}.png"))
        if checkpoint := run.checkpoint_of(name):
            checkpoint.unlink()
    print(
        f"Trained on {len(examples)} slices. Use it with: lesionkit find -m t1ce --model {output}"
    )


def _require_room_for_a_model(output: Path) -> None:
    from lesionkit.finding.model import load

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
