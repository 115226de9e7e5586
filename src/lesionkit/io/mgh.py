"""FreeSurfer's MGH and MGZ, with the header through nibabel."""

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.io import blocks, placing
from lesionkit.io.files import Request

mgh = require("nibabel.freesurfer.mghformat", "io")


def read(request: Request) -> Image:
    with request.path.open("rb") as file:
        start = blocks.start_of(file, mgh.DATA_OFFSET)
        if len(start) < mgh.DATA_OFFSET:
            raise ValueError("it is truncated within its header")
        header = np.frombuffer(start, mgh.header_dtype, 1)[0]
        if header["version"] % 256 != 1:  # FreeSurfer keeps an intent in the higher bytes
            raise ValueError("it has no MGH header")
        dtype = mgh.data_type_codes.numpy_dtype.get(int(header["type"]))
        if dtype is None:
            raise ValueError(f"its data type, {header['type']}, is not supported")
        shape, encoding = header["dims"][::-1], blocks.encoding_of(file)
        array = blocks.read_block(file, shape, dtype, encoding, mgh.DATA_OFFSET)

    geometry = None
    is_finite = all(np.isfinite(header[name]).all() for name in ("delta", "Mdc", "Pxyz_c"))
    if header["goodRASFlag"] > 0 and is_finite:  # without the flag, the spacing is not valid either
        lengths = header["dims"][:3].tolist()
        steps = placing.RAS_TO_LPS @ header["Mdc"].T * header["delta"]
        origin = placing.RAS_TO_LPS @ header["Pxyz_c"] - steps @ lengths / 2
        geometry = placing.from_steps(origin, steps, lengths)
    return placing.image_of(array, (1, 2, 3), geometry, is_placed=True)
