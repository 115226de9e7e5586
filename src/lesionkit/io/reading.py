"""`read`: from a path to an image, or to an error that names the cause."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from lesionkit.core import dtypes
from lesionkit.core.images import Image
from lesionkit.io.files import Request, UnreadableFileError, is_dicom
from lesionkit.io.formats import FORMATS, module_for, suffix_of

PathLike: TypeAlias = str | os.PathLike[str]


def read(path: PathLike, *, series: str | None = None, variable: str | None = None) -> Image:
    """Reads an image with its true values, in (slice, row, column) order as stored.

    It takes DICOM files and series folders, NIfTI, NRRD, MHA, MAT, NPY, PNG, PGM, TIFF and JPEG.
    Colour comes as (row, column, RGB), and a volume of one slice as a 2-D image.

    Args:
        series: The SeriesInstanceUID to read, if a folder holds several.
        variable: The array to read, such as "scan.t1", if a MAT file holds several.

    Raises:
        FileNotFoundError: There is no such file.
        UnreadableFileError: It is damaged, ambiguous or too large. This is a `ValueError`.
    """
    return image_in(Request(Path(path), series, variable, wants_mask=False))


def image_in(request: Request) -> Image:
    path = request.path
    path.stat()
    suffix = None if path.is_dir() else suffix_of(path)
    with blaming(path):
        if suffix is None and not path.is_dir() and not is_dicom(path):
            raise ValueError(f"it is not DICOM, and does not end in any of {', '.join(FORMATS)}")
        module = module_for(suffix) if suffix else importlib.import_module("lesionkit.io.dicom")
        image = module.read(request)
        dtypes.require_real("the image", image.dtype)
        if 0 in image.shape:
            raise ValueError(f"its array has shape {image.shape}, which is no image")
    return image


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns what goes wrong in reading into an `UnreadableFileError` that names the file."""
    try:
        yield
    except (ImportError, MemoryError, PermissionError, UnreadableFileError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        unreadable = UnreadableFileError(f"cannot read {path}: {error}")
        for note in getattr(error, "__notes__", ()):
            unreadable.add_note(note)
        raise unreadable from error
