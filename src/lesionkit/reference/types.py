"""The kinds of value that backends take."""

from typing import Any, Literal, TypeAlias

Array: TypeAlias = Any
Border: TypeAlias = Literal["mirror", "reflect", "nearest", "wrap", "constant"]
#: A number of pixels along each axis.
Extent: TypeAlias = tuple[int, ...]
