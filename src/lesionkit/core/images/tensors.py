"""An image that is a PyTorch tensor."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from lesionkit.core.images.base import bare
from lesionkit.core.images.foreign import MutableImage, keeping_the_grid
from lesionkit.core.images.pairing import call_paired

_PAIRING = (
    "where", "masked_select", "masked_fill", "masked_fill_", "add", "sub", "mul", "div", "maximum",
    "minimum", "logical_and", "logical_or", "logical_xor", "eq", "ne", "lt", "le", "gt", "ge",
)  # fmt: skip
_TURNS_IN_PLACE = ("t_", "transpose_", "swapaxes_", "swapdims_", "as_strided_", "set_")


class TensorImage(MutableImage, torch.Tensor):  # type: ignore[misc, override]
    @classmethod
    def _holding(cls, array: Any) -> "TensorImage":
        image = array.as_subclass(cls)
        image._array = array[...]
        return image

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], kinds: Any, args: Any = (), options: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name in _TURNS_IN_PLACE:
            args[0]._grid = None
        elif name in ("flip", "permute") and function is getattr(torch, name):
            return getattr(args[0], name)(*args[1:], **(options or {}))
        if name in _PAIRING:
            return call_paired(function, args, options or {})
        return function(*bare(args), **bare(options or {}))

    def permute(self, *axes: Any, dims: Any = ()) -> Any:
        order = np.ravel(axes or dims).tolist()
        return self._transposed(self._array.permute(order), order)

    def flip(self, *axes: Any, dims: Any = ()) -> Any:
        flipped = [axis % self.ndim for axis in np.ravel(axes or dims).tolist()]
        result = self._array.flip(flipped)
        return self._derived(result, lambda grid: grid.transposed(range(self.ndim), flipped))

    def transpose(self, dim0: Any, dim1: Any) -> Any:
        return self.swapaxes(dim0, dim1)

    @property
    def T(self) -> Any:  # type: ignore[override]
        return self.permute(*reversed(range(self.ndim)))

    def __deepcopy__(self, memo: Any) -> Any:
        return self._reshaped(copy.deepcopy(self._array, memo))


for _name in (
    "to", "cpu", "cuda", "numpy", "clone", "detach", "contiguous", "unsqueeze",
    "bool", "byte", "short", "int", "long", "half", "float", "double",
):  # fmt: skip
    setattr(TensorImage, _name, keeping_the_grid(_name))
