"""NumPy's own format. Pickled objects are never loaded."""

from pathlib import Path

import numpy as np

from lesionkit.core.images import Image
from lesionkit.io.files import Request, require_size


def read(request: Request) -> Image:
    try:
        # Mapping checks the header against the file's length, and reads nothing yet.
        mapped = np.lib.format.open_memmap(request.path, mode="r")
    except ValueError as error:
        raise ValueError(f"it is truncated or holds no plain array ({error})") from None
    require_size(mapped.shape)
    return Image(
        np.array(mapped, mapped.dtype.newbyteorder("=")),
        color=False if request.wants_mask else None,
    )


def write(path: Path, image: Image) -> None:
    np.save(path, image.array)
