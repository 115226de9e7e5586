"""CSV tables that list images, as spreadsheets save them."""

import csv
import io
import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from lesionkit.io.files import UnreadableFileError
from lesionkit.io.formats import FORMATS

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 200
_OTHER_NAMES = re.compile(
    r"(image|mask)(?:s|[ _-]?(?:path|file|file[ _-]?name))|(patient)(?:s|[ _-]?id)|(label)s"
)
#: These head other things too, so they count only over files and where no column is `image`.
_LOOSE_IMAGE_NAMES = re.compile(
    r"(?:input)?(?:images?|imgs?|scans?|volumes?|input|dicom|nifti|series)?"
    r"(?:file|folder|dir|directory)?(?:s|paths?|names?|location)?"
)
_MASK_NAME = re.compile(r"(?:mask|roi|segment|structure)[ _-]?name")
_VOLUME_INDEX = re.compile(r"volume[ _-]?index")
#: A table with empty cells in a column of integers may be saved with "1.0" for 1.
_INDEX = re.compile(r"[0-9]{1,9}(?:\.0+)?")

#: Gives a row's cells as the names that they would be in the header.
Naming = Callable[[list[str]], list[str]]


def read_manifest(path: Path) -> list[dict[str, str]]:
    """The rows under the header with an `image` column. Keys are lower case; values stay text."""
    try:
        text = path.read_text("utf-8-sig")
        for names_of in _ways_to_name_columns(path, text):
            if delimiter := _delimiter(text, names_of):
                return list(_rows(text, delimiter, names_of))
        raise ValueError("no row has an 'image' column; add a header such as image,mask,patient")
    except UnicodeDecodeError:
        raise UnreadableFileError(f"cannot read {path}: save it as 'CSV UTF-8'") from None
    except ValueError as error:
        raise UnreadableFileError(f"cannot read {path}: {error}") from None


def resolve(manifest: Path, cell: str) -> Path:
    """A path in a manifest is relative to its folder, and may have been written on Windows."""
    return manifest.parent / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111


def letters_of(heading: str) -> str:
    """The same for any letter case and separator."""
    return re.sub(r"[\W_]+", "", heading.lower())


def has_image_suffix(cell: str) -> bool:
    return cell.lower().endswith((*FORMATS, ".dcm", ".dicom", ".ima"))


def _ways_to_name_columns(path: Path, text: str) -> Iterator[Naming]:
    yield _names
    if heading := _loose_image_heading(path, text):
        yield lambda cells: ["image" if name == heading else name for name in _names(cells)]


def _loose_image_heading(path: Path, text: str) -> str | None:
    """Of several such, the first whose cell in the row below is a file or a folder that exists."""
    pairs = [
        (heading.lower(), cell)
        for delimiter in _DELIMITERS
        for header, row in itertools.pairwise(filter(any, _first_rows(text, delimiter)))
        for heading, cell in zip(header, row, strict=False)
        if cell and letters_of(heading) and _LOOSE_IMAGE_NAMES.fullmatch(letters_of(heading))
    ]
    existing = (heading for heading, cell in pairs if os.path.exists(resolve(path, cell)))  # noqa: PTH110
    missing = (heading for heading, cell in pairs if has_image_suffix(cell))
    return next(itertools.chain(existing, missing), None)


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


def _rows(text: str, delimiter: str, names_of: Naming) -> Iterator[dict[str, str]]:
    header: list[str] = []
    for line, cells in _lines(text, delimiter, strict=True):
        names = names_of(cells)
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


def _first_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    rows = (cells for _, cells in _lines(text, delimiter))
    return itertools.islice(rows, _MOST_LINES_ABOVE_HEADER)


def _delimiter(text: str, names_of: Naming) -> str | None:
    """The separator that splits the header into the most columns. None if there is no header."""
    widths = {}
    for delimiter in _DELIMITERS:
        headers = (cells for cells in _first_rows(text, delimiter) if "image" in names_of(cells))
        widths[delimiter] = max(map(len, headers), default=0)
    return max(widths, key=widths.__getitem__) if any(widths.values()) else None
