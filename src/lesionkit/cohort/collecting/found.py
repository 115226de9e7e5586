"""A file or a series that a search has come upon, which may yet prove to be a mask."""

from dataclasses import dataclass
from pathlib import Path

from lesionkit.cohort.cases import Case


@dataclass(frozen=True)
class Uids:
    """Those that a DICOM scan has, or that an RTSTRUCT or SEG refers to."""

    series: frozenset[str]
    instances: frozenset[str]
    frames: frozenset[str]


@dataclass(eq=False)
class Found:
    """The case that it would be as a scan, and what helps to pair it.

    Attributes:
        subfolders: Those that lead to it from the folder that was searched.
        is_given: True if the command line names this very file.
        is_segments: True for an RTSTRUCT, SEG or .seg.nrrd.
        names: What a manifest's `series` column may call it.
    """

    case: Case
    subfolders: tuple[str, ...] = ()
    is_given: bool = False
    is_segments: bool = False
    is_localizer: bool = False
    uids: Uids | None = None
    names: frozenset[str] = frozenset()


def case_at(path: Path, problem: str | None = None) -> Case:
    return Case(absolute(path), str(path), problem=problem)


def absolute(path: Path) -> str:
    """Links keep their names, but ".." leads out of the place that a link points to."""
    if ".." not in path.parts:
        return str(path.absolute())
    whole = Path()
    for part in path.absolute().parts:
        whole = whole.resolve().parent if part == ".." else whole / part
    return str(whole)
