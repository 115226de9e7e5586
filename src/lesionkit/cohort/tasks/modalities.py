"""What each case is searched as, by its row of a manifest or else by the command's option."""

from dataclasses import replace
from typing import get_args

from lesionkit.cohort.cases import Case
from lesionkit.finding.api import ModalityName
from lesionkit.finding.model import Segmenter, load
from lesionkit.finding.purpose import UNNAMED
from lesionkit.io.manifest import letters_of

_NAMES = get_args(ModalityName)
#: These count only without the option, beside which other text than the names is a mere note.
_OTHER_NAMES = {
    **dict.fromkeys(("t1c", "t1gd", "t1post", "cet1", "t1wce"), "t1ce"),
    **dict.fromkeys(("t2flair", "t2f"), "flair"),
    **dict.fromkeys(("mg", "mammo", "mammography"), "mammogram"),
}


def with_modalities(
    cases: list[Case], usual: str | None, model: str | None, advice: str
) -> list[Case]:
    """A case keeps a modality only if it differs from `usual`. `advice` names the option."""
    trained = None if model is None else load(model)  # refuses a bad model once, not for each file
    if isinstance(trained, Segmenter):
        return _for_a_segmenter(cases, usual, trained)
    if trained and not usual and not any(_known_modality(case) for case in cases):
        return [replace(case, modality="t1ce") for case in cases]
    cases = [_with_modality(case, usual) for case in cases]
    used = {case.modality or usual for case in cases}
    if used == {None}:
        raise ValueError(f"{advice}, or a manifest with a modality column of {', '.join(_NAMES)}")
    if trained and "t1ce" not in used:
        raise ValueError(f"--model is {model}, which takes only t1ce; omit it")
    return cases


def _for_a_segmenter(cases: list[Case], usual: str | None, model: Segmenter) -> list[Case]:
    """It serves every row but those that state a modality which it is known not to take."""
    if usual and (fault := model.objection_to(usual)):
        raise ValueError(f"{fault}; omit -m")
    stated = [_known_modality(case) for case in cases]
    names = model.purpose.sequences
    if names == (UNNAMED,) and len(kinds := sorted({*filter(None, [usual, *stated])})) > 1:
        raise ValueError(
            f"the rows are {' and '.join(kinds)}, and the model does not say which it takes; "
            "list only those of its kind"
        )
    # A row's modality describes its image, which is one of several sequences.
    faults = [model.objection_to(m) if m and m not in names else None for m in stated]
    return [
        replace(case, modality=None, problem=case.problem or fault)
        for case, fault in zip(cases, faults, strict=True)
    ]


def _known_modality(case: Case) -> str | None:
    stated = letters_of(case.modality or "")
    return stated if stated in _NAMES else _OTHER_NAMES.get(stated)


def _with_modality(case: Case, usual: str | None) -> Case:
    stated = letters_of(case.modality or "")
    if usual is not None:
        return replace(case, modality=stated if stated in _NAMES and stated != usual else None)
    if modality := _known_modality(case):
        return replace(case, modality=modality)
    fault = f"its modality {case.modality!r} is unknown" if stated else "it has no modality"
    problem = f"{fault}; give one of {', '.join(_NAMES)} in its row, or with -m"
    return replace(case, modality=None, problem=case.problem or problem)
