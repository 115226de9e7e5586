"""DICOM files and series, through SimpleITK, which applies the rescale tags and MONOCHROME1."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.io import itk
from lesionkit.io.files import Request, is_dicom, require_size

_NUMBER = re.compile(r"\d+")
_SERIES = "0020|000e"
_POSITION = "0020|0032"
_PHOTOMETRIC = "0028|0004"
_BITS = "0028|0100"
_COMPRESSED_SYNTAXES = (b"1.2.840.10008.1.2.4.", b"1.2.840.10008.1.2.5", b"1.2.840.10008.1.2.1.99")
_SPACING_TAGS = ("0028|0030", "0018|1164", "0018|2010")
#: Positions are stored as rounded text, so steps may differ by this share of a step.
_STEP_TOLERANCE = 0.05
#: These hold no slice of a scan: DICOMDIR, radiotherapy objects, presentation states and reports.
_OTHER_CLASSES = (
    b"1.2.840.10008.1.3.10",
    b"1.2.840.10008.5.1.4.1.1.481.3",
    b"1.2.840.10008.5.1.4.1.1.481.5",
    b"1.2.840.10008.5.1.4.1.1.11.",
    b"1.2.840.10008.5.1.4.1.1.88.",
)


def read(request: Request) -> Image:
    if not request.path.is_dir():
        if _meta_has(request.path, _OTHER_CLASSES):
            raise ValueError(
                "it holds no image, but a report, an index or contours; convert an RTSTRUCT to a "
                "mask image first"
            )
        return _load(itk.open_header(request.path, "GDCMImageIO"))
    found = series_in(request.path)
    if not found:
        raise ValueError("the folder holds no DICOM images")
    if request.series not in found and (request.series or len(found) > 1):
        error = ValueError(
            f"the folder holds {len(found)} series; give each a folder of its own, "
            "or in Python choose one with series="
        )
        # As a note, the identifiers reach a traceback but no table or report.
        error.add_note("\n".join(f"  {uid}: {len(files)} files" for uid, files in found.items()))
        raise error
    files = found[request.series or next(iter(found))]
    readers = [itk.open_header(file, "GDCMImageIO") for file in files]
    return _load(readers[0]) if len(readers) == 1 else _load_series(readers)


def series_in(folder: Path) -> dict[str, list[Path]]:
    """The image files of each series. A damaged one is an error, as it may be a slice of any."""
    found: dict[str, list[Path]] = {}
    files = sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith("."))
    dicom = list(filter(is_dicom, files))
    patterns = {_NUMBER.sub("0", file.name) for file in dicom}
    for file in sorted({*files} - {*dicom}):
        if _NUMBER.sub("0", file.name) in patterns:
            raise ValueError(f"{file.name} is named like a slice, but is empty or damaged")
    for file in dicom:
        if _meta_has(file, _OTHER_CLASSES):
            continue
        try:
            reader = itk.open_header(file, "GDCMImageIO")
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}") from error
        found.setdefault(_tag(reader, _SERIES), []).append(file)
    return found


def is_slice(file: Path) -> bool:
    """False for a projection such as a mammogram, and for a file that holds a whole volume."""
    return _is_slice(itk.open_header(file, "GDCMImageIO"))


def _is_slice(reader: Any) -> bool:
    return reader.GetSize()[2] == 1 and bool(_tag(reader, _POSITION))


def _tag(reader: Any, key: str) -> str:
    return reader.GetMetaData(key).strip(" \0") if reader.HasMetaDataKey(key) else ""


def _meta_has(file: Path, uids: tuple[bytes, ...]) -> bool:
    """ITK does not show the group of tags at the start of a file, which says what kind it is."""
    with file.open("rb") as stream:
        start = stream.read(400)
    return any(uid in start for uid in uids)


def _load(reader: Any) -> Image:
    file = Path(reader.GetFileName())
    if not _meta_has(file, _COMPRESSED_SYNTAXES):  # ITK would pad missing pixels with zeros
        require_size(
            reader.GetSize()[::-1], int(_tag(reader, _BITS) or 8) // 8, file.stat().st_size
        )
    image = itk.load(reader)
    inverted = _tag(reader, _PHOTOMETRIC) == "MONOCHROME1"
    if set(reader.GetSpacing()) == {1.0} and not any(_tag(reader, key) for key in _SPACING_TAGS):
        # That is ITK's stand-in for "unknown".
        return Image(image.array, color=image.color, inverted=inverted)
    return Image(image, inverted=inverted)


def _load_series(readers: list[Any]) -> Image:
    first = readers[0]
    for reader in readers:
        name = Path(reader.GetFileName()).name
        if not _is_slice(reader):
            raise ValueError(f"{name} is not a slice with a position; read the files one by one")
        if reader.GetSize() != first.GetSize() or not np.allclose(
            _plane(reader), _plane(first), atol=1e-3
        ):
            raise ValueError(
                f"{name} differs from the other slices in size, spacing or orientation"
            )
    require_size((len(readers), first.GetSize()[1], first.GetSize()[0]))

    normal = np.cross(*_plane(first).T)
    readers.sort(key=lambda reader: float(np.dot(reader.GetOrigin(), normal)))
    positions = np.array([reader.GetOrigin() for reader in readers])
    _require_even(np.diff(positions, axis=0))
    step = (positions[-1] - positions[0]) / (len(readers) - 1)
    geometry = Geometry.from_steps(positions[0], np.column_stack([_plane(first), step]))

    slices = [_load(reader) for reader in readers]
    array = np.stack([piece.array for piece in slices])  # rescale tags may give each its own dtype
    return Image(
        array, None, geometry if slices[0].spacing else None, slices[0].color, slices[0].inverted
    )


def _plane(reader: Any) -> Any:
    """The moves from a pixel to the next along a row and down a column, as columns."""
    return (np.reshape(reader.GetDirection(), (3, 3)) * reader.GetSpacing())[:, :2]


def _require_even(steps: Any) -> None:
    lengths = np.linalg.norm(steps, axis=1)
    if lengths.min() < 1e-3:
        raise ValueError(
            "several slices share a position, as with repeated files, echoes or time points; "
            "put each volume in a folder of its own"
        )
    usual = steps[np.argsort(lengths)[(len(steps) - 1) // 2]]
    errors = np.linalg.norm(steps - usual, axis=1)
    if errors.max() > _STEP_TOLERANCE * np.linalg.norm(usual):
        worst = int(errors.argmax())
        raise ValueError(
            f"slices are missing or unevenly spaced: the step after slice {worst + 1} is "
            f"{lengths[worst]:.4g} mm, where others are {np.linalg.norm(usual):.4g} mm"
        )
