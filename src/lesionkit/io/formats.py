"""Which module reads and writes each kind of file. Each is imported on first use."""

import importlib
from pathlib import Path
from typing import Any

FORMATS = {
    **dict.fromkeys((".png", ".pgm", ".tif", ".tiff", ".jpg", ".jpeg"), "pictures"),
    **dict.fromkeys((".nii", ".nii.gz"), "nifti"),
    **dict.fromkeys((".nrrd", ".mha"), "itk"),
    ".mat": "matlab",
    ".npy": "npy",
}


def suffix_of(path: Path) -> str | None:
    """The suffix that names the file's format, in lower case. DICOM is known by content instead."""
    name = path.name.lower()
    return next((suffix for suffix in FORMATS if name.endswith(suffix)), None)


def module_for(suffix: str) -> Any:
    return importlib.import_module(f"lesionkit.io.{FORMATS[suffix]}")
