"""The data files that a detached NRRD or MetaImage header names."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from lesionkit.core.types import Array
from lesionkit.io.files import open_data, require_plausible

_NUMBERED = re.compile(r"(.*%0?\d?d.*?)\s+(-?\d+)\s+(-?\d+)\s+(-?\d+)(\s+\d+)?")
_MOST_FILES = 100_000


def is_list(field: str) -> bool:
    return field.split()[:1] == ["LIST"]


def data_files(header: Path, field: str, rest: IO[bytes]) -> list[Path]:
    """`field` is a name, a pattern with its first, last and step, or LIST for names in `rest`."""
    if is_list(field):
        names = [text_of(line) for line in rest if line.strip()]
    elif match := _NUMBERED.fullmatch(field):
        first, last, step = map(int, match.group(2, 3, 4))
        numbers = range(first, last + (1 if step > 0 else -1), step)
        if len(numbers) > _MOST_FILES:
            raise ValueError(f"its header names {len(numbers):,} data files")
        names = [match[1] % number for number in numbers]
    else:
        names = [field]
    return [header.parent / name for name in names]


def text_of(line: bytes) -> str:
    """Bytes that are not UTF-8 are kept, so that they still name their file."""
    return line.decode(errors="surrogateescape").strip()


def joined(
    paths: Sequence[Path],
    shape: tuple[int, ...],
    read: Callable[[IO[bytes], tuple[int, ...]], Array],
) -> Array:
    """Each file holds an equal share of the array."""
    if len(paths) == 1:
        with open_data(paths[0]) as file:
            return read(file, shape)
    if not paths or math.prod(shape) % len(paths):
        raise ValueError(f"its header names {len(paths)} data files, which cannot hold {shape}")
    share = (math.prod(shape) // len(paths),)
    first = joined(paths[:1], share, read)
    stored = sum(path.stat().st_size for path in set(paths) if path.is_file())
    require_plausible(shape, first.itemsize, stored)
    array = np.empty((len(paths), *share), first.dtype)
    for index, path in enumerate(paths):
        array[index] = joined([path], share, read) if index else first
    return array.reshape(shape)
