"""Scores against a case's true mask, and their summary over a cohort."""

from collections.abc import Callable, Sequence

import numpy as np

from lesionkit.cohort.rows import Row
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.ops.scores import dice, hausdorff, iou

#: Before the name of each label of a segmenter that has several.
DICE_OF_A_LABEL = "dice_of_"
_RESAMPLES = 2000


def overlap_scores(found: Image, truth: Image | None) -> Row:
    return {} if truth is None else {"dice": dice(found, truth), "iou": iou(found, truth)}


def all_scores(found: Image, truth: Image | None) -> Row:
    """Overlap and HD95, which is infinite if just one of the masks is empty."""
    if truth is None:
        return {}
    unit = "mm" if found.spacing or truth.spacing else "px"
    overlap = overlap_scores(found, truth)
    if found.geometry and found.geometry.is_sheared:
        from lesionkit.ops.sampling import resample  # few runs need it, and all would wait for it

        truth = Image(truth.array, found.spacing, found.geometry)
        found = resample(found, spacing=found.spacing, order=0)
        truth = resample(truth, like=found, order=0)
    return overlap | {"hd95": hausdorff(found, truth, percentile=95), "hd95_unit": unit}


def summarize_scores(rows: Sequence[Row]) -> list[Row]:
    """Means over all cases and for each label. A miss counts with its Dice of 0."""
    scored = [row for row in rows if "dice" in row]
    labels = sorted({row["label"] for row in scored} - {""})
    groups = [("all", scored)] + [
        (name, [r for r in scored if r["label"] == name]) for name in labels
    ]
    columns = [*dict.fromkeys(c for row in scored for c in row if c.startswith(DICE_OF_A_LABEL))]
    return [_summary(name, group) | _means(columns, group) for name, group in groups if group]


def summarize_dice(scores: Sequence[tuple[str, float]]) -> Row:
    """The mean of (patient, Dice) pairs, with its interval."""
    if not scores:
        return {"cases": 0, "patients": 0} | dict.fromkeys(("dice", "dice_low", "dice_high"))
    names, patients = np.unique([patient for patient, _ in scores], return_inverse=True)
    estimate = _estimate("dice", np.mean, [value for _, value in scores], patients)
    return {"cases": len(scores), "patients": len(names)} | estimate


def _means(columns: list[str], rows: list[Row]) -> Row:
    values = {c: [row[c] for row in rows if row.get(c) is not None] for c in columns}
    return {column: float(np.mean(known)) if known else None for column, known in values.items()}


def _summary(name: str, rows: list[Row]) -> Row:
    patients = np.unique(
        [row["patient"] or f"\0{row['name']}" for row in rows], return_inverse=True
    )[1]
    summary: Row = {
        "label": name,
        "cases": len(rows),
        "patients": int(patients.max()) + 1,
        "misses": sum(row["dice"] == 0 for row in rows),
    }
    for column in ("dice", "iou"):
        summary |= _estimate(column, np.mean, [row[column] for row in rows], patients)
    if "hd95" in rows[0]:
        # The median, because an empty prediction is infinitely far off and must still count.
        units = {row["hd95_unit"] for row in rows}
        distances = _estimate("hd95", np.median, [row["hd95"] for row in rows], patients)
        summary |= distances if len(units) == 1 else dict.fromkeys(distances)
        summary["unit"] = units.pop() if len(units) == 1 else "mixed"
    return summary


def _estimate(
    name: str, statistic: Callable[[Array], float], scores: list[float], patients: Array
) -> Row:
    """A statistic and its 95% bootstrap interval. The slices of a patient stay together."""
    values, count = np.array(scores), int(patients.max()) + 1
    low = high = None
    if count > 1:
        random = np.random.default_rng(0)
        draws = (random.integers(count, size=count) for _ in range(_RESAMPLES))
        repeats = (np.bincount(draw, minlength=count)[patients] for draw in draws)
        estimates = [statistic(values.repeat(times)) for times in repeats]
        low, high = map(_for_json, np.percentile(estimates, [2.5, 97.5], method="nearest"))
    return {name: _for_json(statistic(values)), f"{name}_low": low, f"{name}_high": high}


def _for_json(value: float) -> float | str:
    """JSON has no infinity."""
    return float(value) if np.isfinite(value) else "inf"
