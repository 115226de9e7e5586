"""The commands and their options. Each imports what it needs, so that --help answers at once."""

from pathlib import Path
from typing import Annotated

from lesionkit.cli import finding, learning
from lesionkit.cli.benchmark import bench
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
)
from lesionkit.cli.parsing import Commands, Option
from lesionkit.core import runtime
from lesionkit.ops.clustering import MAX_CLASSES
from lesionkit.ops.texture.options import MAX_LEVELS, Binning, feature_names
from lesionkit.pipelines import Method


def demo(output: Output = Path("lesionkit-demo")) -> None:
    """Segment a generated head, write a picture and print timings."""
    from lesionkit.cli.demo import run_demo

    run_demo(output)


def segment(
    inputs: Inputs,
    output: Output,
    method: Annotated[Method, Option("--method", "-m", help="The published pipeline.")] = "kmeans",
    k: Annotated[int, Option("--k", "-k", min=2, max=MAX_CLASSES, help="Classes.")] = 3,
    mask_format: Format = "auto",
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Split images into intensity classes; write labels, mask and overlay.

    The mask is the brightest class, which need not be a tumour. Masks in a manifest, or beside
    their scans, are taken as the truth, and the result is scored against them.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.classical import SegmentTask

    choices = choices_of(volume, spacing, mask_name, masks="scored")
    run_and_report(SegmentTask(method, k), inputs, output, jobs, scheduler, choices, mask_format)


def features(
    inputs: Inputs,
    output: Output,
    mask: Annotated[
        Path | None,
        Option(help="The region for images that have no mask in a manifest.", exists=True),
    ] = None,
    levels: Annotated[
        int | None, Option(min=1, max=MAX_LEVELS, help="Grey levels. [default: 32]")
    ] = None,
    bin_width: Annotated[
        float | None, Option(help="Bins of this width instead of --levels.")
    ] = None,
    names: Annotated[str, Option("--features", help="GLCM features, separated by commas.")] = "all",
    wavelet: Annotated[bool, Option(help="Add the 48 wavelet features.")] = True,
    per_label: Annotated[
        bool, Option("--per-label", help="A row for each label or segment of the mask.")
    ] = False,
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the texture features of each image, inside its mask, to features.csv."""
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks.classical import FeaturesTask

    if levels and bin_width:
        raise ValueError("give --levels or --bin-width, not both")
    levels = levels or 32
    Binning(levels, None, bin_width)  # refuses a bad width once, not for each file
    asked = "all" if names == "all" else [name.strip() for name in names.split(",")]
    chosen, _ = feature_names(asked)
    task = FeaturesTask(levels, bin_width, tuple(chosen), wavelet, per_label)
    choices = choices_of(volume, spacing, mask_name, mask)
    run_and_report(task, inputs, output, jobs, scheduler, choices)


def info() -> None:
    """Show the version and the state of each backend."""
    runtime.show_config()


app = Commands(
    "Classical tumour segmentation and texture analysis. For research, not diagnosis.",
    demo,
    segment,
    finding.find,
    finding.evaluate,
    finding.train_finder,
    features,
    learning.train,
    learning.predict,
    bench,
    info,
)
