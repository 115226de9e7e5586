"""`read`: from a path to an image, or to an error that names the cause."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from lesionkit.core import dtypes
from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.io import contours
from lesionkit.io.files import Request, UnreadableFileError, has_dicom_magic, is_dicom
from lesionkit.io.formats import FORMATS, module_for, suffix_of

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    path: PathLike | Sequence[PathLike],
    *,
    series: str | int | None = None,
    variable: str | None = None,
) -> Image:
    """Reads an image with its true values, in (slice, row, column) order as stored.

    It takes DICOM, NIfTI, Analyze, MGH, MINC, NRRD, MetaImage, MAT, NPY, TIFF and pictures.
    A file of segments gives what `read_mask` does, but a fractional SEG gives its fractions.

    Args:
        path: A file, a folder of DICOM files, or a list of them.
        series: The one to read if there are several: its number, description or UID.
        variable: The array to read, such as "scan.t1", if a MAT file holds several.

    Returns:
        An `Image` with the spacing and geometry that the file states. Echoes, time points and
        sequences come as a leading axis, colour as (row, column, RGB), and one slice as 2-D.

    Raises:
        FileNotFoundError: There is no such file.
        UnreadableFileError: It is damaged, ambiguous or too large. This is a `ValueError`.
    """
    if isinstance(path, str | os.PathLike):
        return image_in(Request(Path(path), series, variable, wants_mask=False))
    files = sorted({Path(file) for file in path})
    if not files:
        raise ValueError("path is an empty list; give at least one DICOM file")
    for file in files:
        file.stat()
    with blaming(files[0] if len(files) == 1 else files[0].parent):
        return _dicom().read_files(files, series)


def list_series(folder: PathLike) -> list[Any]:
    """The DICOM scans in a folder and in all those below it. No pixels are read.

    Returns:
        An entry for each scan, with its `files`, `uid`, `number`, `description`, `modality` and
        `is_localizer`. `read(entry.files)` reads it.
    """
    folder = Path(folder)
    folder.stat()
    with blaming(folder):
        if not folder.is_dir():
            raise ValueError("it is not a folder")
        return _dicom().scans_below(folder)


def image_in(request: Request) -> Image:
    path = request.path
    path.stat()
    with blaming(path):
        if contours.holds_segments(path):
            return contours.read(path)
        image = _reader_of(path).read(request)
        dtypes.require_real("the image", image.dtype)
        if 0 in image.shape:
            raise ValueError(f"its array has shape {image.shape}, which is no image")
    return image


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns what goes wrong in reading into an `UnreadableFileError` that names the file."""
    try:
        yield
    except (ImportError, MemoryError, PermissionError, UnreadableFileError, Warning):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        unreadable = UnreadableFileError(f"cannot read {path}: {error}")
        for note in getattr(error, "__notes__", ()):
            unreadable.add_note(note)
        raise unreadable from error


def _reader_of(path: Path) -> Any:
    if path.is_dir():
        return _dicom()
    if not path.is_file():
        raise ValueError("it is neither a file nor a folder")
    suffix = suffix_of(path)
    if (suffix is None and is_dicom(path)) or (suffix == ".img" and has_dicom_magic(path)):
        return _dicom()
    if suffix is None and path.name.lower().endswith((".img", ".img.gz")):
        raise ValueError("it is not DICOM, and has no .hdr file beside it")
    if suffix is None:
        raise ValueError(f"it is not DICOM, and does not end in any of {', '.join(FORMATS)}")
    return module_for(suffix)


def _dicom() -> Any:
    return require("lesionkit.io.dicom", "io")
