"""From a file of segments, or from plain labels, to the mask that was asked for."""

import importlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionkit.core.grid import Grid
from lesionkit.core.images import Image
from lesionkit.io.contours import layers, placing
from lesionkit.io.contours.kinds import files_of_segments
from lesionkit.io.contours.segments import Choice, Drawing, Segment, Wanted, chosen, is_one
from lesionkit.io.labels import labels_in


def read(path: Path) -> Image:
    """A file for which `holds_segments` is True, as an image: its labels, or its fractions."""
    file, module = _one_file(path)
    fractions = _module(module).fractions(file) if module == "seg" else None
    return read_onto(path, None, None, threshold=0.5) if fractions is None else fractions


def read_onto(path: Path, scan: Grid | None, name: Choice | None, threshold: float) -> Image:
    file, module = _one_file(path)
    drawing = _module(module).read(file, Wanted(scan, name, threshold))
    return _on_the_scan(path, _mask_of(drawing, name), scan, drawing.remarks)


def from_labels(path: Path, mask: Image, scan: Grid | None, name: Choice | None) -> Image:
    """The same choice and placing for a mask whose file names nothing."""
    if name is not None:
        picked = chosen([Segment(label) for label in sorted(labels_in(mask.array))], name)
        mask = layers.only(mask, [segment.label for segment in picked], as_one=is_one(name))
    return _on_the_scan(path, mask, scan)


def _one_file(path: Path) -> tuple[Path, str]:
    files = files_of_segments(path)
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise ValueError(f"it holds {len(files)} files of segments; give one's path: {names}")
    return next(iter(files.items()))


def _module(name: str) -> Any:
    return importlib.import_module(f"{__package__}.{name}")


def _mask_of(drawing: Drawing, name: Choice | None) -> Image:
    if is_one(name):
        [(segment, patch)] = drawing.patches.items()
        drawing = drawing._replace(patches={Segment(1, segment.name): patch})
    return layers.painted(drawing)


def _on_the_scan(path: Path, mask: Image, scan: Grid | None, remarks: Sequence[str] = ()) -> Image:
    if scan is not None:
        mask, losses = placing.on_the_scan(mask, scan)
        remarks = [*remarks, *losses]
    if remarks:
        warnings.warn(f"{path}: {'; '.join(remarks)}", stacklevel=4)
    return mask
