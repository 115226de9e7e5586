"""How `lesionkit train` shows and stores its scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionkit._version import __version__
from lesionkit.cli.console import print_table
from lesionkit.cohort.cases import counted
from lesionkit.cohort.rows import Row
from lesionkit.io.files import save_figure
from lesionkit.learn import storage
from lesionkit.learn.evaluation import SCORES, Evaluation

if TYPE_CHECKING:
    from lesionkit.cohort.patients import Patients
    from lesionkit.learn.cross_validation import CrossValidation


def write_record(folder: Path, model: Any, patients: "Patients", **entries: Any) -> None:
    record = {
        "format": 1,
        "version": __version__,
        "model": repr(model),
        "split_by": patients.split_by,
        "patients_from": patients.sources,
        "test": None,
    }
    (folder / "train.json").write_text(storage.to_json(record | entries))


def report_scores(folder: Path, scores: Evaluation, patients: "Patients") -> Row:
    """Prints them and draws the confusion matrix. Returns them for the record."""
    save_figure(scores.plot(), folder / "train-confusion.png")
    unit = "patient" if patients.are_stated else "group"
    images = counted(int(scores.confusion.sum()), "image")
    print(f"Scores on {images} of {counted(scores.patients or 0, f'held-out {unit}')}:")
    rows = []
    for name in SCORES:
        if interval := scores.intervals[name]:
            ends = " to ".join(f"{end:.3f}" for end in interval)
            value = f"{getattr(scores, name):.3f}"
            rows.append({"score": name, "value": value, f"95% interval by {unit}": ends})
    print_table(rows)
    print()
    # Classes are numbered in the heading, where Rich would read a name as markup.
    rows = []
    for number, (name, counts) in enumerate(zip(scores.classes, scores.confusion, strict=True), 1):
        predicted = {f"as {other}": count for other, count in enumerate(counts.tolist(), 1)}
        rows.append({"true class": f"{number} {name}", **predicted})
    print_table(rows)
    return {**scores.scores(), "classes": scores.classes, "confusion": scores.confusion}


def report_folds(folder: Path, found: "CrossValidation", patients: "Patients", asked: int) -> Row:
    count = int(found.folds.max())
    fewer = ", as the patients of a class are too few for more" if count < asked else ""
    print(f"Cross-validated in {count} folds{fewer}.")
    return {"folds": count, **report_scores(folder, found.evaluation, patients)}


def fold_columns(found: "CrossValidation") -> list[Row]:
    """What each image's fold predicted for it."""
    classes = found.evaluation.classes
    return [
        {"fold": fold, "prediction": classes[row.argmax()]}
        | {f"p_{name}": value for name, value in zip(classes, row.tolist(), strict=True)}
        for fold, row in zip(found.folds.tolist(), found.probabilities, strict=True)
    ]
