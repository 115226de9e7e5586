"""The description of each modality."""

import functools
from dataclasses import replace

from lesionkit.finding.flair.finder import FlairFinder
from lesionkit.finding.flair.settings import FlairSettings
from lesionkit.finding.mammogram.finder import MammogramFinder
from lesionkit.finding.mammogram.settings import MammogramSettings
from lesionkit.finding.model import Model
from lesionkit.finding.organs import OrganSettings
from lesionkit.finding.search import Modality
from lesionkit.finding.slices import SliceFinder
from lesionkit.finding.t1ce import T1ceFinder, T1ceSettings

_FLAIR = Modality(
    functools.partial(FlairFinder.examine, settings=FlairSettings()),
    field_of_view=240,
    candidates=3,
    findings=3,
)
_MAMMOGRAM = Modality(
    functools.partial(MammogramFinder.examine, settings=MammogramSettings()),
    field_of_view=205,
    candidates=5,
    findings=1,
    organ=OrganSettings(bridge=4.5),
)


def describe(name: str, shape: tuple[int, ...], model: Model | None) -> Modality:
    """How to search an image of this shape. "t1ce" comes with a model, and no other does."""
    if model is not None:
        finder = functools.partial(T1ceFinder.examine, model=model, settings=T1ceSettings())
        slices = Modality(finder, field_of_view=250, candidates=3, findings=1)
        if len(shape) == 2:
            return slices
        return replace(slices, finder=functools.partial(SliceFinder.examine, modality=slices))
    if name == "mammogram" and len(shape) != 2:
        raise ValueError(f"a mammogram must be 2-D, but image has shape {shape}; pass one film")
    return _FLAIR if name == "flair" else _MAMMOGRAM
