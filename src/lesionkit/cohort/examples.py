"""Reads cases as examples for training the finder."""

from collections.abc import Iterable

from lesionkit.cohort.cases import Case
from lesionkit.cohort.reading import open_case
from lesionkit.learn.networks.finder.heads import Example
from lesionkit.learn.networks.finder.t1ce import examples_in


def read_examples(cases: Iterable[Case]) -> list[Example]:
    examples: list[Example] = []
    for case in cases:
        try:
            opened = open_case(case)
            if (truth := opened.mask()) is None:
                raise ValueError("it has no mask; give a manifest with the columns image and mask")
            examples += examples_in(opened.image, truth)
        except ValueError as error:
            raise ValueError(f"{case.title}: {error}") from None
    return examples
