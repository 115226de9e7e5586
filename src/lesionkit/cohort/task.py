"""The form of what a command does to each case."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Literal

from lesionkit import io, plotting
from lesionkit._version import __version__
from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Row
from lesionkit.core.images import Image, bare, grid_of
from lesionkit.core.types import Array

MaskFormat = Literal["auto", "dicom-seg"]


class Outputs:
    """Writes the files of one case as NAME_KIND.SUFFIX, and remembers them."""

    def __init__(self, folder: Path, name: str, mask_format: MaskFormat) -> None:
        self._folder, self._name, self._mask_format = folder, name, mask_format
        self.files: dict[str, str] = {}

    def mask(self, kind: str, mask: Array, like: Image, names: dict[int, str]) -> None:
        """By default as a picture if that loses nothing, else as NIfTI. A SEG takes the names."""
        if self._mask_format == "auto":
            is_picture = mask.ndim == 2 and not (like.geometry and like.spacing)
            io.write(self._path(kind, ".png" if is_picture else ".nii.gz"), bare(mask), like=like)
            return
        grid = grid_of(like)
        if grid is None or grid.dicom is None:
            raise ValueError(
                "it was not read from DICOM, so a SEG has no series to refer to; "
                "leave out --format dicom-seg"
            )
        io.write(self._path(kind, ".dcm"), bare(mask), like=like, names=names)

    def overlay(self, kind: str, image: Array, mask: Array, truth: Array | None) -> None:
        self.picture(kind, plotting.overlay(*bare((image, mask, truth))))

    def picture(self, kind: str, rgb: Array) -> None:
        io.write(self._path(kind, ".png"), rgb)

    def _path(self, kind: str, suffix: str) -> Path:
        self.files[kind] = f"{self._name}_{kind}{suffix}"
        return self._folder / self.files[kind]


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
