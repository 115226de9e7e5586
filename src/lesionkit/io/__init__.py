"""Reading and writing image files. Each format's library is imported on first use."""

import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.types import Array, ArrayLike
from lesionkit.io.arranging import for_a_file
from lesionkit.io.files import Request, UnreadableFileError, is_dicom, replacing

__all__ = ["UnreadableFileError", "read", "read_mask", "write"]

_FORMATS = {
    **dict.fromkeys((".png", ".pgm", ".tif", ".tiff", ".jpg", ".jpeg"), "pictures"),
    **dict.fromkeys((".nii", ".nii.gz"), "nifti"),
    **dict.fromkeys((".nrrd", ".mha"), "itk"),
    ".mat": "matlab",
    ".npy": "npy",
}


def suffix_of(path: Path) -> str | None:
    """The suffix that names the file's format, in lower case. DICOM is known by content instead."""
    name = path.name.lower()
    return next((suffix for suffix in _FORMATS if name.endswith(suffix)), None)


def read(
    path: str | os.PathLike[str], *, series: str | None = None, variable: str | None = None
) -> Image:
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
    return _read(Request(Path(path), series, variable, wants_mask=False))


def read_mask(
    path: str | os.PathLike[str], *, series: str | None = None, variable: str | None = None
) -> Image:
    """Reads a mask or label image as `read` does, with its labels as integers.

    A Figshare MAT file gives its tumour mask. Labels that storage has scaled slightly off an
    integer are rounded. A colour picture is accepted if it is grey or has one colour besides black.
    A PNG with a palette of colours gives its indices, and a JPEG is cut at half its highest level.
    """
    image = _read(Request(Path(path), series, variable, wants_mask=True))
    try:
        labels = _as_labels(_without_color(image.array) if image.color else image.array)
    except ValueError as error:
        raise UnreadableFileError(f"cannot read {path} as a mask: {error}") from None
    grid = grid_of(Image(labels, image.spacing, image.geometry, color=False))
    assert grid
    return placed(labels, grid._replace(holds_labels=True))


def write(
    path: str | os.PathLike[str],
    array: ArrayLike,
    *,
    like: Image | str | os.PathLike[str] | None = None,
) -> None:
    """Writes an array in the format that the suffix names: any of `read` except DICOM.

    A format that cannot hold the values is refused, though JPEG is lossy by nature. A bool mask is
    stored as 0 and 255 in pictures, and as 0 and 1 elsewhere. The file appears whole or not at all.

    Args:
        array: An `Image` is written with its own spacing and place.
        like: The image, or its file, whose spacing and place to copy. Nothing else is copied.
    """
    path = Path(path)
    suffix = suffix_of(path)
    if suffix is None:
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(_FORMATS)}")
    image = for_a_file(array, read(like) if isinstance(like, str | os.PathLike) else like)
    with replacing(path, suffix) as temporary:
        _format(_FORMATS[suffix]).write(temporary, image)


def _format(name: str) -> Any:
    return importlib.import_module(f"lesionkit.io.{name}")


def _read(request: Request) -> Image:
    path = request.path
    path.stat()
    suffix = None if path.is_dir() else suffix_of(path)
    try:
        if suffix is None and not path.is_dir() and not is_dicom(path):
            raise ValueError(f"it is not DICOM, and does not end in any of {', '.join(_FORMATS)}")
        image = _format(_FORMATS[suffix] if suffix else "dicom").read(request)
        dtypes.require_real("the image", image.dtype)
        if 0 in image.shape:
            raise ValueError(f"its array has shape {image.shape}, which is no image")
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        unreadable = UnreadableFileError(f"cannot read {path}: {error}")
        for note in getattr(error, "__notes__", ()):
            unreadable.add_note(note)
        raise unreadable from error
    return image


def _without_color(picture: Array) -> Array:
    rgb = picture[..., :3]
    brightest = rgb.max(axis=-1)
    lit = rgb[brightest > 0]
    if not ((rgb.min(axis=-1) == brightest).all() or (lit == lit[0]).all()):
        raise ValueError("it has several colours; save the labels as grey levels")
    if picture.shape[-1] == 4 and picture[..., 3].any():
        painted = picture[..., 3] > 0  # on a transparent ground, the paint may be black
        return brightest * painted if painted.all() or brightest[painted].any() else painted
    return brightest


def _as_labels(values: Array) -> Array:
    if values.dtype.kind == "f":
        rounded = np.rint(values)
        if not np.isfinite(values).all() or (np.abs(values - rounded) > 0.01).any():
            raise ValueError("its values are not whole numbers; threshold it first")
        values = rounded
    low, high = int(values.min()), int(values.max())
    for dtype in (np.uint8, np.uint16, np.int32):
        if dtypes.holds(np.dtype(dtype), low, high):
            return values.astype(dtype, copy=False)
    raise ValueError(f"its labels run from {low} to {high}, which is beyond 32 bits")
