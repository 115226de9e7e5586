"""The work of `lesionkit predict` on one case."""

import csv
import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from lesionkit import learn
from lesionkit.cohort.cases import Case, MaskUse, counted
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.patients import find_patients
from lesionkit.cohort.reading import labels_column, open_case
from lesionkit.cohort.rows import Row, from_cell
from lesionkit.cohort.store import run_file_in
from lesionkit.cohort.task import Task
from lesionkit.core.extras import require
from lesionkit.learn.fingerprints import fingerprint
from lesionkit.learn.loading import load_to_predict
from lesionkit.learn.plots import heat_picture
from lesionkit.learn.samples import Sample

#: The column that says whether the model was trained on these very pixels.
_SEEN = "image_trained_on"


@dataclass(frozen=True)
class PredictTask(Task):
    """`sha256` lets each worker check that it has the model with which the run began."""

    model: str
    sha256: str
    device: str
    grad_cam: bool

    command = "predict"
    kinds = ("gradcam",)
    measures_masks = True

    @classmethod
    def for_file(cls, path: Path, device: str, grad_cam: bool) -> Self:
        """Refuses a bad model or device once, not for each case."""
        task = cls(str(path.absolute()), _sha256(path), device, grad_cam)
        model = _load(task)
        if grad_cam and not model.is_network:
            raise ValueError(f"--grad-cam needs a network, but {path} is a texture model")
        return task

    @property
    def mask_use(self) -> MaskUse:
        return "measured" if _load(self).uses_masks_ else "unused"

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        model = _load(self)
        opened = open_case(case)
        image, mask = opened.image, opened.mask() if model.uses_masks_ else None
        if model.uses_masks_ and mask is None:
            raise ValueError(
                "the model was trained with masks; put one beside it, or in a manifest"
            )
        [probabilities] = model.predict_proba([(image, mask)])
        best = model.classes_[probabilities.argmax()].item()
        if self.grad_cam:
            found = model.grad_cam(image, mask, label=best)
            outputs.picture("gradcam", heat_picture(found.image, found.heat))
        columns = dict(zip(_columns(model), probabilities.tolist(), strict=True))
        if model.trained_on_ is not None:
            columns[_SEEN] = "yes" if fingerprint(Sample(image)) in model.trained_on_ else "no"
        return [{**labels_column(mask), "prediction": str(best), **columns}]

    def conclude(
        self, cases: Sequence[Case], rows: Sequence[Row], tell: Callable[[str], None]
    ) -> list[Row]:
        """Scores the cases whose label is one of the model's classes: first the new ones, then
        those of the patients that it was trained on."""
        model = _load(self)
        classes = [str(name) for name in model.classes_]
        spellings = {name.casefold(): name for name in classes}
        labels = np.array([spellings.get(row["label"].casefold(), "") for row in rows])
        is_scored = labels != ""
        if not is_scored.any():
            return []
        patients = find_patients(cases)
        tell(patients.account())
        names = _patients_trained_on(Path(self.model))
        is_seen = np.array([row.get(_SEEN) == "yes" for row in rows])
        is_named = np.array([case.patient.casefold() in names for case in cases])
        is_old = np.isin(patients.numbers, patients.numbers[is_seen | is_named])
        if count := int(np.count_nonzero(is_old & is_scored)):
            same = np.count_nonzero(is_seen & is_scored)
            tell(
                f"warning: the model was trained on the patients of {counted(count, 'case')} out "
                f"of {is_scored.sum()}, and on the very images of {same}. They are scored apart, "
                "and that score says nothing about new patients."
            )
        is_known = model.trained_on_ is not None or (names and all(c.patient for c in cases))
        if not is_known:
            tell("warning: this model does not record its training images; these may be some.")
        probabilities = np.array([[row[column] for column in _columns(model)] for row in rows])
        kinds = {"new" if is_known else "unknown": ~is_old, "trained on": is_old}
        summary = []
        for kind, is_of_it in kinds.items():
            if (at := is_of_it & is_scored).any():
                of = labels[at], probabilities[at], classes, patients.numbers[at]
                summary.append({"cases": kind, **learn.Evaluation.of(*of).scores()})
        return summary


def _patients_trained_on(model: Path) -> set[str]:
    """The manifest's names for them, while the model lies where `train` wrote it. It holds no
    names itself, since it may be passed on."""
    split = run_file_in(model.parent, "train", "train-split.csv")
    if model != run_file_in(model.parent, "train", "model.lkm") or not split.is_file():
        return set()
    with split.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("part") == "train"]
    return {from_cell(row.get("patient") or "").casefold() for row in rows} - {""}


def _columns(model: Any) -> list[str]:
    return [f"p_{name}" for name in model.classes_]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.lru_cache(maxsize=1)
def _load(task: PredictTask) -> Any:
    """Once per process."""
    model = load_to_predict(task.model)
    if _sha256(Path(task.model)) != task.sha256:
        raise ValueError(f"{task.model} changed during the run; start it again")
    if model.is_network:
        require("lesionkit.learn.networks.torch_setup", "torch").share_threads()
        model.set_params(device=task.device)
        model._placed()  # refuses a device that is not there
    return model
