"""Checks the options that the texture functions share, and turns them into what backends take."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionkit.core import checks as check
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, Extent
from lesionkit.reference.records import BIN_NUDGE, FEATURES, FeatureRequest, Pairing

__all__ = ["DEFAULT_FEATURES", "FEATURES"]

DEFAULT_FEATURES = ("contrast", "correlation", "energy", "homogeneity", "entropy", "variance")
MAX_LEVELS = 4096
MAX_OFFSETS = 1024

_FEATURE_INDEX = {name: index for index, name in enumerate(FEATURES)}
DEFAULT_OFFSETS: dict[int, list[Extent]] = {
    2: [(0, 1), (1, 1), (1, 0), (1, -1)],
    3: [offset for offset in itertools.product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)],
}


def feature_names(features: str | Sequence[str] | None) -> tuple[Sequence[str], list[int]]:
    """The names, and their numbers."""
    names: Sequence[str] = DEFAULT_FEATURES
    if features is not None:
        if isinstance(features, str):
            features = FEATURES if features == "all" else [features]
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
        ranges = stack.ranges(self._value_range, images, mask)
        if len(images) == 1 and stack.framework.on_host:  # plain numbers are far quicker here
            bins = stack.framework.table([self._bins(*ranges[0].tolist())])
        else:
            bins = stack.framework.empty((len(images), 3), np.float64)
            bins[:, 0], bins[:, 1], bins[:, 2] = self._bins(ranges[:, 0], ranges[:, 1])
        levels = self._levels
        if self._width is not None:
            needed = float(bins[:, 2].max())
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
            return low, (high > low) * self._levels / (high - low + (high <= low)), self._levels
        start = (low / self._width + BIN_NUDGE) // 1 * self._width
        return start, 1 / self._width, ((high - start) / self._width + BIN_NUDGE) // 1 + 1


def feature_request(features: Any, aggregate: Any) -> tuple[Sequence[str], FeatureRequest]:
    names, numbers = feature_names(features)
    combined = check.one_of("aggregate", aggregate, ("mean", "merge", None))
    return names, FeatureRequest(numbers, combined or "none")
