"""PGM and PPM. Pillow and OpenCV would stretch their levels to fill a byte or two."""

import re
from pathlib import Path

import numpy as np

from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import blocks
from lesionkit.io.files import Request
from lesionkit.io.pictures import display

_COMMENT = rb"#[^\r\n]*+"
_NUMBER = rb"(?:\s|%s)++(\d+)" % _COMMENT
_HEADER = re.compile(rb"P(\d)%s(?:%s)?\s" % (_NUMBER * 3, _COMMENT))
_MOST_HEADER_BYTES = 2**16
_TEXT_KINDS, _COLOR_KINDS = (2, 3), (3, 6)


def read(request: Request) -> Image:
    with request.path.open("rb") as file:
        header = _HEADER.match(file.read(_MOST_HEADER_BYTES))
        if header is None:
            raise ValueError("its header is truncated, or does not give its size and highest level")
        kind, width, height, highest = map(int, header.groups())
        if not 0 < highest < 2**16:
            raise ValueError(f"its header gives {highest} as its highest level")
        shape = (height, width, 3) if kind in _COLOR_KINDS else (height, width)
        encoding = "text" if kind in _TEXT_KINDS else "raw"
        file.seek(header.end())
        array = blocks.read_block(file, shape, "u1" if highest < 2**8 else ">u2", encoding)
    return display.picture_of(array)


def write(path: Path, array: Array) -> None:
    kind, (height, width) = 5 if array.ndim == 2 else 6, array.shape[:2]
    with path.open("wb") as file:
        file.write(f"P{kind}\n{width} {height}\n{np.iinfo(array.dtype).max}\n".encode())
        file.write(array.astype(array.dtype.newbyteorder(">"), copy=False).data)
