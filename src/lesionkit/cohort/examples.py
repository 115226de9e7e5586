"""Reads cases as examples for training a model of `find_tumor`, and scores it on others."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from lesionkit.cohort.cases import Case
from lesionkit.cohort.labelling import Labelling, plain_labels
from lesionkit.cohort.reading import OpenCase, open_case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.scoring import summarize_dice
from lesionkit.cohort.sequences import sequences_of
from lesionkit.finding.api import find_tumor
from lesionkit.finding.purpose import Purpose
from lesionkit.io.labels import labels_in
from lesionkit.learn.networks.finder.heads import Example
from lesionkit.learn.networks.finder.segmenter import Prepared
from lesionkit.learn.networks.finder.survey import Marked, Survey, Wishes, purpose_of
from lesionkit.learn.networks.finder.t1ce import examples_in
from lesionkit.ops.scores import dice

T = TypeVar("T")

_WHOLE = "any label"


def split(cases: Sequence[Case], fraction: float, seed: int) -> tuple[list[Case], list[Case]]:
    """The cases to train on, and those held out: `fraction` of the patients, but never all."""
    patients = sorted({_patient_of(case) for case in cases})
    count = min(max(round(fraction * len(patients)), math.ceil(fraction)), len(patients) - 1)
    held_out = {patients[i] for i in np.random.default_rng(seed).permutation(len(patients))[:count]}
    return (
        [case for case in cases if _patient_of(case) not in held_out],
        [case for case in cases if _patient_of(case) in held_out],
    )


def read_examples(cases: Iterable[Case]) -> list[Example]:
    """For the "t1ce" networks."""
    read = _each(cases, lambda opened: list(examples_in(opened.image, plain_labels(opened))))
    return [example for examples in read for example in examples]


def read_purpose(cases: Iterable[Case], wishes: Wishes, chosen: Labelling | None) -> Purpose:
    """A first reading of the training cases, which keeps none of their pixels."""
    values: set[int] = set()
    names: set[str | None] = set()

    def survey(opened: OpenCase) -> Survey:
        truth = chosen.truth(opened) if chosen else plain_labels(opened)
        values.update(map(int, labels_in(truth.array)))
        names.add(opened.case.mask_name)
        marked = Marked.of(sequences_of(opened, wishes.sequences), truth, wishes)
        return Survey.of(marked, wishes.axes)

    surveys = _each(cases, survey)
    labelling = chosen or Labelling.of_values(values, names.pop() if len(names) == 1 else None)
    if not values:
        raise ValueError("no training mask marks anything; give masks that are non-zero inside")
    if chosen and (absent := [name for n, name in chosen.labels.items() if n not in values]):
        raise ValueError(f"no training mask has the label {absent[0]}; leave it out of --labels")
    return purpose_of(surveys, wishes, labelling.labels, labelling.marks)


def read_prepared(cases: Iterable[Case], wishes: Wishes, purpose: Purpose) -> list[Prepared]:
    labelling = Labelling(purpose.labels, purpose.marks)

    def prepare(opened: OpenCase) -> Prepared:
        images = sequences_of(opened, wishes.sequences)
        return Prepared.of(Marked.of(images, labelling.truth(opened), wishes), purpose)

    return _each(cases, prepare)


def score(
    cases: Iterable[Case], model: Path, sequences: tuple[str, ...], labelling: Labelling
) -> list[dict[str, float | None]]:
    """For each case, the Dice of each label as `find` outlines it, on the scan's own pixels."""

    def scores(opened: OpenCase) -> dict[str, float | None]:
        images, truth = sequences_of(opened, sequences), labelling.truth(opened)
        found = find_tumor(images if len(images) > 1 else opened.image, model=model)
        result = labelling.dice_by_label(
            found.mask if found.labels is None else found.labels, truth
        )
        if len(result) > 1:
            is_empty = all(value is None for value in result.values())
            result[_WHOLE] = None if is_empty else dice(found.mask, truth)
        return result

    return _each(cases, scores)


def summarize(cases: Sequence[Case], scores: Sequence[dict[str, float | None]]) -> list[Row]:
    """A row for each label, over the cases in which it is true or was found."""
    rows = []
    for name in scores[0] if scores else ():
        pairs = zip(map(_patient_of, cases), (each[name] for each in scores), strict=True)
        rows.append({"label": name} | summarize_dice([(p, d) for p, d in pairs if d is not None]))
    return rows


def _patient_of(case: Case) -> str:
    return case.patient or f"\0{case.image}"


def _each(cases: Iterable[Case], use: Callable[[OpenCase], T]) -> list[T]:
    results = []
    for case in cases:
        try:
            results.append(use(open_case(case)))
        except ValueError as error:
            raise ValueError(f"{case.title}: {error}") from None
    return results
