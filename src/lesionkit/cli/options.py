"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Inputs = Annotated[
    list[Path],
    typer.Argument(help="Image files, folders, or CSV manifests (image,mask,label,patient)."),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="The folder to write into.", file_okay=False)
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, help="Worker processes. [default: one per core]"),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on this Dask cluster, which must see the same files."
    ),
]

ModelName = Literal["texture", "resnet", "cnn"]
MODEL_FILE = "model.lkm"
