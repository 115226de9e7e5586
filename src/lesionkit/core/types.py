"""Names for the kinds of argument that recur."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from lesionkit.reference.types import Array as Array
from lesionkit.reference.types import Border as Border
from lesionkit.reference.types import Extent as Extent


class Shaped(Protocol):
    """An array of any library."""

    @property
    def shape(self) -> Any: ...


#: What may be passed beside an image: a mask, labels, starting centres.
ArrayLike: TypeAlias = Shaped | Sequence[Any]
#: One number, or one for each image of a batch.
PerImage: TypeAlias = float | ArrayLike
Spacing: TypeAlias = float | Sequence[float] | Array | None
BackendName: TypeAlias = Literal["cpu", "numpy", "cuda", "cupy"] | None
