"""Moving pixels between memory layouts."""

from lesionkit.reference.types import Array


def copy(images: Array, out: Array) -> None:
    """The two have one shape and dtype, and any strides."""
    out[...] = images
