"""Checks the options that the texture functions share, and turns them into what backends take."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionkit._native import cpu
from lesionkit.core import checks as check
from lesionkit.core.parameters import value_ranges
from lesionkit.core.stack import Stack
from lesionkit.core.turns import upright_turn
from lesionkit.core.types import Array, Extent
from lesionkit.reference.records import (
    BIN_NUDGE,
    FEATURES,
    BinsColumn,
    BoundsColumn,
    FeatureRequest,
    Pairing,
)

__all__ = ["DEFAULT_FEATURES", "FEATURES"]

DEFAULT_FEATURES = ("contrast", "correlation", "energy", "homogeneity", "entropy", "variance")
MAX_LEVELS: int = cpu.max_levels
MAX_OFFSETS: int = cpu.max_offsets

_FEATURE_INDEX = {name: index for index, name in enumerate(FEATURES)}
DEFAULT_OFFSETS: dict[int, list[Extent]] = {
    2: [(0, 1), (1, 1), (1, 0), (1, -1)],
    3: [offset for offset in itertools.product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)],
}


def feature_names(features: str | Sequence[str] | None) -> tuple[Sequence[str], list[int]]:
    """The names, and their numbers."""
    if features is None or isinstance(features, str):
        return _named_set(features)
    return _numbered(features)


@functools.cache
def _named_set(name: str | None) -> tuple[Sequence[str], list[int]]:
    return _numbered(DEFAULT_FEATURES if name is None else FEATURES if name == "all" else [name])


def _numbered(features: Sequence[str]) -> tuple[Sequence[str], list[int]]:
    names = list(dict.fromkeys(check.one_of("a feature", name, FEATURES) for name in features))
    if not names:
        raise ValueError("features is empty; name at least one, or pass None or 'all'")
    return names, [_FEATURE_INDEX[name] for name in names]


def checked_offsets(offsets: Any, axes: int) -> list[Extent]:
    if offsets is None:
        return DEFAULT_OFFSETS[axes]
    steps = np.array(offsets, ndmin=2, dtype=object)
    if steps.ndim != 2 or steps.shape[1] != axes or not 1 <= len(steps) <= MAX_OFFSETS:
        raise ValueError(
            f"offsets must be 1 to {MAX_OFFSETS} steps of {axes} integers in array axis order, "
            f"such as {DEFAULT_OFFSETS[axes][:2]}, not {offsets!r}"
        )
    reach = check.MAX_RADIUS
    checked = [tuple(check.integer("an offset", d, -reach, reach) for d in step) for step in steps]
    check.window("offsets", tuple(max(map(abs, axis)) for axis in zip(*checked, strict=True)))
    return checked


def default_offsets(stack: Stack, axes: Sequence[int]) -> list[Extent]:
    """Steps along these axes of the caller's array. A scan's are the same in any storage order."""
    turn, steps = upright_turn(stack.grid, axes), DEFAULT_OFFSETS[len(axes)]
    return steps if turn is None else [turn.back(step) for step in steps]


def keeps_thin_axis(offsets: Any) -> bool:
    """Offsets of three steps count every axis of a volume, even one of length 1."""
    return offsets is not None and np.array(offsets, ndmin=2, dtype=object).shape[-1] == 3


class Binning:
    """How values become levels."""

    def __init__(
        self,
        levels: int,
        value_range: Any = None,
        bin_width: float | None = None,
        most: int = MAX_LEVELS,
    ) -> None:
        self._levels = check.integer("levels", levels, 1, most)
        self._width = None if bin_width is None else check.positive("bin_width", bin_width)
        self._value_range, self._most = value_range, most

    def pairing(
        self,
        stack: Stack,
        images: Array,
        mask: Array | None,
        offsets: list[Extent],
        symmetric: bool,
    ) -> Pairing:
        ranges = value_ranges(stack, self._value_range, images, mask)
        if len(images) == 1 and stack.framework.on_host:  # plain numbers are far quicker here
            bins = stack.framework.table([self._bins(*ranges[0].tolist())])
        else:
            bins = stack.framework.empty((len(images), BinsColumn.COUNT), np.float64)
            origin, scale, count = self._bins(
                ranges[:, BoundsColumn.LOW], ranges[:, BoundsColumn.HIGH]
            )
            bins[:, BinsColumn.ORIGIN], bins[:, BinsColumn.SCALE] = origin, scale
            bins[:, BinsColumn.LEVELS] = count
        levels = self._levels
        if self._width is not None:
            needed = float(bins[:, BinsColumn.LEVELS].max())
            if not needed <= self._most:
                raise ValueError(
                    f"bin_width={self._width} gives {needed:.0f} levels, but the limit is "
                    f"{self._most}; use wider bins or a narrower value_range"
                )
            levels = int(needed)
        return Pairing(bins, levels, offsets, bool(symmetric))

    def _bins(self, low: Any, high: Any) -> tuple[Any, Any, Any]:
        """Where the first bin starts, bins per unit, and their number: for numbers or arrays."""
        if self._width is None:
            # A flat image gets a scale of 0. There is no branch, so that a GPU is not waited for.
            is_flat = high <= low
            return low, (high > low) * self._levels / (high - low + is_flat), self._levels
        start = (low / self._width + BIN_NUDGE) // 1 * self._width
        return start, 1 / self._width, ((high - start) / self._width + BIN_NUDGE) // 1 + 1


def feature_request(features: Any, aggregate: Any) -> tuple[Sequence[str], FeatureRequest]:
    names, numbers = feature_names(features)
    combined = check.one_of("aggregate", aggregate, ("mean", "merge", None))
    return names, FeatureRequest(numbers, combined or "none")
