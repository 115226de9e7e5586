"""Which labels or segments of a true mask stand for which of a segmenter's labels."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lesionkit.cohort.cases import Case
from lesionkit.cohort.reading import CHOOSE_A_MASK, OpenCase
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.finding.purpose import EVERY_LABEL, LARGEST_LABEL, MOST_LABELS
from lesionkit.io import selecting
from lesionkit.io.labels import labels_in
from lesionkit.ops.scores import dice

#: Beside 1, the values that a mask of one label has inside.
_WHITES = (255, 65535)
_SOLE_NAME = "Tumor"


@dataclass(frozen=True)
class Labelling:
    """As in `Purpose`: each label's name, and the label of each mark in a true mask."""

    labels: dict[int, str]
    marks: dict[str, int]

    @classmethod
    def parsed(cls, text: str) -> "Labelling":
        """From `--labels`. Marks of the same name become one label, with the first one's number."""
        numbers: dict[str, int] = {}
        marks: dict[str, int] = {}
        for part in text.split(","):
            mark, _, name = (side.strip() for side in part.partition("="))
            if not mark or mark in marks or (mark.isdecimal() and not _is_a_label(mark)):
                raise ValueError(
                    "--labels must list different labels above 0, as in 1=core,2=oedema, or "
                    f"segments, as in GTV,Liver; not {text!r}"
                )
            number = int(mark) if mark.isdecimal() else len(numbers) + 1
            marks[mark] = numbers.setdefault(name or mark, number)
        is_mixed = len({mark.isdecimal() for mark in marks}) > 1
        if is_mixed or (EVERY_LABEL in marks and len(marks) > 1):
            raise ValueError(
                f"--labels takes numbers, segments or all=NAME, but {text!r} mixes them"
            )
        return cls._checked({number: name for name, number in numbers.items()}, marks)

    @classmethod
    def of_values(cls, values: set[int], sole_name: str | None = None) -> "Labelling":
        """For masks that hold these labels, where the user has chosen none."""
        if len(values) <= 1:
            return cls({1: sole_name or _SOLE_NAME}, {EVERY_LABEL: 1})
        ordered = sorted(values)
        return cls._checked({v: str(v) for v in ordered}, {str(v): v for v in ordered})

    @classmethod
    def _checked(cls, labels: dict[int, str], marks: dict[str, int]) -> "Labelling":
        if len(labels) > MOST_LABELS:
            raise ValueError(
                f"a model learns at most {MOST_LABELS} labels, not {len(labels)}; choose some with "
                "--labels, or join them with --labels all=NAME"
            )
        return cls(labels, marks)

    def applies_to(self, opened: OpenCase) -> bool:
        """False if the case's mask says only what is inside, and not which label that is."""
        case = opened.case
        if case.mask is None or case.mask_name or EVERY_LABEL in self.marks:
            return False
        if _has_segments(case):
            return any(mark.casefold() in _segments_of(opened) for mark in self._segment_marks)
        mask = opened.mask()
        return not self._segment_marks and mask is not None and not _is_white(mask)

    def truth(self, opened: OpenCase) -> Image:
        """The case's true mask, in these labels. What is not among the marks is background."""
        if self._segment_marks and _has_segments(opened.case) and not opened.case.mask_name:
            return self._segments(opened)
        mask = plain_labels(opened, keeps_white=any(str(w) in self.marks for w in _WHITES))
        if self._segment_marks and len(self.labels) > 1:
            raise ValueError(f"its mask must be a file with the segments {', '.join(self.marks)}")
        if self._segment_marks or EVERY_LABEL in self.marks:
            return _like(mask, mask.array != 0)
        table = np.zeros(LARGEST_LABEL + 1, np.uint16)
        table[list(map(int, self.marks))] = list(self.marks.values())
        labels = table[mask.array]
        if mask.array.any() and not labels.any():
            listed = ", ".join(self.marks)
            warnings.warn(f"{opened.case.mask} has none of the labels {listed}", stacklevel=2)
        return _like(mask, labels)

    def dice_by_label(self, found: Image, truth: Image) -> dict[str, float | None]:
        """By each label's name. It is None where neither has that label."""
        pairs = ((name, found.array == n, truth.array == n) for n, name in self.labels.items())
        return {name: dice(a, b) if a.any() or b.any() else None for name, a, b in pairs}

    @property
    def _segment_marks(self) -> list[str]:
        return [mark for mark in self.marks if not mark.isdecimal() and mark != EVERY_LABEL]

    def _segments(self, opened: OpenCase) -> Image:
        """Where they overlap, the later mark wins. A case may lack some, but not all."""
        path, scan, spelled = str(opened.case.mask), opened.stored, _segments_of(opened)
        if spelled and not any(mark.casefold() in spelled for mark in self.marks):
            raise ValueError(
                f"{path} has none of the segments {', '.join(self.marks)}, only "
                f"{', '.join(spelled.values())}; list its name for them in --labels too"
            )
        labels = np.zeros(opened.image.shape, np.uint16)
        for mark, label in self.marks.items():
            if name := spelled.get(mark.casefold()):
                segment = opened.fitted("mask", selecting.read_on_scan(path, scan, name))
                labels[segment.array != 0] = label
        return _like(opened.image, labels)


def plain_labels(opened: OpenCase, keeps_white: bool = False) -> Image:
    """The case's mask as uint16. A segment, a chosen label or a white inside becomes 1."""
    case, mask = opened.case, opened.mask(f"{CHOOSE_A_MASK}, or train on several with --labels")
    if mask is None:
        raise ValueError("it has no mask; give a manifest with the columns image and mask")
    if case.mask_name or _has_segments(case) or (_is_white(mask) and not keeps_white):
        return _like(mask, mask.array > 0)
    if mask.array.max() > LARGEST_LABEL:
        raise ValueError(f"its mask has labels above {LARGEST_LABEL}; number them from 1")
    return _like(mask, np.where(mask.array > 0, mask.array, 0))


def _is_white(mask: Image) -> bool:
    values = labels_in(mask.array)
    return len(values) == 1 and all(value in _WHITES for value in values)


def _has_segments(case: Case) -> bool:
    return bool(case.mask and selecting.files_of_segments_at(Path(case.mask)))


def _segments_of(opened: OpenCase) -> dict[str, str]:
    """The names in the case's file of segments, each under its lower-case form."""
    path = str(opened.case.mask)
    names = selecting.segments_of(selecting.read_on_scan(path, opened.stored), path).values()
    return {name.casefold(): name for name in names}


def _is_a_label(mark: str) -> bool:
    return 0 < int(mark) <= LARGEST_LABEL


def _like(image: Image, labels: Array) -> Image:
    return Image(labels.astype(np.uint16), image.spacing, image.geometry, color=False)
