"""What `lesionkit segment` and `lesionkit features` do to each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lesionkit.cohort.cases import Case, counted
from lesionkit.cohort.outputs import Outputs
from lesionkit.cohort.reading import CHOOSE_A_MASK, labels_column, open_case
from lesionkit.cohort.regions import regions_of
from lesionkit.cohort.rows import Row
from lesionkit.cohort.scoring import overlap_scores, summarize_scores
from lesionkit.cohort.task import Task
from lesionkit.core.images import Image
from lesionkit.ops.texture import glcm_features, wavelet_features

if TYPE_CHECKING:
    from lesionkit.pipelines import Method


@dataclass(frozen=True)
class SegmentTask(Task):
    method: "Method"
    k: int

    command = "segment"
    kinds = ("labels", "mask", "edges", "overlay")

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        from lesionkit.pipelines import segment  # `features` need not load its operations

        opened = open_case(case)
        truth = opened.truth()
        result = segment(opened.image, self.method, k=self.k)
        row = {
            **labels_column(truth),
            "pixels": int(np.count_nonzero(result.mask)),
            **overlap_scores(result.mask, truth),
        }
        classes = {label: f"Class {label}" for label in range(1, self.k + 1)}
        outputs.mask("labels", result.labels, opened.source, classes)
        outputs.mask("mask", result.mask, opened.source, {1: "Mask"})
        if result.edges is not None:
            outputs.mask("edges", result.edges, opened.source, {1: "Edges"})
        outputs.overlay("overlay", result.image, result.mask, truth)
        return [row]

    def summarize(self, rows: Sequence[Row]) -> list[Row]:
        return summarize_scores(rows)


@dataclass(frozen=True)
class FeaturesTask(Task):
    levels: int
    bin_width: float | None
    features: tuple[str, ...]
    wavelet: bool
    per_label: bool

    command = "features"
    results_since = "0.2.0"
    measures_masks = True

    def plan(self, cases: list[Case]) -> list[Case]:
        sound = [case for case in cases if not case.problem]
        bare = [case for case in sound if not case.mask]
        if 0 < len(bare) < len(sound):
            raise ValueError(
                f"there is no mask for {counted(len(bare), 'image')}, the first being "
                f"{bare[0].title!r}; features of regions and of whole images do not compare, so "
                "give a mask for all or for none"
            )
        return cases

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        opened = open_case(case)
        if not self.per_label:
            mask = opened.mask(f"{CHOOSE_A_MASK}, or measure each with --per-label")
            return [labels_column(mask) | self._describe(opened.image, mask)]
        columns, layers = regions_of(opened)
        rows = {
            label: self._describe(opened.image, layer == label)
            for layer, labels in layers
            for label in labels
        }
        if not rows:
            raise ValueError("--per-label needs a mask that is not empty")
        return [about | rows.get(label, {"pixels": 0}) for label, about in columns.items()]

    def _describe(self, image: Image, mask: Image | None) -> Row:
        row = {"pixels": int(image.array.size if mask is None else np.count_nonzero(mask.array))}
        row |= glcm_features(
            image, self.levels, features=self.features, mask=mask, bin_width=self.bin_width
        )
        if not row["pixels"]:
            raise ValueError("the mask is empty")
        return row | wavelet_features(image, mask=mask) if self.wavelet else row
