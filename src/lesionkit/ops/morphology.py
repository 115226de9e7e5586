"""Morphology with a disc or ball, on masks and grey images alike.

`radius` is in the units of `spacing`, else pixels, and may be a fraction. What lies beyond the
image is ignored, and a NaN spreads to the windows that hold it.
"""

from lesionkit.core import checks as check
from lesionkit.core import dtypes
from lesionkit.core.output import FilterOutput
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Spacing


def erode(
    image: Array,
    radius: float,
    *,
    spacing: Spacing = None,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """The least value within `radius` of each pixel.

    >>> lk.erode(np.array([[5, 5, 5, 1, 5]], np.uint8), 1)
    array([[5, 5, 1, 1, 1]], dtype=uint8)
    """
    return _apply(("erode",), image, radius, spacing, out, batch, backend)


def dilate(
    image: Array,
    radius: float,
    *,
    spacing: Spacing = None,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """The greatest value within `radius` of each pixel.

    >>> lk.dilate(np.array([[True, False, False]]), 1)
    array([[ True,  True, False]])
    """
    return _apply(("dilate",), image, radius, spacing, out, batch, backend)


def opening(
    image: Array,
    radius: float,
    *,
    spacing: Spacing = None,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """`erode` and then `dilate`, which removes bright details that the disc does not fit into.

    >>> lk.opening(np.array([[0, 1, 0, 1, 1, 1]], np.uint8), 1)
    array([[0, 0, 0, 1, 1, 1]], dtype=uint8)
    """
    return _apply(("erode", "dilate"), image, radius, spacing, out, batch, backend)


def closing(
    image: Array,
    radius: float,
    *,
    spacing: Spacing = None,
    out: Array | None = None,
    batch: bool = False,
    backend: BackendName = None,
) -> Array:
    """`dilate` and then `erode`, which fills dark details that the disc does not fit into.

    >>> lk.closing(np.array([[1, 0, 1, 0, 0, 0]], np.uint8), 1)
    array([[1, 1, 1, 0, 0, 0]], dtype=uint8)
    """
    return _apply(("dilate", "erode"), image, radius, spacing, out, batch, backend)


def fill_holes(mask: Array, *, batch: bool = False, backend: BackendName = None) -> Array:
    """The mask, as bool, with whatever cannot be reached from the border by steps across faces.

    >>> lk.fill_holes([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[1]
    array([ True,  True,  True])
    """
    stack = Stack(mask, batch, backend, name="mask", native=dtypes.MASKS)
    filled = stack.framework.empty_like(stack.data, bool)
    stack.backend.fill_holes(stack.data, filled)
    return stack.result(filled)


def _apply(
    steps: tuple[str, ...],
    image: Array,
    radius: float,
    spacing: Spacing,
    out: Array | None,
    batch: bool,
    backend: BackendName,
) -> Array:
    stack = Stack(image, batch, backend, spacing, native=dtypes.PIXELS_AND_BOOL)
    radii = stack.in_pixels(stack.per_axis("radius", radius, check.non_negative))
    check.window("radius", tuple([int(min(r, 1e9)) for r in radii]))
    output, source = FilterOutput(stack, out, keeps_order=True), stack.data
    for step in steps:
        target = (
            output.data
            if step is steps[-1]
            else stack.framework.empty_like(source, stack.framework.dtype(source))
        )
        getattr(stack.backend, step)(source, target, radii)
        source = target
    return output.finish()
