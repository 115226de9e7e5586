"""Which columns of a manifest hold the mask and the patient."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lesionkit.cohort.cases import Choices
from lesionkit.cohort.collecting import kinds, words
from lesionkit.io.files import is_dicom
from lesionkit.io.manifest import has_image_suffix, letters_of, resolve

Rows = Sequence[dict[str, str]]

_PLACE = r"(?:file|folder|dir|directory|path|location)s?(?:paths?|names?)?"
_MASK = re.compile(rf"(?:{words.MASK}|target|region)+(?:image|img)?(?P<place>{_PLACE})?")
_ID = r"(?:s|ids?|no|nr|num|number|code|key)?"
#: The first that a manifest has wins. One person may be several cases, and a code is safer in the
#: name of a file than a hospital's number or the person's name.
_PATIENTS = [
    re.compile(heading)
    for heading in (
        "patient",
        f"patient{_ID}",
        f"(?:subject|subj){_ID}|subid",
        f"(?:participant|person){_ID}",
        "pid|ptid|patid",
        "mrn|medicalrecordnumber",
        "patients?name",
        f"case{_ID}",
    )
]
#: A column `case` with only these tells cases from controls.
_FLAGS = {"", "0", "1", "yes", "no", "y", "n", "true", "false", "case", "control"}
_UNDERSTOOD = {"image", "mask_name", "volume_index", "series", "review", "modality"}
#: In a table that lesionkit wrote, these name files that are no masks.
_OF_RESULTS = {"name", "prediction", "parameters", "kept", "warning", "error"}


def patient_column(rows: Rows) -> str | None:
    for heading in _PATIENTS:
        for name in rows[0]:
            if heading.fullmatch(letters_of(name)):
                values = {row[name].lower() for row in rows}
                if not values <= (_FLAGS if name == "case" else {""}):
                    return name
    return None


def sequence_columns(manifest: Path, rows: Rows, names: tuple[str, ...]) -> list[str]:
    """Each has the column of its name. The first may have the column `image` instead."""
    if absent := [name for name in names[1:] if name not in rows[0]]:
        raise ValueError(
            f"{manifest} has no column {_listed(absent)}; the sequences are {', '.join(names)}, "
            "and each but the first needs a column of its name"
        )
    return [names[0] if names and names[0] in rows[0] else "image", *names[1:]]


def mask_column(manifest: Path, rows: Rows, choices: Choices) -> str | None:
    """Raises if the masks may be in a column that would be passed over."""
    if any(row.get("mask") for row in rows):
        return "mask"
    files = _Files(manifest, rows)
    names = [name for name in rows[0] if name not in _UNDERSTOOD]
    masks = [name for name in rows[0] if files.are_masks(name)]
    if len(masks) == 1:
        return masks[0]
    if choices.masks == "unused":
        return None
    if masks:
        raise ValueError(
            f"{manifest} has the columns {_listed(masks)}, and each could be the mask; "
            "head the right one 'mask'"
        )
    if "mask" in names or choices.mask:
        return None
    if choices.masks == "measured" and any(row.get("mask_name") for row in rows):
        raise ValueError(
            f"{manifest} names segments, but has no mask column to take them from; add their files "
            "in a column 'mask', or leave that empty to measure whole images"
        )
    known = {
        "label",
        *choices.sequences,
        patient_column(rows),
        *(_OF_RESULTS if {"name", "error"} <= set(names) else ()),
    }
    if choices.masks == "scored":
        known |= {name for name in names if words.names_a_sequence(name)}
    if others := [name for name in names if name not in known and files.are_other_images(name)]:
        question = "what are the columns" if len(others) > 1 else "what is the column"
        raise ValueError(
            f"{manifest} has no mask column, but lists more image files: {question} "
            f"{_listed(others)}? Head the column of masks 'mask'; if there is none, add an empty "
            "column 'mask'"
        )
    return None


def _listed(names: list[str]) -> str:
    return " and ".join(map(repr, names))


class _Files:
    """Tells a column of paths from one of text, which may happen to be the name of a folder."""

    def __init__(self, manifest: Path, rows: Rows) -> None:
        self._manifest, self._rows = manifest, rows
        self._around_images: set[str] = set()
        for row in rows:
            place = self._path(row["image"])
            while place not in self._around_images:
                self._around_images.add(place)
                place = os.path.dirname(place)  # noqa: PTH120

    def are_masks(self, name: str) -> bool:
        cells = {row[name] for row in self._rows} - {""}
        if name in ("label", "mask_name"):  # a class or a segment is often a folder's name too
            return any(map(_is_named_as_an_image, cells)) or any(
                "/" in cell and self._holds_an_image(cell) for cell in cells
            )
        heading = _MASK.fullmatch(letters_of(name))
        if not heading:
            return False
        if heading["place"]:
            return bool(cells)
        return any(map(_is_named_as_an_image, cells)) or any(map(self._leads_somewhere, cells))

    def are_other_images(self, name: str) -> bool:
        cells = {row[name] for row in self._rows if not self._repeats_the_image(row, name)} - {""}
        return any(_is_named_as_an_image(cell) or self._holds_an_image(cell) for cell in cells)

    def _repeats_the_image(self, row: dict[str, str], name: str) -> bool:
        if not row[name] or not row["image"].endswith(row[name]):
            return False
        path = self._path(row[name])
        return path == self._path(row["image"]) or not os.path.lexists(path)

    def _leads_somewhere(self, cell: str) -> bool:
        """Also to a file that is missing, which must fail and not be taken for text."""
        parent = os.path.dirname(self._path(cell))  # noqa: PTH120
        has_a_folder = re.search(r"\w[/\\]", cell) and os.path.isdir(parent)  # noqa: PTH112
        return bool(has_a_folder) or cell.startswith("/") or self._holds_an_image(cell)

    def _holds_an_image(self, cell: str) -> bool:
        path = self._path(cell)
        if path in self._around_images or not os.path.lexists(path):
            return False
        below = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
        files = filter(Path.is_file, below if Path(path).is_dir() else [Path(path)])
        return any(_is_named_as_an_image(file.name) or is_dicom(file) for file in files)

    def _path(self, cell: str) -> str:
        return os.path.normpath(resolve(self._manifest.absolute(), cell))


def _is_named_as_an_image(cell: str) -> bool:
    return has_image_suffix(cell) or kinds.foreign_suffix(cell) is not None
