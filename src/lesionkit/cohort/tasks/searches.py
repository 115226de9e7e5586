"""How `find` and `evaluate` search one case: as a modality, or with a segmenter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from lesionkit.cohort.labelling import Labelling
from lesionkit.cohort.reading import OpenCase
from lesionkit.cohort.rows import Row
from lesionkit.cohort.scoring import DICE_OF_A_LABEL
from lesionkit.cohort.sequences import sequences_of
from lesionkit.core.images import Image
from lesionkit.finding.api import ModalityName, find_tumor
from lesionkit.finding.model import Segmenter, load
from lesionkit.finding.purpose import UNNAMED
from lesionkit.finding.results import Finding

Hint = Sequence[float] | None


@dataclass(frozen=True)
class Search:
    """A segmenter has `sequences`, and a `labelling` if the case's true mask has its labels."""

    opened: OpenCase
    modality: ModalityName | None
    model: str | None
    sequences: tuple[str, ...] = ()
    labelling: Labelling | None = None

    @classmethod
    def of(cls, opened: OpenCase, usual: str | None, model: str | None) -> "Search":
        modality = cast(ModalityName | None, opened.case.modality or usual)
        if model is None or not isinstance(trained := load(model), Segmenter):
            return cls(opened, modality, model if modality == "t1ce" else None)
        labelling = Labelling(trained.purpose.labels, trained.purpose.marks)
        by_label = labelling if labelling.applies_to(opened) else None
        return cls(opened, modality, model, trained.purpose.sequences, by_label)

    @property
    def about(self) -> Row:
        named = (name for name in self.sequences if name != UNNAMED)
        return {"modality": self.modality or " ".join(named)}

    def run(self, point: Hint = None, box: Hint = None) -> Finding[Image]:
        image = sequences_of(self.opened, self.sequences) if self.sequences else self.opened.image
        return find_tumor(image, self.modality, point=point, box=box, model=self.model)

    def truth(self, usual: Callable[[], Image | None]) -> Image | None:
        """What a segmenter was trained to take from a mask, or else what `usual` gives."""
        return self.labelling.truth(self.opened) if self.labelling else usual()

    def dice_by_label(self, found: Finding[Image], truth: Image | None) -> Row:
        if self.labelling is None or found.labels is None or truth is None or len(found.names) < 2:
            return {}
        scores = self.labelling.dice_by_label(found.labels, truth)
        return {DICE_OF_A_LABEL + name: score for name, score in scores.items()}
