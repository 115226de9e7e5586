"""`write`: an array to a file of the format that its name gives."""

import importlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lesionkit.core.grid import Grid
from lesionkit.core.images import Image, OnGrid
from lesionkit.core.images.opening import opened
from lesionkit.core.types import ArrayLike
from lesionkit.io.arranging import for_a_file
from lesionkit.io.contours.kinds import SLICER_SUFFIX
from lesionkit.io.contours.segments import checked_names
from lesionkit.io.files import replacing
from lesionkit.io.formats import WRITTEN, module_for, suffix_of
from lesionkit.io.labels import labels_in
from lesionkit.io.reading import read

_SEG_SUFFIX = ".dcm"
_MOST_UNNAMED_LABELS = 255


def write(
    path: str | os.PathLike[str],
    array: ArrayLike,
    *,
    like: Image | str | os.PathLike[str] | None = None,
    names: Mapping[int, str] | None = None,
) -> None:
    """Writes an array in the format that the suffix names. ".dcm" gives a mask as a DICOM SEG.

    A format that cannot hold the values is refused, though JPEG is lossy by nature. A bool mask is
    stored as 0 and 255 in pictures, and as 0 and 1 elsewhere. The file appears whole or not at all.

    Args:
        array: An `Image` is written with its own spacing and place.
        like: The image, or its file, whose spacing and place to copy. Only a SEG copies more: it
            names the patient and study of a scan that was read from DICOM.
        names: The name of each label, for ".dcm" and ".seg.nrrd". By default, `array.names`.
    """
    path = Path(path)
    suffix, ending = suffix_of(path), path.name.lower()
    holds_names = ending.endswith((_SEG_SUFFIX, SLICER_SUFFIX))
    if suffix not in WRITTEN and not holds_names:
        suffixes = ", ".join([*WRITTEN, _SEG_SUFFIX])
        raise ValueError(f"cannot write {path}: its name must end in one of {suffixes}")
    if names and not holds_names:
        raise ValueError(f"cannot write {path}: only {_SEG_SUFFIX} and {SLICER_SUFFIX} hold names")
    scan = read(like) if isinstance(like, str | os.PathLike) else like
    image = for_a_file(array, scan)

    if holds_names:
        own = array.names if isinstance(array, OnGrid) else {}
        names = checked_names(own if names is None else names)
        _require_mask(image, opened(array).grid, names)
        if ending.endswith(_SEG_SUFFIX):
            _contours("seg_writing").write(path, image, scan, names)
        else:
            _contours("slicer").write(path, image, names)
    elif suffix:
        with replacing(path, suffix) as temporary:
            module_for(suffix).write(temporary, image)


def _require_mask(image: Image, given: Grid | None, names: Mapping[int, str]) -> None:
    """Each grey level of a scan would become a segment as large as the scan."""
    if not (given and given.holds_labels) and image.itemsize > 1:
        count = len(labels_in(image.array) - set(names))
        if count > _MOST_UNNAMED_LABELS:
            raise ValueError(
                f"the array has {count:,} values, so it looks like a scan, and this format holds "
                "a mask; if they are labels, name them with names="
            )


def _contours(module: str) -> Any:
    return importlib.import_module(f"lesionkit.io.contours.{module}")
