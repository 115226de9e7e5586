"""The filtered images whose features `radiomics` can add: what users ask for, and the responses."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from lesionkit.core import checks as check
from lesionkit.core.stack import Stack
from lesionkit.core.types import Array, BackendName, Border, Extent
from lesionkit.ops import band_pass
from lesionkit.ops.filter_pairs import BANDS, WAVELETS, FilterPair, checked_bands, filter_pair
from lesionkit.reference.filters import box_filter

#: What the IBSI calls "mirror".
DEFAULT_BORDER: Border = "reflect"
DEFAULT_WAVELET = "coif1"
_EXAMPLES = "('log', 3.0), ('mean', 5), 'wavelet', 'db2' or {'kind': 'log', 'sigma': 3.0}"
#: Reported with a wavelet, since the IBSI asks for them. They have no other value here.
_WAVELET_CONSTANTS = {"level": 1, "decimated": False, "rotation_invariant": False}


@dataclass(frozen=True)
class Filter(ABC):
    """One filter with its checked parameters. `checked_filters` makes them.

    A `spacing` has a length for each axis of the image. With a `slice_axis`, each slice along that
    axis is filtered alone.
    """

    name: str
    border: Border

    kind: ClassVar[str]
    #: Its keys in an entry. The first is the one that a pair gives.
    keys: ClassVar[tuple[str, ...]]

    def names(self, axes: int) -> list[str]:
        """The prefix of each response's columns. `axes` counts those filtered: 2 in slices."""
        return [self.name]

    @abstractmethod
    def reach(self, spacing: Sequence[float], slice_axis: int | None) -> Extent:
        """How many voxels it looks along each axis."""

    def responses(
        self, values: Array, spacing: Sequence[float], slice_axis: int | None, backend: BackendName
    ) -> Iterator[Array]:
        """Floats in the order of `names`, for a bare array in z, y, x order. Every axis counts."""
        stack = Stack(values, False, backend, keeps_thin_axis=True, may_be_color=False)
        return self._responses(stack, tuple(spacing), slice_axis)

    def settings(self) -> dict[str, Any]:
        """What a paper should report, as an entry that `checked_filters` takes again."""
        return {"kind": self.kind, "name": self.name, **self._parameters(), "border": self.border}

    @classmethod
    @abstractmethod
    def parsed(cls, entry: Mapping[str, Any], name: str | None, border: Border) -> Self: ...

    @abstractmethod
    def _parameters(self) -> dict[str, Any]: ...

    @abstractmethod
    def _responses(
        self, stack: Stack, spacing: tuple[float, ...], slice_axis: int | None
    ) -> Iterator[Array]: ...


