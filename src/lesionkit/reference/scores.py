"""Agreement between masks."""

from lesionkit.reference.arrays import ball_offsets, namespace, pad, shifted
from lesionkit.reference.types import Array


def inside(labels: Array, label: float | None) -> Array:
    return labels != 0 if label is None else labels.astype(float) == label


def overlap(a: Array, b: Array, label: float | None, out: Array) -> None:
    in_a, in_b = inside(a, label), inside(b, label)
    for column, pixels in enumerate((in_a, in_b, in_a & in_b)):
        out[:, column] = pixels.reshape(len(pixels), -1).sum(axis=1)


def _boundary(mask: Array) -> Array:
    ones = (1,) * mask.ndim
    padded = pad(mask, ones, "constant")
    faces = [shifted(padded, ones, offset) for offset in ball_offsets(ones)]
    return mask & ~namespace(mask).stack(faces).all(axis=0)


def _distances(points: Array, spacing: tuple[float, ...]) -> Array:
    """From every pixel to the nearest of `points`. The squares separate, an axis at a time."""
    xp = namespace(points)
    squares = xp.where(points, 0.0, xp.inf)
    for axis, step in enumerate(spacing):
        lines = xp.moveaxis(squares, axis, 0).copy()
        best = lines.copy()
        for gap in range(1, len(lines)):
            best[gap:] = xp.minimum(best[gap:], lines[:-gap] + (gap * step) ** 2)
            best[:-gap] = xp.minimum(best[:-gap], lines[gap:] + (gap * step) ** 2)
        squares = xp.moveaxis(best, 0, axis)
    return xp.sqrt(squares)


def hausdorff(
    a: Array, b: Array, percentile: float, spacing: tuple[float, ...], out: Array
) -> None:
    xp = namespace(a)
    for i in range(len(a)):
        first, second = _boundary(a[i] != 0), _boundary(b[i] != 0)
        if not (bool(first.any()) and bool(second.any())):
            out[i] = xp.where(first.any() | second.any(), xp.inf, 0)
            continue
        box = tuple(slice(int(at.min()), int(at.max()) + 1) for at in xp.nonzero(first | second))
        ways = ((first[box], second[box]), (second[box], first[box]))
        out[i] = xp.maximum(
            *(xp.percentile(_distances(to, spacing)[start], percentile) for start, to in ways)
        )
