"""What the file formats share."""

import contextlib
import json
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from lesionkit.core.stack import MAX_PIXELS

#: Deflate cannot shrink data further than this.
MOST_COMPRESSION = 1032
#: Other codecs can, so an image of up to this size is decoded however small its file is.
ALWAYS_PLAUSIBLE_BYTES = 2**28
PARTIAL_PREFIX = ".lesionkit-partial-"


class UnreadableFileError(ValueError):
    """A file is damaged, ambiguous, too large or of an unknown kind."""


class Request(NamedTuple):
    path: Path
    series: str | int | None
    variable: str | None
    wants_mask: bool


def is_dicom(path: Path) -> bool:
    """By its suffix, its magic word, or the first tag of an old file that has no preamble."""
    if path.suffix.lower() in (".dcm", ".dicom", ".ima"):
        return True
    start = _start_of(path)
    return start[128:] == b"DICM" or (start[:2] == b"\x08\x00" and start[3:4] == b"\x00")


def has_dicom_magic(path: Path) -> bool:
    return _start_of(path)[128:] == b"DICM"


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(132)


def require_size(shape: Sequence[int], itemsize: float = 0, available_bytes: float = 0) -> None:
    """Refuses what a header claims before any memory is set aside for it."""
    shape = tuple(map(int, shape))
    if min(shape, default=0) < 0:
        raise ValueError(f"its header claims shape {shape}, which is no image")
    if math.prod(shape) > MAX_PIXELS:
        raise ValueError(f"its header claims shape {shape}; the limit is {MAX_PIXELS:,} values")
    if math.prod(shape) * itemsize > available_bytes:
        raise truncated(shape)


def require_plausible(shape: Sequence[int], itemsize: float, file_bytes: int) -> None:
    """For a decoder that sets the whole image aside before it finds how much the file holds."""
    require_size(shape)
    size = math.prod(map(int, shape)) * itemsize
    if size > max(ALWAYS_PLAUSIBLE_BYTES, file_bytes * MOST_COMPRESSION):
        raise ValueError(
            f"its header claims shape {tuple(map(int, shape))}, but a file of {file_bytes:,} bytes "
            f"is too short for that; the limit is {MOST_COMPRESSION} times its size"
        )


def truncated(shape: Sequence[int]) -> ValueError:
    return ValueError(f"it is truncated: too short for the shape {tuple(shape)} in its header")


def open_data(path: Path) -> IO[bytes]:
    """A file that a header leads to. Opening a pipe or a device could wait for ever."""
    if not path.is_file():
        problem = "not a regular file" if path.exists() else "missing"
        raise ValueError(f"the file that belongs with it, {path.name}, is {problem}")
    return path.open("rb")


@contextlib.contextmanager
def replacing(path: Path, suffix: str = "") -> Iterator[Path]:
    """A temporary name beside `path`, which takes its place if the block succeeds."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {path.parent} does not exist")
    temporary = path.with_name(f"{PARTIAL_PREFIX}{os.urandom(8).hex()}{suffix}")
    try:
        yield temporary
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(value, indent=2))


def save_figure(figure: Any, path: Path) -> None:
    with replacing(path, path.suffix) as temporary:
        figure.savefig(temporary)
