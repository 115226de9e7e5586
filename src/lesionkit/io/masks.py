"""`read_mask`: a file's values as labels."""

import os
from pathlib import Path

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.images import Image, grid_of, placed
from lesionkit.core.types import Array
from lesionkit.io.files import Request, UnreadableFileError
from lesionkit.io.reading import image_in


def read_mask(
    path: str | os.PathLike[str], *, series: str | None = None, variable: str | None = None
) -> Image:
    """Reads a mask or label image as `read` does, with its labels as integers.

    A Figshare MAT file gives its tumour mask. Labels that storage has scaled slightly off an
    integer are rounded. A colour picture is accepted if it is grey or has one colour besides black.
    A PNG with a palette of colours gives its indices, and a JPEG is cut at half its highest level.
    """
    image = image_in(Request(Path(path), series, variable, wants_mask=True))
    try:
        labels = _as_labels(_without_color(image.array) if image.color else image.array)
    except ValueError as error:
        raise UnreadableFileError(f"cannot read {path} as a mask: {error}") from None
    grid = grid_of(Image(labels, image.spacing, image.geometry, color=False))
    assert grid
    return placed(labels, grid._replace(holds_labels=True))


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


def _as_labels(values: Array) -> Array:
    if values.dtype.kind == "f":
        rounded = np.rint(values)
        if not np.isfinite(values).all() or (np.abs(values - rounded) > 0.01).any():
            raise ValueError("its values are not whole numbers; threshold it first")
        values = rounded
    low, high = int(values.min()), int(values.max())
    for dtype in (np.uint8, np.uint16, np.int32):
        if dtypes.holds(np.dtype(dtype), low, high):
            return values.astype(dtype, copy=False)
    raise ValueError(f"its labels run from {low} to {high}, which is beyond 32 bits")
