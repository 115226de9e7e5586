"""Siemens mosaics, which hold the slices of a volume as tiles of one picture."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame, frames_of, normal_of
from lesionkit.io.dicom.headers import Header


def slices_of(header: Header) -> list[Frame]:
    """A file's frames, or the tiles of its mosaic."""
    frames = frames_of(header)
    is_mosaic = len(frames) == 1 and "MOSAIC" in frames[0].image_type.split("\\")
    return _tiles(frames[0]) if is_mosaic else frames


def _tiles(mosaic: Frame) -> list[Frame]:
    count, towards = _layout(mosaic.header.data)
    step = tags.number(mosaic.header.data, "SpacingBetweenSlices")
    if not (mosaic.position and mosaic.orientation and mosaic.spacing and step):
        raise ValueError("it is a Siemens mosaic that does not state its place and spacing")
    across = math.ceil(math.sqrt(count))
    if mosaic.shape[0] % across or mosaic.shape[1] % across:
        raise ValueError(f"it is a Siemens mosaic of {count} slices, which do not fit its shape")
    rows, columns = mosaic.shape[0] // across, mosaic.shape[1] // across

    # The stated position is that of the whole picture, if it were centred on the first slice.
    margins = np.subtract(mosaic.shape, (rows, columns)) / 2 * mosaic.spacing
    along_row, down_column = np.reshape(mosaic.orientation, (2, 3))
    first = mosaic.position + margins[0] * down_column + margins[1] * along_row
    normal = normal_of(mosaic.orientation)
    move = normal * math.copysign(step, normal @ towards)
    return [
        replace(
            mosaic,
            shape=(rows, columns),
            corner=(tile // across * rows, tile % across * columns),
            position=tuple((first + tile * move).tolist()),
        )
        for tile in range(count)
    ]


def _layout(data: Any) -> tuple[int, Any]:
    """The number of slices, and the direction in which they follow each other."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The DICOM readers are highly experimental")
        csa = require("nibabel.nicom.csareader", "io")
    private = csa.get_csa_header(data) or {"tags": {}}
    count, towards = csa.get_n_mosaic(private), csa.get_slice_normal(private)
    if not count or towards is None:
        raise ValueError(
            "it is a Siemens mosaic without the private header that gives its slices, which "
            "anonymising often removes; export it again with that header"
        )
    return int(count), towards
