"""What each case is searched as, by its row of a manifest or else by the command's option."""

from dataclasses import replace
from typing import get_args

from lesionkit.cohort.cases import Case
from lesionkit.finding.api import ModalityName
from lesionkit.finding.model import load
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
    cases = [_with_modality(case, usual) for case in cases]
    used = {case.modality or usual for case in cases}
    if used == {None}:
        raise ValueError(f"{advice}, or a manifest with a modality column of {', '.join(_NAMES)}")
    if model is not None:
        if "t1ce" not in used:
            raise ValueError(f"--model is {model}, but only t1ce takes one; omit it")
        load(model)  # refuses a bad model once, not for each file
    return cases


def _with_modality(case: Case, usual: str | None) -> Case:
    stated = letters_of(case.modality or "")
    if usual is not None:
        return replace(case, modality=stated if stated in _NAMES and stated != usual else None)
    if (modality := _OTHER_NAMES.get(stated, stated)) in _NAMES:
        return replace(case, modality=modality)
    fault = f"its modality {case.modality!r} is unknown" if stated else "it has no modality"
    problem = f"{fault}; give one of {', '.join(_NAMES)} in its row, or with -m"
    return replace(case, modality=None, problem=case.problem or problem)
