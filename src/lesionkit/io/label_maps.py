"""Tells a map of labels from a grey picture or a map of probabilities, by its values."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.types import Array
from lesionkit.io.files import UnreadableFileError
from lesionkit.io.labels import as_labels, labels_in
from lesionkit.io.masks import read_mask
from lesionkit.io.reading import PathLike, read

#: So few levels are labels however they lie.
_FEW_LABELS = 8
#: The share of the changes along a row that go the way of the last. By chance it is a third.
_MOST_ORDER_OF_LABELS = 0.6
#: The share of the box around it.
_LEAST_FILL_OF_A_LABEL = 0.25
#: So many tell as much as the whole of a volume.
_MOST_PLANES = 16
#: The share of the levels between black and white that must lie on the outline.
_ON_THE_OUTLINE = 0.95
#: In a JPEG, the mid-grey that may lie off the outline, as a share of the bright pixels.
_MOST_GREY_IN_A_JPEG = 0.1
#: Nearly any scan shows more than a few levels among so many of its values. It is a prime, so
#: that they seldom lie in one column.
_GLANCED_AT = 997
_WHITES = (255, 65535)
_GREY = (
    "is a grey picture or a probability map, not a mask; if it is a map, threshold it first (at "
    "128 if it has 8 bits) and save that as PNG or NIfTI"
)
_SWAPPED = (
    "is a grey picture, and the image has only a few levels, as a mask does; "
    "the two seem to be swapped, so exchange them"
)


def is_grey(values: Array) -> bool:
    """A label fills a region. A grey level is scattered, or is a thin band between two others."""
    levels = sorted(labels_in(values)) if values.max() > 1 else []
    if len(levels) <= _FEW_LABELS:
        return False
    planes = _planes(values)
    sample = planes[:: math.ceil(len(planes) / _MOST_PLANES)]
    fullest = max(planes, key=np.count_nonzero)
    return _are_most_levels_thin(sample, np.array(levels)) or _is_gradient(fullest)


def _are_most_levels_thin(planes: list[Array], levels: Array) -> bool:
    """A level is thin if over two thirds of its pixels come just before another level."""
    sizes, borders = np.zeros((2, len(levels)), np.int64)
    for plane in planes:
        here, below, right = plane[:-1, :-1], plane[1:, :-1], plane[:-1, 1:]
        is_at_border = ((below != here) & (below != 0)) | ((right != here) & (right != 0))
        ranks = np.searchsorted(levels, here[here != 0])
        sizes += np.bincount(ranks, minlength=len(levels))
        borders += np.bincount(ranks[is_at_border[here != 0]], minlength=len(levels))
    return bool(2 * np.count_nonzero(3 * borders > 2 * sizes) > np.count_nonzero(sizes))


def _is_gradient(plane: Array) -> bool:
    """Its levels may be thick, but rise and fall in order, and each lies all around the peak.

    Labels may be numbered in order too, but each then keeps to its own place.
    """
    rows, columns = np.nonzero(plane)
    _, ranks, sizes = np.unique(plane[rows, columns], return_inverse=True, return_counts=True)
    directions = np.sign(np.diff(ranks))
    directions = directions[directions != 0]
    goes_on = np.count_nonzero(directions[1:] == directions[:-1])
    by_level, starts = np.argsort(ranks), np.cumsum(sizes) - sizes
    height, width = (
        np.maximum.reduceat(at, starts) - np.minimum.reduceat(at, starts) + 1
        for at in (rows[by_level], columns[by_level])
    )
    is_spread = np.median(sizes / (height * width)) < _LEAST_FILL_OF_A_LABEL
    return bool(is_spread and goes_on > _MOST_ORDER_OF_LABELS * len(directions))


def has_soft_edges(values: Array) -> bool:
    """True for black and white with other levels only on the outline, as a brush leaves them."""
    white = int(values.max())
    if white not in _WHITES or len(labels_in(values)) < 3:
        return False
    between = on_outline = 0
    for plane in _planes(values):
        is_between = (plane != 0) & (plane != white)
        low, high = _extremes_around(plane, is_between)
        between += len(low)
        crosses_half = (low <= white // 2) & (high > white // 2)
        on_outline += int(np.count_nonzero(crosses_half & ((low == 0) | (high == white))))
    return bool(on_outline >= _ON_THE_OUTLINE * between)


def is_grey_jpeg(path: Path) -> bool:
    """`read_mask` cuts a JPEG at half its highest level, whatever it shows."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(2) != b"\xff\xd8":
            return False
    picture = read(path)
    values = picture.array.max(axis=-1) if picture.color else picture.array
    white = int(values.max())
    low, high = _extremes_around(values, (values > white / 4) & (values < white * 3 / 4))
    off_outline = np.count_nonzero((low > white / 4) | (high < white * 3 / 4))
    return bool(off_outline > _MOST_GREY_IN_A_JPEG * np.count_nonzero(values > white / 2))


