"""The fields of a NIfTI header that we read or write, as a NumPy record.

nibabel has them too, but importing it takes several times as long as reading a volume.
"""

from typing import Any

import numpy as np

from lesionkit.core.types import Array

NIFTI_1, NIFTI_2 = 348, 540
#: Between the header and the voxels, they say that no extension follows.
EXTENSION_BYTES = 4

#: Each field's offset and type in nifti1.h, and then in nifti2.h.
_FIELDS = {
    "sizeof_hdr": ((0, "i4"), (0, "i4")),
    "magic": ((344, "S4"), (4, "S4")),
    "dim": ((40, "8i2"), (16, "8i8")),
    "intent_code": ((68, "i2"), (504, "i4")),
    "datatype": ((70, "i2"), (12, "i2")),
    "bitpix": ((72, "i2"), (14, "i2")),
    "pixdim": ((76, "8f4"), (104, "8f8")),
    "vox_offset": ((108, "f4"), (168, "i8")),
    "scl_slope": ((112, "f4"), (176, "f8")),
    "scl_inter": ((116, "f4"), (184, "f8")),
    "xyzt_units": ((123, "u1"), (500, "i4")),
    "qform_code": ((252, "i2"), (344, "i4")),
    "sform_code": ((254, "i2"), (348, "i4")),
    "quatern_b": ((256, "f4"), (352, "f8")),
    "quatern_c": ((260, "f4"), (360, "f8")),
    "quatern_d": ((264, "f4"), (368, "f8")),
    "qoffset_x": ((268, "f4"), (376, "f8")),
    "qoffset_y": ((272, "f4"), (384, "f8")),
    "qoffset_z": ((276, "f4"), (392, "f8")),
    "srow_x": ((280, "4f4"), (400, "4f8")),
    "srow_y": ((296, "4f4"), (432, "4f8")),
    "srow_z": ((312, "4f4"), (464, "4f8")),
}
_LAYOUTS = {
    size: np.dtype(
        {
            "names": list(_FIELDS),
            "offsets": [places[version][0] for places in _FIELDS.values()],
            "formats": [places[version][1] for places in _FIELDS.values()],
            "itemsize": size,
        }
    )
    for version, size in enumerate((NIFTI_1, NIFTI_2))
}
#: NIfTI-2 follows its magic word with bytes that a transfer as text would change.
_TEXT_CHECK_AT, _TEXT_CHECK = slice(8, 12), b"\r\n\x1a\n"
_MOST_AXES = 7

RGB_DTYPES = {len(name): np.dtype([(each, "u1") for each in name]) for name in ("RGB", "RGBA")}
_DTYPES: dict[int, np.dtype[Any]] = {
    2: np.dtype("uint8"),
    4: np.dtype("int16"),
    8: np.dtype("int32"),
    16: np.dtype("float32"),
    64: np.dtype("float64"),
    128: RGB_DTYPES[3],
    256: np.dtype("int8"),
    512: np.dtype("uint16"),
    768: np.dtype("uint32"),
    1024: np.dtype("int64"),
    1280: np.dtype("uint64"),
    2304: RGB_DTYPES[4],
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_COMPLEX_CODES = (32, 1792, 2048)
_UNSUPPORTED = {0: "none", 1: "binary", 255: "all", 1536: "float128"}


def parsed(data: bytes, order: Any) -> Array:
    """`data` is one whole header, and `order` is "<" or ">"."""
    return np.frombuffer(data, _LAYOUTS[len(data)].newbyteorder(order)).reshape(())


def new_header(lengths: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Of a single file with no scaling and no place. `lengths` begins with the fastest axis."""
    if dtype not in _CODES:
        raise ValueError(f"NIfTI cannot hold {dtype} values; write .npy instead")
    if len(lengths) > _MOST_AXES:
        raise ValueError(f"NIfTI holds at most {_MOST_AXES} axes; write .npy instead")
    size = NIFTI_1 if max(lengths) < 2**15 else NIFTI_2
    data = bytearray(size)
    header = np.frombuffer(data, _LAYOUTS[size]).reshape(())
    header["sizeof_hdr"], header["magic"] = size, b"n+1"
    if size == NIFTI_2:
        header["magic"], data[_TEXT_CHECK_AT] = b"n+2", _TEXT_CHECK
    header["dim"] = [len(lengths), *lengths, *[1] * (_MOST_AXES - len(lengths))]
    header["datatype"], header["bitpix"] = _CODES[dtype], 8 * dtype.itemsize
    header["pixdim"] = header["scl_slope"] = 1
    header["vox_offset"] = size + EXTENSION_BYTES
    return header


def dtype_of(header: Any) -> np.dtype[Any]:
    """Of the voxels. Analyze has the same codes."""
    code = int(header["datatype"])
    if code in _COMPLEX_CODES:
        raise ValueError("it holds complex numbers; save their magnitude")
    if code not in _DTYPES:
        raise ValueError(f"its data type, {_UNSUPPORTED.get(code, code)}, is not supported")
    return _DTYPES[code].newbyteorder(header["datatype"].dtype.byteorder)
