"""Reads cases as examples for training the finder."""

from collections.abc import Iterable

from lesionkit.cohort.cases import Case
from lesionkit.learn.networks.finder.batches import Example
from lesionkit.learn.networks.finder.train import examples_in


def read_examples(cases: Iterable[Case]) -> list[Example]:
    examples: list[Example] = []
    for case in cases:
        try:
            if (truth := case.read_mask()) is None:
                raise ValueError("it has no mask; give a manifest with the columns image and mask")
            examples += examples_in(case.read(), truth)
        except ValueError as error:
            raise ValueError(f"{case.shown}: {error}") from None
    return examples
