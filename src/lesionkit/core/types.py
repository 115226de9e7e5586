"""Names for the kinds of argument that recur."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from lesionkit.reference.types import Array as Array
from lesionkit.reference.types import Border as Border
from lesionkit.reference.types import Extent as Extent

#: One number, or one for each image of a batch.
PerImage: TypeAlias = Any
Spacing: TypeAlias = float | Sequence[float] | None
BackendName: TypeAlias = Literal["cpu", "numpy", "cuda", "cupy"] | None
