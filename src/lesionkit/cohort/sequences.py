"""Reads the sequences of a case, for a model that takes several."""

from dataclasses import replace

from lesionkit.cohort.reading import OpenCase, open_case
from lesionkit.core.images import Image


def sequences_of(opened: OpenCase, names: tuple[str, ...]) -> dict[str, Image]:
    """The first is the case's own image."""
    case, images = opened.case, {names[0]: opened.image}
    if len(case.sequences) != len(names) - 1:
        raise ValueError(
            f"the model takes the sequences {', '.join(names)}; list the scan in a manifest with "
            f"the columns image, {', '.join(names[1:])}"
        )
    for name, path in zip(names[1:], case.sequences, strict=True):
        try:
            other = replace(case, image=path, files=(), mask=None, may_be_a_mask=False)
            images[name] = open_case(other).image
        except ValueError as error:
            raise ValueError(f"in its sequence {name}: {error}") from None
    return images
