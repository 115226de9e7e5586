"""Which results of format 1 still hold: those whose files are unchanged, and read as they were."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit import io
from lesionkit.cohort.cases import Case
from lesionkit.cohort.rows import Row
from lesionkit.cohort.store.entries import Entry, State
from lesionkit.cohort.store.inputs import digest, inputs_of, state_of
from lesionkit.cohort.store.store import ResultStore
from lesionkit.cohort.task import Task
from lesionkit.core.extras import require

_VERSION = "0.1.0"
#: Each command's parameters, as a key of that time lists them.
_PARAMETERS = {
    "segment": ("method", "k"),
    "find": ("modality", "model", "spacing", "point", "box"),
    "evaluate": ("method", "predictions", "model", "spacing"),
    "predict": ("model", "sha256", "device", "grad_cam"),
}
_NIFTI = (".nii", ".nii.gz")
_LAST_NIFTI_CODE = 5


def confirm(store: ResultStore, entry: Entry, task: Task, parameters: Row) -> None:
    """Gives such a result the digests of today's format, if it is for these parameters."""
    case = entry.case
    if not (entry.former and entry.result) or entry.result.inputs or "format" in parameters:
        return
    if case.spacing and io.suffix_of(Path(case.image)) in _NIFTI:
        return  # the file's own spacing prevailed
    is_alike = all(_is_read_as_before(Path(path)) for path in case.paths if path)
    if is_alike and entry.former.key == _former_key(task, case):
        entry.result.parameters, entry.result.inputs = parameters, inputs_of(case)
        entry.former, entry.result.mask = None, case.mask
        store.note(entry, State.DONE)


def _former_key(task: Task, case: Case) -> str | None:
    """None if the work could not be asked for then, or its method has changed."""
    names, given = _PARAMETERS.get(task.command, ()), task.options()
    given |= {"spacing": case.spacing, "mask_name": case.mask_name, "volume": case.volume}
    given |= {"modality": case.modality} if case.modality else {}
    is_new = any(value is not None and name not in names for name, value in given.items())
    if is_new or task.results_since != _VERSION:
        return None
    parameters = {name: given[name] for name in names}
    settings = {"version": _VERSION, "command": task.command, "parameters": parameters}
    if task.command in ("find", "evaluate"):
        settings["files"] = digest(given["model"] and _fingerprint(given["model"]))
    return digest(
        [json.dumps(settings), *(_fingerprint(path) if path else "" for path in case.paths)]
    )


def _fingerprint(path: str) -> list[list[Any]]:
    return [[Path(path).name, *state_of(Path(path))]]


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
    return suffix in (".npy", ".mat") and path.is_file()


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
