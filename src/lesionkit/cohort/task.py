"""The form of what a command does to each case."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar

from lesionkit import io, plotting
from lesionkit._version import __version__
from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Row
from lesionkit.core.images import Image, bare
from lesionkit.core.types import Array


class Outputs:
    """Writes the files of one case as NAME_KIND.SUFFIX, and remembers them."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self.files: dict[str, str] = {}

    def array(self, kind: str, array: Array, like: Image) -> None:
        """As a picture if that loses nothing, else as NIfTI."""
        suffix = ".png" if array.ndim == 2 and not (like.geometry and like.spacing) else ".nii.gz"
        self._write(kind, suffix, array, like)

    def overlay(self, kind: str, image: Array, mask: Array, truth: Array | None) -> None:
        self.picture(kind, plotting.overlay(*bare((image, mask, truth))))

    def picture(self, kind: str, rgb: Array) -> None:
        self._write(kind, ".png", rgb, None)

    def _write(self, kind: str, suffix: str, array: Array, like: Image | None) -> None:
        self.files[kind] = f"{self._name}_{kind}{suffix}"
        io.write(self._folder / self.files[kind], array, like=like)


@dataclass(frozen=True)
class Task:
    """A subclass's fields are its parameters."""

    command: ClassVar[str]
    #: The kinds of file that `run` writes for a case.
    kinds: ClassVar[tuple[str, ...]] = ()
    #: The release that last changed its results. Those of any since then are kept in a rerun.
    results_since: ClassVar[str] = "0.1.0"

    def plan(self, cases: list[Case]) -> list[Case]:
        """What needs the whole cohort in view, before any work."""
        return cases

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        raise NotImplementedError

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        """A short table over all the cases that were done."""
        return []

    def settings(self) -> Row:
        return {"version": __version__, "command": self.command, "parameters": asdict(self)}
