"""`read_mask`: a file's values or contours as labels."""

import os
from pathlib import Path

from lesionkit.core import checks as check
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.types import Array
from lesionkit.io import contours
from lesionkit.io.contours import holds_segments, placing
from lesionkit.io.contours.segments import Choice, check_choice
from lesionkit.io.files import Request, UnreadableFileError
from lesionkit.io.labels import as_labels
from lesionkit.io.reading import PathLike, blaming, image_in, read

__all__ = ["holds_segments", "read_mask"]


def read_mask(
    path: PathLike,
    *,
    like: Image | PathLike | None = None,
    name: Choice | None = None,
    threshold: float = 0.5,
    series: str | int | None = None,
    variable: str | None = None,
) -> Image:
    """Reads a mask as integer labels: any file of `read`, or RTSTRUCT, DICOM SEG or .seg.nrrd.

    A Figshare MAT file gives its tumour mask. Labels that storage has scaled slightly off an
    integer are rounded. A colour picture is accepted if it is grey or has one colour besides black.
    A PNG with a palette of colours gives its indices, and a JPEG is cut at half its highest level.

    Args:
        like: The scan, or its path, on whose grid to place the mask. RTSTRUCT needs it. Any part of
            the mask that lies outside it is left out with a warning.
        name: A segment's name or label number, which gives a mask of 0 and 1; or a list of them,
            which keep their labels. By default every segment is read.
        threshold: In a fractional SEG, the share of its maximum from which a voxel is inside.

    Returns:
        The labels, with `.names` by label if the file states any. Segments that overlap are kept
        apart on a leading axis of layers, so `mask == label` always has the whole of one.
    """
    path = Path(path)
    path.stat()
    check_choice(name)
    if check.positive("threshold", threshold) > 1:
        raise ValueError(f"threshold is a share of the maximum, at most 1, not {threshold}")
    scan = placing.space_of(read(like) if isinstance(like, str | os.PathLike) else like)
    if holds_segments(path):
        with blaming(path):
            return contours.read_onto(path, scan, name, threshold)
    mask = _plain_mask(Request(path, series, variable, wants_mask=True))
    with blaming(path):
        return contours.from_labels(path, mask, scan, name)


def _plain_mask(request: Request) -> Image:
    image = image_in(request)
    grid = grid_of(image)
    assert grid
    try:
        labels = as_labels(_without_color(image.array) if image.color else image.array)
    except ValueError as error:
        raise UnreadableFileError(f"cannot read {request.path} as a mask: {error}") from None
    grid = grid.without(image.ndim - 1) if image.color else grid
    return placed(labels, grid._replace(holds_labels=True, inverted=False, dicom=None))


def _without_color(picture: Array) -> Array:
    rgb = picture[..., :3]
    brightest = rgb.max(axis=-1)
    lit = rgb[brightest > 0]
    if not ((rgb.min(axis=-1) == brightest).all() or (lit == lit[0]).all()):
        raise ValueError("it has several colours; save the labels as grey levels")
    if picture.shape[-1] == 4 and picture[..., 3].any():
        painted = picture[..., 3] > 0  # on a transparent ground, the paint may be black
        return brightest * painted if painted.all() or brightest[painted].any() else painted
    return brightest