@dataclass(frozen=True)
class Mean(Filter):
    #: In voxels.
    size: int

    kind, keys = "mean", ("size",)

    @classmethod
    def parsed(cls, entry: Mapping[str, Any], name: str | None, border: Border) -> Self:
        size = 2 * check.radius_of_size("size", _required(entry, "size", 5)) + 1
        return cls(name or f"mean{size}", border, size)

    def reach(self, spacing: Sequence[float], slice_axis: int | None) -> Extent:
        axes = band_pass.filtered_axes(len(spacing), slice_axis)
        radius = [self.size // 2 if axis in axes else 0 for axis in range(len(spacing))]
        return check.window("size", tuple(radius))

    def _parameters(self) -> dict[str, Any]:
        return {"size": self.size}

    def _responses(
        self, stack: Stack, spacing: tuple[float, ...], slice_axis: int | None
    ) -> Iterator[Array]:
        # The means of integers would be rounded.
        floats, means = stack.data.astype(stack.real, copy=False), stack.empty(stack.real)
        stack.backend.run(box_filter, floats, means, self.reach(spacing, slice_axis), self.border)
        yield stack.images(means)


@dataclass(frozen=True)
class LaplacianOfGaussian(Filter):
    #: In the units of the spacing.
    sigma: float
    #: In sigmas.
    cutoff: float

    kind, keys = "log", ("sigma", "cutoff")

    @classmethod
    def parsed(cls, entry: Mapping[str, Any], name: str | None, border: Border) -> Self:
        sigma = check.positive("sigma", _required(entry, "sigma", 3.0))
        cutoff = band_pass.checked_cutoff(entry.get("cutoff", band_pass.DEFAULT_CUTOFF))
        return cls(name or f"log{sigma:g}mm", border, sigma, cutoff)

    def reach(self, spacing: Sequence[float], slice_axis: int | None) -> Extent:
        return band_pass.laplacian_radius(self.sigma, spacing, self.cutoff, slice_axis)

    def _parameters(self) -> dict[str, Any]:
        return {"sigma": self.sigma, "cutoff": self.cutoff}

    def _responses(
        self, stack: Stack, spacing: tuple[float, ...], slice_axis: int | None
    ) -> Iterator[Array]:
        yield band_pass.laplacian_of(
            stack, self.sigma, spacing, self.cutoff, slice_axis, self.border
        )


@dataclass(frozen=True)
class WaveletBands(Filter):
    wavelet: str | FilterPair
    #: None for all.
    bands: tuple[str, ...] | None

    kind, keys = "wavelet", ("wavelet", "bands", *_WAVELET_CONSTANTS)

    @classmethod
    def parsed(cls, entry: Mapping[str, Any], name: str | None, border: Border) -> Self:
        for key, only in _WAVELET_CONSTANTS.items():
            if entry.get(key, only) != only:
                raise ValueError(f"{key} can only be {only}, not {entry[key]!r}")
        wavelet, bands = entry.get("wavelet", DEFAULT_WAVELET), entry.get("bands")
        pair = filter_pair(wavelet)
        is_all = bands is None or (isinstance(bands, str) and bands == "all")
        bands = None if is_all else checked_bands(bands)
        if isinstance(wavelet, str):
            return cls(name or wavelet, border, wavelet, bands)
        if name is None:
            raise ValueError(
                "a pair of filters needs a name for its columns; give "
                "{'kind': 'wavelet', 'wavelet': (low, high), 'name': 'sym4'}"
            )
        return cls(name, border, pair, bands)

    def names(self, axes: int) -> list[str]:
        return [f"{self.name}_{band}" for band in self._bands(axes)]

    def reach(self, spacing: Sequence[float], slice_axis: int | None) -> Extent:
        return band_pass.wavelet_radius(filter_pair(self.wavelet), len(spacing), slice_axis)

    def _bands(self, axes: int) -> tuple[str, ...]:
        return BANDS[axes] if self.bands is None else checked_bands(self.bands, axes)

    def _parameters(self) -> dict[str, Any]:
        wavelet = self.wavelet if isinstance(self.wavelet, str) else list(map(list, self.wavelet))
        bands = "all" if self.bands is None else list(self.bands)
        return {"wavelet": wavelet, "bands": bands, **_WAVELET_CONSTANTS}

    def _responses(
        self, stack: Stack, spacing: tuple[float, ...], slice_axis: int | None
    ) -> Iterator[Array]:
        """One at a time, since eight would take 32 bytes or more for each voxel."""
        pair = filter_pair(self.wavelet)
        for band in self._bands(len(band_pass.filtered_axes(len(spacing), slice_axis))):
            yield band_pass.bands_of(stack, pair, band, slice_axis, self.border)[band]


_KINDS: dict[str, type[Filter]] = {
    each.kind: each for each in (LaplacianOfGaussian, Mean, WaveletBands)
}


def checked_filters(filters: Any) -> tuple[Filter, ...]:
    """From one entry or a sequence of them. ("wavelet", "db2") is always one entry, not two."""
    if filters is None:
        return ()
    is_one = not isinstance(filters, list | tuple) or _is_pair(filters)
    checked = tuple(map(_checked_filter, [filters] if is_one else filters))
    names = [each.name for each in checked]
    prefixes = [prefix for each in checked for prefix in _possible_names(each)]
    for taken in (names, prefixes):
        if repeated := [name for name in taken if taken.count(name) > 1]:
            raise ValueError(
                f"two filters are named {repeated[0]!r}; remove one, or give it as a dict with "
                "another 'name'"
            )
    return checked


def _possible_names(each: Filter) -> list[str]:
    if not isinstance(each, WaveletBands):
        return [each.name]
    return [f"{each.name}_{band}" for band in each.bands or BANDS[2] + BANDS[3]]


def _is_pair(value: Any) -> bool:
    """Whether it is a kind and its parameter, where it might also be two entries."""
    if not isinstance(value, list | tuple) or len(value) != 2 or not isinstance(value[0], str):
        return False
    kind, parameter = value
    if isinstance(parameter, str):
        return kind == "wavelet" and parameter != kind
    if isinstance(parameter, list | tuple) and parameter and isinstance(parameter[0], str):
        return False
    return not isinstance(parameter, Mapping | Filter)


def _checked_filter(given: Any) -> Filter:
    if isinstance(given, Filter):
        return given
    try:
        return _parsed(_as_dict(given))
    except (TypeError, ValueError) as error:
        raise type(error)(f"filters has {given!r}, but {error}") from None


def _as_dict(entry: Any) -> Mapping[str, Any]:
    if isinstance(entry, Mapping):
        return entry
    if isinstance(entry, str) and entry in WAVELETS:
        return {"kind": "wavelet", "wavelet": entry}
    if isinstance(entry, str) and entry in _KINDS:
        return {"kind": entry}
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return {"kind": entry[0], _KINDS[check.one_of("kind", entry[0], _KINDS)].keys[0]: entry[1]}
    raise ValueError(f"a filter is given as {_EXAMPLES}")


def _parsed(entry: Mapping[str, Any]) -> Filter:
    chosen = _KINDS[check.one_of("kind", entry.get("kind"), _KINDS)]
    for key in entry:
        check.one_of("each key", key, ("kind", *chosen.keys, "border", "name"))
    name = entry.get("name")
    if name is not None and not (isinstance(name, str) and re.fullmatch(r"[\w.+-]+", name)):
        raise ValueError(f"name must be made of letters, digits and _ . + -, not {name!r}")
    return chosen.parsed(entry, name, check.border(entry.get("border", DEFAULT_BORDER)))


def _required(entry: Mapping[str, Any], key: str, example: float) -> Any:
    if key not in entry:
        raise ValueError(f"it needs a {key}, as in {(entry['kind'], example)!r}")
    return entry[key]
