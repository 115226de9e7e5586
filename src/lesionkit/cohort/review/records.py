"""What the page's script is told of each case."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lesionkit.cohort import table
from lesionkit.cohort.review.pictures import picture_file
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store import Entry, State
from lesionkit.cohort.store.files import digest_of
from lesionkit.cohort.store.inputs import digest

RESULTS, NOT_SEARCHED = "results", "not searched"
_REMARKS = ("warning", "skipped")
_ID_DIGITS = 16


def group_of(entry: Entry) -> str:
    if entry.state is not State.DONE:
        return entry.state.value
    return NOT_SEARCHED if cause_of(entry) else RESULTS


def cause_of(entry: Entry) -> str | None:
    """Why it is not among the results."""
    return table.error_of(entry) or (entry.rows[0].get("skipped") if entry.rows else None)


def title_of(entry: Entry) -> str:
    return entry.case.title or entry.name


def columns_of(entries: Sequence[Entry]) -> list[str]:
    found = dict.fromkeys(key for entry in entries for row in entry.rows for key in row)
    return [column for column in found if column not in _REMARKS]


def records_of(entries: Sequence[Entry], columns: list[str], folder: Path) -> Iterator[Row]:
    """`folder` is absolute. Each row is a list, in the order of `columns`."""
    for entry, about in zip(entries, table.describe_entries(entries), strict=True):
        picture = entry.files.get("overlay") or entry.files.get("gradcam")
        record = {
            "name": entry.name,
            "title": title_of(entry),
            "label": about["label"],
            "patient": about["patient"],
            "group": group_of(entry),
            "cause": cause_of(entry),
            "warning": entry.warning,
            "kept": table.kept_remarks(entry),
            "parameters": about.get("parameters"),
            "rows": [[_plain(row.get(column)) for column in columns] for row in entry.rows],
            "picture": picture and picture.name,
        }
        if entry.result and record["group"] != NOT_SEARCHED:
            corrected = _corrected_mask(entry, folder)
            record["id"] = _result_id(entry, corrected)
            record["corrected"] = corrected and corrected.name
            record["manifest"] = _manifest_cells(entry, folder, corrected)
        yield _without_blanks(record)


def _corrected_mask(entry: Entry, folder: Path) -> Path | None:
    """The user's own version of the written mask; of several, the one that was changed last."""
    if not (entry.kept and "mask" in entry.files):
        return None
    kept = [folder / name for name in entry.kept if name.startswith(f"{entry.name}_mask")]
    # An earlier result that serves as the truth is kept too, but corrects nothing.
    truth = entry.case.mask and Path(entry.case.mask).resolve()
    own = [path for path in kept if path.is_file() and path.resolve() != truth]
    return max(own, key=lambda path: path.stat().st_mtime_ns, default=None)


def _result_id(entry: Entry, corrected: Path | None) -> str:
    """A decision holds as long as this does. The letter keeps it text in a spreadsheet."""
    assert entry.result
    inputs, mask, picture = entry.result.inputs, entry.files.get("mask"), picture_file(entry)
    parts = [
        entry.name,
        inputs and inputs.contents,
        entry.rows,
        # A SEG gets new UIDs whenever it is written.
        mask.digest if mask and not mask.name.endswith(".dcm") else None,
        picture and picture[1].digest,
        corrected and digest_of(corrected),
    ]
    return f"r{digest(parts)[:_ID_DIGITS]}"


def _manifest_cells(entry: Entry, folder: Path, corrected: Path | None) -> Row:
    """The mask is the one under review. A command that writes none passes on the given one."""
    assert entry.result
    case = entry.result.case_as_it_was(entry.case)
    image, mask, mask_name = case.image, case.mask, case.mask_name
    if "mask" in entry.files:
        mask, mask_name = str(corrected or folder / entry.files["mask"].name), None
        # lesionkit 0.1 recorded a scan only by the path that the user gave.
        if not image and Path(case.shown).is_absolute() and Path(case.shown).is_file():
            image = case.shown
    cells = {
        "image": image,
        "mask": mask,
        "series": case.series_id,
        "volume_index": case.volume,
        "mask_name": mask_name,
        "modality": case.modality,
    }
    return _without_blanks(cells)


def _plain(value: Any) -> Any:
    """Short, and valid as JSON, which has no infinity. The table has every digit."""
    if not isinstance(value, float):
        return value
    return float(f"{value:.7g}") if math.isfinite(value) else str(value)


def _without_blanks(record: Row) -> Row:
    return {key: value for key, value in record.items() if value or value == 0}