def holds_labels(path: PathLike | Sequence[PathLike]) -> bool:
    """False for a scan, and for a file that cannot be read. A list is of a series' files."""
    try:
        if not isinstance(path, str | Path):
            return not is_grey(read(path).array)
        values = read_mask(path).array
        return has_soft_edges(values) or not (is_grey(values) or is_grey_jpeg(Path(path)))
    except (UnreadableFileError, OSError):
        return False


def is_plainly_a_mask(values: Array) -> bool:
    """True for a few whole labels on a background of 0. A scan is told at a glance."""
    glance = values.flat[:: max(values.size // _GLANCED_AT, 1)]
    if len(set(glance.tolist()) - {0}) > _FEW_LABELS or values.min() != 0:
        return False
    labels = labels_in(values)
    return 0 < len(labels) <= _FEW_LABELS and all(label % 1 == 0 for label in labels)


def checked_mask(path: PathLike, scan: Any) -> Image:
    """The labels of a mask image. Raises if it is a grey picture or a map of probabilities."""
    try:
        mask = read_mask(path)
    except UnreadableFileError:
        if _has_few_levels(scan) and not _has_few_levels(read(path)):
            raise ValueError(f"{path} {_SWAPPED}") from None
        raise
    values = mask.array
    if has_soft_edges(values):
        warnings.warn(f"{path}: its edges are soft, and were cut at half of white", stacklevel=2)
        return placed((values > values.max() // 2).astype(np.uint8), grid_of(mask))
    if is_grey(values) or _lacks_a_background(values) or is_grey_jpeg(Path(path)):
        raise ValueError(f"{path} {_SWAPPED if _has_few_levels(scan) else _GREY}")
    if values.min() >= 0:
        return mask
    # To the operations all but 0 is inside, but these mark the background or what to ignore.
    if values.max() <= 0:
        raise ValueError(f"{path} has labels below 0 and none above; save what is inside as 1")
    warnings.warn(f"{path}: its labels below 0 were taken as outside", stacklevel=2)
    return placed(as_labels(np.maximum(values, 0)), grid_of(mask))


def _lacks_a_background(values: Array) -> bool:
    """Classes from 1 may fill an image. Other levels that do would put all of it inside."""
    return bool(values.max() > values.min() > 1 and values.max() > 127)


def _has_few_levels(image: Any) -> bool:
    if not isinstance(image, Image):
        return False
    values = image.array.max(axis=-1) if image.color else image.array
    return len(labels_in(values)) <= _FEW_LABELS


def _planes(values: Array) -> list[Array]:
    """Those that are not empty. Axes of length 1 do not count."""
    values = np.atleast_2d(values.squeeze())
    return [plane for plane in values.reshape(-1, *values.shape[-2:]) if plane.any()]


def _extremes_around(plane: Array, where: Array) -> tuple[Array, Array]:
    """The least and the greatest of the 3 x 3 values around each of those places."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, 1, "edge"), (3, 3))[where]
    return windows.min(axis=(1, 2)), windows.max(axis=(1, 2))
