"""Which results still hold, of those that were stored before the readers were rebuilt."""

import json
import math
from pathlib import Path

import numpy as np

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.keys import digest, states_of
from lesionkit.cohort.task import MaskFormat, Task
from lesionkit.core.extras import require

#: Each command's parameters, as a key of that time lists them.
_PARAMETERS = {
    "segment": ("method", "k"),
    "features": ("levels", "bin_width", "features", "wavelet", "per_label"),
    "find": ("modality", "model", "spacing", "point", "box"),
    "evaluate": ("method", "predictions", "model", "spacing"),
    "predict": ("model", "sha256", "device", "grad_cam"),
}
_NIFTI = (".nii", ".nii.gz")
_LAST_NIFTI_CODE = 5


def still_holds(key: str, task: Task, case: Case, mask_format: MaskFormat) -> bool:
    """True if the key is for this work on these files, and they are read as they were then."""
    if mask_format != "auto" or case.volume is not None or key != _former_key(task, case):
        return False
    if case.spacing and io.suffix_of(Path(case.image)) in _NIFTI:
        return False  # the file's own spacing prevailed
    return all(_is_read_as_before(Path(path)) for path in case.paths if path)


def _former_key(task: Task, case: Case) -> str | None:
    """None if the work could not be asked for then."""
    settings, names = task.settings(), _PARAMETERS.get(task.command, ())
    given = settings["parameters"] | {"spacing": case.spacing, "mask_name": case.mask_name}
    if any(value is not None and name not in names for name, value in given.items()):
        return None
    settings |= {"version": task.results_since, "parameters": {n: given[n] for n in names}}
    return digest([json.dumps(settings), *states_of(case)])


def _is_read_as_before(path: Path) -> bool:
    """Any doubt counts as no, which costs only the time to redo the case."""
    suffix = io.suffix_of(path)
    try:
        if suffix in _NIFTI:
            return _is_plain_nifti(path)
        if suffix in (".png", ".pgm"):
            return _is_plain_picture(path.read_bytes())
    except (OSError, ValueError):
        return False
    return suffix in (".npy", ".mat")


def _is_plain_picture(data: bytes) -> bool:
    """PGM, or a PNG of whole bytes of grey or colour, with no rotation, frames or colour key."""
    if not data.startswith(b"\x89PNG"):
        return data.startswith((b"P2", b"P5"))
    bits, color_type = data[24:26]
    has_extras = any(chunk in data for chunk in (b"eXIf", b"acTL", b"tRNS"))
    return bits >= 8 and color_type in (0, 2, 6) and not has_extras


def _is_plain_nifti(path: Path) -> bool:
    """NIfTI-1 of one slice or volume, with a stated place whose axes are square and as pixdim."""
    nibabel = require("nibabel", "io")
    with nibabel.openers.ImageOpener(path) as file:
        header = nibabel.Nifti1Header.from_fileobj(file, check=False)
    if header["magic"] != b"n+1":
        return False
    shape, sizes = header.get_data_shape(), header["pixdim"][1:4]
    codes = (header["sform_code"], header["qform_code"])
    is_one_scan = min(shape[:2]) > 1 and math.prod(shape[3:]) == 1
    is_placed = any(codes) and all(0 <= code <= _LAST_NIFTI_CODE for code in codes)
    if not (is_one_scan and is_placed and (sizes > 0).all()):
        return False
    if header["sform_code"] == 0:
        return True  # a qform is made from pixdim
    directions = header.get_sform()[:3, :3] / sizes
    return np.allclose(directions.T @ directions, np.eye(3), rtol=0, atol=1e-4)
