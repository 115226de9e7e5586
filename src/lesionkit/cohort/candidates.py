"""The rows that describe what `find_tumor` found."""

from lesionkit.cohort.rows import Row
from lesionkit.core.images import Image
from lesionkit.core.sizes import AXIS_NAMES
from lesionkit.finding.results import Finding


def describe_candidates(found: Finding[Image]) -> list[Row]:
    rows = []
    for rank, candidate in enumerate(found.candidates, start=1):
        measures = ("score", "size", "size_unit", "diameter", "unit")
        rows.append(
            {
                "rank": rank,
                **{name: getattr(candidate, name) for name in measures},
                **dict(zip(AXIS_NAMES[-len(candidate.center) :], candidate.center, strict=True)),
            }
        )
    return rows
