"""The sequences of one scan, checked against a model's and turned upright."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionkit.core import dtypes
from lesionkit.core.companions import matching
from lesionkit.core.parameters import spacing_of
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, Spacing
from lesionkit.finding.purpose import UNNAMED
from lesionkit.finding.scans import Orientation, finite
from lesionkit.ops.color import gray_stack

#: Slices this many times as far apart as their pixels show the plane in which they were taken.
_THICK = 1.5


@dataclass(frozen=True, eq=False)
class Scan:
    """`stack` is the first sequence as it was given. The rest is in the order of `orientation`."""

    stack: Stack
    orientation: Orientation
    channels: list[Array]
    spacing: Array | None

    @classmethod
    def of(cls, image: Any, names: tuple[str, ...], axes: int, spacing: Spacing = None) -> "Scan":
        """For a network of `axes` dimensions. One of two takes a volume slice by slice."""
        first, *others = _in_order(image, names)
        stack = gray_stack(first, False, None, spacing)
        if len(stack.shape) < axes:
            raise ValueError(
                f"the model is for volumes, but the image is a slice of shape {stack.shape}; "
                "pass a volume, or train a model for slices"
            )
        arrays = [stack.data[0]]
        for name, other in zip(names[1:], others, strict=True):
            gray = gray_stack(other, False, None, spacing)
            gray = gray.images(gray.data)
            arrays.append(matching(stack, f"sequence {name}", gray, dtypes.PIXELS)[0])
        orientation, steps = Orientation.of(stack), spacing_of(stack, spacing)
        if steps and len(steps) > axes:
            orientation = _as_acquired(orientation, np.array(steps))
        channels = [orientation.upright(finite(stack.framework.to_numpy(a))) for a in arrays]
        lengths = None if steps is None else orientation.upright_lengths(np.array(steps))
        return cls(stack, orientation, channels, lengths)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.channels[0].shape


def _in_order(image: Any, names: tuple[str, ...]) -> list[Any]:
    if not isinstance(image, Mapping):
        if len(names) == 1:
            return [image]
        example = ", ".join(f"{name!r}: ..." for name in names)
        raise ValueError(f"the model takes {len(names)} sequences; pass them as {{{example}}}")
    if names == (UNNAMED,) and len(image) == 1:
        return list(image.values())
    given = [str(name).lower() for name in image]
    if sorted(given) != sorted(names):
        wanted = "one sequence" if names == (UNNAMED,) else f"the sequences {', '.join(names)}"
        raise ValueError(f"the model takes {wanted}, but was given {', '.join(given) or 'none'}")
    by_name = dict(zip(given, image.values(), strict=True))
    return [by_name[name] for name in names]


def _as_acquired(axial: Orientation, spacing: Array) -> Orientation:
    """Thick coronal or sagittal slices stay as they are, with the head at their top."""
    thickest = int(spacing.argmax())
    if thickest == axial.order[0] or spacing[thickest] < _THICK * np.median(spacing):
        return axial
    order = (thickest, *(axis for axis in axial.order if axis != thickest))
    return Orientation(axial.shape, order, tuple({*axial.flipped} ^ {axial.order[0]}))
