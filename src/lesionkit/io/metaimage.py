"""MetaImage: .mha, or .mhd with its data files.

SimpleITK can neither tell nor write that a spacing is unknown, and prints its errors.
"""

import functools
from pathlib import Path
from typing import IO, Any

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import blocks, detached, placing
from lesionkit.io.files import Request, require_size

Header = dict[str, str]

_TYPES = {
    "MET_CHAR": "int8",
    "MET_UCHAR": "uint8",
    "MET_SHORT": "int16",
    "MET_USHORT": "uint16",
    "MET_INT": "int32",
    "MET_UINT": "uint32",
    "MET_LONG": "int32",
    "MET_ULONG": "uint32",
    "MET_LONG_LONG": "int64",
    "MET_ULONG_LONG": "uint64",
    "MET_FLOAT": "float32",
    "MET_DOUBLE": "float64",
}


def read(request: Request) -> Image:
    with request.path.open("rb") as file:
        header = _header(file)
        count = int(header["NDims"])
        lengths = [int(length) for length in _numbers(header, count, "DimSize")]
        channels = int(header.get("ElementNumberOfChannels", 1))
        shape = (*lengths[::-1], channels) if channels != 1 else tuple(lengths[::-1])
        require_size(shape)
        if paths := _data_files(request.path, header, file):
            array = detached.joined(paths, shape, functools.partial(_values, header))
        else:
            array = _values(header, file, shape)
    color_axis = count if placing.is_rgb(array.dtype, channels) else None
    return placing.image_of(array, range(count)[-3:], *_placement(header, lengths), color_axis)


def companions(path: Path) -> list[Path]:
    with path.open("rb") as file:
        return _data_files(path, _header(file), file)


def write(path: Path, image: Image) -> None:
    array, count = placing.laid_out(image)
    if image.color and array.dtype != np.uint8:
        raise ValueError(f"a .mha file holds colour as uint8, not {array.dtype}; write .nrrd")
    lengths = (array.shape[:-1] if image.color else array.shape)[::-1]
    data = blocks.compressed(array, "zlib")
    header: dict[str, Any] = {
        "ObjectType": "Image",
        "NDims": len(lengths),
        "BinaryData": True,
        "BinaryDataByteOrderMSB": not np.little_endian,
        "CompressedData": True,
        "CompressedDataSize": len(data),
    }
    if image.spacing is not None:
        geometry = image.placement().in_3d() if count == 3 else image.placement()
        others = len(lengths) - count
        direction = np.eye(len(lengths))
        direction[:count, :count] = np.reshape(geometry.direction, (count, count))
        header["TransformMatrix"] = _text(direction.T.ravel().tolist())
        header["Offset"] = _text([*geometry.origin, *[0] * others])
        header["ElementSpacing"] = _text([*geometry.spacing, *[1] * others])
    header["DimSize"] = _text(lengths)
    header["ElementNumberOfChannels"] = array.shape[-1] if image.color else 1
    header["ElementType"] = next(name for name, dtype in _TYPES.items() if dtype == array.dtype)
    header["ElementDataFile"] = "LOCAL"
    with path.open("wb") as file:
        file.write("".join(f"{name} = {value}\n" for name, value in header.items()).encode())
        file.write(data)


def _text(numbers: Any) -> str:
    return " ".join(map(repr, numbers))


def _header(file: IO[bytes]) -> Header:
    """It ends with the field that says where the data are."""
    header: Header = {}
    while "ElementDataFile" not in header and (line := file.readline()):
        name, _, value = detached.text_of(line).partition("=" if b"=" in line else ":")
        header[name.strip()] = value.strip()
    for name in ("NDims", "DimSize", "ElementType", "ElementDataFile"):
        if name not in header:
            raise ValueError(f"it has no MetaImage header, or one that lacks the field {name}")
    return header


def _numbers(header: Header, count: int, *synonyms: str) -> list[float]:
    """Empty if the header has none of these fields."""
    name = next((name for name in synonyms if name in header), None)
    if name is None:
        return []
    numbers = [float(word) for word in header[name].split()[:count]]
    if len(numbers) < count:
        raise ValueError(f"its header's {name} has {len(numbers)} numbers instead of {count}")
    return numbers


def _is_true(header: Header, *synonyms: str, default: str = "False") -> bool:
    return next((header[name] for name in synonyms if name in header), default).startswith(
        ("T", "t", "1")
    )


def _data_files(path: Path, header: Header, rest: IO[bytes]) -> list[Path]:
    field = header["ElementDataFile"]
    return [] if field.upper() == "LOCAL" else detached.data_files(path, field, rest)


def _values(header: Header, file: IO[bytes], shape: tuple[int, ...]) -> Array:
    name = _TYPES.get(header["ElementType"].removesuffix("_ARRAY"))
    if name is None:
        raise ValueError(f"its type, {header['ElementType']}, is no kind of number")
    skip = int(header.get("HeaderSize", 0))
    if skip > 0:
        file.seek(skip)
    if not _is_true(header, "BinaryData", default="True"):
        return blocks.read_block(file, shape, name, "text")
    is_big = _is_true(header, "BinaryDataByteOrderMSB", "ElementByteOrderMSB")
    dtype = np.dtype(name).newbyteorder(">" if is_big else "<")
    if _is_true(header, "CompressedData"):
        return blocks.read_block(file, shape, dtype, "zlib")
    return blocks.read_block(file, shape, dtype, "raw", min(skip, 0))


def _placement(header: Header, lengths: list[int]) -> tuple[Geometry | None, bool]:
    count, kept = len(lengths), min(len(lengths), 3)
    unit = header.get("DistanceUnits", "?")
    scale = 1.0 if unit == "?" else placing.millimetres_in(unit)
    spacing = np.multiply(_numbers(header, count, "ElementSpacing", "ElementSize")[:kept], scale)
    origin = _numbers(header, count, "Origin", "Offset", "Position")
    matrix = _numbers(header, count**2, "TransformMatrix", "Rotation", "Orientation")
    if len(spacing) >= 2 and (origin or matrix):
        direction = np.reshape(matrix, (count, count)).T if matrix else np.eye(count)
        start = np.multiply((origin or [0.0] * count)[:kept], scale)
        if geometry := placing.from_steps(start, direction[:kept, :kept] * spacing, lengths):
            return geometry, True
    return placing.from_spacing(spacing.tolist(), lengths), False
