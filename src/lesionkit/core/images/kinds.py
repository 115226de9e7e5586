"""Tells a type checker that a result is the same kind of array as the image that it came from."""

from typing import TYPE_CHECKING, TypeVar

from lesionkit.core.images.host import Image
from lesionkit.core.types import Array

if TYPE_CHECKING:
    import dask.array
    import torch

ArrayT = TypeVar("ArrayT", Image, Array, "torch.Tensor", "dask.array.Array")
