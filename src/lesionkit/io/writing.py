"""`write`: an array to a file of the format that its name gives."""

import os
from pathlib import Path

from lesionkit.core.images import Image
from lesionkit.core.types import ArrayLike
from lesionkit.io.arranging import for_a_file
from lesionkit.io.files import replacing
from lesionkit.io.formats import FORMATS, module_for, suffix_of
from lesionkit.io.reading import read


def write(
    path: str | os.PathLike[str],
    array: ArrayLike,
    *,
    like: Image | str | os.PathLike[str] | None = None,
) -> None:
    """Writes an array in the format that the suffix names: any of `read` except DICOM.

    A format that cannot hold the values is refused, though JPEG is lossy by nature. A bool mask is
    stored as 0 and 255 in pictures, and as 0 and 1 elsewhere. The file appears whole or not at all.

    Args:
        array: An `Image` is written with its own spacing and place.
        like: The image, or its file, whose spacing and place to copy. Nothing else is copied.
    """
    path = Path(path)
    suffix = suffix_of(path)
    if suffix is None:
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(FORMATS)}")
    image = for_a_file(array, read(like) if isinstance(like, str | os.PathLike) else like)
    with replacing(path, suffix) as temporary:
        module_for(suffix).write(temporary, image)
