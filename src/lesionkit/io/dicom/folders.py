"""Which files of a folder belong together as one scan."""

import collections
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame
from lesionkit.io.dicom.headers import Header, HeaderReader, naming, without_warnings
from lesionkit.io.dicom.mosaics import slices_of
from lesionkit.io.dicom.stacking import arranged, difference
from lesionkit.io.dicom.tags import Numbers
from lesionkit.io.files import is_dicom

_NUMBER = re.compile(r"\d+")
#: What ImageType calls a picture that shows where the slices lie.
_LOCALIZERS = frozenset({"LOCALIZER", "SCOUT", "TOPOGRAM", "SURVIEW", "SCREEN SAVE"})


@dataclass(frozen=True)
class Scan:
    """Files that `read` gives as one image. Several scans may be of one series.

    Attributes:
        uid: The SeriesInstanceUID.
        number: The SeriesNumber, or None.
        is_localizer: True for a picture that was split off from the slices of its series.
    """

    files: tuple[Path, ...] = field(repr=False)
    uid: str
    number: int | None
    description: str
    modality: str
    is_localizer: bool = False


#: The headers of a scan's files, each with its frames. It has none if they cannot be read.
Opened = dict[Header, list[Frame]]


def scans_in(folder: Path) -> list[Scan]:
    with without_warnings():
        return [scan for scan, _ in opened_scans(headers_in(folder))]


def headers_in(folder: Path) -> list[Header]:
    """Of every DICOM file. A damaged one is an error, as it may be a slice of any series."""
    with os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file())
    is_known = {name: is_dicom(folder / name) for name in names if not name.startswith(".")}
    patterns = {_NUMBER.sub("0", name) for name, known in is_known.items() if known}
    for name, known in is_known.items():
        if not known and _NUMBER.sub("0", name) in patterns:
            raise ValueError(f"{name} is named like a slice, but is empty or damaged")
    return headers_of([folder / name for name, known in is_known.items() if known])


def headers_of(files: Sequence[Path]) -> list[Header]:
    headers, reader = [], HeaderReader()
    for file in files:
        with naming(file):
            headers.append(reader.open(file))
    return headers


def opened_scans(headers: Sequence[Header]) -> list[tuple[Scan, Opened]]:
    """In the order of their first files."""
    series: dict[str, Opened] = collections.defaultdict(dict)
    for header in headers:
        if header.kind != "image":
            continue
        uid = tags.code(header, "SeriesInstanceUID")
        if not (uid or header.pixels):
            raise ValueError(f"{header.path.name} is cut short before it names its series")
        series[uid][header] = _frames_if_any(header)
    scans = [scan for uid, files in series.items() for scan in _scans_of(uid, files)]
    return sorted(scans, key=lambda found: found[0].files[0])


def joined(scans: Sequence[Scan], as_volumes: bool) -> list[Scan]:
    """Joins the parts of a series that lie in several folders, if they fit together.

    Args:
        as_volumes: Also where each part is a whole volume, such as one time point.
    """
    parts: dict[str | Scan, list[Scan]] = collections.defaultdict(list)
    for scan in scans:
        parts[scan.uid if scan.uid and not scan.is_localizer else scan].append(scan)
    whole: list[Scan] = []
    for group in parts.values():
        files = tuple([file for scan in group for file in scan.files])
        is_spread = len({file.parent for file in files}) > 1
        whole += (
            [replace(group[0], files=files)] if is_spread and _fit(group, as_volumes) else group
        )
    return whole


def _fit(parts: Sequence[Scan], as_volumes: bool) -> bool:
    with without_warnings():
        headers = [headers_of(scan.files) for scan in parts]
        frames = [
            [frame for header in each for frame in _frames_if_any(header)] for each in headers
        ]
        patients = {str(each[0].data.get("PatientID")) for each in headers}
        count = _count_slices(list(itertools.chain(*frames))) if len(patients) == 1 else 0
        return count > (0 if as_volumes else max(map(_count_slices, frames)))


def localizers_among(frames: Sequence[Frame]) -> set[Frame]:
    """Those that say so, and one that alone lies across all the others."""
    found = {frame for frame in frames if not _LOCALIZERS.isdisjoint(frame.image_type.split("\\"))}
    if len(found) == len(frames):
        return set()
    rest = [frame for frame in frames if frame not in found]
    if len(rest) > 3:
        usual = rest[0] if difference(rest[0], rest[1]) is None else rest[2]
        odd = [frame for frame in rest if difference(frame, usual)]
        if len(odd) == 1 and _lies_across(odd[0], usual):
            found.add(odd[0])
    return found


def _lies_across(frame: Frame, usual: Frame) -> bool:
    if usual.orientation is None:
        return False
    if frame.orientation is None:
        return frame.image_type != usual.image_type
    return max(abs(a - b) for a, b in zip(frame.orientation, usual.orientation, strict=True)) > 0.5


def _frames_if_any(header: Header) -> list[Frame]:
    """What is wrong with one series is an error only once that series is read."""
    try:
        return slices_of(header)
    except ValueError:
        return []


def _scans_of(uid: str, files: Opened) -> Iterator[tuple[Scan, Opened]]:
    def scan(headers: Sequence[Header], is_localizer: bool = False) -> tuple[Scan, Opened]:
        data = headers[0].data
        number = tags.code(data, "SeriesNumber")
        described = Scan(
            tuple([header.path for header in headers]),
            uid,
            int(number) if number.isdecimal() else None,
            str(data.get("SeriesDescription") or ""),
            tags.code(data, "Modality"),
            is_localizer,
        )
        return described, {header: files[header] for header in headers}

    localizers = localizers_among([frames[0] for frames in files.values() if len(frames) == 1])
    singles = [frames[0] for frames in files.values() if len(frames) == 1]
    has_slices = any(frame.is_placed for frame in singles) or _count_slices(singles) > 1
    stack = []
    for header, frames in files.items():
        if frames and frames[0] in localizers:
            yield scan([header], is_localizer=True)
        elif frames and not (frames[0].is_placed or has_slices):  # a projection or a film
            yield scan([header])
        else:
            stack.append(header)
    if len(stack) > 1 and _stand_alone([files[header] for header in stack]):
        yield from (scan([header]) for header in stack)
    elif stack:
        yield scan(stack)


def _stand_alone(files: list[list[Frame]]) -> bool:
    """True for pictures that each have their own direction, and for localizers and whole volumes
    that form no volume together.
    """
    frames = [frame for each in files for frame in each]
    if not all(files):  # reading them together will name the damaged one
        return False
    if len({_rounded(frame.orientation) for frame in frames}) == len(frames):
        return True
    are_localizers = all("LOCALIZER" in frame.image_type for frame in frames)
    if not (are_localizers or all(len(each) > 1 for each in files)):
        return False
    return _count_slices(frames) == 0


def _count_slices(frames: Sequence[Frame]) -> int:
    """Of each volume that they form, or 0 if they form none."""
    try:
        return len(arranged(frames).volumes[0]) if frames else 0
    except ValueError:
        return 0


def _rounded(orientation: Numbers | None) -> Numbers:
    return tuple([round(cosine, 1) for cosine in orientation or ()])
