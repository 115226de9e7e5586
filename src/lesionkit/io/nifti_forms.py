"""The three ways in which a NIfTI header places its voxels: the sform, the qform and pixdim."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionkit.core.geometry import Geometry
from lesionkit.core.types import Array
from lesionkit.io import placing

_QUATERNION = ("quatern_b", "quatern_c", "quatern_d")
_OFFSET = ("qoffset_x", "qoffset_y", "qoffset_z")
_ROWS = ("srow_x", "srow_y", "srow_z")
_SPACE_UNIT_BITS = 0b111
_UNKNOWN_UNIT, _MILLIMETRE = 0, 2
_MILLIMETRES = {1: 1000.0, 3: 0.001}
_SCANNER, _FIRST_TEMPLATE = 1, 3
#: Sizes agree if they differ by no more than this share, since some programs round pixdim.
_AGREEMENT = 0.01
#: Below this square of a quaternion's first part, only float32's rounding is left of it.
_HALF_TURN = 3 * float(np.finfo(np.float32).eps)


def placement_in(header: Any, lengths: Sequence[int]) -> tuple[Geometry | None, bool]:
    """The placement, and whether the header states a place or only a spacing."""
    unit = int(header["xyzt_units"]) & _SPACE_UNIT_BITS
    scale = _MILLIMETRES.get(unit, 1.0)
    sizes = header["pixdim"][1:4].astype(float)
    spaced = placing.from_spacing(sizes * scale, [*lengths, 1, 1][:3])
    qform = _qform(header, spaced, scale) if header["qform_code"] > 0 else None
    sform = _sform(header, lengths, scale) if header["sform_code"] > 0 else None
    is_default = bool((sizes[: len(lengths)] == 1).all())

    chosen = sform or qform
    if sform and spaced and not _sizes_agree(sform, spaced, lengths):
        # An sform also scales a head onto a template, and either field may be left at its default.
        if qform and (not is_default or header["sform_code"] >= _FIRST_TEMPLATE):
            chosen = qform
        elif np.allclose(sform.spacing, scale, rtol=1e-4):
            spacing = (*spaced.spacing, *sform.spacing[len(spaced.spacing) :])
            chosen = Geometry(sform.origin, spacing, sform.direction)
    if chosen is None and (spaced is None or (is_default and unit == _UNKNOWN_UNIT)):
        return None, False
    placement = chosen or spaced
    assert placement
    forms = _fields(header, unit, bool(qform), bool(sform))
    if spaced is None:
        forms["pixdim"][1:] = [size / scale for size in placement.spacing]
    return dataclasses.replace(placement, nifti_forms=forms), chosen is not None


def analyze_placement(header: Any, lengths: Sequence[int]) -> Geometry | None:
    """Only a spacing: programs disagree on which way an Analyze image faces."""
    scale = placing.millimetres_in(header["vox_units"].item().partition(b"\0")[0].decode("latin-1"))
    sizes = header["pixdim"][1:4].astype(float) * (1.0 if math.isnan(scale) else scale)
    spaced = placing.from_spacing(sizes, [*lengths, 1, 1][:3])
    if spaced is None:
        return None
    forms = {"xyzt_units": _MILLIMETRE, "pixdim": [1.0, *spaced.in_3d().spacing]}
    return dataclasses.replace(spaced, nifti_forms=forms)


def state(header: Any, placement: Geometry) -> None:
    """A NIfTI source's own fields are copied, so that each viewer makes the same choice of both."""
    if placement.nifti_forms:
        for name, value in placement.nifti_forms.items():
            header[name] = [*value, 1, 1, 1, 1] if name == "pixdim" else value
        return
    geometry = placement.in_3d()
    steps, origin = placing.RAS_TO_LPS @ geometry.steps(), placing.RAS_TO_LPS @ geometry.origin
    for row, offset, along, start in zip(_ROWS, _OFFSET, steps, origin, strict=True):
        header[row], header[offset] = [*along, start], start
    # A qform cannot be sheared. This one keeps the first slice's plane and the voxel's volume.
    rotation, triangle = np.linalg.qr(steps)
    rotation *= np.sign(np.diag(triangle))
    handedness = np.sign(np.linalg.det(rotation))
    header["pixdim"][:4] = [handedness, *np.abs(np.diag(triangle))]
    quaternion = _quaternion_of(rotation * [1, 1, handedness])
    for name, value in zip(_QUATERNION, quaternion[1:], strict=True):
        header[name] = value
    header["sform_code"] = header["qform_code"] = _SCANNER
    header["xyzt_units"] = _MILLIMETRE


