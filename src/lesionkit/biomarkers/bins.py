"""How the values of a region become grey levels."""

import math
from typing import NamedTuple

import numpy as np

from lesionkit.biomarkers.settings import MAX_LEVELS, Settings
from lesionkit.core.types import Array
from lesionkit.reference.records import BIN_NUDGE


class Bins(NamedTuple):
    """Level 1 starts at `origin`. The last level takes in its upper edge."""

    origin: float
    width: float
    levels: int

    @classmethod
    def by_number(cls, low: float, high: float, levels: int) -> "Bins":
        """A flat region has bins of no width, and lies in the first."""
        return cls(low, (high / 2 - low / 2) / (levels / 2), levels)

    @classmethod
    def by_width(cls, name: str, low: float, high: float, width: float, most: int) -> "Bins":
        needed = (high - low) / width + BIN_NUDGE + 1
        if not needed < most + 1:
            raise ValueError(
                f"{name}={width:g} gives {min(needed, 1e300) // 1:,.6g} levels for values from "
                f"{low:g} to {high:g}, but the limit is {most:,}; use wider bins or a narrower "
                "value_range"
            )
        return cls(low, width, int(needed))

    def table(self) -> Array:
        """As the kernels take it."""
        return np.array([[self.origin, 1 / self.width if self.width else 0, self.levels]])


def bins_for(settings: Settings, least: float, greatest: float) -> Bins:
    """For the values of a region that is not empty, after re-segmentation."""
    origin = settings.bin_origin
    if origin is not None and least < origin:
        raise ValueError(
            f"the region has values down to {least:g}, below bin_origin={origin:g}; lower it, or "
            "leave those out with value_range"
        )
    if settings.bin_width is None:
        assert settings.levels
        return Bins.by_number(least if origin is None else origin, greatest, settings.levels)
    if settings.preset == "pyradiomics":
        origin = least - least % settings.bin_width
    elif origin is None:
        origin = stated_range(settings, least, greatest)[0]
    return Bins.by_width("bin_width", origin, greatest, settings.bin_width, MAX_LEVELS)


def stated_range(settings: Settings, least: float, greatest: float) -> tuple[float, float]:
    """The range of re-segmentation, with the region's own values where that is open."""
    low, high = settings.value_range or (least, greatest)
    return (low if low > -math.inf else least), (high if high < math.inf else greatest)
