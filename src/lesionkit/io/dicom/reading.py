"""From a file, a list of files or a folder to the one scan that is meant."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from lesionkit.core.images import Image
from lesionkit.io.dicom import folders
from lesionkit.io.dicom.folders import Opened, Scan
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import Header, naming, open_header, without_warnings
from lesionkit.io.dicom.loading import load
from lesionkit.io.dicom.mosaics import slices_of
from lesionkit.io.dicom.stacking import Arrangement, arranged
from lesionkit.io.files import Request

_MOST_SCANS_LISTED = 30


def read(request: Request) -> Image:
    with without_warnings():
        path = request.path.parent if request.path.name.upper() == "DICOMDIR" else request.path
        if path.is_dir():
            found = dict(_scans_below(path, request.series))
            scans = folders.joined(list(found), as_volumes=True)
            opened = _chosen([(scan, found.get(scan, {})) for scan in scans], request.series, path)
        else:
            header = open_header(path)
            _require_image(header)
            opened = {header: []}
        return load(_arranged(opened), request.wants_mask)


def read_files(files: Sequence[Path], series: str | int | None) -> Image:
    with without_warnings():
        headers = folders.headers_of(files)
        if len(headers) == 1:
            _require_image(headers[0])
        found = folders.opened_scans(headers)
        if series is None and len({scan.uid for scan, _ in found}) == len(headers):
            opened: Opened = {header: [] for header in headers}  # anonymising gave each its own UID
        else:
            opened = _chosen(found, series, files[0].parent)
        return load(_arranged(opened), wants_mask=False)


def arrangement_of(files: Sequence[str | Path]) -> Arrangement:
    with without_warnings():
        return _arranged({header: [] for header in folders.headers_of(list(map(Path, files)))})


def scans_below(folder: Path) -> list[Scan]:
    with without_warnings():
        scans = [scan for _, found in _folders_below(folder) for scan, _ in found]
        return folders.joined(scans, as_volumes=True)


def _require_image(header: Header) -> None:
    if header.kind != "image":
        name = header.sop_class.name.removesuffix(" Storage")
        kind = "a vendor's own kind" if name == header.sop_class else f"the kind {name!r}"
        raise ValueError(f"it holds no image, but a DICOM object of {kind}")


def _folders_below(root: Path) -> Iterator[tuple[Path, list[tuple[Scan, Opened]]]]:
    seen = set()
    for parent, names, _ in os.walk(root, followlinks=True):
        folder = Path(parent)
        is_new = folder.resolve() not in seen
        seen.add(folder.resolve())
        names[:] = sorted(name for name in names if is_new and not name.startswith("."))
        with naming(folder, is_needed=folder != root):
            yield folder, folders.opened_scans(folders.headers_in(folder)) if is_new else []


def _scans_below(root: Path, series: str | int | None) -> Iterator[tuple[Scan, Opened]]:
    """A folder with scans of its own stands for those, unless another series is asked for."""
    for folder, found in _folders_below(root):
        if folder == root and any(series is None or _is_named(scan, series) for scan, _ in found):
            yield from found
            return
        for scan, opened in found:
            # A study's headers are many, and only those of one scan will be needed.
            yield scan, opened if series is not None and _is_named(scan, series) else {}


def _is_named(scan: Scan, series: str | int) -> bool:
    names = (scan.uid, str(scan.number), scan.description.casefold())
    return str(series).strip().casefold() in names


def _chosen(found: list[tuple[Scan, Opened]], series: str | int | None, root: Path) -> Opened:
    if not found:
        raise ValueError("it holds no DICOM images")
    named = [(scan, opened) for scan, opened in found if series is None or _is_named(scan, series)]
    wanted = [(scan, opened) for scan, opened in named if not scan.is_localizer]
    if len(wanted) != 1:
        raise _no_one_scan([scan for scan, _ in wanted or found], series, root, bool(wanted))
    for scan, _ in named:
        if scan.is_localizer:
            _say_left_out(scan.files[0].name)
    scan, opened = wanted[0]
    return opened or {header: [] for header in folders.headers_of(scan.files)}


def _no_one_scan(
    scans: list[Scan], series: str | int | None, root: Path, has_match: bool
) -> ValueError:
    count = len({scan.uid for scan in scans})
    if not has_match:
        problem = f"none of its {count} series is the one asked for"
    elif count == 1:
        problem = f"it holds {len(scans)} separate images of one series; read each by its own path"
    else:
        problem = f"it holds {count} series; read one by its own path, or choose it with series="
        if all(len(scan.files) == 1 for scan in scans):
            problem += ". If they are slices that each have their own UID, give them as a list"
    lines = [_line(scan, root) for scan in scans]
    if len(lines) > _MOST_SCANS_LISTED:
        lines[_MOST_SCANS_LISTED:] = ["and more, which lesionkit.list_series() gives"]
    error = ValueError("\n  ".join([f"{problem}:", *lines]))
    # As a note, what may identify a patient reaches a traceback but no table or report.
    details = (
        f"  {scan.uid}: {len(scan.files)} files, series {scan.number} {scan.description}".rstrip()
        for scan in scans[:_MOST_SCANS_LISTED]
    )
    error.add_note("\n".join(details))
    return error


def _line(scan: Scan, root: Path) -> str:
    first = os.path.relpath(scan.files[0], root)
    files = first if len(scan.files) == 1 else f"{len(scan.files)} files from {first}"
    number = "a series" if scan.number is None else f"series {scan.number}"
    return f"{number} ({scan.modality or 'no modality'}): {files}"


def _arranged(opened: Opened) -> Arrangement:
    frames: list[Frame] = []
    for header, known in opened.items():
        with naming(header.path, is_needed=len(opened) > 1):
            frames += known or slices_of(header)
    if len(opened) < len(frames) and (localizers := folders.localizers_among(frames)):
        _say_left_out(", ".join(frame.name for frame in frames if frame in localizers))
        frames = [frame for frame in frames if frame not in localizers]
    return arranged(frames)


def _say_left_out(name: str) -> None:
    warnings.warn(
        f"{name} is a localizer or a screenshot, and was left out of the volume", stacklevel=2
    )
