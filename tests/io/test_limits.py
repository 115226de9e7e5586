"""Small files that claim huge images, or expand into them, read with 2 GB of memory."""

import gzip
import io
import json
import struct
import zlib

import h5py
import nibabel
import numpy as np
import PIL.Image
import pytest
import scipy.io
import tifffile

from support.files import png
from support.processes import run_python

#: Beyond the limit on values; and within it, but beyond the memory at two bytes each.
SIDES = (52000, 40000)

READ_UNDER_A_CAP = """
    import json, pathlib, re, resource, sys
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    import lesionkit as lk
    results = {}
    for path in pathlib.Path(sys.argv[1]).iterdir():
        try:
            results[path.name] = f"shape {lk.read(path).shape} read"
        except (lk.io.UnreadableFileError, MemoryError) as error:
            results[path.name] = str(error).partition(f"{path}: ")[2]
    peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
    print(json.dumps([results, int(peak) * 1024]))
"""


def bomb(start=b"", kind="zlib"):
    """A stream of `start` and then 3 GB of zeros, without its end."""
    compressor = zlib.compressobj(wbits=31 if kind == "gzip" else 15)
    first = compressor.compress(start) + compressor.flush(zlib.Z_FULL_FLUSH)
    return first + (compressor.compress(bytes(2**22)) + compressor.flush(zlib.Z_FULL_FLUSH)) * 750


def nifti_header(side):
    header = nibabel.Nifti2Header()
    header.set_data_shape((side, side))
    return header.binaryblock + bytes(4)


def mgh_header(side):
    return struct.pack(">6i", 1, side, side, 1, 1, 3).ljust(284, b"\0")


def nrrd_header(side, encoding="gzip"):
    fields = f"type: float\ndimension: 2\nsizes: {side} {side}\nendian: little"
    return f"NRRD0004\n{fields}\nencoding: {encoding}\n\n".encode()


def mha_header(side):
    fields = f"NDims = 2\nDimSize = {side} {side}\nCompressedData = True\nElementType = MET_FLOAT"
    return f"{fields}\nElementDataFile = LOCAL\n".encode()


def mat(side, data_bytes, compress, is_in_struct=False):
    """Version 5, with an array of two-byte values that claims these sizes."""
    array, stream = np.zeros((3, 4), np.uint16), io.BytesIO()
    scipy.io.savemat(stream, {"x": {"y": array} if is_in_struct else array})
    header, body = stream.getvalue()[:128], stream.getvalue()[128:]
    body = body.replace(struct.pack("<4i", 5, 8, 3, 4), struct.pack("<4i", 5, 8, side, side))
    body = body.replace(struct.pack("<2I", 4, 24), struct.pack("<2I", 4, data_bytes % 2**32))
    return header + struct.pack("<2I", 15, len(body := compress(body))) + body


def tiff(side, strip):
    stream = io.BytesIO()
    options = {"compression": "zlib", "metadata": None, "bigtiff": True, "rowsperstrip": side}
    tifffile.imwrite(stream, iter([strip]), shape=(side, side), dtype="uint16", **options)
    return stream.getvalue()


def picture(kind, size_format, side):
    stream = io.BytesIO()
    PIL.Image.new("RGB", (23, 21)).save(stream, kind)
    stated = struct.pack(size_format, *((21, 23) if kind == "JPEG" else (23, 21)))
    return stream.getvalue().replace(stated, struct.pack(size_format, side, side))


def hdf5(name, side):
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset(name, (side, side), "f4", chunks=(64, 64), compression="gzip")
    return stream.getvalue()


def netcdf(side):
    stream = io.BytesIO()
    file = scipy.io.netcdf_file(stream, "w")
    file.createDimension("xspace", 23)
    file.createDimension("yspace", 23)
    file.createVariable("image", "h", ("yspace", "xspace"))
    file.flush()
    return stream.getvalue().replace(struct.pack(">i", 23), struct.pack(">i", side))


def npy(side):
    stream = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (side, side)}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def claiming(side):
    nothing = zlib.compress(bytes(99))
    return {
        "a.nii": nifti_header(side),
        "a.nii.gz": gzip.compress(nifti_header(side)),
        "a.mgz": gzip.compress(mgh_header(side)),
        "a.nrrd": nrrd_header(side) + gzip.compress(bytes(99)),
        "raw.nrrd": nrrd_header(side, "raw"),
        "a.mha": mha_header(side) + nothing,
        "a.mat": mat(side, 2 * side**2, zlib.compress),
        "struct.mat": mat(side, 2 * side**2, zlib.compress, is_in_struct=True),
        "hdf5.mat": hdf5("image", side),
        "hdf5.mnc": hdf5("minc-2.0/image/0/image", side),
        "netcdf.mnc": netcdf(side),
        "a.npy": npy(side),
        "a.png": png(side, side, 16),
        "a.pgm": f"P5 {side} {side} 65535\nabc".encode(),
        "a.tif": tiff(side, nothing),
        "a.jpg": picture("JPEG", ">2H", side // 2),
        "a.bmp": picture("BMP", "<2i", side // 2),
    }


def expanding():
    return {
        "a.nii.gz": bomb(nifti_header(4), "gzip"),
        "a.mgz": bomb(mgh_header(4), "gzip"),
        "a.nrrd": nrrd_header(4) + bomb(kind="gzip"),
        "a.mha": mha_header(4) + bomb(),
        "a.mat": mat(4, 3 * 10**9, bomb),
        "struct.mat": mat(4, 3 * 10**9, bomb, is_in_struct=True),
        "a.tif": tiff(4, bomb()),
        "huge.tif": tiff(SIDES[0], bomb()),
        "huge.png": png(SIDES[0], SIDES[0], 8, IDAT=bomb()),
        "huge.nii.gz": bomb(nifti_header(SIDES[0]), "gzip"),
    }


@pytest.mark.plain_build
def test_no_file_takes_the_memory_that_it_claims(tmp_path):
    files = {f"{side}_{name}": data for side in SIDES for name, data in claiming(side).items()}
    for name, data in (files | expanding()).items():
        (tmp_path / name).write_bytes(data)
    done = run_python(READ_UNDER_A_CAP, tmp_path, OPENBLAS_NUM_THREADS="1")
    results, peak_bytes = json.loads(done.stdout)
    for name, result in results.items():
        if name in files:
            assert "limit" in result or "truncated" in result, (name, result)
        elif name.startswith("huge"):
            assert "the limit is 2,147,483,647 values" in result, (name, result)
        else:
            assert result == "shape (4, 4) read" or "damaged" in result or "decoded" in result, name
    assert len(results) == len(files | expanding())
    assert peak_bytes < 300e6
    assert done.stderr == ""
