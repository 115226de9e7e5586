"""A resolved call of an operation in which each result depends on the pixels near it."""

from collections.abc import Callable
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

from lesionkit.core.types import Array, Border, Extent


@dataclass(slots=True)
class LocalCall:
    """All that running it needs, in memory or in chunks. Its arguments are checked already.

    Attributes:
        fill: Takes images, their mask, their rows of `table`, and the output to write. It must
            hold no array of pixels itself, since it may be sent to another machine.
        halo: How far a result looks along each axis.
        border: What `fill` takes to lie beyond the image.
        table: A row for each image of the batch.
        part: The images that the call is for.
        whole_rows: True if rounding depends on a pixel's place in its row.
    """

    fill: Callable[[Array, Array | None, Any, Array], None]
    halo: Extent
    border: Border = "mirror"
    mask: Array | None = None
    table: Array | None = None
    part: slice | EllipsisType = ...
    whole_rows: bool = False
