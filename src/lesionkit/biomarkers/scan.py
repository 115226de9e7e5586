"""A scan and its mask, checked and laid side by side without a copy."""

from typing import Any, NamedTuple

import numpy as np

from lesionkit.biomarkers.region import Region
from lesionkit.biomarkers.settings import Settings
from lesionkit.core import checks as check
from lesionkit.core import regridding
from lesionkit.core.backends import Backend
from lesionkit.core.companions import matching
from lesionkit.core.frameworks import framework_of, to_numpy
from lesionkit.core.grid import Grid
from lesionkit.core.images import placed
from lesionkit.core.images.opening import opened
from lesionkit.core.parameters import shared_spacing, spacing_of, thickness_of
from lesionkit.core.sizes import steps_for_distances
from lesionkit.core.stack import Stack
from lesionkit.core.turns import upright_turn
from lesionkit.core.types import Array, BackendName, Spacing

_LABELS = frozenset(map(np.dtype, "? u1 u2 i2 i4 i8 f4 f8".split()))  # noqa: SIM905
#: Only the region's box is brought to a dtype that the kernels take.
_ANY_VALUES = _LABELS | frozenset(map(np.dtype, "i1 u4 u8 f2".split()))  # noqa: SIM905
_ON_THE_HOST: dict[BackendName, BackendName] = {"cuda": "cpu", "cupy": "numpy"}


class Scan(NamedTuple):
    """Two or three axes, turned upright if the scan has a geometry.

    Attributes:
        spacing: 1 along each axis, if `unit` is "px".
        thickness: That of a single slice, if it is stated.
        thin_axis: Where the axis across that slice goes.
        new_spacing: What the settings' `resample` comes to along each axis.
        slice_axis: The settings' own, among these axes.
        caller_order: For each of the caller's axes, its place among these.
        straightening: For a scan from a tilted gantry, the map from an upright grid at right
            angles. `values` and `labels` then stay as stored, and the axes above are that grid's.
    """

    values: Array
    labels: Array
    spacing: tuple[float, ...]
    unit: str
    thickness: float | None
    thin_axis: int | None
    new_spacing: tuple[float, ...] | None
    slice_axis: int | None
    caller_order: tuple[int, ...]
    backend: Backend
    backend_name: BackendName
    straightening: regridding.Regridding | None

    def solid(self, region: Region) -> Region:
        """For its shape, a single slice whose thickness is stated is a volume."""
        if self.thickness is None:
            return region
        axis = self.thin_axis or 0
        index = (slice(None),) * axis + (None,)
        return Region(
            region.surroundings[index],
            (*region.box[:axis], slice(0, 1), *region.box[axis:]),
            region.shape_mask[index],
            region.value_mask[index],
            (*region.spacing[:axis], self.thickness, *region.spacing[axis:]),
            region.backend,
        )


def open_scan(
    image: Any, mask: Any, spacing: Spacing, settings: Settings, backend: BackendName
) -> Scan:
    if mask is None:
        raise TypeError("mask is None; for the whole image, pass np.ones(image.shape, bool)")
    if not (isinstance(image, np.ndarray) and isinstance(mask, np.ndarray)):
        if not framework_of(opened(image).array).on_host:
            backend = _ON_THE_HOST.get(backend, backend)
        image, mask = _on_the_host(image), _on_the_host(mask)
    stack = Stack(image, False, backend, spacing, native=_ANY_VALUES)
    values, labels = stack.data[0], matching(stack, "mask", mask, _LABELS)[0]

    spacing = shared_spacing(stack, spacing, mask)
    unit = "px" if spacing_of(stack, spacing) is None else "mm"
    sheared = None if spacing is not None else _sheared_grid(stack, settings)
    steps = (sheared and sheared.spacing) or steps_for_distances(stack, spacing, "image")
    slice_axis = _slice_axis(stack, settings.slice_axis)
    new_steps = None
    if settings.resample:
        if unit == "px":
            raise ValueError("resample needs the image's spacing; give spacing= in millimetres")
        new_steps = _new_spacing(stack, steps, settings.resample, slice_axis)

    order = tuple(range(values.ndim))
    grid, axes, straightening = stack.grid, tuple(stack.layout.directions), None
    if sheared and new_steps:
        straightening = regridding.to_spacing(sheared, order, new_steps)
        grid, axes = straightening.grid, order
    # PyRadiomics works in the order of storage, and its mesh depends on that.
    if settings.preset == "ibsi" and (turn := upright_turn(grid, axes)):
        if sheared and grid:
            straightening = regridding.onto(sheared, turn.of_grid(grid))
        else:
            values, labels = turn.of_array(values), turn.of_array(labels)
        steps = tuple([steps[axis] for axis in turn.order])
        new_steps = new_steps and tuple([new_steps[axis] for axis in turn.order])
        order = tuple([turn.order.index(axis) for axis in order])
        slice_axis = None if slice_axis is None else order[slice_axis]
    thickness = thickness_of(stack, spacing)
    thin_axis = 0 if settings.preset == "ibsi" else stack.layout.thin_axis
    return Scan(
        values,
        labels,
        steps,
        unit,
        thickness,
        thin_axis,
        new_steps,
        slice_axis,
        order,
        stack.backend,
        backend,
        straightening,
    )


def _on_the_host(image: Any) -> Any:
    array, grid, _ = opened(image)
    return image if framework_of(array).on_host else placed(to_numpy(array), grid)


def _sheared_grid(stack: Stack, settings: Settings) -> Grid | None:
    """That of the stack's own axes, if they are not at right angles."""
    grid = stack.grid
    if not (grid and grid.placement and grid.placement.is_sheared):
        return None
    grid = grid.transposed(stack.layout.directions)
    if grid.is_sheared and not settings.resample:
        raise ValueError(
            "image lies on a sheared grid, as from a tilted gantry; give resample, a spacing in "
            "millimetres, to straighten it"
        )
    return grid if grid.is_sheared else None


def _slice_axis(stack: Stack, axis: int | None) -> int | None:
    """A single slice is measured in its plane anyway."""
    if axis is None or len(stack.shape) == 3:
        return axis
    if axis != (stack.layout.thin_axis or 0):
        raise ValueError(
            f"slice_axis={axis} needs a volume, but the image has shape {stack.layout.given}"
        )
    return None


def _new_spacing(
    stack: Stack, steps: tuple[float, ...], wanted: tuple[float, ...], slice_axis: int | None
) -> tuple[float, ...]:
    """Slices that are measured apart keep their distance, unless three spacings are given."""
    if slice_axis is None or len(wanted) == 3:
        given = wanted[0] if len(wanted) == 1 else wanted
        return stack.layout.per_axis("resample", given, check.positive)
    in_plane = wanted * 2 if len(wanted) == 1 else wanted
    return (*in_plane[:slice_axis], steps[slice_axis], *in_plane[slice_axis:])
