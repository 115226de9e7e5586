"""`lesionkit segment`."""

from typing import Annotated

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
from lesionkit.cli.parsing import Option
from lesionkit.ops.clustering import MAX_CLASSES
from lesionkit.pipelines import Method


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
