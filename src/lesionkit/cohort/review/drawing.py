"""Makes the pictures of a case for the page, while a worker has its scan in memory.

The file is lines of JSON. The first describes the scan, and each of the others is a picture. They
come in falling order of use, so a page that is short of room takes the first few lines.
"""

import base64
import functools
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lesionkit.cohort.candidates import point_in, voxel_at
from lesionkit.cohort.rows import Row
from lesionkit.core.extras import require
from lesionkit.core.images import bare, grid_of
from lesionkit.core.types import Array
from lesionkit.plotting import fullest_slice
from lesionkit.plotting.planes import Plane, planes_of
from lesionkit.plotting.window import Window

_FORMAT = 1
#: The most pixels along a side: of a 2-D image, of a volume's slice, and of the least picture.
_IMAGE_SIDE, _SLICE_SIDE, _THUMBNAIL_SIDE = 1024, 512, 72
#: The most slices to step through: of a finding, and of a scan that has none.
_FINDING_SLICES, _SCAN_SLICES = 32, 16
_JPEG_QUALITY = 75

Voxel = tuple[int, ...]


class _Layer(NamedTuple):
    """A mask to outline. `extents` has, for each axis, the slices that hold any of it."""

    mask: Array
    extents: Sequence[range]

    @classmethod
    def of(cls, mask: Array) -> "_Layer | None":
        """None if it is empty."""
        extents, shadow = [], mask
        while shadow.ndim > 0:
            held = np.flatnonzero(np.any(shadow, axis=tuple(range(1, shadow.ndim)))).tolist()
            if not held:
                return None
            extents.append(range(held[0], held[-1] + 1))
            shadow = np.asarray(shadow[held[0] : held[-1] + 1].any(axis=0))
        return cls(mask, extents)

    @classmethod
    def of_candidate(cls, candidate: Any) -> "_Layer":
        start, stop = np.reshape(candidate.box, (2, -1)).tolist()
        return cls(bare(candidate.mask), list(map(range, start, stop)))

    def middle(self) -> Voxel:
        """A voxel of it: the middle of the fullest row of the fullest slice."""
        part = self.mask[tuple(slice(extent.start, extent.stop) for extent in self.extents)]
        voxel = []
        while part.ndim > 1:
            voxel.append(fullest_slice(part))
            part = part[voxel[-1]]
        columns = np.flatnonzero(part)
        voxel.append(int(columns[len(columns) // 2]))
        return tuple(extent[index] for extent, index in zip(self.extents, voxel, strict=True))


def write_views(
    path: Path, image: Array, mask: Array, truth: Array | None, candidates: Sequence[Any]
) -> None:
    scan, grid = bare(image), grid_of(image)
    planes = planes_of(scan.shape, grid)
    masks = {"result": mask} if truth is None else {"result": mask, "truth": truth}
    outlined = {name: layer for name in masks if (layer := _Layer.of(bare(masks[name])))}
    ranked = {str(rank): candidate for rank, candidate in enumerate(candidates, start=1)}
    layers = outlined | {rank: _Layer.of_candidate(each) for rank, each in ranked.items()}
    places = _places(scan.shape, outlined, ranked)

    main, focus = planes[0], next(iter(places.values()))
    first = _index_in(main, focus)
    finding = main.cut(scan, first)[main.cut(bare(mask), first) != 0]
    window = Window.of(scan, finding)
    cuts = [(n, _index_in(plane, at)) for at in places.values() for n, plane in enumerate(planes)]
    steps = _slices_to_step_through(main, scan.shape, list(outlined.values()))
    cuts = list(dict.fromkeys(cuts + [(0, index) for index in steps]))

    def picture(number: int, index: int, side: int) -> Row:
        return {"plane": number} | _picture(planes[number], index, side, scan, window, layers)

    side = _IMAGE_SIDE if len(planes) == 1 else _SLICE_SIDE
    about = {
        "format": _FORMAT,
        "shape": scan.shape,
        "unit": "mm" if grid and grid.spacing else "px",
        "planes": [plane._replace(pixel=_rounded(plane.pixel)) for plane in planes],
        "places": list(places.items()),
        "pictures": len(cuts),
    }
    lines = [about, picture(0, first, _THUMBNAIL_SIDE) | {"small": True}]
    lines += [picture(number, index, side) for number, index in cuts]
    path.write_bytes("".join(json.dumps(x, separators=(",", ":")) + "\n" for x in lines).encode())


def _places(
    shape: tuple[int, ...], outlined: dict[str, _Layer], ranked: dict[str, Any]
) -> dict[str, Voxel]:
    """Where the planes may meet. The page opens at the first."""
    places = {rank: voxel_at(point_in(candidate)) for rank, candidate in ranked.items()}
    if "result" in outlined and not places:
        places["result"] = outlined["result"].middle()
    if truth := outlined.get("truth"):
        if "result" not in outlined:
            places = {"truth": truth.middle()} | places
        elif not truth.mask[next(iter(places.values()))]:
            places["truth"] = truth.middle()
    return places or {"middle": tuple(length // 2 for length in shape)}


def _slices_to_step_through(
    plane: Plane, shape: tuple[int, ...], layers: list[_Layer]
) -> Iterator[int]:
    """Those of the layers and one beyond each end, or else the scan's. Coarse steps come first."""
    if plane.axis is None:
        return
    length = shape[plane.axis]
    extents = [layer.extents[plane.axis] for layer in layers] or [range(length)]
    slices = sorted(
        {i for e in extents for i in range(max(e.start - 1, 0), min(e.stop + 1, length))}
    )
    count = min(len(slices), _FINDING_SLICES if layers else _SCAN_SLICES)
    chosen = np.linspace(0, len(slices) - 1, count).round().astype(int)
    # Counting with the bits reversed halves the gaps again and again.
    for position in sorted(range(count), key=lambda number: f"{number:08b}"[::-1]):
        yield slices[chosen[position]]


def _picture(
    plane: Plane, index: int, side: int, scan: Array, window: Window, layers: dict[str, _Layer]
) -> Row:
    values = plane.cut(scan, index)
    factors = [math.ceil(length / side) for length in values.shape]
    gray = window.levels(values)
    if max(factors) > 1:
        sums = _shrunk(gray.astype(np.uint32), factors, np.add)
        gray = np.ascontiguousarray(sums // math.prod(factors), np.uint8)
    jpeg = require("imagecodecs", "io").jpeg8_encode(gray, level=_JPEG_QUALITY, optimize=True)
    outlines = {
        name: _packed(plane.cut(layer.mask, index), _box_in(plane, layer), factors)
        for name, layer in layers.items()
        if plane.axis is None or index in layer.extents[plane.axis]
    }
    return {"index": index, "factors": factors, "jpeg": _text(jpeg), "layers": outlines}


def _box_in(plane: Plane, layer: _Layer) -> list[range]:
    """The rows and the columns of the plane that can hold any of the layer."""
    box = []
    for axis, is_flipped in (plane.down, plane.across):
        extent, length = layer.extents[axis], layer.mask.shape[axis]
        box.append(range(length - extent.stop, length - extent.start) if is_flipped else extent)
    return box


def _packed(mask: Array, box: list[range], factors: list[int]) -> list[Any]:
    """The top, left, height and width of a box in the picture, and its bits, deflated."""
    top, left = (extent.start // factor for extent, factor in zip(box, factors, strict=True))
    inside = mask[top * factors[0] : box[0].stop, left * factors[1] : box[1].stop] != 0
    inside = _shrunk(inside, factors, np.logical_or)
    return [top, left, *inside.shape, _text(zlib.compress(np.packbits(inside).tobytes(), 1))]


def _shrunk(image: Array, factors: list[int], join: np.ufunc) -> Array:
    """Joins each block of pixels into one. The last blocks repeat the edge."""
    for axis, factor in enumerate(factors):
        if factor > 1:
            starts = np.arange(0, image.shape[axis], factor)
            parts = [image.take(starts + offset, axis, mode="clip") for offset in range(factor)]
            image = functools.reduce(join, parts)
    return image


def _index_in(plane: Plane, voxel: Voxel) -> int:
    return 0 if plane.axis is None else voxel[plane.axis]


def _rounded(pixel: tuple[float, float, float]) -> tuple[float, float, float]:
    width, height, shift = (float(f"{length:.5g}") for length in pixel)
    return width, height, shift


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
