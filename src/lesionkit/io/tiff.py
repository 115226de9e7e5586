"""The TIFF files that OpenCV would decode wrongly without a word."""

import io
import struct

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.types import Array

tifffile = require("tifffile", "io")


def checked(data: bytes, array: Array, pages: int) -> Array:
    """`array` is what OpenCV made of the file's `pages`."""
    if not _ends_after(data, pages):
        raise ValueError("it is truncated or damaged")
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        first, series = file.pages.first, file.series[0]
        if first.samplesperpixel > 1 and first.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
            raise ValueError(
                "it stores colours as separate planes, as tifffile also does with a volume of 3 "
                "or 4 slices; save it with photometric='minisblack', or with interleaved colours"
            )
        if len(series.axes.replace("S", "")) > 3 or series.size > pages * first.size:
            raise ValueError(
                f"it holds a stack of shape {series.shape} that is not one page for each slice; "
                "save it as NIfTI, or as a plain TIFF of one volume"
            )
        # OpenCV turns round only those of 8 bits or fewer.
        if first.photometric == tifffile.PHOTOMETRIC.MINISWHITE and array.itemsize > 1:
            return -array if array.dtype.kind == "f" else np.invert(array)
    return array


def _ends_after(data: bytes, pages: int) -> bool:
    """Both libraries return the first pages of a truncated TIFF as if they were all of it."""
    order = "<" if data[:2] == b"II" else ">"
    big = struct.unpack_from(f"{order}H", data, 2)[0] == 43
    count, link = struct.Struct(order + "HQ"[big]), struct.Struct(order + "IQ"[big])
    try:
        page = link.unpack_from(data, link.size)[0]
        for _ in range(pages):
            entries = count.unpack_from(data, page)[0] * (20 if big else 12)
            page = link.unpack_from(data, page + count.size + entries)[0]
    except struct.error:
        return False
    return page == 0