def _quaternion(header: Any) -> Array:
    """The standard scales one that rounding has made longer than 1."""
    vector = np.array([header[name] for name in _QUATERNION], float)
    rest = 1 - vector @ vector
    if rest < _HALF_TURN:
        return np.array([0, *vector / np.linalg.norm(vector)])
    return np.array([math.sqrt(rest), *vector])


def _rotation_of(quaternion: Array) -> Array:
    first, vector = quaternion[0], quaternion[1:]
    symmetric = (first**2 - vector @ vector) * np.eye(3) + 2 * np.outer(vector, vector)
    return symmetric + 2 * first * np.cross(np.eye(3), vector)


def _quaternion_of(rotation: Array) -> Array:
    """Each row of `products` is a multiple of it, and the largest has the least rounding."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    products = np.empty((4, 4))
    products[0] = products[:, 0] = [1 + trace, skew[2, 1], skew[0, 2], skew[1, 0]]
    products[1:, 1:] = rotation + rotation.T + (1 - trace) * np.eye(3)
    row = products[products.diagonal().argmax()]
    return row / np.linalg.norm(row) * (-1 if row[0] < 0 else 1)


def _handedness(header: Any) -> float:
    return -1.0 if header["pixdim"][0] < 0 else 1.0


def _qform(header: Any, spaced: Geometry | None, scale: float) -> Geometry | None:
    origin = np.array([header[name] for name in _OFFSET], float) * scale
    if spaced is None or not np.isfinite([*origin, *(header[name] for name in _QUATERNION)]).all():
        return None
    sizes = np.multiply(spaced.in_3d().spacing, [1, 1, _handedness(header)])
    steps = _rotation_of(_quaternion(header)) * sizes
    return Geometry.from_steps(placing.RAS_TO_LPS @ origin, placing.RAS_TO_LPS @ steps)


def _sform(header: Any, lengths: Sequence[int], scale: float) -> Geometry | None:
    rows = np.array([header[name] for name in _ROWS], float)
    if not np.isfinite(rows).all():
        return None
    affine = placing.RAS_TO_LPS @ rows * scale
    return placing.from_steps(affine[:, 3], affine[:, :3], [*lengths, 1, 1][:3])


def _sizes_agree(sform: Geometry, spaced: Geometry, lengths: Sequence[int]) -> bool:
    """Along a sheared axis, programs give pixdim as the step or as the distance between planes."""
    count = min(len(lengths), len(spaced.spacing))
    steps, sizes = sform.steps()[:, :count], sorted(spaced.spacing[:count])
    readings = (np.linalg.norm(steps, axis=0), np.abs(np.diag(np.linalg.qr(steps, "r"))))
    return any(np.allclose(sorted(reading), sizes, _AGREEMENT, 0) for reading in readings)


def _fields(header: Any, unit: int, has_qform: bool, has_sform: bool) -> dict[str, Any]:
    """What `state` copies: the usable fields, and no text."""
    sizes = [
        abs(size) if 0 < abs(size) < math.inf else 1 for size in header["pixdim"][1:4].tolist()
    ]
    fields = {"xyzt_units": unit if unit <= 3 else 0, "pixdim": [_handedness(header), *sizes]}
    if has_qform:
        fields |= {name: header[name].tolist() for name in ("qform_code", *_OFFSET)}
        fields |= dict(zip(_QUATERNION, _quaternion(header)[1:].tolist(), strict=True))
    if has_sform:
        fields |= {name: header[name].tolist() for name in ("sform_code", *_ROWS)}
    return fields
