"""The mosaics of Siemens and United Imaging, which hold a volume as the tiles of one picture."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.io.dicom import tags
from lesionkit.io.dicom.frames import Frame, frames_of, normal_of
from lesionkit.io.dicom.headers import Header
from lesionkit.io.dicom.tags import Numbers

_UIH_SLICES = 0x00651051
_NO_PRIVATE_HEADER = (
    "it is a mosaic without the private header that gives its slices, which anonymising often "
    "removes; export it again with that header"
)


def slices_of(header: Header) -> list[Frame]:
    """A file's frames, or the tiles of its mosaic."""
    frames = frames_of(header)
    kinds = frames[0].image_type.split("\\") if len(frames) == 1 else []
    if "MOSAIC" in kinds:
        return _siemens_tiles(frames[0])
    return _united_imaging_tiles(frames[0]) if "VFRAME" in kinds else frames


def _united_imaging_tiles(mosaic: Frame) -> list[Frame]:
    """Each slice states its own position, and no row of tiles is empty."""
    slices = mosaic.header.data.get(_UIH_SLICES)
    items = slices.value if slices is not None and slices.VR == "SQ" else []
    positions = [tags.numbers(item, "ImagePositionPatient") for item in items]
    if {len(position) for position in positions} != {3}:
        raise ValueError(_NO_PRIVATE_HEADER)
    across = math.ceil(math.sqrt(len(positions)))
    return _tiles(mosaic, math.ceil(len(positions) / across), across, positions)


def _siemens_tiles(mosaic: Frame) -> list[Frame]:
    count, towards = _layout(mosaic.header.data)
    step = tags.number(mosaic.header, "SpacingBetweenSlices")
    if not (mosaic.position and mosaic.orientation and mosaic.spacing and step):
        raise ValueError("it is a mosaic that does not state its place and spacing")
    across = math.ceil(math.sqrt(count))

    # The stated position is that of the whole picture, if it were centred on the first slice.
    margins = np.multiply(mosaic.shape, mosaic.spacing) * (1 - 1 / across) / 2
    along_row, down_column = np.reshape(mosaic.orientation, (2, 3))
    first = mosaic.position + margins[0] * down_column + margins[1] * along_row
    normal = normal_of(mosaic.orientation)
    move = normal * math.copysign(step, normal @ towards)
    positions = (tuple((first + tile * move).tolist()) for tile in range(count))
    return _tiles(mosaic, across, across, positions)


def _tiles(mosaic: Frame, down: int, across: int, positions: Iterable[Numbers]) -> list[Frame]:
    if mosaic.shape[0] % down or mosaic.shape[1] % across:
        raise ValueError(f"it is a mosaic of {down} by {across} tiles, which do not fit its shape")
    rows, columns = mosaic.shape[0] // down, mosaic.shape[1] // across
    return [
        replace(
            mosaic,
            shape=(rows, columns),
            corner=(tile // across * rows, tile % across * columns),
            position=position,
        )
        for tile, position in enumerate(positions)
    ]


def _layout(data: Any) -> tuple[int, Any]:
    """The number of slices, and the direction in which they follow each other."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The DICOM readers are highly experimental")
        csa = require("nibabel.nicom.csareader", "io")
    private = csa.get_csa_header(data) or {"tags": {}}
    count, towards = csa.get_n_mosaic(private), csa.get_slice_normal(private)
    if not count or towards is None:
        raise ValueError(_NO_PRIVATE_HEADER)
    return int(count), towards
