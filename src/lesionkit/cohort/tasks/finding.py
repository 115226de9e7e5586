"""What `lesionkit find` and `lesionkit evaluate` do to each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import numpy as np

from lesionkit.cohort.candidates import describe_candidates
from lesionkit.cohort.cases import Case
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.reading import OpenCase, labels_column, open_case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.scoring import all_scores, summarize_scores
from lesionkit.cohort.task import Task
from lesionkit.cohort.tasks.modalities import with_modalities
from lesionkit.cohort.tasks.predictions import read_prediction, with_predictions
from lesionkit.cohort.tasks.searches import Search
from lesionkit.core.images import Image
from lesionkit.finding.api import ModalityName
from lesionkit.pipelines import Method, segment

Numbers = tuple[float, ...] | None

_METHOD_OR_PREDICTIONS = (
    f"give either --method ({', '.join(get_args(ModalityName) + get_args(Method))}) "
    "or --predictions FOLDER"
)


@dataclass(frozen=True)
class FindTask(Task):
    """`modality` is for the cases that have none of their own."""

    modality: ModalityName | None
    model: str | None = None
    point: Numbers = None
    box: Numbers = None

    command = "find"
    kinds = ("mask", "overlay")

    def __post_init__(self) -> None:
        if self.point and self.box:
            raise ValueError("give --point or --box, not both")

    def plan(self, cases: list[Case]) -> list[Case]:
        advice = f"give --modality ({', '.join(get_args(ModalityName))})"
        return with_modalities(cases, self.modality, self.model, advice)

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        """A row for each candidate. The first also describes and scores the mask."""
        opened = open_case(case)
        search = Search.of(opened, self.modality, self.model)
        truth = search.truth(opened.truth)
        found = search.run(self.point, self.box)
        about = search.about | labels_column(truth)
        first = {
            "pixels": int(np.count_nonzero(found.mask)),
            **all_scores(found.mask, truth),
            **search.dice_by_label(found, truth),
        }
        if found.labels is not None and len(found.names) > 1:
            outputs.mask("mask", found.labels, opened.source, found.names)
        else:
            [name] = found.names.values() or ["Tumor"]
            outputs.mask("mask", found.mask, opened.source, {1: name})
        outputs.overlay("overlay", found.image, found.mask, truth, found.candidates)
        rows = describe_candidates(found, opened.stored)
        return [about | first | (rows[0] if rows else {}), *(about | row for row in rows[1:])]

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
        if self.method is not None and self.predictions is not None:
            raise ValueError(_METHOD_OR_PREDICTIONS)
        if self.prediction_name and self.predictions is None:
            raise ValueError("--prediction-name needs --predictions FOLDER")
        if self.model is not None and not self.searches:
            raise ValueError(
                f"--model is {self.model}, but a pipeline or a prediction takes none; omit it"
            )

    @property
    def searches(self) -> bool:
        """False if it scores a pipeline, or the masks of another program."""
        return self.predictions is None and self.method not in get_args(Method)

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        opened = open_case(case)
        search = Search.of(opened, self.method, self.model) if self.searches else None
        image, truth = opened.image, search.truth(opened.mask) if search else opened.mask()
        if truth is None:
            raise ValueError("it has no true mask; name one in the manifest's mask column")
        if search:
            finding = search.run()
            found, about = finding.mask, search.about | search.dice_by_label(finding, truth)
        else:
            found, about = self._predict(opened)
        row = labels_column(truth) | all_scores(found, truth)
        row |= {"pixels": int(np.count_nonzero(found))} | about
        outputs.overlay("overlay", image, found, truth)
        return [row]

    def plan(self, cases: list[Case]) -> list[Case]:
        if self.searches:
            return with_modalities(cases, self.method, self.model, _METHOD_OR_PREDICTIONS)
        return with_predictions(cases, Path(self.predictions)) if self.predictions else cases

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        return summarize_scores(rows)

    def _predict(self, opened: OpenCase) -> tuple[Image, Row]:
        image, path = opened.image, opened.case.prediction
        if self.predictions is None:
            return segment(image, cast(Method, self.method)).mask, {}
        if path is None:
            nothing = Image(np.zeros(image.shape, bool), image.spacing, image.geometry)
            return nothing, {"prediction": ""}
        mask = read_prediction(path, opened, self.prediction_name)
        about = {"prediction": str(Path(path).relative_to(self.predictions))}
        return mask != 0, about | labels_column(mask, "prediction_labels")
