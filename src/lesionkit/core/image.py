"""An array together with its size and place in the world."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


@dataclass(frozen=True)
class Geometry:
    """Where a grid of voxels lies, as ITK states it: millimetres, LPS, axes in x, y, z order.

    `direction` is a row-major matrix whose columns are the directions of the axes.
    """

    origin: tuple[float, ...]
    spacing: tuple[float, ...]
    direction: tuple[float, ...]
    #: A NIfTI file's own qform and sform. Viewers differ on which they trust, so both are kept.
    nifti_forms: Any = field(default=None, repr=False, compare=False)

    @classmethod
    def from_steps(
        cls, origin: ArrayLike, steps: NDArray[Any], nifti_forms: Any = None
    ) -> "Geometry":
        spacing = np.linalg.norm(steps, axis=0)
        parts = (tuple(np.ravel(part).tolist()) for part in (origin, spacing, steps / spacing))
        return cls(next(parts), next(parts), next(parts), nifti_forms)

    def in_3d(self) -> "Geometry":
        if len(self.origin) == 3:
            return self
        steps = np.eye(3)
        steps[:2, :2] = self.steps()
        return Geometry.from_steps((*self.origin, 0.0), steps)

    def steps(self) -> NDArray[np.float64]:
        """The matrix whose columns are the moves from a voxel to the next along x, y and z."""
        size = len(self.origin)
        return np.reshape(self.direction, (size, size)) * self.spacing

    def matches(self, other: "Geometry", shape: tuple[int, ...]) -> bool:
        """True if no voxel of a grid of `shape` differs in place by a tenth of a voxel."""
        size = min(len(self.origin), len(other.origin))
        last = np.array([*shape[::-1], 1][:size]) - 1
        drift = np.abs(self.steps()[:size, :size] - other.steps()[:size, :size]) @ last
        offset = np.abs(np.subtract(self.origin[:size], other.origin[:size]))
        return bool(np.linalg.norm(offset + drift) <= 0.1 * min(self.spacing))

    def __str__(self) -> str:
        def rounded(values: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(round(value, 4) + 0.0 for value in values)

        return ", ".join(
            f"{name} {rounded(getattr(self, name))}" for name in ("origin", "spacing", "direction")
        )


@dataclass(frozen=True, eq=False)
class Image:
    """An array with its voxel spacing, as `read` returns it. Every operation takes one.

    Attributes:
        array: The values, shaped (row, column) or (slice, row, column).
        spacing: Millimetres between voxels in array axis order, or None if unknown.
        geometry: Its place in the scanner, if the file stated one.
        color: True if the last axis holds red, green and blue, and perhaps alpha.
        inverted: True if the file stored dense tissue as dark (DICOM MONOCHROME1). `array` has
            then been turned round, so that dense tissue is bright.
    """

    array: Any
    spacing: tuple[float, ...] | None = None
    geometry: Geometry | None = None
    color: bool = False
    inverted: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def ndim(self) -> int:
        return self.array.ndim

    @property
    def dtype(self) -> Any:
        return self.array.dtype

    def placement(self) -> Geometry:
        """The geometry, or else an upright one at the origin, with the image's spacing."""
        if self.geometry:
            own = (self.spacing or ())[::-1]
            spacing = (*own, *self.geometry.spacing[len(own) :])
            if np.allclose(spacing, self.geometry.spacing):
                return self.geometry
            return Geometry(self.geometry.origin, spacing, self.geometry.direction)
        steps = np.ones(min(self.ndim, 3))
        if self.spacing:
            steps[: len(self.spacing)] = self.spacing[::-1]
        return Geometry.from_steps(np.zeros(len(steps)), np.diag(steps))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.array, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Image(shape={self.shape}, dtype={self.dtype}, spacing={self.spacing})"
