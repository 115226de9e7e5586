"""One volume of a scan that holds several, and one segment of a file that holds several."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.images import Image, grid_of
from lesionkit.io.contours.segments import Segment, listed
from lesionkit.io.label_maps import checked_mask
from lesionkit.io.labels import labels_in
from lesionkit.io.masks import holds_segments, read_mask
from lesionkit.io.reading import PathLike


def volumes_shape(image: Any) -> tuple[int, ...]:
    """The lengths of the leading axes, which hold echoes, time points or sequences."""
    grid = grid_of(image)
    return () if grid is None else grid.shape[: grid.axes[0]]


def count_volumes(image: Any) -> int:
    return math.prod(volumes_shape(image))


def volume_at(image: Image, index: int, shape: tuple[int, ...]) -> Image:
    """`shape` is that of the leading axes. Several count as one, the last running fastest."""
    return image[tuple(map(int, np.unravel_index(index, shape)))]


def files_of_segments_at(path: Path) -> list[Path]:
    """The file itself, or those in the folder. They may lie among the slices of their scan."""
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if file.is_file() and holds_segments(file)]


def read_on_scan(path: PathLike, scan: Any, name: str | None = None) -> Image:
    """Segments are placed on the scan, and a plain mask comes as it is stored, if it is one.

    `name` chooses a segment, or a label by its number. Other text may describe a plain mask that
    leaves nothing to choose.
    """
    files = files_of_segments_at(Path(path))
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise ValueError(f"{path} holds {len(files)} files of segments; give one's path: {names}")
    if files:
        return read_mask(files[0], like=scan if isinstance(scan, Image) else None, name=name)
    mask = checked_mask(path, scan)
    if name is None or (not name.isdecimal() and len(labels_in(mask.array)) <= 1):
        return mask
    return read_mask(path, name=name)


def segments_of(mask: Image, path: PathLike) -> dict[int, str]:
    """The name of each label, which may be empty. A plain mask has no segments."""
    if not files_of_segments_at(Path(path)):
        return {}
    return dict(sorted((dict.fromkeys(labels_in(mask.array), "") | mask.names).items()))


def require_one_segment(mask: Image, path: PathLike, advice: str) -> None:
    """Segments would be merged by whatever takes every label above 0 as inside."""
    if len(segments := segments_of(mask, path)) > 1:
        names = listed(Segment(label, name) for label, name in segments.items())
        raise ValueError(f"{path} holds {len(segments)} segments: {names}; {advice}")
