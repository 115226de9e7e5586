"""Where a grid of voxels lies in the scanner."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: Two grids are one if no voxel differs in place by this share of a voxel.
TOLERANCE = 0.1
#: The cosine between two axes, above which it is not the rounding of a header.
_LEAST_SHEAR = 2e-3


@dataclass(frozen=True)
class Geometry:
    """Where a grid of voxels lies, as ITK states it: millimetres, LPS, axes in x, y, z order.

    x is the array's last axis. A slice of a volume keeps three axes, the last of which leads to the
    next slice. `direction` is a row-major matrix whose columns are the directions of the axes.

    Where the axes are sheared, as by a tilted gantry, `spacing` is measured at right angles to the
    axes before, so that its product is still a voxel's volume. Such a direction is longer than 1.
    """

    origin: tuple[float, ...]
    spacing: tuple[float, ...]
    direction: tuple[float, ...]
    #: A NIfTI file's own qform and sform. Viewers differ on which they trust, so both are kept.
    nifti_forms: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("origin", "spacing", "direction"):
            values = getattr(self, name)
            if type(values) is not tuple or set(map(type, values)) != {float}:
                object.__setattr__(self, name, _numbers(values))
        size = len(self.origin)
        if size not in (2, 3) or len(self.spacing) != size or len(self.direction) != size**2:
            raise ValueError(
                "a geometry has 2 or 3 axes, with a spacing for each and a square direction, "
                f"but this has {self}"
            )
        is_finite = math.isfinite(sum(self.origin + self.spacing + self.direction))
        if not is_finite or min(self.spacing) <= 0:
            raise ValueError(f"a geometry must be finite, with spacings above 0, but has {self}")

    @classmethod
    def from_steps(
        cls, origin: ArrayLike, steps: NDArray[Any], nifti_forms: Any = None
    ) -> "Geometry":
        """The inverse of `steps`."""
        spacing = np.linalg.norm(steps, axis=0)
        if spacing.all() and are_sheared(steps):
            spacing = np.abs(np.diag(np.linalg.qr(steps, mode="r")))
        return cls(_numbers(origin), _numbers(spacing), _numbers(steps / spacing), nifti_forms)

    @classmethod
    def upright(cls, spacing: tuple[float, ...]) -> "Geometry":
        return cls((0.0,) * len(spacing), spacing, _IDENTITY[len(spacing)])

    @functools.cached_property
    def is_sheared(self) -> bool:
        """True if the axes are not at right angles."""
        return are_sheared(self.steps())

    def in_3d(self) -> "Geometry":
        if len(self.origin) == 3:
            return self
        steps = np.eye(3)
        steps[:2, :2] = self.steps()
        return Geometry.from_steps((*self.origin, 0.0), steps)

    def steps(self) -> NDArray[np.float64]:
        """The matrix whose columns are the moves from a voxel to the next along x, y and z."""
        size = len(self.origin)
        return np.array(self.direction).reshape(size, size) * self.spacing

    def moved(
        self, starts: Sequence[float], strides: Sequence[float], order: Sequence[int]
    ) -> "Geometry":
        # Images are sliced in loops, and plain numbers are several times quicker than NumPy here.
        size = len(self.origin)
        if not any(starts) and set(strides) == {1} and list(order) == list(range(size)):
            return self
        origin, direction = [], []
        for world in range(size):
            row = self.direction[world * size : (world + 1) * size]
            shift = sum([row[axis] * self.spacing[axis] * starts[axis] for axis in range(size)])
            origin.append(self.origin[world] + shift)
            direction += [row[axis] if strides[axis] > 0 else 0 - row[axis] for axis in order]
        spacing = [self.spacing[axis] * abs(strides[axis]) for axis in order]
        return Geometry(tuple(origin), tuple(spacing), tuple(direction))

    def matches(self, other: "Geometry", shape: tuple[int, ...]) -> bool:
        """True if no voxel of a grid of `shape` differs in place by a tenth of a voxel."""
        if self == other:
            return True
        size = min(len(self.origin), len(other.origin))
        last = np.array([*shape[::-1], 1, 1, 1][:size]) - 1
        drift = np.abs(self.steps()[:size, :size] - other.steps()[:size, :size]) @ last
        offset = np.abs(np.subtract(self.origin[:size], other.origin[:size]))
        return math.hypot(*(offset + drift)) <= TOLERANCE * min(self.spacing)

    def __hash__(self) -> int:
        return hash(self.origin)  # enough to tell geometries apart, and a fifth of the time

    def __str__(self) -> str:
        def rounded(values: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(round(value, 4) + 0.0 for value in values)

        return ", ".join(
            f"{name} {rounded(getattr(self, name))}" for name in ("origin", "spacing", "direction")
        )


def are_sheared(columns: NDArray[Any]) -> bool:
    units = columns / np.linalg.norm(columns, axis=0)
    return bool((np.abs(np.triu(units.T @ units, 1)) > _LEAST_SHEAR).any())


def _numbers(values: ArrayLike) -> tuple[float, ...]:
    return tuple(np.ravel(values).astype(float).tolist())


_IDENTITY = {size: _numbers(np.eye(size)) for size in (2, 3)}
