"""Where a filter writes: a new array or the caller's `out`."""

from lesionkit.core import dtypes
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array


class FilterOutput:
    """The shape and dtype of the caller's image, and with `keeps_order` its memory order.

    Attributes:
        data: What the backend fills, shaped like `stack.data`.
    """

    __slots__ = ("_array", "_out", "_stack", "_target", "data")

    def __init__(
        self,
        stack: Stack,
        out: Array | None,
        keeps_channels: bool = True,
        keeps_order: bool = False,
    ) -> None:
        framework, source = stack.framework, stack.data
        axis = stack.channel_axis if keeps_channels else None
        shape = [source.shape[0], *stack.shape]
        if axis is not None:
            shape.insert(axis, source.shape[1])
        given = tuple(shape if stack.batch else shape[1:])

        self._stack, self._out = stack, out
        self._target = None if out is None else _checked_out(stack, out, given)
        native = framework.dtype(source)
        if self._target is not None and _can_fill_directly(stack, self._target):
            self._array = self._target
        elif keeps_order:
            self._array = framework.empty_like(source if stack.batch else source[0], native)
        else:
            self._array = framework.empty(given, native)
        self.data: Array = self._array if stack.batch else self._array[None]
        if axis is not None:
            others = [a for a in range(1, len(shape)) if a != axis]
            self.data = framework.permute(self.data, [0, axis, *others])

    def finish(self) -> Array:
        stack, array = self._stack, self._array
        if stack.framework.dtype(array) != stack.dtype:
            array = dtypes.from_native(array, stack.dtype, stack.framework)
        if self._target is None:
            return stack.framework.export(array)
        if array is not self._target:
            self._target[...] = array
        return self._out


def _checked_out(stack: Stack, out: Array, shape: tuple[int, ...]) -> Array:
    if not hasattr(out, "shape"):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    target = stack.companion("out", out)
    dtype = stack.framework.dtype(target)
    if tuple(target.shape) != shape or dtype != stack.dtype:
        raise ValueError(
            f"out has shape {tuple(target.shape)} and dtype {dtype}, but the result has shape "
            f"{shape} and dtype {stack.dtype}"
        )
    if not stack.framework.can_write(target):
        raise ValueError("out is read-only; pass a writable array")
    return target


def _can_fill_directly(stack: Stack, target: Array) -> bool:
    framework = stack.framework
    return (
        framework.dtype(stack.data) == stack.dtype
        and framework.is_aligned(target)
        and not framework.may_overlap(target, stack.data)
    )
