"""Which files hold segments. Folder searches ask this of every file, so no header is parsed."""

import importlib
import re
from pathlib import Path

SLICER_SUFFIX = ".seg.nrrd"

_MODULES = {b"66.4": "seg", b"66.7": "seg", b"481.3": "rtstruct"}
#: MediaStorageSOPClassUID or SOPClassUID, four bytes for its length, and a class of stored object.
_SOP_CLASS = re.compile(
    rb"(?:\x02\x00\x02\x00|\x08\x00\x16\x00)....1\.2\.840\.10008\.5\.1\.4\.1\.1\.([0-9.]+)", re.S
)
_HEAD_BYTES = 4096


def holds_segments(path: str | Path) -> bool:
    """True for RTSTRUCT, SEG and .seg.nrrd, and for a folder with such DICOM files and no scan."""
    try:
        return bool(files_of_segments(Path(path)))
    except (OSError, ValueError):
        return False


def files_of_segments(path: Path) -> dict[Path, str]:
    """The files that `path` stands for, each with the name of the module that reads it."""
    if not path.is_dir():
        module = "slicer" if path.name.lower().endswith(SLICER_SUFFIX) else _dicom_module(path)
        return {path: module} if module else {}
    files = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
    found = {file: module for file in files if file.is_file() and (module := _dicom_module(file))}
    if 0 < len(found) < len(files):
        folders = importlib.import_module("lesionkit.io.dicom.folders")
        return {} if folders.scans_in(path) else found
    return found


def _dicom_module(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    is_dicom = head[128:132] == b"DICM" or head[:2] in (b"\x02\x00", b"\x08\x00")
    stated = _SOP_CLASS.search(head) if is_dicom else None
    return _MODULES.get(stated[1]) if stated else None
