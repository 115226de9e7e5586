"""The options of `radiomics`, checked once for any number of scans."""

import importlib
import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lesionkit._native import cpu
from lesionkit.biomarkers.families import checked_families
from lesionkit.core import checks as check

if TYPE_CHECKING:
    from lesionkit.biomarkers.filters import Filter

MAX_LEVELS: int = cpu.max_levels
MAX_IVH_LEVELS: int = cpu.max_counted_levels
DEFAULT_LEVELS = 32
PYRADIOMICS_BIN_WIDTH = 25.0

Preset = Literal["ibsi", "pyradiomics"]
Normalization = Literal["zscore", "percentile"]
NormalizedOver = Literal["image", "nonzero", "region"]
Aggregate = Literal["mean", "merge"]
_ORDERS: tuple[Literal[0, 1, 3], ...] = (0, 1, 3)
_NORMALIZATIONS: tuple[Normalization | None, ...] = (None, "zscore", "percentile")


class Settings(NamedTuple):
    """The options of `radiomics` that decide its numbers, with the preset's defaults filled in."""

    preset: Preset
    families: tuple[str, ...]
    normalize: Normalization | None
    normalize_over: NormalizedOver
    normalize_scale: float
    resample: tuple[float, ...] | None
    order: Literal[0, 1, 3]
    round_values: bool | None
    value_range: tuple[float, float] | None
    outliers: float | None
    levels: int | None
    bin_width: float | None
    bin_origin: float | None
    ivh_levels: int | None
    ivh_bin_width: float | None
    filters: "tuple[Filter, ...]"
    filter_levels: int
    slice_axis: int | None
    merge_slices: bool
    aggregate: Aggregate

    def options(self) -> dict[str, Any]:
        """Those that are set, as plain values that `radiomics` and a TOML file take."""
        plain = self._asdict() | {"filters": [each.settings() for each in self.filters]}
        if not self.resample:
            del plain["order"]
        if not self.filters:
            del plain["filter_levels"]
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in plain.items()
            if value is not None
        }


def checked_settings(
    *,
    preset: Any = "ibsi",
    families: Any = None,
    normalize: Any = None,
    normalize_over: Any = "image",
    normalize_scale: Any = 1.0,
    resample: Any = None,
    order: Any = None,
    round_values: Any = None,
    value_range: Any = None,
    outliers: Any = None,
    levels: Any = None,
    bin_width: Any = None,
    bin_origin: Any = None,
    ivh_levels: Any = None,
    ivh_bin_width: Any = None,
    filters: Any = (),
    filter_levels: Any = None,
    slice_axis: Any = None,
    merge_slices: Any = False,
    aggregate: Any = "mean",
) -> Settings:
    is_ibsi = check.one_of("preset", preset, ("ibsi", "pyradiomics")) == "ibsi"
    levels, bin_width = _binning("", levels, bin_width, MAX_LEVELS)
    if levels is None and bin_width is None:
        levels, bin_width = (DEFAULT_LEVELS, None) if is_ibsi else (None, PYRADIOMICS_BIN_WIDTH)
    if isinstance(normalize, bool):
        normalize = "zscore" if normalize else None
    usual_filter_levels = levels or DEFAULT_LEVELS
    settings = Settings(
        preset,
        checked_families(families, is_ibsi),
        check.one_of("normalize", normalize, _NORMALIZATIONS),
        check.one_of("normalize_over", normalize_over, ("image", "nonzero", "region")),
        check.positive("normalize_scale", normalize_scale),
        None if resample is None else _spacings(resample),
        (1 if is_ibsi else 3) if order is None else _order(order),
        None if round_values is None else _flag("round_values", round_values),
        None if value_range is None else _range(value_range),
        None if outliers is None else check.positive("outliers", outliers),
        levels,
        bin_width,
        None if bin_origin is None else check.number("bin_origin", bin_origin),
        *_binning("ivh_", ivh_levels, ivh_bin_width, MAX_IVH_LEVELS),
        _filters(filters),
        usual_filter_levels
        if filter_levels is None
        else check.integer("filter_levels", filter_levels, 1, MAX_LEVELS),
        None if slice_axis is None else check.integer("slice_axis", slice_axis, -3, 2) % 3,
        _flag("merge_slices", merge_slices),
        check.one_of("aggregate", aggregate, ("mean", "merge")),
    )
    if settings.merge_slices and settings.slice_axis is None:
        raise ValueError("merge_slices=True needs slice_axis")
    if not settings.normalize and (normalize_over != "image" or normalize_scale != 1):
        raise ValueError(
            "normalize_over and normalize_scale need normalize='zscore' or 'percentile'"
        )
    if not settings.resample and (order is not None or settings.round_values):
        name = "round_values" if order is None else "order"
        raise ValueError(f"{name} acts only in resampling; give resample too, or leave it out")
    if not settings.filters and filter_levels is not None:
        raise ValueError("filter_levels acts only on filtered images; give filters, or use levels")
    if settings.filters and settings.families == ("morphology",):
        raise ValueError("filters add nothing to the morphology; name more families, or no filter")
    return settings if is_ibsi else _as_pyradiomics(settings)


