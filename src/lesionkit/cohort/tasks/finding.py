"""What `lesionkit find` and `lesionkit evaluate` do to each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import numpy as np

from lesionkit.cohort.candidates import describe_candidates
from lesionkit.cohort.cases import Case
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.reading import OpenCase, open_case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.scoring import all_scores, summarize_scores
from lesionkit.cohort.task import Task
from lesionkit.cohort.tasks.predictions import read_prediction, with_predictions
from lesionkit.core.images import Image
from lesionkit.finding.api import ModalityName, find_tumor
from lesionkit.finding.model import load
from lesionkit.pipelines import Method, segment

Numbers = tuple[float, ...] | None


@dataclass(frozen=True)
class FindTask(Task):
    modality: ModalityName
    model: str | None = None
    point: Numbers = None
    box: Numbers = None

    command = "find"
    kinds = ("mask", "overlay")

    def __post_init__(self) -> None:
        _check_model(self.modality, self.model)
        if self.point and self.box:
            raise ValueError("give --point or --box, not both")

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        """A row for each candidate. The first also describes and scores the mask."""
        opened = open_case(case)
        image, truth = opened.image, opened.mask()
        found = find_tumor(image, self.modality, point=self.point, box=self.box, model=self.model)
        first = {
            "pixels": int(np.count_nonzero(found.mask)),
            **all_scores(found.mask, truth),
        }
        outputs.mask("mask", found.mask, opened.source, {1: "Tumor"})
        outputs.overlay("overlay", found.image, found.mask, truth, found.candidates)
        rows = describe_candidates(found)
        return [first | (rows[0] if rows else {}), *rows[1:]]

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        sizes = [row["pixels"] for row in rows if "pixels" in row]
        counts = {"cases": len(sizes), "with a finding": sum(size > 0 for size in sizes)}
        return summarize_scores(rows) or [counts]


@dataclass(frozen=True)
class EvaluateTask(Task):
    method: ModalityName | Method | None
    predictions: str | None = None
    model: str | None = None
    prediction_name: str | None = None

    command = "evaluate"
    kinds = ("overlay",)
    measures_masks = True

    def __post_init__(self) -> None:
        if (self.method is None) == (self.predictions is None):
            methods = ", ".join(get_args(ModalityName) + get_args(Method))
            raise ValueError(f"give either --method ({methods}) or --predictions FOLDER")
        if self.prediction_name and self.predictions is None:
            raise ValueError("--prediction-name needs --predictions FOLDER")
        _check_model(self.method, self.model)

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        opened = open_case(case)
        image, truth = opened.image, opened.mask()
        if truth is None:
            raise ValueError("it has no true mask; name one in the manifest's mask column")
        found, about = self._predict(opened)
        row = all_scores(found, truth) | {"pixels": int(np.count_nonzero(found))} | about
        outputs.overlay("overlay", image, found, truth)
        return [row]

    def plan(self, cases: list[Case]) -> list[Case]:
        return with_predictions(cases, Path(self.predictions)) if self.predictions else cases

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        return summarize_scores(rows)

    def _predict(self, opened: OpenCase) -> tuple[Image, Row]:
        image, path = opened.image, opened.case.prediction
        if self.predictions is None:
            if self.method in get_args(Method):
                return segment(image, cast(Method, self.method)).mask, {}
            return find_tumor(image, cast(ModalityName, self.method), model=self.model).mask, {}
        if path is None:
            nothing = Image(np.zeros(image.shape, bool), image.spacing, image.geometry)
            return nothing, {"prediction": ""}
        mask = read_prediction(path, opened, self.prediction_name)
        return mask != 0, {"prediction": str(Path(path).relative_to(self.predictions))}


def _check_model(method: str | None, model: str | None) -> None:
    """Refuses a bad model once, not for each file."""
    if model is not None:
        if method != "t1ce":
            raise ValueError(f"--model is {model}, but only t1ce takes one; omit it")
        load(model)
