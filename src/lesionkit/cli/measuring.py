"""`lesionkit features`."""

from pathlib import Path
from typing import Annotated

from lesionkit.cli.options import (
    Inputs,
    Jobs,
    MaskName,
    Output,
    Scheduler,
    Spacing,
    Volume,
    choices_of,
)
from lesionkit.cli.parsing import Option
from lesionkit.ops.texture.options import MAX_LEVELS, Binning, feature_names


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
