"""NRRD and MHA, through SimpleITK."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.io.files import MOST_COMPRESSION, Request, require_size, storable, with_slice_axis

sitk = require("SimpleITK", "io")

_READERS = {".nrrd": "NrrdImageIO", ".mha": "MetaImageIO"}


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """ITK's messages name its own source files, and often the wrong cause."""
    try:
        yield
    except RuntimeError as error:
        raise ValueError("it is truncated, damaged or not of the format it claims") from error


def _name_of(path: Path) -> str:
    """SimpleITK aborts the process on a name that is not text."""
    try:
        return str(path).encode().decode()
    except UnicodeEncodeError:
        raise ValueError("its path is not valid UTF-8; rename the file or its folder") from None


def open_header(path: Path, image_io: str) -> Any:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(_name_of(path))
    with plain_errors():
        reader.ReadImageInformation()
    require_size((*reader.GetSize()[::-1], reader.GetNumberOfComponents()))
    return reader


def load(reader: Any) -> Image:
    with plain_errors():
        stored = reader.Execute()
    array, axes = sitk.GetArrayFromImage(stored), stored.GetDimension()
    kept = min(axes, 3)
    direction = np.reshape(stored.GetDirection(), (axes, axes))[:kept, :kept]
    geometry = Geometry(
        stored.GetOrigin()[:kept], stored.GetSpacing()[:kept], tuple(direction.ravel().tolist())
    )
    if axes == 3 and len(array) == 1:
        array, kept = array[0], 2
    components = stored.GetNumberOfComponentsPerPixel()
    if components not in (1, 3, 4):
        raise ValueError(f"it has {components} values per voxel; save each as a file of its own")
    color = components > 1
    return Image(array, geometry.spacing[:kept][::-1], geometry, color)


def read(request: Request) -> Image:
    reader = open_header(request.path, _READERS[request.path.suffix.lower()])
    require_size(reader.GetSize()[::-1], 1, request.path.stat().st_size * MOST_COMPRESSION)
    return load(reader)


def write(path: Path, image: Image) -> None:
    array, geometry = storable(image.array), image.placement()
    array = with_slice_axis(array, image)
    if array.ndim > 3:
        raise ValueError(f"a {path.suffix} file cannot hold shape {array.shape}; write .nii.gz")
    geometry = geometry.in_3d() if array.ndim == 3 else geometry
    stored = sitk.GetImageFromArray(array, isVector=False)
    stored.SetOrigin(geometry.origin)
    stored.SetSpacing(geometry.spacing)
    stored.SetDirection(geometry.direction)
    try:
        sitk.WriteImage(stored, _name_of(path), useCompression=True, compressionLevel=1)
    except RuntimeError as error:
        raise OSError(f"cannot write into {path.parent}") from error
