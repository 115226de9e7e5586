"""MAT files: versions 4 and 5 through SciPy, and version 7.3 through h5py."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import hdf5, matlab5
from lesionkit.io.blocks import naming_damage
from lesionkit.io.files import Request, require_size

_IMAGE_NAMES = ("image", "img")
_MASK_NAMES = ("tumormask", "mask")
_HDF5_MAGIC, _HDF5_STARTS = b"\x89HDF", (0, 512)
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}

Shapes = dict[str, tuple[int, ...]]


def read(request: Request) -> Image:
    array = _version_73(request) if is_version_73(request.path) else _earlier_version(request)
    return Image(
        np.ascontiguousarray(array, array.dtype.newbyteorder("=")),
        color=False if request.wants_mask else None,
    )


def write(path: Path, image: Image) -> None:
    require("scipy.io", "io").savemat(path, {"image": image.array}, do_compression=True)


def is_version_73(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return any(start.startswith(_HDF5_MAGIC, at) for at in _HDF5_STARTS)


def _version_73(request: Request) -> Array:
    with require("h5py", "io").File(request.path) as file:
        arrays = dict(_hdf5_arrays(file, ""))
        name = _choose({name: array.shape for name, array in arrays.items()}, request)
        return hdf5.values_of(arrays[name]).T  # HDF5 shows column-major arrays transposed


def _hdf5_arrays(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in group.items():
        if name.startswith("#"):
            continue
        if hasattr(item, "items"):
            yield from _hdf5_arrays(item, f"{prefix}{name}.")
        elif item.dtype.kind in "buif" and item.attrs.get("MATLAB_class") != b"char":
            yield prefix + name, item


def _earlier_version(request: Request) -> Array:
    scipy_io = require("scipy.io", "io")
    with request.path.open("rb") as file:
        header = file.read(matlab5.HEADER_BYTES)
        file.seek(0)
        if 0 not in header[:4] and header[126:] in _BYTE_ORDERS:
            shapes = dict(matlab5.arrays_in(file, _BYTE_ORDERS[header[126:]]))
        else:
            shapes = _version_4_arrays(scipy_io, file, request.path.stat().st_size)
        name = _choose(shapes, request)
        variable, *fields = name.split(".")
        with naming_damage():
            value = scipy_io.loadmat(file, variable_names=[variable])[variable]
    for field in fields:
        value = value[field].item()
    return value


def _version_4_arrays(scipy_io: Any, file: IO[bytes], file_bytes: int) -> Shapes:
    """That version has no header, no structs and no compression."""
    try:
        listed = scipy_io.whosmat(file) if scipy_io.matlab.matfile_version(file)[0] == 0 else None
    except Exception:  # any other file is taken for one, and fails in its own way
        listed = None
    if listed is None:
        raise ValueError("it is truncated, or has no MAT header")
    shapes = {name: shape for name, shape, kind in listed if kind == "double"}
    for shape in shapes.values():
        require_size(shape, 1, file_bytes)
    return shapes


def _choose(shapes: Shapes, request: Request) -> str:
    if request.variable is not None:
        matches = _named(shapes, [request.variable.lower()])
    else:
        pictures = [name for name, shape in shapes.items() if sum(n > 1 for n in shape) >= 2]
        usual = _MASK_NAMES if request.wants_mask else _IMAGE_NAMES
        matches = _named(shapes, usual) or pictures or list(shapes)
    if len(matches) != 1:
        held = ", ".join(shapes) or "no array of real numbers"
        raise ValueError(f"it holds {held}; name the image with variable=")
    return matches[0]


def _named(shapes: Shapes, wanted: Collection[str]) -> list[str]:
    return [name for name in shapes if {name.lower(), name.lower().split(".")[-1]} & set(wanted)]
