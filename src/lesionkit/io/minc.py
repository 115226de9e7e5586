"""MINC 1 through SciPy's NetCDF reader, and MINC 2 through h5py.

nibabel takes an unstated step for 1 mm, ignores units, and refuses slices and vector images.
"""

import contextlib
import gzip
import math
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import blocks, hdf5, placing
from lesionkit.io.files import Request, require_size

_WORLD_AXES = ("xspace", "yspace", "zspace")
_COMPONENTS = "vector_dimension"


class Variable(NamedTuple):
    values: Array
    axes: tuple[str, ...]
    attributes: dict[str, Any]


def read(request: Request) -> Image:
    with _uncompressed(request.path) as path:
        with path.open("rb") as file:
            start = file.read(4)
        if start not in (b"CDF\x01", b"CDF\x02", b"\x89HDF"):
            raise ValueError("it has no MINC header")
        variables = _version_1(path) if start.startswith(b"CDF") else _version_2(path)
    if "image" not in variables:
        raise ValueError("it holds no variable named image, so it is not MINC")
    names = variables["image"].axes
    if len(names) != variables["image"].values.ndim:
        raise ValueError("its header does not name each of its axes")
    array = _real_values(variables)
    axes = [axis for axis, name in enumerate(names) if name in _WORLD_AXES]
    geometry = _geometry(variables, {names[axis]: array.shape[axis] for axis in axes[::-1]})
    is_color = names[-1:] == (_COMPONENTS,)
    is_color = is_color and placing.is_rgb(variables["image"].values.dtype, array.shape[-1])
    return placing.image_of(array, axes, geometry, True, array.ndim - 1 if is_color else None)


@contextlib.contextmanager
def _uncompressed(path: Path) -> Iterator[Path]:
    """On disk, since both libraries seek, and the size is not known before they have."""
    with path.open("rb") as file:
        is_gzipped = blocks.encoding_of(file) == "gzip"
    if not is_gzipped:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "image.mnc"
        with gzip.open(path) as source, plain.open("wb") as target, blocks.naming_damage():
            shutil.copyfileobj(source, target)
        yield plain


def _plain(attributes: Any) -> dict[str, Any]:
    return {
        name: value.decode("latin-1").rstrip("\0") if isinstance(value, bytes) else value
        for name, value in attributes.items()
    }


def _version_1(path: Path) -> dict[str, Variable]:
    # SciPy warns as it closes a file whose values an error still refers to.
    with warnings.catch_warnings(action="ignore"), _netcdf_file(path) as file:
        names = {"image", "image-min", "image-max", *_WORLD_AXES} & set(file.variables)
        return {name: _netcdf_variable(file.variables[name]) for name in names}


def _netcdf_file(path: Path) -> Any:
    """Mapped, so that no values are read yet."""
    netcdf_file = require("scipy.io", "io").netcdf_file
    with contextlib.suppress(ValueError, LookupError, TypeError, MemoryError):
        return netcdf_file(path, mmap=True)
    raise ValueError("it is truncated or damaged: its variables are not as its header says")


def _netcdf_variable(stored: Any) -> Variable:
    require_size(stored.shape)
    attributes = _plain(stored._attributes)
    values = stored.data.astype(stored.data.dtype.newbyteorder("="))
    if values.dtype.kind == "i":  # NetCDF has no unsigned types
        usual = "unsigned" if values.itemsize == 1 else "signed__"
        if attributes.get("signtype", usual) == "unsigned":
            values = values.view(f"u{values.itemsize}")
    return Variable(values, tuple(stored.dimensions), attributes)


def _version_2(path: Path) -> dict[str, Variable]:
    variables = {}
    with require("h5py", "io").File(path) as file:
        for group in ("minc-2.0/image/0", "minc-2.0/dimensions"):
            for name, dataset in file.get(group, {}).items():
                values, attributes = np.asarray(hdf5.values_of(dataset)), _plain(dataset.attrs)
                axes = attributes.get("dimorder", "").split(",")[: values.ndim]
                variables[name] = Variable(values, tuple(axes), attributes)
    return variables


def _real_values(variables: dict[str, Variable]) -> Array:
    """Integers map their valid range onto image-min and image-max, which may vary by slice."""
    image = variables["image"]
    if image.values.dtype.kind == "f" or not {"image-min", "image-max"} <= set(variables):
        return image.values
    limits = np.iinfo(image.values.dtype)
    ends = (
        image.attributes.get("valid_min", limits.min),
        image.attributes.get("valid_max", limits.max),
    )
    low, high = sorted(map(float, image.attributes.get("valid_range", ends)))
    least, most = (_spread(variables[name], image) for name in ("image-min", "image-max"))
    if (least == low).all() and (most == high).all():
        return image.values
    slope = (most - least) / (high - low) if high > low else np.zeros_like(most)
    real = image.values * slope
    real += least - low * slope
    return real


def _spread(part: Variable, image: Variable) -> Array:
    """With an axis for each of the image's."""
    if not set(part.axes) <= set(image.axes):
        raise ValueError("its scale factors run along an axis that its image does not have")
    lengths = dict(zip(part.axes, part.values.shape, strict=True))
    values = part.values.transpose(np.argsort([image.axes.index(name) for name in part.axes]))
    return values.astype(float).reshape([lengths.get(name, 1) for name in image.axes])


def _geometry(variables: dict[str, Variable], lengths: dict[str, int]) -> Geometry | None:
    """`lengths` names the axes in space, from the array's last to its first."""
    origin, steps = np.zeros(3), []
    for name in (*lengths, *(name for name in _WORLD_AXES if name not in lengths)):
        stated = variables[name].attributes if name in variables else {}
        step, start = stated.get("step", math.nan), stated.get("start", 0.0)
        if stated.get("spacing") == "irregular":
            start, step = _even_steps(name, variables[name].values)
        scale = placing.millimetres_in(stated.get("units") or "mm")
        cosines = np.array(stated.get("direction_cosines", np.eye(3)[_WORLD_AXES.index(name)]))
        direction = placing.RAS_TO_LPS @ cosines / (np.linalg.norm(cosines) or 1)
        origin += direction * start * scale
        steps.append(direction * step * scale)
    return placing.from_steps(origin, np.transpose(steps), [*lengths.values(), 1, 1, 1][:3])


def _even_steps(name: str, positions: Array) -> tuple[float, float]:
    positions = np.ravel(positions)
    steps = np.diff(positions)
    if not np.allclose(steps, steps[:1], rtol=0.01):
        raise ValueError(f"its slices are unevenly spaced along {name}; resample it first")
    return positions[0], steps.mean() if steps.size else math.nan
