"""Pictures. A file is read by its content, since its suffix often names another format."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io.files import Request
from lesionkit.io.pictures.silence import silenced

_READERS = {
    (b"\x89PNG",): "png",
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): "tiff",
    (b"P2", b"P3", b"P5", b"P6"): "netpbm",
}
#: The module, and the dtypes that the format holds.
_WRITERS = {
    ".png": ("png", ["uint8", "uint16"]),
    **dict.fromkeys((".pgm", ".ppm"), ("netpbm", ["uint8", "uint16"])),
    **dict.fromkeys((".jpg", ".jpeg", ".bmp"), ("pillow", ["uint8"])),
    **dict.fromkeys(
        (".tif", ".tiff"), ("tiff", ["uint8", "uint16", "int16", "int32", "float32", "float64"])
    ),
}


def read(request: Request) -> Image:
    with request.path.open("rb") as file:
        start = file.read(4)
    if not start:
        raise ValueError("it is empty")
    name = next((name for magic, name in _READERS.items() if start.startswith(magic)), "pillow")
    module = _module(name)
    with silenced():
        return module.read(request)


def write(path: Path, image: Image) -> None:
    suffix, array = path.suffix, image.array
    name, dtypes = _WRITERS[suffix]
    array = _without_loss(array * np.uint8(255) if array.dtype == bool else array, dtypes, suffix)
    is_color = array.ndim == 3 and array.shape[-1] in (3, 4) and len(image.spacing or ()) != 3
    if name == "tiff":
        _module(name).write(path, array, is_color or image.color, image.spacing)
        return
    channels = {".pgm": (), ".png": (3, 4)}.get(suffix, (3,))
    if array.ndim > 2 and not (is_color and array.shape[-1] in channels):
        raise ValueError(f"a {suffix} file cannot hold shape {array.shape}; write .nii.gz instead")
    _module(name).write(path, np.ascontiguousarray(array))


def _module(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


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
