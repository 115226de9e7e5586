"""Images whose values another library holds."""

import inspect
import operator
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from lesionkit.core.images import functions
from lesionkit.core.images.base import OnGrid, bare
from lesionkit.core.images.host import Image
from lesionkit.core.images.pairing import assign, elementwise, index_for, paired


class ForeignImage(OnGrid):
    """Hands indexing and arithmetic to the bare array, and places what comes back."""

    __hash__ = object.__hash__

    def __getitem__(self, index: Any) -> Any:
        return self._indexed(index_for(self, index))

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(self.shape[0]))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *args: Any, **options: Any) -> Any:
        return functions.call_ufunc(ufunc, method, args, options)

    def __array_function__(
        self, function: Callable[..., Any], kinds: Collection[type], args: Any, options: Any
    ) -> Any:
        if function in functions.ON_METHODS:
            return inspect.unwrap(function)(*args, **options)
        return functions.call_function(function, args, options)


def keeping_the_grid(name: str) -> Callable[..., Any]:
    """A method of the bare array that leaves every voxel in its place."""

    def method(self: OnGrid, *args: Any, **options: Any) -> Any:
        return self._reshaped(getattr(self.array, name)(*bare(args), **bare(options)))

    return method


def _add_operators() -> None:
    def plain(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *operands: elementwise(function, *operands)

    def reflected(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, other: elementwise(lambda a, b: function(b, a), self, other)

    for name in ("lt", "le", "eq", "ne", "gt", "ge", "neg", "pos", "abs", "invert"):
        setattr(ForeignImage, f"__{name}__", plain(getattr(operator, name)))
    for name in _ARITHMETIC:
        function = getattr(operator, f"__{name}__")
        setattr(ForeignImage, f"__{name}__", plain(function))
        setattr(ForeignImage, f"__r{name}__", reflected(function))


class MutableImage(ForeignImage):
    """Holds an array that can be changed in place."""

    _array: Any

    @property
    def array(self) -> Any:
        return self._array

    def __setitem__(self, index: Any, value: Any) -> None:
        assign(self, index, value)


def _add_assignments() -> None:
    def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
        def method(self: MutableImage, other: Any) -> MutableImage:
            function(*paired([self, other])[0])
            return self

        return method

    for name in _ARITHMETIC:
        setattr(MutableImage, f"__i{name}__", in_place(getattr(operator, f"__i{name}__")))


class WrappedImage(MutableImage):
    """Stands for a CuPy array, or for any other on a GPU."""

    @classmethod
    def _holding(cls, array: Any) -> "WrappedImage":
        image = cls()
        image._array = array
        return image

    def __getattr__(self, name: str) -> Any:
        if name == "_array":
            raise AttributeError(name)
        return getattr(self._array, name)

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self._array)

    astype, copy, get = map(keeping_the_grid, ("astype", "copy", "get"))


_ARITHMETIC = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and",
    "or", "xor", "lshift", "rshift",
)  # fmt: skip
_add_operators()
_add_assignments()
Image.register(ForeignImage)
