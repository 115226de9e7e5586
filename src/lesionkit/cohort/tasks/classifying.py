"""The work of `lesionkit predict` on one case."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from lesionkit import learn
from lesionkit.cohort.cases import Case, MaskUse
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.reading import labels_column, open_case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.task import Task
from lesionkit.core.extras import require
from lesionkit.learn.loading import load_to_predict
from lesionkit.learn.plots import heat_picture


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
        return [{**labels_column(mask), "prediction": str(best), **columns}]

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        """Scores over the cases whose label is one of the model's classes."""
        model = _load(self)
        classes = [str(name) for name in model.classes_]
        spellings = {name.casefold(): name for name in classes}
        labelled = [row for row in rows if row["label"].casefold() in spellings]
        if not labelled:
            return []
        probabilities = [[row[column] for column in _columns(model)] for row in labelled]
        labels = [spellings[row["label"].casefold()] for row in labelled]
        return [learn.Evaluation.of(labels, probabilities, classes).scores()]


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
