"""NIfTI 1 and 2, as one file or a .hdr and .img pair, and Analyze 7.5, from which they grew.

The header's fields are taken unchecked. nibabel's images would mend some and refuse others.
"""

import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import blocks, formats, nifti_forms, nifti_header, placing
from lesionkit.io.files import Request, open_data
from lesionkit.io.nifti_header import EXTENSION_BYTES, NIFTI_1, NIFTI_2, RGB_DTYPES

_MAGIC = (b"n+1", b"ni1", b"n+2", b"ni2")
_RGB_INTENTS = {3: 2003, 4: 2004}
_CIFTI_INTENTS = range(3000, 3100)


def read(request: Request) -> Image:
    if ".nii" in (formats.suffix_of(request.path) or ""):
        with request.path.open("rb") as file:
            header = _header(file)
            if not _is_nifti(header):
                raise ValueError("it has no NIfTI header")
            array = _values(header, file, least_offset=header.itemsize + EXTENSION_BYTES)
    else:
        header_path, voxels_path = formats.pair_of(request.path)
        with open_data(header_path) as file:
            header = _header(file)
        with open_data(voxels_path) as file:
            array = _values(header, file, least_offset=0)

    color_axis = None
    if array.dtype.names:
        array = array[..., None].view(np.uint8)
        color_axis = array.ndim - 1
    else:
        array = _scaled(array, header)
        if array.ndim == 5 and _intent(header) == _RGB_INTENTS.get(len(array)):
            color_axis = 0
    axes = list(range(header["dim"][0]))[-3:]
    lengths = [array.shape[axis] for axis in axes[::-1]]
    if _is_nifti(header):
        placement, is_placed = nifti_forms.placement_in(header, lengths)
    else:
        placement, is_placed = nifti_forms.analyze_placement(header, lengths), False
    return placing.image_of(array, axes, placement, is_placed, color_axis)


def write(path: Path, image: Image) -> None:
    array, _ = placing.laid_out(image)
    shape, dtype, intent = array.shape[::-1], array.dtype, 0
    if image.color and array.dtype == np.uint8:
        shape, dtype = shape[1:], RGB_DTYPES[shape[0]]
    elif image.color:
        intent = _RGB_INTENTS[shape[0]]
        array, shape = np.moveaxis(array, -1, 0), (*(*shape[1:], 1, 1)[:4], shape[0])
    header = nifti_header.new_header(shape, dtype)
    header["intent_code"] = intent
    if image.spacing is not None:
        nifti_forms.state(header, image.placement())

    parts = (header.tobytes(), bytes(EXTENSION_BYTES), np.ascontiguousarray(array).data)
    with path.open("wb") as file:
        if path.name.endswith(".gz"):
            file.write(blocks.compressed(b"".join(parts), "gzip"))
        else:
            file.writelines(parts)


def _header(file: IO[bytes]) -> Any:
    start = blocks.start_of(file, NIFTI_2)
    for order, name in (("<", "little"), (">", "big")):
        size = int.from_bytes(start[:4], name)  # type: ignore[arg-type]
        if size not in (NIFTI_1, NIFTI_2):
            continue
        if len(start) < size:
            raise ValueError("it is truncated within its header")
        header = nifti_header.parsed(start[:size], order)
        if header["magic"].item() in _MAGIC:
            return header
        if size == NIFTI_1:
            return require("nibabel", "io").Spm2AnalyzeHeader(start[:size], order, check=False)
    raise ValueError("it has no NIfTI or Analyze header")


def _is_nifti(header: Any) -> bool:
    return isinstance(header, np.ndarray)


def _intent(header: Any) -> int:
    return int(header["intent_code"]) if _is_nifti(header) else 0


def _values(header: Any, file: IO[bytes], least_offset: int) -> Array:
    if _intent(header) in _CIFTI_INTENTS:
        raise ValueError("it is CIFTI, which holds values on surfaces and no image")
    count, offset = int(header["dim"][0]), float(header["vox_offset"])
    if not 1 <= count <= 7:
        raise ValueError(f"its header claims {count} axes")
    lengths = header["dim"][1 : count + 1].tolist()
    lengths[3:] = [length or 1 for length in lengths[3:]]  # old programs leave unused ones 0
    offset = max(least_offset, int(offset) if math.isfinite(offset) else 0)
    dtype = nifti_header.dtype_of(header)
    return blocks.read_block(file, lengths[::-1], dtype, blocks.encoding_of(file), offset)


def _scaled(array: Array, header: Any) -> Array:
    """A slope of 0 or NaN means that there is none."""
    stated = (header["scl_slope"], header["scl_inter"])
    slope, intercept = stated if _is_nifti(header) else header.get_slope_inter()
    slope, intercept = float(slope or 0), float(intercept or 0)
    intercept = intercept if math.isfinite(intercept) else 0.0
    if slope == 0 or not math.isfinite(slope) or (slope, intercept) == (1, 0):
        return array
    scaled = array.astype(np.float64, copy=False)
    scaled *= slope
    scaled += intercept
    return scaled
