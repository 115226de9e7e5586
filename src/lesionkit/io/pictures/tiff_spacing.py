"""The size of a TIFF's pixels, where it is a measurement rather than a setting for a printer."""

import math
from typing import Any
from xml.etree import ElementTree

from lesionkit.io.placing import millimetres_in

_INCH, _CENTIMETRE = 2, 3
_UNITS = {_INCH: "inch", _CENTIMETRE: "cm", 4: "mm", 5: "um"}
#: What programs write when they know no size.
_DEFAULT_DOTS_PER_INCH = (1, 72, 96, 300)


def stated_in(file: Any, page: Any) -> list[float]:
    """Millimetres along x, y and z, with NaN for what is not stated."""
    if file.is_ome and math.isfinite((sizes := _from_ome(file.ome_metadata))[0]):
        return sizes
    imagej = file.imagej_metadata or {}
    unit = str(imagej.get("unit") or _UNITS.get(page.tags.valueof("ResolutionUnit", _INCH), ""))
    scales = [millimetres_in(str(imagej.get(f"{axis}unit", unit))) for axis in "xyz"]
    sizes = [_per_dot(page, "XResolution"), _per_dot(page, "YResolution")]
    sizes.append(float(imagej.get("spacing", math.nan)))
    sizes = [size * scale for size, scale in zip(sizes, scales, strict=True)]
    if unit in ("inch", "cm") and all(map(_is_default, sizes[:2])):
        return [math.nan] * 3
    return sizes


def stating(spacing: tuple[float, ...]) -> dict[str, Any]:
    """The options that make `tifffile.imwrite` state a spacing, which is in array axis order."""
    # Without a name of its own, tifffile would make one from the time and the network address.
    metadata: dict[str, Any] = {"UUID": "00000000-0000-0000-0000-000000000000"}
    for axis, size in zip("XYZ", spacing[::-1], strict=False):
        metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": "mm"}
    resolution = (10 / spacing[-1], 10 / spacing[-2])
    return {
        "ome": True,
        "metadata": metadata,
        "resolution": resolution,
        "resolutionunit": _CENTIMETRE,
    }


def _from_ome(description: str) -> list[float]:
    try:
        pixels = ElementTree.fromstring(description).find(".//{*}Pixels")
    except ElementTree.ParseError:
        pixels = None
    stated = {} if pixels is None else pixels.attrib
    return [
        float(stated.get(name, "nan")) * millimetres_in(stated.get(f"{name}Unit", "um"))
        for name in ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ")
    ]


def _per_dot(page: Any, tag: str) -> float:
    match page.tags.valueof(tag):
        case (dots, units) if dots:
            return units / dots
        case int(dots) | float(dots) if dots:
            return 1 / dots
    return math.nan


def _is_default(size: float) -> bool:
    return any(math.isclose(size * dots, 25.4, rel_tol=5e-4) for dots in _DEFAULT_DOTS_PER_INCH)
