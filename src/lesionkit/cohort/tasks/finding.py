"""What `lesionkit find` and `lesionkit evaluate` do to each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import numpy as np

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Row
from lesionkit.cohort.keys import digest, fingerprint
from lesionkit.cohort.reading import image_and_mask, on_the_grid_of
from lesionkit.cohort.scoring import all_scores, summarize_scores
from lesionkit.cohort.task import Outputs, Task
from lesionkit.cohort.tasks.predictions import with_predictions
from lesionkit.core import checks as check
from lesionkit.core.images import Image
from lesionkit.core.sizes import AXIS_NAMES
from lesionkit.finding.api import ModalityName, find_tumor
from lesionkit.finding.model import load
from lesionkit.finding.results import Candidate
from lesionkit.pipelines import Method, segment

Numbers = tuple[float, ...] | None


@dataclass(frozen=True)
class FindTask(Task):
    modality: ModalityName
    model: str | None = None
    spacing: Numbers = None
    point: Numbers = None
    box: Numbers = None

    command = "find"
    kinds = ("mask", "overlay")

    def __post_init__(self) -> None:
        _check_options(self.modality, self.model, self.spacing)
        if self.point and self.box:
            raise ValueError("give --point or --box, not both")

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        """A row for each candidate. The first also describes and scores the mask."""
        image, truth = _read(case, self.spacing)
        found = find_tumor(image, self.modality, point=self.point, box=self.box, model=self.model)
        first = {
            "pixels": int(np.count_nonzero(found.mask)),
            **all_scores(found.mask, truth),
        }
        outputs.array("mask", found.mask, image)
        outputs.overlay("overlay", found.image, found.mask, truth)
        rows = [_describe(rank, each) for rank, each in enumerate(found.candidates, start=1)]
        return [first | (rows[0] if rows else {}), *rows[1:]]

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        sizes = [row["pixels"] for row in rows if "pixels" in row]
        counts = {"cases": len(sizes), "with a finding": sum(size > 0 for size in sizes)}
        return summarize_scores(rows) or [counts]

    def settings(self) -> Row:
        return super().settings() | _state_of(self.model)


@dataclass(frozen=True)
class EvaluateTask(Task):
    method: ModalityName | Method | None
    predictions: str | None = None
    model: str | None = None
    spacing: Numbers = None

    command = "evaluate"
    kinds = ("overlay",)

    def __post_init__(self) -> None:
        if (self.method is None) == (self.predictions is None):
            methods = ", ".join(get_args(ModalityName) + get_args(Method))
            raise ValueError(f"give either --method ({methods}) or --predictions FOLDER")
        _check_options(self.method, self.model, self.spacing)

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        image, truth = _read(case, self.spacing)
        if truth is None:
            raise ValueError("it has no true mask; name one in the manifest's mask column")
        found, about = self._predict(case, image)
        row = all_scores(found, truth) | {"pixels": int(np.count_nonzero(found))} | about
        outputs.overlay("overlay", image, found, truth)
        return [row]

    def plan(self, cases: list[Case]) -> list[Case]:
        return with_predictions(cases, Path(self.predictions)) if self.predictions else cases

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        return summarize_scores(rows)

    def settings(self) -> Row:
        return super().settings() | _state_of(self.model)

    def _predict(self, case: Case, image: Image) -> tuple[Image, Row]:
        if self.predictions is None:
            if self.method in get_args(Method):
                return segment(image, cast(Method, self.method)).mask, {}
            return find_tumor(image, cast(ModalityName, self.method), model=self.model).mask, {}
        if not case.prediction:
            return Image(np.zeros(image.shape, bool), image.spacing, image.geometry), {
                "prediction": ""
            }
        path = Path(case.prediction)
        mask = on_the_grid_of(image, "prediction", io.read_mask(path))
        return mask != 0, {"prediction": str(path.relative_to(self.predictions))}


def _check_options(method: str | None, model: str | None, spacing: Numbers) -> None:
    """Refuses a bad option once, not for each file."""
    for step in spacing or ():
        check.positive("--spacing", step)
    if model is not None:
        if method != "t1ce":
            raise ValueError(f"--model is {model}, but only t1ce takes one; omit it")
        load(model)


def _read(case: Case, spacing: Numbers) -> tuple[Image, Image | None]:
    """The image, with `spacing` if it states none, and its true mask."""
    image, truth = image_and_mask(case)
    if image.spacing or not spacing:
        return image, truth
    steps = spacing[0] if len(spacing) == 1 else spacing
    steps = check.each("--spacing", steps, image.ndim, "axis", check.positive)
    return Image(image, steps), None if truth is None else Image(truth.array, steps)


def _state_of(model: str | None) -> Row:
    """Changes with the model's file, so that results made with an earlier one are not reused."""
    return {"files": digest(model and fingerprint(Path(model)))}


def _describe(rank: int, candidate: Candidate[Image]) -> Row:
    axes = AXIS_NAMES[-len(candidate.center) :]
    return {
        "rank": rank,
        **{
            name: getattr(candidate, name)
            for name in ("score", "size", "size_unit", "diameter", "unit")
        },
        **dict(zip(axes, candidate.center, strict=True)),
    }
