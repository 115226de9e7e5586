"""What a segmenter was trained for. These fields are part of a model's format."""

import math
from dataclasses import dataclass
from typing import Any

from lesionkit.core import checks as check
from lesionkit.finding.network import SIDE_MULTIPLE

#: The name of a sole sequence that was given none. It is a manifest's column of images.
UNNAMED = "image"
#: In `marks`, it stands for every label above 0.
EVERY_LABEL = "all"
MOST_LABELS = 32
LARGEST_LABEL = 2**16 - 1
LARGEST_SIZE = 4096
_MOST_WINDOW_CELLS = 2**21


@dataclass(frozen=True)
class Purpose:
    """What a scan must be like, and how it is shown to the network.

    Attributes:
        sequences: The name of each channel.
        labels: The name of each label, in the order of the network's outputs.
        marks: The label that each label or segment of a true mask stands for.
        spacing: The millimetres between the cells of the working grid; or None, if each scan is
            resized to `size`.
        size: The cells along the longest side of a usual scan.
        window: The cells that the network sees at once: two sides for slices, three for volumes.
        levels: The centre and the spread of each sequence; or None, if each scan's own are taken.
    """

    sequences: tuple[str, ...]
    labels: dict[int, str]
    marks: dict[str, int]
    spacing: tuple[float, ...] | None
    size: int
    window: tuple[int, ...]
    levels: tuple[tuple[float, float], ...] | None

    @property
    def axes(self) -> int:
        return len(self.window)

    @classmethod
    def parsed(cls, fields: dict[str, Any]) -> "Purpose":
        """From JSON, which may be damaged."""
        sequences = tuple(map(str, fields["sequences"]))
        window = tuple(check.integer("window", side, 1, LARGEST_SIZE) for side in fields["window"])
        is_whole = not any(side % SIDE_MULTIPLE for side in window)
        if len(window) not in (2, 3) or not is_whole or math.prod(window) > _MOST_WINDOW_CELLS:
            raise ValueError(f"no network has the window {window}")
        labels = {
            check.integer("label", int(label), 1, LARGEST_LABEL): str(name)
            for label, name in dict(fields["labels"]).items()
        }
        marks = {
            mark: check.one_of("mark", label, list(labels))
            for mark, label in dict(fields["marks"]).items()
        }
        spacing, levels = fields["spacing"], fields["levels"]
        if spacing is not None:
            spacing = tuple(check.each("spacing", spacing, len(window), "axis", check.positive))
        if levels is not None:
            levels = tuple(
                (check.number("centre", center), check.positive("spread", spread))
                for _, (center, spread) in zip(sequences, levels, strict=True)
            )
        size = check.integer("size", fields["size"], 1, LARGEST_SIZE)
        return cls(sequences, labels, marks, spacing, size, window, levels)
