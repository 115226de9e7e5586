"""NIfTI, through nibabel. ITK's reader turns NaN into 0 and pads a truncated file with zeros."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.geometry import Geometry
from lesionkit.core.images import Image
from lesionkit.io.files import MOST_COMPRESSION, Request, require_size, storable, with_slice_axis

nibabel = require("nibabel", "io")

_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_SCANNER = 1


def read(request: Request) -> Image:
    path = request.path
    compressed = path.name.lower().endswith(".gz")
    with gzip.open(path) if compressed else path.open("rb") as file:
        start = file.read(540)
        file.seek(0)
        kinds = (nibabel.Nifti1Image, nibabel.Nifti2Image)
        kind = next((k for k in kinds if k.header_class.may_contain_header(start)), None)
        if kind is None:
            raise ValueError("it has no NIfTI header")
        holders = kind.make_file_map({"image": file})
        stored = kind.from_file_map(holders, mmap=False)
        available = path.stat().st_size * (MOST_COMPRESSION if compressed else 1)
        require_size(stored.shape, stored.get_data_dtype().itemsize, available)
        try:
            array = np.asarray(stored.dataobj).T
            file.read(1)  # reaching the end checks gzip's checksum
        except (OSError, EOFError) as error:
            raise ValueError(f"it is truncated or damaged ({str(error).splitlines()[0]})") from None

    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    geometry = _geometry(stored.header)
    spacing = geometry.spacing[: array.ndim][::-1]
    return Image(array.astype(array.dtype.newbyteorder("="), copy=False), spacing, geometry, False)


def write(path: Path, image: Image) -> None:
    array = storable(image.array)
    geometry = image.placement().in_3d()
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = geometry.steps(), geometry.origin
    affine = _RAS_TO_LPS @ affine
    array = with_slice_axis(array, image)

    kind = nibabel.Nifti1Image if max(array.shape) < 2**15 else nibabel.Nifti2Image
    stored = kind(array.T, affine, dtype=array.dtype)
    qform, sform, unit = geometry.nifti_forms or ((affine, _SCANNER), (affine, _SCANNER), "mm")
    stored.set_qform(*qform)
    stored.set_sform(*sform)
    stored.header.set_xyzt_units(unit)
    stored.to_filename(path)


def _geometry(header: Any) -> Geometry:
    unit = header.get_xyzt_units()[0]
    scale = _MILLIMETRES.get(unit, 1.0)
    if not (header["qform_code"] or header["sform_code"]):
        zooms = (*header.get_zooms()[:3], 1.0)[:3]
        return Geometry.from_steps(np.zeros(3), np.diag(np.array(zooms, float)) * scale)
    affine = _RAS_TO_LPS @ header.get_best_affine() * scale
    if not (np.isfinite(affine).all() and np.abs(affine[:3, :3]).sum(axis=0).all()):
        raise ValueError("its header gives an axis no length")
    forms = ((header.get_qform(), int(header["qform_code"])), header.get_sform(coded=True), unit)
    return Geometry.from_steps(affine[:3, 3], affine[:3, :3], forms)
