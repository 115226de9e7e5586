"""The kinds of value that backends take."""

from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

#: A NumPy array, or the CuPy array or torch tensor that mirrors it.
Array: TypeAlias = NDArray[Any]
#: One number. Taken from a table on a GPU, it is an array with no axes, and stays there.
Scalar: TypeAlias = float | Array
Border: TypeAlias = Literal["mirror", "reflect", "nearest", "wrap", "constant"]
#: A number of pixels along each axis.
Extent: TypeAlias = tuple[int, ...]
