"""From a scan to a region, in the IBSI's order: normalise, resample, and re-segment."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionkit._native import cpu
from lesionkit.biomarkers import boxes
from lesionkit.biomarkers.boxes import Box, Place
from lesionkit.biomarkers.region import Region
from lesionkit.biomarkers.resampling import NewGrid, StraightGrid, resampled_mask, sampled
from lesionkit.biomarkers.scan import Scan
from lesionkit.biomarkers.settings import Settings
from lesionkit.biomarkers.surroundings import peak_reach
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array
from lesionkit.reference.intensity import moments

MAX_SIDE: int = cpu.max_region_side


class Normalizer(NamedTuple):
    """Takes a value to (value - origin) / unit."""

    origin: float
    unit: float

    @classmethod
    def of(cls, scan: Scan, values: Array, mask: Array | None, settings: Settings) -> "Normalizer":
        from lesionkit.ops.intensity import USUAL_PERCENTILES, percentile_maps, z_maps

        stack = Stack(values, False, scan.backend_name, keeps_thin_axis=True, may_be_color=False)
        inside = None if mask is None else mask[None]
        if settings.normalize == "zscore":
            maps = z_maps(stack, inside)
        else:
            maps = percentile_maps(stack, inside, USUAL_PERCENTILES)
        unit = maps.units.item()
        if settings.preset == "pyradiomics" and values.size > 1:  # it takes the sample's deviation
            unit *= math.sqrt(values.size / (values.size - 1))
        return cls(maps.origins.item(), (unit or 1) / settings.normalize_scale)

    def __call__(self, values: Array) -> Array:
        normalized = np.subtract(values, self.origin, dtype=np.float64)
        normalized /= self.unit
        return normalized


class Processed(NamedTuple):
    """`region` is None if resampling left no voxel."""

    region: Region | None
    voxels: int
    spacing: tuple[float, ...]


class Processor:
    """Makes the regions of one scan."""

    def __init__(self, scan: Scan, settings: Settings) -> None:
        self._scan, self._settings = scan, settings
        self._normalizer = None
        if settings.normalize and settings.normalize_over != "region":
            mask = scan.values != 0 if settings.normalize_over == "nonzero" else None
            if mask is not None and not mask.any():
                raise ValueError("image is 0 throughout, so normalize_over='nonzero' has no voxel")
            self._normalizer = Normalizer.of(scan, scan.values, mask, settings)

    def __call__(self, label: int, place: Place) -> Processed:
        scan, settings, normalizer = self._scan, self._settings, self._normalizer
        box, inside = place.box, boxes.mask_in(scan.labels, label, place, scan.backend)
        # A region that has no finite value has no statistics, and nothing to normalise.
        if settings.normalize_over == "region" and finite_part(scan.values[box], inside).any():
            normalizer = Normalizer.of(scan, scan.values[box], inside, settings)

        if scan.new_spacing is None:
            spacing, outer = scan.spacing, self._surroundings(box, scan.values.shape, scan.spacing)
            values = self._cut(outer)
        else:
            grid = self._new_grid(box)
            found = resampled_mask(scan, grid, box, inside, 1 if settings.preset == "ibsi" else 0)
            if found is None:
                return Processed(None, 0, grid.spacing)
            place, inside = found
            box, spacing = place.box, grid.spacing
            outer = self._surroundings(box, grid.shape, spacing)
            values = self._resampled(grid, outer)
        if max(inside.shape) > MAX_SIDE:
            raise ValueError(
                f"the region's box has shape {inside.shape}, but the limit is {MAX_SIDE:,} a side"
            )
        if normalizer:
            values = normalizer(values)
        box = boxes.within(box, outer)
        cause = None if scan.new_spacing is None else "resampling"
        kept = self._resegmented(values[box], finite_part(values[box], inside, cause))
        region = Region(values, box, inside, kept, spacing, scan.backend)
        return Processed(region, place.voxels, spacing)

    def _new_grid(self, box: Box) -> NewGrid | StraightGrid:
        if self._scan.straightening:
            return StraightGrid.of(self._scan)
        if self._settings.preset == "ibsi":
            return NewGrid.centred(self._scan)
        return NewGrid.from_the_corner(self._scan, box)

    def _cut(self, box: Box) -> Array:
        values = boxes.in_rows(self._scan.values[box], self._scan.backend)
        return values.view(np.uint8) if values.dtype.kind == "b" else values

    def _surroundings(self, box: Box, shape: tuple[int, ...], spacing: tuple[float, ...]) -> Box:
        """The box, widened by as far as the filters and the peaks look."""
        settings = self._settings
        reaches: list[Sequence[int]] = []
        for each in settings.filters:
            reach = each.reach(spacing, self._scan.slice_axis)
            reaches.append(reach)
            if each.border == "wrap":  # near an edge, it looks at the far side of the image
                axes = zip(reach, box, shape, strict=True)
                reaches.append(
                    [n if cut.start < r or cut.stop + r > n else 0 for r, cut, n in axes]
                )
        if "local_intensity" in settings.families:
            reaches.append(peak_reach(spacing))
        return boxes.widened(box, np.max(reaches, axis=0).tolist(), shape) if reaches else box

    def _resampled(self, grid: NewGrid | StraightGrid, box: Box) -> Array:
        scan, settings = self._scan, self._settings
        source = grid.sources(box, settings.order, scan.values.shape)
        part, dtype = self._cut(source), scan.values.dtype
        if isinstance(grid, StraightGrid):
            part, source = grid.mirrored(part, source, box, settings.order)
        if settings.preset == "ibsi":
            values = sampled(scan, grid, part, source, box, settings.order)
            is_rounded = values.dtype.kind == "f" and _rounds_values(settings, part)
            return np.rint(values, out=values) if is_rounded else values
        # ITK interpolates in double precision, and then cuts back to the scan's type.
        values = sampled(scan, grid, part.astype(np.float64), source, box, settings.order)
        if settings.normalize:
            return values
        if dtype.kind in "iu":
            return np.trunc(values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max))
        return values.astype(np.promote_types(dtype, np.float32))

    def _resegmented(self, values: Array, kept: Array) -> Array:
        settings = self._settings
        if settings.value_range:
            kept = kept & _between(values, *settings.value_range)
        if settings.outliers:
            pixels, mean, remainder, deviation = np.empty((4, 1))
            run = self._scan.backend.run
            run(moments, values[None], kept[None], pixels, mean, remainder, deviation)
            if pixels.item():
                reach = settings.outliers * deviation.item()
                kept = kept & _between(values, mean.item() - reach, mean.item() + reach)
        return kept


def finite_part(values: Array, mask: Array, step: str | None = None) -> Array:
    """Warns of what it leaves out, if a `step` made the values, since that spreads NaN."""
    if values.dtype.kind != "f" or (finite := np.isfinite(values)).all():
        return mask
    kept = mask & finite
    voxels = np.count_nonzero(mask)
    if step and (lost := voxels - np.count_nonzero(kept)):
        warnings.warn(
            f"after {step}, {lost:,} of the region's {voxels:,} voxels are not finite and are left "
            "out, since NaN and infinity spread to the voxels near them; to keep them, replace "
            "those values in the image first",
            stacklevel=5,
        )
    return kept


def _rounds_values(settings: Settings, values: Array) -> bool:
    """Whether what is interpolated from these values is made whole again, as CT values must be."""
    if settings.round_values is not None or settings.normalize:
        return bool(settings.round_values)
    if values.dtype.kind != "f":
        return True
    return not (np.floor(values) < values).any()


def _between(values: Array, low: float, high: float) -> Array:
    """The ends count. Integers are compared as such, which is several times quicker."""
    if values.dtype.kind == "f":
        return (values >= np.float64(low)) & (values <= np.float64(high))
    limits = np.iinfo(values.dtype)  # NumPy 2.0 crashes on a comparison beyond these
    low, high = max(low, limits.min), min(high, limits.max)
    if low > high:
        return np.zeros(values.shape, bool)
    return (values >= math.ceil(low)) & (values <= math.floor(high))
