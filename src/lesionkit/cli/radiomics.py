"""`lesionkit radiomics`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from lesionkit.cli.options import (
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
from lesionkit.cli.parsing import Option
from lesionkit.core import checks as check

if TYPE_CHECKING:
    from lesionkit.cohort.tasks.radiomics import Labels


def radiomics(
    inputs: Inputs,
    output: Output,
    mask: Annotated[
        Path | None,
        Option(help="The region for images that have no mask in a manifest.", exists=True),
    ] = None,
    per_label: Annotated[
        bool, Option("--per-label", help="A row for each label or segment of the mask.")
    ] = False,
    settings: Annotated[
        Path | None,
        Option(
            "--settings",
            "--config",
            help="A TOML file whose keys are the options of lesionkit.radiomics. The options "
            "below override it.",
            exists=True,
            dir_okay=False,
        ),
    ] = None,
    preset: Annotated[
        Literal["ibsi", "pyradiomics"] | None,
        Option(help="Whose features, names and defaults. [default: ibsi]"),
    ] = None,
    families: Annotated[
        str | None,
        Option(
            help="Of morphology, statistics, histogram, ivh, glcm, glrlm, glszm, gldzm, ngtdm and "
            "ngldm, separated by commas; or texture, default or all."
        ),
    ] = None,
    levels: Annotated[int | None, Option(help="The number of bins. [default: 32]")] = None,
    bin_width: Annotated[
        float | None, Option(help="Bins of this width instead of --levels.")
    ] = None,
    resample: Annotated[
        str | None,
        Option(metavar="MM[,MM...]", help="A new spacing: one number, or [SLICE,]ROW,COLUMN."),
    ] = None,
    value_range: Annotated[
        str | None,
        Option(
            metavar="LOW,HIGH",
            help="Voxels beyond it count only for the shape. An end may be left empty.",
        ),
    ] = None,
    outliers: Annotated[
        float | None,
        Option(help="The same for voxels more than this many deviations from the mean."),
    ] = None,
    normalize: Annotated[
        Literal["zscore", "percentile"] | None, Option(help="Normalise each scan first.")
    ] = None,
    filters: Annotated[
        list[str] | None,
        Option(
            "--filter",
            metavar="KIND[:VALUE]",
            help="Add the features of a filtered image: log:SIGMA_MM, mean:SIZE or "
            "wavelet[:NAME]. It may be repeated, and log:1,2,3 gives three.",
        ),
    ] = None,
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the IBSI's radiomics of each image, inside its mask, to radiomics.csv.

    radiomics.json records the methods for a paper, and radiomics.toml repeats the run's settings.
    """
    from lesionkit.biomarkers.settings import checked_settings
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.tasks import radiomics_file
    from lesionkit.cohort.tasks.radiomics import RadiomicsTask

    options = {
        "preset": preset,
        "families": None if families is None else families.split(","),
        "levels": levels,
        "bin_width": bin_width,
        "resample": numbers_in("--resample", resample, (1, 2, 3)),
        "value_range": None if value_range is None else _range_in(value_range),
        "outliers": outliers,
        "normalize": normalize,
        "filters": filters and [entry for text in filters for entry in _filters_in(text)],
    }
    given = {name: value for name, value in options.items() if value is not None}
    in_file = {} if settings is None else radiomics_file.read(settings)
    if given.keys() & {"levels", "bin_width"}:  # either overrides the file's way of binning
        in_file |= {"levels": None, "bin_width": None}
    try:
        labels, name_in_file = _regions_in(in_file.pop("label", None))
        spacing_in_file = _spacing_in(in_file.pop("spacing", None))
        checked = checked_settings(**in_file | given)
    except (TypeError, ValueError) as error:
        source = f"{settings}, with the options: " if given else f"{settings}: "
        raise ValueError(f"{source}{error}" if settings else str(error)) from None

    if per_label or mask_name:
        labels, name_in_file = "all" if per_label else None, None
    choices = choices_of(volume, spacing or spacing_in_file, mask_name or name_in_file, mask)
    run_and_report(RadiomicsTask(checked, labels), inputs, output, jobs, scheduler, choices)


def _range_in(text: str) -> list[float | None]:
    with contextlib.suppress(ValueError):
        low, high = (float(end) if end.strip() else None for end in text.split(","))
        return [low, high]
    raise ValueError(f"--value-range must be LOW,HIGH, such as '-1000,400' or '3,', not {text!r}")


def _filters_in(text: str) -> list[Any]:
    from lesionkit.ops.filter_pairs import WAVELETS

    kind, _, values = text.partition(":")
    if not (kind in ("log", "mean") and values) and kind != "wavelet" and text not in WAVELETS:
        raise ValueError(
            f"--filter must be log:SIGMA_MM, mean:SIZE or wavelet[:NAME], as in log:2, not {text!r}"
        )
    return [(kind, _number_or_name(v)) for v in values.split(",")] if values else [kind]


def _number_or_name(text: str) -> float | str:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return text.strip()


def _regions_in(label: Any) -> tuple["Labels", str | None]:
    """The labels that each get a row; or else the one label or segment that --mask-name takes."""
    from lesionkit.biomarkers.boxes import checked_label

    if label is None or label == "all":
        return label, None
    if check.is_scalar(label):
        return None, label if isinstance(label, str) else str(checked_label("label", label))
    if not label:
        raise ValueError("label is an empty list; list at least one, or omit it")
    return tuple(sorted({checked_label("each label of a list", each) for each in label})), None


def _spacing_in(spacing: Any) -> str | None:
    """As --spacing takes it."""
    if spacing is None:
        return None
    steps = [spacing] if check.is_scalar(spacing) else spacing
    if not 1 <= len(steps) <= 3:
        raise ValueError(f"spacing must be one number in mm, or one per axis, not {spacing!r}")
    return ",".join(repr(check.positive("spacing", step)) for step in steps)
