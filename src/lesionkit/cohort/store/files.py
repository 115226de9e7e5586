"""Puts files into the output folder. Only those that are still as we wrote them make way."""

import hashlib
import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

#: Put before the name of a file of format 1 that has been replaced, in case it was the user's.
FORMAT_1_COPY = ".format-1-"


class Written(NamedTuple):
    """A file as we left it.

    Attributes:
        is_presumed: True if format 1, which kept no digests, only seems to have left it so.
    """

    name: str
    size: int
    modified: int
    digest: str
    is_presumed: bool = False

    @classmethod
    def of(cls, folder: Path, name: str) -> "Written":
        status = (folder / name).stat()
        return cls(name, status.st_size, status.st_mtime_ns, digest_of(folder / name))


class Placing(NamedTuple):
    """Where a file is to go, and the names that were not ours to take."""

    file: Written
    passed: list[str]


class OutputFolder:
    """`inputs` are the names in it that the run reads, which stay whoever wrote them."""

    def __init__(self, path: Path, inputs: Collection[str] = ()) -> None:
        self.path, self.inputs = path, inputs

    def has(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def is_changed(self, file: Written) -> bool:
        """For telling the user. It trusts a size and a time, so it reads no file that has them."""
        try:
            status = (self.path / file.name).stat()
        except FileNotFoundError:
            return False
        is_untouched = (status.st_size, status.st_mtime_ns) == (file.size, file.modified)
        return not is_untouched and self.found(file.name, [file]) is None

    def found(self, name: str, known: Iterable[Written]) -> Written | None:
        """The one of `known` that the file of this name is, byte for byte."""
        candidates = {file.digest: file for file in known if file.name == name}
        path = self.path / name
        if not candidates or not path.is_file() or path.is_symlink():
            return None
        return candidates.get(digest_of(path))

    def place_for(self, staged: Written, own: Collection[Written]) -> Placing:
        passed: list[str] = []
        for name in _with_numbers(staged.name):
            file = staged._replace(name=name)
            if not self.has(name) or self.found(name, [file]):
                return Placing(file, passed)
            if name not in self.inputs and self.found(name, own):
                return Placing(file, passed)
            passed.append(name)
        raise AssertionError("the names have no end")

    def giving_way(self, own: Iterable[Written], new: Collection[Written]) -> list[Written]:
        """Those of `own` that are still there as we wrote them, and that `new` does not repeat."""
        same = {(file.name, file.digest) for file in new}
        return [f for f in own if (f.name, f.digest) not in same and self.found(f.name, [f])]

    def put(self, staged: Path, file: Written, old: Collection[Written]) -> None:
        """`file` comes from `place_for`, and `old` from `giving_way`."""
        self.remove([each for each in old if each.name == file.name and each.is_presumed])
        staged.replace(self.path / file.name)

    def remove(self, own: Collection[Written]) -> None:
        for name in {file.name for file in own} - set(self.inputs):
            if (found := self.found(name, own)) is None:
                continue
            if found.is_presumed:
                self.move(name, FORMAT_1_COPY + name)
            else:
                (self.path / name).unlink()

    def move(self, name: str, wanted: str) -> str:
        """Returns the new name, which has a number if `wanted` is taken."""
        free = next(each for each in _with_numbers(wanted) if not self.has(each))
        (self.path / name).rename(self.path / free)
        return free


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def usual_name(name: str) -> str:
    """Without any number that it was given because another file stood in its way."""
    suffix = _suffix_of(name)
    return re.sub(r"-\d+$", "", name.removesuffix(suffix)) + suffix


def _suffix_of(name: str) -> str:
    return ".nii.gz" if name.endswith(".nii.gz") else Path(name).suffix


def _with_numbers(name: str) -> Iterator[str]:
    """a_mask.nii.gz, a_mask-2.nii.gz, and so on without end."""
    suffix = _suffix_of(name)
    yield name
    for number in itertools.count(2):
        yield f"{name.removesuffix(suffix)}-{number}{suffix}"
