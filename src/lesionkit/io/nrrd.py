"""NRRD, with its header through pynrrd. pynrrd would decompress the voxels without a limit."""

import functools
import io
import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import blocks, detached, placing
from lesionkit.io.files import Request, require_size

pynrrd = require("nrrd", "io")

Header = dict[str, Any]

_ENCODINGS = {
    **dict.fromkeys(("gzip", "gz"), "gzip"),
    **dict.fromkeys(("bzip2", "bz2"), "bzip2"),
    **dict.fromkeys(("text", "txt", "ascii"), "text"),
    "raw": "raw",
    "hex": "hex",
}
_SPELLINGS = {"datafile": "data file", "lineskip": "line skip", "byteskip": "byte skip"}
_KINDS_IN_SPACE = ("domain", "space", "???", "none")
_COLOR_KINDS = {"rgb-color": 3, "3-color": 3, "rgba-color": 4, "4-color": 4}
#: Spaces that name no anatomy are taken as they are, as ITK takes them.
_SIGNS_TO_LPS = {
    **dict.fromkeys(("right-anterior-superior", "ras", "rast"), (-1, -1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las", "last"), (1, -1, 1)),
}


def read(request: Request) -> Image:
    return load(request.path)[0]


def load(path: Path) -> tuple[Image, Header]:
    """The image, with any axis that is not in space first, and the header as pynrrd gives it."""
    with path.open("rb") as file:
        header = read_header(file)
        shape = tuple(header["sizes"][::-1].tolist())
        require_size(shape)
        if "data file" in header:
            paths = detached.data_files(path, header["data file"], file)
            array = detached.joined(paths, shape, functools.partial(_values, header))
        else:
            array = _values(header, file, shape)

    kinds = [kind.lower() for kind in header.get("kinds", ["???"] * array.ndim)]
    if "complex" in kinds:
        raise ValueError("it holds complex numbers; save their magnitude")
    axes = _axes_in_space(header, kinds)
    placement, is_placed = _placement(header, axes)
    last = array.ndim - 1  # the header lists the array's last axis first
    colors = (last - i for i, kind in enumerate(kinds) if _is_color(kind, array, last - i))
    in_array = [last - axis for axis in axes[::-1]]
    return placing.image_of(array, in_array, placement, is_placed, next(colors, None)), header


def read_header(file: IO[bytes]) -> Header:
    """Leaves the file at the end of its header."""
    magic = file.readline(16)
    if not magic.startswith(b"NRRD"):
        raise ValueError("it has no NRRD header")
    # pynrrd drops letters beyond ASCII, which turns µm into m, and takes "key:=value" for a field.
    fields, pairs = [magic.decode()], {}
    while line := detached.text_of(file.readline()):
        key, is_pair, value = line.partition(":=")
        if line.startswith("#"):
            continue
        if is_pair and ": " not in key:
            pairs[key.strip()] = value.strip()
            continue
        name, is_field, value = line.partition(":")
        if not is_field:
            raise ValueError("its header is truncated, or has a line that is no field")
        name = _SPELLINGS.get(name.lower(), name.lower())
        fields.append(f"{name}:{value}")
        if name == "data file" and detached.is_list(value):
            break
    header = pynrrd.read_header(fields)
    for name in ("type", "dimension", "sizes", "encoding"):
        if name not in header:
            raise ValueError(f"its header is truncated, or lacks the field '{name}'")
    for name in ("sizes", "kinds", "spacings", "units", "space directions"):
        if name in header and len(header[name]) != header["dimension"]:
            raise ValueError(f"its header's '{name}' does not have one entry for each axis")
    return pairs | header


def companions(path: Path) -> list[Path]:
    with path.open("rb") as file:
        field = read_header(file).get("data file")
        return detached.data_files(path, field, file) if field else []


def write(path: Path, image: Image) -> None:
    array, count = placing.laid_out(image)
    colors = [{3: "RGB-color", 4: "RGBA-color"}[array.shape[-1]]] if image.color else []
    lists = ["list"] * (array.ndim - count - len(colors))
    header: Header = {"kinds": [*colors, *["domain"] * count, *lists], "encoding": "gzip"}
    if image.spacing is not None:
        geometry = image.placement().in_3d() if count == 3 else image.placement()
        directions = np.full((array.ndim, count), np.nan)
        directions[len(colors) : len(colors) + count] = geometry.steps().T
        header |= {"space": "left-posterior-superior"} if count == 3 else {"space dimension": 2}
        header |= {"space directions": directions, "space origin": np.array(geometry.origin)}
    stored: Header = {"type": _type_name(array.dtype), "dimension": array.ndim}
    stored |= {"sizes": array.shape[::-1], "endian": "little"}
    with path.open("wb") as file:
        file.write(_header_text(stored | header).encode())
        little = array.astype(array.dtype.newbyteorder("<"), copy=False)
        file.write(blocks.compressed(little, "gzip"))


def _header_text(header: Header) -> str:
    """pynrrd's writer compresses several times slower, and stamps each file with the time."""
    formats = {
        "sizes": pynrrd.format_number_list,
        "kinds": " ".join,
        "space directions": pynrrd.format_optional_matrix,
        "space origin": pynrrd.format_vector,
    }
    lines = [f"{name}: {formats.get(name, str)(value)}" for name, value in header.items()]
    return "\n".join(["NRRD0004", *lines, "", ""])


def _type_name(dtype: np.dtype[Any]) -> str:
    if dtype.itemsize > 8:
        raise ValueError(f"a .nrrd file cannot hold {dtype}; convert it to float64")
    return {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)


def _values(header: Header, file: IO[bytes], shape: tuple[int, ...]) -> Array:
    encoding = _ENCODINGS.get(header["encoding"].lower())
    if encoding is None:
        raise ValueError(f"its encoding, {header['encoding']}, is not one of NRRD's standard five")
    if header.get("line skip", 0) < 0 or header.get("byte skip", 0) < -1:
        raise ValueError("its header has a negative number of lines or bytes to skip")
    for _ in range(header.get("line skip", 0)):
        if not file.readline():
            break
    dtype = _dtype(header["type"], "little" if encoding == "text" else header.get("endian"))
    return blocks.read_block(file, shape, dtype, encoding, header.get("byte skip", 0))


def _dtype(name: str, endian: str | None) -> np.dtype[Any]:
    """pynrrd knows every name of a type, and tells only through an array that it has read."""
    one = {"type": name.lower(), "dimension": 1, "sizes": np.array([1]), "encoding": "raw"}
    one |= {"endian": endian.lower()} if endian else {}
    try:
        return pynrrd.read_data(one, io.BytesIO(bytes(8))).dtype
    except (KeyError, ValueError):
        raise ValueError(f"its type, {name}, is no kind of number") from None


def _is_color(kind: str, array: Array, axis: int) -> bool:
    length = array.shape[axis]
    is_vector = kind == "vector" and axis == array.ndim - 1
    return placing.is_rgb(array.dtype, length) if is_vector else _COLOR_KINDS.get(kind) == length


def _directions(header: Header) -> Array:
    """A row for each axis, which is NaN for "none"."""
    rows = header.get("space directions", [])
    width = max((len(row) for row in rows if row is not None), default=0)
    return np.array([[math.nan] * width if row is None else row for row in rows], float)


def _axes_in_space(header: Header, kinds: list[str]) -> list[int]:
    """x, y and perhaps z, counted in the header's order."""
    axes = [axis for axis, kind in enumerate(kinds) if kind in _KINDS_IN_SPACE]
    directions = _directions(header)
    if directions.size:
        stated = [axis for axis in axes if np.isfinite(directions[axis]).all()]
    else:
        spacings = header.get("spacings", np.full(len(kinds), np.nan))
        is_labelled = [kind in ("domain", "space") for kind in kinds]
        stated = [axis for axis in axes if is_labelled[axis] or np.isfinite(spacings[axis])]
    return (stated if len(stated) >= 2 else axes)[:3]


def _placement(header: Header, axes: list[int]) -> tuple[Geometry | None, bool]:
    lengths, directions = header["sizes"][axes].tolist(), _directions(header)
    if len(axes) < 2:
        return None, False
    if directions.size:
        steps = directions[axes, :3].T
        units = header.get("space units") or ["mm"] * 3
        scales = np.resize([_millimetres_in(unit) for unit in units], len(steps))
        space = header.get("space", "").lower().removesuffix("-time")
        scales *= _SIGNS_TO_LPS.get(space, (1, 1, 1))[: len(steps)]
        steps = steps * scales[:, None]
        origin = header.get("space origin", np.zeros(3))[: len(steps)] * scales
        if geometry := placing.from_steps(origin, steps, lengths):
            return geometry, True
        return placing.from_spacing(np.linalg.norm(steps, axis=0), lengths), False
    if "spacings" in header:
        units = header.get("units", [""] * header["dimension"])
        spacing = [header["spacings"][axis] * _millimetres_in(units[axis]) for axis in axes]
        return placing.from_spacing(spacing, lengths), False
    return None, False


def _millimetres_in(unit: str) -> float:
    return 1.0 if unit in ("", "???") else placing.millimetres_in(unit)
