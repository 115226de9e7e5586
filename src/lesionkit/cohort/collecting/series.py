"""The DICOM scans and segments of one folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lesionkit.cohort.collecting import damage
from lesionkit.cohort.collecting.found import Found, Uids, case_at
from lesionkit.cohort.store.inputs import digest
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.folders import Scan, joined, opened_scans
from lesionkit.io.dicom.headers import Header, HeaderReader, open_header, without_warnings

_NUMBER = re.compile(r"\d+")
_SEGMENTS = ("seg", "rtstruct")


def named_like_slices(others: Iterable[Path], dicom: Sequence[Path]) -> set[Path]:
    """Of files that are not DICOM, those that a failed copy may have left of a slice."""
    patterns = {_NUMBER.sub("0", file.name) for file in dicom}
    return {file for file in others if _NUMBER.sub("0", file.name) in patterns}


def found_in(folder: Path, files: Sequence[Path], lost: Iterable[Path]) -> list[Found]:
    """A scan of one file is known by that file, and a series by its position in the folder."""
    with without_warnings():
        return list(_found_in(folder, files, lost))


def across_folders(found: Sequence[Found]) -> list[Found]:
    """Exports split a long series among folders. Whole volumes stay the cases that they are."""
    parts = {}
    for each in found:
        if each.uids and each.uids.series and not (each.is_localizer or each.case.problem):
            files = tuple(map(Path, each.case.files or [each.case.image]))
            parts[Scan(files, min(each.uids.series), None, "", "")] = each
    by_file = {scan.files[0]: each for scan, each in parts.items()}
    gone = set()
    for scan in joined(list(parts), as_volumes=False):
        if scan not in parts:
            first, *others = (by_file[file] for file in scan.files if file in by_file)
            _widen(first, others, scan)
            gone.update(others)
    return [each for each in found if each not in gone]


def _widen(first: Found, others: Sequence[Found], scan: Scan) -> None:
    shown = os.path.commonpath([each.case.shown for each in (first, *others)]) or "."
    files = tuple(map(str, scan.files))
    first.case = replace(case_at(Path(shown)), files=files, series_id=digest(scan.uid))
    routes = [Path("/", *each.subfolders) for each in (first, *others)]
    first.subfolders = Path(os.path.commonpath(routes)).parts[1:]


def uids_of(path: Path) -> Uids | None:
    """Of one file. None if it is damaged, which reading it will report."""
    try:
        with without_warnings():
            header = open_header(path)
            return _referred_to(header) if header.kind in _SEGMENTS else _uids_of([header])
    except Exception:  # pydicom has many kinds of error for a damaged sequence
        return None


def _found_in(folder: Path, files: Sequence[Path], lost: Iterable[Path]) -> Iterator[Found]:
    headers, damaged = _headers_of(files)
    damaged |= dict.fromkeys(lost, "it is named like a slice, but is empty or damaged")
    opened = opened_scans(headers)
    positions = _positions_of_series([scan for scan, _ in opened], headers)
    blamed = damage.files_that_may_belong_to(opened, damaged)
    whole = case_at(folder)
    for scan, own in opened:
        if len(scan.files) == 1:
            case = case_at(scan.files[0])
        else:
            case = replace(whole, files=tuple(str(Path(whole.image, f.name)) for f in scan.files))
            if len(positions) > 1:
                case = replace(case, series=positions[scan.uid], series_id=digest(scan.uid))
        if scan in blamed:
            file = min(blamed[scan])
            case = replace(case, problem=f"{file.name} may be one of its slices: {damaged[file]}")
        names = {digest(scan.uid), scan.uid, str(scan.number), scan.description.casefold()}
        yield Found(
            case, is_localizer=scan.is_localizer, uids=_uids_of(list(own)), names=frozenset(names)
        )
    for header in headers:
        if header.kind in _SEGMENTS:
            yield Found(case_at(header.path), is_segments=True)
    for file in sorted(damaged.keys() - set().union(*blamed.values())):
        yield Found(case_at(file, damaged[file]))


def _headers_of(files: Sequence[Path]) -> tuple[list[Header], dict[Path, str]]:
    """Those that can be read, and what is wrong with each of the other files."""
    headers, damaged, reader = [], {}, HeaderReader()
    for file in files:
        try:
            header = reader.open(file)
            is_whole = header.pixels or tags.code(header, "SeriesInstanceUID")
            if header.kind == "image" and not is_whole:
                raise ValueError("it is cut short before it names its series")
            headers.append(header)
        except ValueError as error:
            damaged[file] = str(error)
        except OSError as error:
            damaged[file] = f"it cannot be read: {error.strerror}"
    return headers, damaged


def _positions_of_series(scans: list[Scan], headers: list[Header]) -> dict[str, int]:
    """By their first files. A SEG takes a position too, and stored results are named by these."""
    uids = {file: scan.uid for scan in scans for file in scan.files}
    others = (header for header in headers if header.path not in uids)
    uids |= {h.path: tags.code(h, "SeriesInstanceUID") for h in others if h.kind == "seg"}
    ordered = dict.fromkeys(uids[file] for file in sorted(uids))
    return {uid: position for position, uid in enumerate(ordered)}


def _uids_of(headers: Sequence[Header]) -> Uids:
    """Those of the instances only tell apart the scans of one series, which are single files."""
    first = headers[:1]
    return Uids(
        _codes(first, "SeriesInstanceUID"),
        _codes(first, "SOPInstanceUID"),
        _codes(first, "FrameOfReferenceUID"),
    )


def _referred_to(header: Header) -> Uids:
    if header.kind == "seg":
        frames, series = [header.data], _within([header.data], "ReferencedSeriesSequence")
        images = _within(series, "ReferencedInstanceSequence")
    else:
        frames = _within([header.data], "ReferencedFrameOfReferenceSequence")
        series = _within(_within(frames, "RTReferencedStudySequence"), "RTReferencedSeriesSequence")
        images = _within(series, "ContourImageSequence")
    structures = _within([header.data], "StructureSetROISequence")
    return Uids(
        _codes(series, "SeriesInstanceUID"),
        _codes(images, "ReferencedSOPInstanceUID"),
        _codes(frames, "FrameOfReferenceUID") | _codes(structures, "ReferencedFrameOfReferenceUID"),
    )


def _within(parents: Iterable[Any], keyword: str) -> list[Any]:
    return [item for parent in parents for item in tags.items(parent, keyword)]


def _codes(items: Iterable[Any], keyword: str) -> frozenset[str]:
    return frozenset(tags.code(item, keyword) for item in items) - {""}
