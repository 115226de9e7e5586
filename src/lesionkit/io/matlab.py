"""MAT files: version 5 through SciPy, and version 7.3 through h5py."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.io.files import Request, require_size

_IMAGE_NAMES = ("image", "img")
_MASK_NAMES = ("tumormask", "mask")


def read(request: Request) -> Image:
    h5py = require("h5py", "io")
    if h5py.is_hdf5(request.path):
        with h5py.File(request.path) as file:
            arrays = dict(_hdf5_arrays(file, ""))
            dataset = arrays[_choose(arrays, request)]
            require_size(dataset.shape[::-1])
            array = dataset[()].T  # HDF5 shows MATLAB's column-major arrays transposed
    else:
        arrays = {}
        for name, value in require("scipy.io", "io").loadmat(request.path).items():
            arrays.update(_v5_arrays(value, name))
        array = arrays[_choose(arrays, request)]
    return Image(
        np.ascontiguousarray(array, array.dtype.newbyteorder("=")),
        color=False if request.wants_mask else None,
    )


def write(path: Path, image: Image) -> None:
    require("scipy.io", "io").savemat(path, {"image": image.array}, do_compression=True)


def _hdf5_arrays(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in group.items():
        if name.startswith("#"):
            continue
        if hasattr(item, "items"):
            yield from _hdf5_arrays(item, f"{prefix}{name}.")
        elif item.dtype.kind in "buif" and item.attrs.get("MATLAB_class") != b"char":
            yield prefix + name, item


def _v5_arrays(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _v5_arrays(value[field].item(), f"{name}.{field}")
    elif value.dtype.kind in "buif":
        yield name, value


def _choose(arrays: dict[str, Any], request: Request) -> str:
    if request.variable is not None:
        matches = _named(arrays, [request.variable.lower()])
    else:
        pictures = [name for name, a in arrays.items() if sum(n > 1 for n in a.shape) >= 2]
        usual = _MASK_NAMES if request.wants_mask else _IMAGE_NAMES
        matches = _named(arrays, usual) or pictures or list(arrays)
    if len(matches) != 1:
        held = ", ".join(arrays) or "no numeric array"
        raise ValueError(f"it holds {held}; name the image with variable=")
    return matches[0]


def _named(arrays: dict[str, Any], wanted: Collection[str]) -> list[str]:
    return [name for name in arrays if {name.lower(), name.lower().split(".")[-1]} & set(wanted)]
