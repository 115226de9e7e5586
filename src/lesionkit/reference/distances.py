"""Exact Euclidean distances."""

from lesionkit.reference.arrays import namespace, quiet
from lesionkit.reference.types import Array


def distances_to(points: Array, spacing: tuple[float, ...]) -> Array:
    """From every pixel to the nearest of `points`. The squares separate, an axis at a time."""
    xp = namespace(points)
    squares = xp.where(points, 0.0, xp.inf)
    for axis, step in enumerate(spacing):
        lines = xp.moveaxis(squares, axis, 0).copy()
        best = lines.copy()
        for gap in range(1, len(lines)):
            square = (gap * step) ** 2
            if gap % 16 == 0 and square >= best.max():
                break  # no farther pixel can be nearer
            best[gap:] = xp.minimum(best[gap:], lines[:-gap] + square)
            best[:-gap] = xp.minimum(best[:-gap], lines[gap:] + square)
        squares = xp.moveaxis(best, 0, axis)
    return xp.sqrt(squares)


@quiet
def distance_transform(masks: Array, spacing: tuple[float, ...], out: Array) -> None:
    """The distance from each pixel to the nearest that is zero, in the units of `spacing`.

    `masks` and the float32 `out` are (count, *space). It is infinite if no pixel is zero.
    """
    for i in range(len(masks)):
        out[i] = distances_to(masks[i] == 0, spacing)
