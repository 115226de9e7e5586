"""CSV tables that list images, as spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from lesionkit.io.files import UnreadableFileError

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 200
_OTHER_NAMES = re.compile(
    r"(image|mask)(?:s|[ _-]?(?:path|file|file[ _-]?name))|(patient)(?:s|[ _-]?id)|(label)s"
)
_MASK_NAME = re.compile(r"(?:mask|roi|segment|structure)[ _-]?name")
_VOLUME_INDEX = re.compile(r"volume[ _-]?index")
#: A table with empty cells in a column of integers may be saved with "1.0" for 1.
_INDEX = re.compile(r"[0-9]{1,9}(?:\.0+)?")


def read_manifest(path: Path) -> list[dict[str, str]]:
    """The rows under the header with an `image` column. Keys are lower case; values stay text."""
    try:
        return list(_rows(path.read_text("utf-8-sig")))
    except UnicodeDecodeError:
        raise UnreadableFileError(f"cannot read {path}: save it as 'CSV UTF-8'") from None
    except ValueError as error:
        raise UnreadableFileError(f"cannot read {path}: {error}") from None


def resolve(manifest: Path, cell: str) -> Path:
    """A path in a manifest is relative to its folder, and may have been written on Windows."""
    return manifest.parent / Path(cell.replace("\\", "/")).expanduser()


def _names(cells: list[str]) -> list[str]:
    """As column names: "Patient ID" is `patient`, unless another column has that name."""
    names = [cell.lower() for cell in cells]
    usual = map(_usual_name, names)
    return [name if short in names else short for name, short in zip(names, usual, strict=True)]


def _usual_name(name: str) -> str:
    if _MASK_NAME.fullmatch(name):
        return "mask_name"
    if _VOLUME_INDEX.fullmatch(name):
        return "volume_index"
    return match[match.lastindex or 0] if (match := _OTHER_NAMES.fullmatch(name)) else name


def _rows(text: str) -> Iterator[dict[str, str]]:
    header: list[str] = []
    for line, cells in _lines(text, _delimiter(text), strict=True):
        names = _names(cells)
        was_title = sum(map(bool, header)) == 1 and "image" in names  # one that says "Images"
        if not header or was_title:
            header = names if "image" in names else []
            if repeated := {name for name in header if name and header.count(name) > 1}:
                raise ValueError(f"line {line} has the column {min(repeated)!r} twice")
        elif any(cells) and names != header:
            if any(cells[len(header) :]):
                raise ValueError(
                    f"line {line} has more cells than the header; quote its separators"
                )
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            if not row["image"]:
                raise ValueError(f"line {line} names no image")
            if (index := row.get("volume_index")) and not _INDEX.fullmatch(index):
                raise ValueError(
                    f"line {line} has the volume_index {index!r}; give a whole number, from 0"
                )
            yield row


def _lines(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote ({error})") from None


def _delimiter(text: str) -> str:
    """The separator that splits the header into the most columns."""
    widths = {}
    for delimiter in _DELIMITERS:
        rows = (cells for _, cells in _lines(text, delimiter))
        start = itertools.islice(rows, _MOST_LINES_ABOVE_HEADER)
        widths[delimiter] = max((len(c) for c in start if "image" in _names(c)), default=0)
    if not any(widths.values()):
        raise ValueError("no row has an 'image' column; the header is image,mask,label,patient")
    return max(widths, key=widths.__getitem__)
