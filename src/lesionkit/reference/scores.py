"""Agreement between masks."""

from lesionkit.reference.arrays import ball_offsets, namespace, pad, shifted
from lesionkit.reference.distances import distances_to
from lesionkit.reference.records import OverlapColumn
from lesionkit.reference.types import Array


def inside(labels: Array, label: float | None) -> Array:
    return labels != 0 if label is None else labels.astype(float) == label


def overlap(a: Array, b: Array, label: float | None, out: Array) -> None:
    """Counts the pixels inside `a`, `b` and both: (count, *space) to (count, OverlapColumn.COUNT).

    Inside means equal to `label` if there is one, and otherwise not zero.
    """
    in_a, in_b = inside(a, label).reshape(len(a), -1), inside(b, label).reshape(len(b), -1)
    out[:, OverlapColumn.FIRST] = in_a.sum(axis=1)
    out[:, OverlapColumn.SECOND] = in_b.sum(axis=1)
    out[:, OverlapColumn.BOTH] = (in_a & in_b).sum(axis=1)


def _boundary(mask: Array) -> Array:
    ones = (1,) * mask.ndim
    padded = pad(mask, ones, "constant")
    faces = [shifted(padded, ones, offset) for offset in ball_offsets(ones)]
    return mask & ~namespace(mask).stack(faces).all(axis=0)


def hausdorff(
    a: Array, b: Array, percentile: float, spacing: tuple[float, ...], out: Array
) -> None:
    """The larger of the two directed `percentile` distances between the masks' boundaries.

    `a` and `b` are (count, *space), and `out` is (count,), in the units of `spacing`. It is
    infinite if one mask is empty, and 0 if both are.
    """
    xp = namespace(a)
    for i in range(len(a)):
        first, second = _boundary(a[i] != 0), _boundary(b[i] != 0)
        if not (bool(first.any()) and bool(second.any())):
            out[i] = xp.where(first.any() | second.any(), xp.inf, 0)
            continue
        box = tuple(slice(int(at.min()), int(at.max()) + 1) for at in xp.nonzero(first | second))
        ways = ((first[box], second[box]), (second[box], first[box]))
        out[i] = xp.maximum(
            *(xp.percentile(distances_to(to, spacing)[start], percentile) for start, to in ways)
        )
