"""The segments that a file lists: their labels, their names, and choosing among them."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from lesionkit.core.grid import Grid
from lesionkit.io.contours.patches import Patch

#: A name or a label number, or several.
Choice: TypeAlias = str | int | Sequence[str | int]


class Segment(NamedTuple):
    """`name` is empty if the file states none. `layer` is where the file keeps it, if it says."""

    label: int
    name: str = ""
    layer: int | None = None

    def __str__(self) -> str:
        return f"{self.name!r} ({self.label})" if self.name else f"label {self.label}"


class Wanted(NamedTuple):
    """What the caller asks of a file. `scan` is the grid that the mask is to lie on, if any."""

    scan: Grid | None
    choice: Choice | None
    threshold: float


class Drawing(NamedTuple):
    """Segments with their voxels.

    Attributes:
        patches: On `grid`, in which a slice counts as a volume of one.
        grid: It has only axes in space.
        remarks: What the user must be told of the result.
    """

    patches: dict[Segment, Patch]
    grid: Grid
    remarks: Sequence[str] = ()


def labels_for(numbers: Sequence[int]) -> list[int]:
    """A file's own numbers. One that is taken or not above 0 gives way to one past them all."""
    spare = itertools.count(max([0, *numbers]) + 1)
    labels: dict[int, None] = {}
    for number in numbers:
        labels[number if number > 0 and number not in labels else next(spare)] = None
    return list(labels)


def is_one(choice: Choice | None) -> bool:
    return isinstance(choice, str | int | np.integer)


def check_choice(choice: Choice | None) -> None:
    if choice is None or is_one(choice):
        return
    if not isinstance(choice, Collection) or not all(map(is_one, choice)):
        raise TypeError(f"name must be a name, a label number or a list of them, not {choice!r}")
    if len(choice) == 0:
        raise ValueError("name is an empty list; leave it out to read every segment")


def checked_names(names: Mapping[int, str]) -> dict[int, str]:
    if not isinstance(names, Mapping):
        raise TypeError(f"names must map labels to names, as {{1: 'tumour'}} does, not {names!r}")
    for label, name in names.items():
        if not (isinstance(label, int | np.integer) and 0 < label < 2**31):
            raise ValueError(f"names has the key {label!r}, but a label is a whole number above 0")
        if not isinstance(name, str) or any(letter < " " for letter in name):
            raise ValueError(f"the name of label {label} must be one line of text, not {name!r}")
    return {int(label): name.strip() for label, name in names.items()}


def chosen(segments: Sequence[Segment], choice: Choice | None) -> list[Segment]:
    """Those that `choice` names, in the file's order. All of them if it is None."""
    if choice is None:
        return list(segments)
    keys = [choice] if isinstance(choice, str | int | np.integer) else choice
    wanted = {_match(segments, key) for key in keys}
    return [segment for segment in segments if segment in wanted]


def listed(segments: Iterable[Segment]) -> str:
    return ", ".join(map(str, segments))


def _match(segments: Sequence[Segment], key: str | int) -> Segment:
    text = str(key).strip()
    named = [segment for segment in segments if segment.name and isinstance(key, str)]
    matches = (
        [segment for segment in named if segment.name == key]
        or [segment for segment in named if segment.name.casefold() == text.casefold()]
        or [segment for segment in segments if str(segment.label) == text]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(
            f"the name {key!r} fits several segments: {listed(matches)}; give one's number instead"
        )
    has = f"it has {listed(segments)}" if segments else "it is empty"
    if text.isdecimal():
        raise ValueError(f"it has no segment with the label {text}; {has}")
    if not any(segment.name for segment in segments):
        raise ValueError(
            f"it names no segments, so {key!r} cannot be found; give a label number, or no name "
            f"({has})"
        )
    raise ValueError(f"it has no segment named {key!r}; {has}")
