"""One image to work on, with all that says how to read it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from lesionkit import io

#: What a command does with masks: it measures in them, only scores its result, or needs none.
MaskUse = Literal["measured", "scored", "unused"]

_UNSAFE_IN_A_NAME = re.compile(r"[^\w-]+")


@dataclass(frozen=True, slots=True)
class Case:
    """One image to work on. Paths are absolute, so that any worker can open them.

    Attributes:
        shown: The image's path as the user gave it.
        series: Its position among the DICOM series of a folder that holds several.
        series_id: A digest of that series' UID, which lasts when others are added to the folder.
        prediction: The mask that another program made for it.
        files: Those of its series, if a search found it in the folder `image`.
        volume: Which of the scan's echoes, time points or sequences to take.
        mask_name: Which of the mask's segments to take.
        spacing: Millimetres that override the files' own: one number, or one for each axis.
        modality: What its row of a manifest says that it is to be searched as.
        sequences: The paths of its further sequences, for a model that takes several.
        is_mask_found: True if the mask lay beside the scan, and nobody named it.
        may_be_a_mask: True if it lay among other files, and only its name says that it is a scan.
        problem: Why it cannot be done, if that is known before it is read.
    """

    image: str
    shown: str = field(compare=False)
    mask: str | None = None
    label: str = ""
    patient: str = ""
    series: int | None = None
    series_id: str | None = None
    prediction: str | None = None
    files: tuple[str, ...] = field(default=(), compare=False)
    volume: int | None = None
    mask_name: str | None = None
    spacing: tuple[float, ...] | None = None
    modality: str | None = None
    sequences: tuple[str, ...] = ()
    is_mask_found: bool = field(default=False, compare=False)
    may_be_a_mask: bool = field(default=False, compare=False)
    problem: str | None = field(default=None, compare=False)

    @property
    def paths(self) -> tuple[str | None, ...]:
        return self.image, self.mask, self.prediction, *self.sequences

    @property
    def title(self) -> str:
        """Tells the user which case it is, among those of one path."""
        parts = {
            "series": None if self.series is None else self.series + 1,
            "volume": self.volume,
            "mask": self.mask_name,
        }
        which = ", ".join(f"{part} {value}" for part, value in parts.items() if value is not None)
        return f"{self.shown} ({which})" if which else self.shown

    @property
    def scan_stem(self) -> str:
        stem = stem_of(Path(self.image))
        return stem if self.series is None else f"{stem}_series{self.series + 1}"

    @property
    def stem(self) -> str:
        return self.scan_stem if self.volume is None else f"{self.scan_stem}_volume{self.volume}"

    @property
    def stem_with_mask_name(self) -> str:
        if self.mask_name is None:
            return self.stem
        return f"{self.stem}_{_UNSAFE_IN_A_NAME.sub('_', self.mask_name)}"


@dataclass(frozen=True)
class Choices:
    """What a command and its options say of every case. A manifest's own cells come first.

    Attributes:
        takes_modality: True if the command heeds a manifest's modality column.
        sequences: The names of those that a model takes, which are columns of a manifest.
        tell: Takes each line that the user should read about how the inputs were understood.
    """

    volume: int | None = None
    spacing: tuple[float, ...] | None = None
    mask_name: str | None = None
    mask: Path | None = None
    masks: MaskUse = "measured"
    takes_modality: bool = False
    tell: Callable[[str], None] = field(default=lambda line: None, compare=False)
    sequences: tuple[str, ...] = ()

    def applied_to(self, case: Case) -> Case:
        mask = case.mask or (None if self.mask is None else str(self.mask.absolute()))
        return replace(
            case,
            volume=self.volume if case.volume is None else case.volume,
            spacing=self.spacing,
            mask=mask,
            mask_name=(case.mask_name or self.mask_name) if mask else None,
            modality=case.modality if self.takes_modality else None,
        )


NO_CHOICES = Choices()


def stem_of(path: Path) -> str:
    suffix = io.suffix_of(path) or (".dcm" if path.suffix.lower() == ".dcm" else "")
    return path.name[: len(path.name) - len(suffix)]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
