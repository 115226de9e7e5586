"""The rows that describe what `find_tumor` found."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lesionkit.cohort.rows import Row
from lesionkit.core.images import Image, bare, grid_of
from lesionkit.core.sizes import AXIS_NAMES
from lesionkit.core.types import Array
from lesionkit.ops.regions import distance_transform
from lesionkit.plotting.planes import states_a_place

if TYPE_CHECKING:
    from lesionkit.finding.results import Candidate, Finding

_MEASURES = ("score", "size", "size_unit", "diameter", "unit")
_PATIENT_AXES = ("lps_x_mm", "lps_y_mm", "lps_z_mm")


def describe_candidates(found: "Finding[Image]", scan: Image | None = None) -> list[Row]:
    """`scan` is the image on the grid that its file states, if it was searched on another."""
    rows = []
    for rank, candidate in enumerate(found.candidates, start=1):
        point = point_in(candidate)
        rows.append(
            {
                "rank": rank,
                **{name: getattr(candidate, name) for name in _MEASURES},
                **dict(zip(AXIS_NAMES[-len(candidate.center) :], candidate.center, strict=True)),
                # With no decimals, a spreadsheet would take "120,130" for one number.
                "point": ",".join(f"{index:.1f}" for index in point),
                **_in_the_patient(point, found.image if scan is None else scan),
            }
        )
    return rows


def point_in(candidate: "Candidate[Any]") -> Array:
    """Its centroid, or its deepest voxel if the centroid lies outside it, as in a ring."""
    mask, center = bare(candidate.mask), np.array(candidate.center)
    if mask[voxel_at(center)] and mask[voxel_at(center.round(1))]:
        return center
    start, stop = np.reshape(candidate.box, (2, -1))
    inside = mask[tuple(map(slice, start, stop))]
    margins = [(0, 0) if length == 1 else (1, 1) for length in mask.shape]
    depths = distance_transform(np.pad(inside, margins).squeeze())
    depths = depths[(slice(1, -1),) * depths.ndim]
    return (start + np.unravel_index(depths.argmax(), inside.shape)).astype(float)


def voxel_at(point: Array) -> tuple[int, ...]:
    return tuple(np.floor(point + 0.5).astype(int).tolist())


def _in_the_patient(point: Array, scan: Image) -> Row:
    if scan.geometry is None or not states_a_place(grid_of(scan)):
        return {}
    place = scan.geometry.origin + scan.geometry.steps()[:, : len(point)] @ point[::-1]
    return dict(zip(_PATIENT_AXES, place.tolist(), strict=True))
