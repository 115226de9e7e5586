"""The options that several commands share."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from lesionkit.cli.parsing import Argument, Option
from lesionkit.core import checks as check

if TYPE_CHECKING:
    from lesionkit.cohort.cases import Choices, MaskUse

Inputs = Annotated[
    list[Path],
    Argument(help="Image files, folders, or CSV manifests (image,mask,label,patient)."),
]
Output = Annotated[
    Path, Option("--output", "-o", help="The folder to write into.", file_okay=False)
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, help="Worker processes. [default: one per core]"),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask cluster, which must see the same files."),
]
Volume = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="The echo, time point or sequence of a scan that holds several, counted from 0.",
    ),
]
Spacing = Annotated[
    str | None,
    Option(
        metavar="MM[,MM...]",
        help="Millimetres between voxels, in place of what the files state: one number, or "
        "[SLICE,]ROW,COLUMN.",
    ),
]
MaskName = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The segment to take from an RTSTRUCT, DICOM SEG or .seg.nrrd mask."
    ),
]
Format = Annotated[
    Literal["auto", "dicom-seg"],
    Option(
        "--format",
        help="Of the masks. auto is NIfTI or PNG. dicom-seg needs DICOM scans, and its files name "
        "the patient and the study.",
    ),
]

ModelName = Literal["texture", "resnet", "cnn"]
MODEL_FILE = "model.lkm"


def choices_of(
    volume: int | None,
    spacing: str | None,
    mask_name: str | None,
    mask: Path | None = None,
    *,
    masks: "MaskUse" = "measured",
    takes_modality: bool = False,
) -> "Choices":
    """Refuses a bad option once, not for each file."""
    from lesionkit.cohort.cases import Choices

    steps = numbers_in("--spacing", spacing, (1, 2, 3))
    for step in steps or ():
        check.positive("--spacing", step)
    return Choices(volume, steps, mask_name or None, mask, masks, takes_modality, _tell)


def _tell(line: str) -> None:
    from lesionkit.cli.console import printable

    print(printable(line), file=sys.stderr)


def numbers_in(option: str, text: str | None, counts: tuple[int, ...]) -> tuple[float, ...] | None:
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
