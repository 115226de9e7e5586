"""The DICOM files that a scan was read from, and the references of other files to them."""

from pathlib import Path
from typing import Any

from lesionkit.core.grid import Grid
from lesionkit.io import dicom
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import digest
from lesionkit.io.dicom.stacking import Arrangement


def source_of(scan: Grid) -> Arrangement:
    """Reads the scan's headers again. Raises unless they are still those that it was read from."""
    assert scan.dicom
    for file in scan.dicom.files:
        if not Path(file).is_file():
            raise FileNotFoundError(f"the scan was read from {file}, which is no longer there")
    source = dicom.arrangement_of(scan.dicom.files)
    headers = {frame.header: None for volume in source.volumes for frame in volume}
    if dicom.source_of(list(headers)).instances != scan.dicom.instances:
        raise ValueError("the scan's files have been replaced since it was read; read it again")
    return source


def known_source_of(scan: Grid | None) -> Arrangement | None:
    """For a reader, to which the scan's files are a help but no need."""
    try:
        return source_of(scan) if scan and scan.dicom else None
    except (FileNotFoundError, ValueError):
        return None


def instance_of(frame: Frame) -> str:
    return tags.code(frame.header, "SOPInstanceUID")


def digest_of(data: Any, keyword: str) -> str | None:
    uid = tags.code(data, keyword)
    return digest(uid) if uid else None


def text_of(data: Any, keyword: str) -> str:
    """In the file's character set. pydicom splits a name at any backslash in it."""
    value = data.get(keyword) or ""
    return (value if isinstance(value, str) else "\\".join(value)).strip()
