"""The labels or segments of a case's mask, for a command that gives a row for each."""

from typing import NamedTuple

from lesionkit.cohort.reading import OpenCase
from lesionkit.cohort.rows import Row
from lesionkit.core.images import Image
from lesionkit.io.labels import labels_in
from lesionkit.io.selecting import count_volumes, read_on_scan, segments_of


class Regions(NamedTuple):
    """A segment that has no voxel on the scan is in no layer.

    Attributes:
        columns: For each label, in rising order, the cells that say which it is.
        layers: Maps of labels on the image's grid, each with the labels that it holds. There are
            several if segments overlap.
    """

    columns: dict[int, Row]
    layers: list[tuple[Image, list[int]]]


def regions_of(opened: OpenCase) -> Regions:
    if opened.case.mask is None:
        return Regions({}, [])
    mask = read_on_scan(opened.case.mask, opened.stored, opened.case.mask_name)
    segments = segments_of(mask, opened.case.mask)
    if not segments:
        mask = opened.fitted("mask", mask)
        labels = sorted(labels_in(mask.array))
        return Regions({label: {"region": label} for label in labels}, [(mask, labels)])
    count = count_volumes(mask)
    layers = [mask[number] for number in range(count)] if count > 1 else [mask]
    return Regions(
        {label: {"region": label, "mask_name": name} for label, name in segments.items()},
        [(opened.fitted("mask", layer), sorted(labels_in(layer.array))) for layer in layers],
    )
