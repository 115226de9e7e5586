"""What `lesionkit segment` and `lesionkit features` do to each case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Row
from lesionkit.cohort.reading import image_and_mask
from lesionkit.cohort.scoring import overlap_scores, summarize_scores
from lesionkit.cohort.task import Outputs, Task
from lesionkit.core.images import Image
from lesionkit.ops.regions import regions
from lesionkit.ops.texture import glcm_features, wavelet_features
from lesionkit.pipelines import Method, segment


@dataclass(frozen=True)
class SegmentTask(Task):
    method: Method
    k: int

    command = "segment"
    kinds = ("labels", "mask", "edges", "overlay")

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        image, truth = image_and_mask(case)
        result = segment(image, self.method, k=self.k)
        row = {
            "pixels": int(np.count_nonzero(result.mask)),
            **overlap_scores(result.mask, truth),
        }
        outputs.array("labels", result.labels, image)
        outputs.array("mask", result.mask, image)
        if result.edges is not None:
            outputs.array("edges", result.edges, image)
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

    def plan(self, cases: list[Case]) -> list[Case]:
        bare = [case for case in cases if not case.mask]
        if 0 < len(bare) < len(cases):
            raise ValueError(
                f"{len(bare)} images have no mask, the first being {bare[0].shown!r}; features of "
                "regions and of whole images do not compare, so give a mask for all or for none"
            )
        return cases

    def run(self, case: Case, outputs: Outputs) -> list[Row]:
        image, mask = image_and_mask(case)
        if not self.per_label:
            return [self._describe(image, mask)]
        if mask is None or not mask.array.any():
            raise ValueError("--per-label needs a mask that is not empty")
        return [
            {
                "region": number,
                **self._describe(image, mask == number),
            }
            for number in regions(mask)["label"].tolist()
        ]

    def _describe(self, image: Image, mask: Image | None) -> Row:
        row = {"pixels": int(image.array.size if mask is None else np.count_nonzero(mask.array))}
        row |= glcm_features(
            image, self.levels, features=self.features, mask=mask, bin_width=self.bin_width
        )
        if not row["pixels"]:
            raise ValueError("the mask is empty")
        return row | wavelet_features(image, mask=mask) if self.wavelet else row