def _order(order: Any) -> Literal[0, 1, 3]:
    if not isinstance(order, str):
        order = check.integer("order", order, 0, 3)
    return _ORDERS[_ORDERS.index(check.one_of("order", order, _ORDERS))]


def _binning(prefix: str, levels: Any, width: Any, most: int) -> tuple[int | None, float | None]:
    if levels is not None and width is not None:
        raise ValueError(f"give {prefix}levels or {prefix}bin_width, not both")
    return (
        None if levels is None else check.integer(f"{prefix}levels", levels, 1, most),
        None if width is None else check.positive(f"{prefix}bin_width", width),
    )


def _flag(name: str, value: Any) -> bool:
    return bool(check.one_of(name, value, (False, True)))


def _spacings(resample: Any) -> tuple[float, ...]:
    if check.is_scalar(resample):
        return (check.positive("resample", resample),)
    if not 1 <= len(resample) <= 3:
        raise ValueError(f"resample must be one spacing in mm, or one per axis, not {resample!r}")
    return check.each("resample", resample, len(resample), "axis", check.positive)


def _range(value_range: Any) -> tuple[float, float]:
    """An end that is None or infinite is open."""
    if check.is_scalar(value_range) or len(value_range) != 2:
        raise ValueError(f"value_range must be (low, high), not {value_range!r}")
    low, high = (
        open_end if end is None or end == open_end else check.number("value_range", end)
        for end, open_end in zip(value_range, (-math.inf, math.inf), strict=True)
    )
    if low >= high:
        raise ValueError(f"value_range must rise from low to high, not {value_range!r}")
    return low, high


def _filters(filters: Any) -> "tuple[Filter, ...]":
    if filters is None or (isinstance(filters, tuple | list) and not filters):
        return ()
    return importlib.import_module("lesionkit.biomarkers.filters").checked_filters(filters)


def _as_pyradiomics(settings: Settings) -> Settings:
    """Its names promise its numbers, so what it lacks or does otherwise is refused."""
    foreign = {
        "filters": settings.filters,
        "bin_origin": settings.bin_origin is not None,
        "ivh_levels": settings.ivh_levels,
        "ivh_bin_width": settings.ivh_bin_width,
        "round_values": settings.round_values is not None,
        "aggregate": settings.aggregate != "mean",
        "normalize='percentile'": settings.normalize == "percentile",
        "normalize_over": settings.normalize_over != "image",
        "value_range together with outliers": settings.value_range and settings.outliers,
    }
    for name, is_given in foreign.items():
        if is_given:
            raise ValueError(
                f"preset='pyradiomics' does not take {name}, as the numbers would not be that "
                "library's; leave it out, or use preset='ibsi'"
            )
    return settings._replace(merge_slices=settings.slice_axis is not None)
