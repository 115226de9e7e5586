"""PNG, PGM, TIFF and JPEG, through OpenCV."""

import re
from pathlib import Path

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io.files import Request

cv2 = require("cv2", "io")

_JPEG, _PNG_PALETTE = b"\xff\xd8", 3
_TEXT_PGM_MAXIMUM = re.compile(rb"\A(P2(?:(?:\s|#.*\n)+\d+){2}(?:\s|#.*\n)+)(\d+)")


def read(request: Request) -> Image:
    data = request.path.read_bytes()
    # OpenCV would stretch a text PGM's levels to fill 0..255.
    data = _TEXT_PGM_MAXIMUM.sub(lambda m: m[1] + b"%d" % max(int(m[2]), 255), data)
    try:
        ok, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        cause = (
            "its header claims more than 2**30 pixels" if "IMAGE" in str(error) else "it is empty"
        )
        raise ValueError(cause) from None
    if not ok:
        raise ValueError("it is truncated, damaged or not a picture")
    if len({page.shape for page in pages}) > 1:
        raise ValueError("its pages differ in size, so they form no volume")
    array = pages[0] if len(pages) == 1 else np.stack(pages)
    if data[:2] in (b"II", b"MM"):
        array = require("lesionkit.io.tiff", "io").checked(data, array, len(pages))
    if request.wants_mask and data.startswith(_JPEG):  # its edges ring, and it can hold no labels
        gray = array if array.ndim == 2 else array.max(axis=-1)
        return Image((gray > gray.max() / 2) * np.uint8(255))
    is_indexed = request.wants_mask and data[1:4] == b"PNG" and data[25] == _PNG_PALETTE
    if is_indexed and (labels := _palette_labels(request.path, array)) is not None:
        return Image(labels)
    if pages[0].ndim == 2:
        return Image(array, color=False)
    if array.shape[-1] == 2:  # grey and alpha
        return Image(np.ascontiguousarray(array[..., 0]), color=False)
    return Image(_swap_red_and_blue(array), color=True)


def write(path: Path, image: Image) -> None:
    suffix, array = path.suffix, image.array
    is_tiff = suffix in (".tif", ".tiff")
    color = array.ndim == 3 and array.shape[-1] in (3, 4) and len(image.spacing or ()) != 3
    if array.ndim > (3 if is_tiff or (color and suffix != ".pgm") else 2):
        raise ValueError(f"a {suffix} file cannot hold shape {array.shape}; write .nii.gz instead")
    allowed = ["uint8"] if suffix in (".jpg", ".jpeg") else ["uint8", "uint16"]
    if is_tiff:
        allowed += ["int16", "int32", "float32", "float64"]
    array = _without_loss(array * np.uint8(255) if array.dtype == bool else array, allowed, suffix)
    if array.ndim == 3 and not color:
        ok, data = cv2.imencodemulti(suffix, list(array))
    else:
        ok, data = cv2.imencode(suffix, _swap_red_and_blue(array) if color else array)
    if not ok:
        raise ValueError(f"a {suffix} file cannot hold shape {array.shape}")
    path.write_bytes(data)


def _palette_labels(path: Path, picture: Array) -> Array | None:
    """The indices are the labels, unless the picture is grey or its black has another index."""
    with require("PIL.Image", "io").open(path) as stored:
        indices = np.array(stored)
    colors = picture[..., :3]
    is_gray = (colors.min(axis=-1) == colors.max(axis=-1)).all()
    return None if is_gray or indices[~colors.any(axis=-1)].any() else indices


def _swap_red_and_blue(array: Array) -> Array:
    swapped = array.copy()
    swapped[..., 0], swapped[..., 2] = array[..., 2], array[..., 0]
    return swapped


def _without_loss(array: Array, dtypes: list[str], suffix: str) -> Array:
    if array.dtype.name in dtypes:
        return array
    for dtype in dtypes:
        with np.errstate(invalid="ignore"):
            converted = array.astype(dtype)
        if np.array_equal(converted, array):
            return converted
    raise ValueError(
        f"a {suffix} file holds {' or '.join(dtypes)}, which would change these {array.dtype} "
        f"values from {array.min()} to {array.max()}; write .nii.gz or .npy instead"
    )
