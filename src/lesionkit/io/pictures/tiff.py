"""TIFF as it is stored, through tifffile."""

import importlib
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import placing
from lesionkit.io.files import Request, require_plausible
from lesionkit.io.pictures import display, tiff_spacing

tifffile = require("tifffile", "io")

_KINDS = tifffile.PHOTOMETRIC
_GRAY_KINDS = (_KINDS.MINISBLACK, _KINDS.MINISWHITE, _KINDS.MASK)
#: Pillow converts these to RGB.
_CONVERTED_KINDS = (_KINDS.SEPARATED, _KINDS.YCBCR, _KINDS.CIELAB)
#: tifffile's letters for an axis of slices, and for pages whose meaning is not stated.
_SLICES, _UNNAMED = "Z", "IQ"
_TRUNCATED = "it is truncated: some of its pages or pixels lie beyond its end"


def read(request: Request) -> Image:
    try:
        # tifffile would open the other files of an OME set, and judge all pages by a few.
        with tifffile.TiffFile(request.path, _multifile=False, is_uniform=False) as file:
            return _image(file, request)
    except (struct.error, tifffile.TiffFileError) as error:
        raise ValueError(f"it is truncated or damaged ({error})") from None
    except (ArithmeticError, LookupError, RuntimeError, TypeError) as error:
        raise ValueError("its tags contradict each other, or hold the wrong types") from error


def write(path: Path, array: Array, is_color: bool, spacing: tuple[float, ...] | None) -> None:
    """With a spacing it is OME-TIFF, since plain TIFF has no place for the slices' distance."""
    axes = "CZYX" if len(spacing or ()) != 2 else "TCYX"
    axes = (axes + "S" * is_color)[-array.ndim :]
    options = tiff_spacing.stating(spacing) if spacing else {"metadata": {}}
    options["metadata"]["axes"] = axes
    tifffile.imwrite(
        path,
        array,
        photometric="rgb" if is_color else "minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        maxworkers=1,
        **options,
    )


def _image(file: Any, request: Request) -> Image:
    _require_every_page(file)
    parts = _parts(file)
    page = parts[0].keyframe
    kind = _kind_of(page)
    if kind in _CONVERTED_KINDS:
        picture = importlib.import_module("lesionkit.io.pictures.pillow").read(request)
        array, axes, orientation = picture.array, "IYXS"[: 3 + picture.color][-picture.ndim :], 1
    else:
        array, axes = _samples(file, parts)
        array, axes = _shown(parts, array, axes, request.wants_mask)
        orientation = page.tags.valueof(display.ORIENTATION_TAG, 1)

    rows = axes.index("Y")
    slices = axes.find(_SLICES) if _SLICES in axes else max(map(axes.rfind, _UNNAMED))
    in_space = [*([slices] if slices >= 0 else []), rows, rows + 1]
    spacing = tiff_spacing.stated_in(file, page)[: len(in_space)]
    if display.swaps_axes(page.tags.valueof(display.ORIENTATION_TAG, 1)):
        spacing[:2] = spacing[1::-1]
    array = display.upright(array, rows, orientation)
    placement = placing.from_spacing(spacing, [array.shape[axis] for axis in in_space[::-1]])
    color_axis = axes.index("S") if "S" in axes else None
    return placing.image_of(array, in_space, placement, color_axis=color_axis)


def _require_every_page(file: Any) -> None:
    """tifffile gives the first pages of a truncated file as if they were all of it."""
    if len(file.pages) == 0:
        raise ValueError(_TRUNCATED)
    handle, form = file.filehandle, file.tiff
    handle.seek(file.pages.next_page_offset)
    link = handle.read(form.offsetsize)
    if len(link) < form.offsetsize or struct.unpack(form.offsetformat, link)[0] + 2 > handle.size:
        raise ValueError(_TRUNCATED)
    stated = (file.imagej_metadata or {}).get("images", 1)
    if stated > len(file.pages) and file.series[0].kind != "imagej":
        raise ValueError(_TRUNCATED)


def _parts(file: Any) -> list[Any]:
    """One series of pages, or several series or pages to stack. Thumbnails are left out."""
    series = [each for each in file.series if not _is_thumbnail(each.keyframe)] or file.series
    if len(series) == 1 or series[0].kind not in ("generic", "shaped", "ome"):
        return series[:1]  # a slide's further series are its label and its overview
    if series[0].kind == "generic":  # these are grouped by how they are compressed
        pages = [page.aspage() for each in series for page in each.pages]
        series = sorted(pages, key=lambda page: page.index)
    forms = {(each.shape, each.dtype, each.keyframe.photometric) for each in series}
    if len(forms) > 1:
        raise ValueError("its pages differ in size or type, so they form no volume")
    return series


def _is_thumbnail(page: Any) -> bool:
    return page.is_reduced or page.is_subifd


def _pages_of(parts: list[Any]) -> list[Any]:
    groups = (part.pages if isinstance(part, tifffile.TiffPageSeries) else [part] for part in parts)
    return [page for group in groups for page in group]


def _kind_of(page: Any) -> Any:
    if "PhotometricInterpretation" not in page.tags:
        return _KINDS.MINISBLACK
    is_jpeg = page.compression == tifffile.COMPRESSION.JPEG and page.planarconfig == 1
    if page.photometric == _KINDS.YCBCR and is_jpeg:  # the codec gives RGB
        return _KINDS.RGB
    if page.photometric not in (*_GRAY_KINDS, *_CONVERTED_KINDS, _KINDS.RGB, _KINDS.PALETTE):
        name = getattr(page.photometric, "name", page.photometric)
        raise ValueError(f"its photometric interpretation, {name}, is not supported")
    return page.photometric


def _samples(file: Any, parts: list[Any]) -> tuple[Array, str]:
    """The stored values, and a letter for each axis. They end in Y, X and perhaps S."""
    first, page = parts[0], parts[0].keyframe
    if page.dtype is None:
        raise ValueError(f"its samples of {page.bitspersample} bits are not supported")
    shape = first.shape if len(parts) == 1 else (len(parts), *first.shape)
    itemsize = min(page.dtype.itemsize, np.max(page.bitspersample) / 8)
    for claimed in (shape, page.chunks):
        require_plausible(claimed, itemsize, file.filehandle.size)
    for each in _pages_of(parts):
        _require_pixels(each, file.filehandle.size)
    try:
        arrays = [part.asarray(maxworkers=1) for part in parts]
    except RuntimeError as error:  # each codec has a subclass
        raise ValueError(f"its pixels cannot be decoded ({error})") from None
    array, axes = arrays[0], first.axes
    if len(parts) > 1:
        array, axes = np.stack(arrays), "I" + axes
    return _with_page_axes_last(array, axes, page)


def _require_pixels(page: Any, file_bytes: int) -> None:
    """tifffile fills what is missing with zeros."""
    if page is None:
        raise ValueError("some of its planes are missing, or lie in other files")
    counts, form = page.databytecounts, page.keyframe
    if form.compression == tifffile.COMPRESSION.NONE:  # some programs overstate these
        counts = [min(count, math.prod(form.chunks) * form.dtype.itemsize) for count in counts]
    ends = [offset + count for offset, count in zip(page.dataoffsets, counts, strict=False)]
    if max(ends, default=0) > file_bytes:
        raise ValueError(_TRUNCATED)
    if len(ends) < math.prod(form.chunked):
        raise ValueError("it has too few strips or tiles for the shape in its header")


def _with_page_axes_last(array: Array, axes: str, page: Any) -> tuple[Array, str]:
    """A description may name the axes in any way, but the page's own tags say what they are."""
    end = len(axes)
    while end and math.prod(array.shape[end:]) < page.size:
        end -= 1
    planes, depth, rows, columns, samples = page.shaped
    if math.prod(array.shape[end:]) != page.size:
        array, axes, end = array.reshape(-1, page.size), "I", 1
    array = array.reshape(*array.shape[:end], planes, depth, rows, columns, samples)
    array = np.moveaxis(array, end, -2).reshape(*array.shape[:end], depth, rows, columns, -1)
    kept = [axis for axis in range(end) if array.shape[axis] > 1]
    letters = "".join("Q" if axes[axis] in "YXS" else axes[axis] for axis in kept)
    letters += _SLICES * (depth > 1) + "YX" + "S" * (array.shape[-1] > 1)
    shape = [array.shape[axis] for axis in kept] + [depth] * (depth > 1) + [rows, columns]
    return array.reshape(shape + [array.shape[-1]] * ("S" in letters)), letters


def _shown(parts: list[Any], array: Array, axes: str, wants_mask: bool) -> tuple[Array, str]:
    """Applies what the samples mean. Afterwards an axis S is colour, and any other is C."""
    page = parts[0].keyframe
    kind, is_bool, is_imagej = _kind_of(page), array.dtype == bool, page.parent.is_imagej
    array = array.view(np.uint8) if is_bool else array
    if kind == _KINDS.RGB and array.shape[-1] in (3, 4) and "S" in axes:
        return array, axes
    if "S" in axes and array.shape[-1] == 2 and any(page.extrasamples):  # grey and alpha
        array, axes = array[..., 0], axes[:-1]
    axes = axes.replace("S", "C")
    # ImageJ saves its display's colour table in this way, over measured values.
    if kind == _KINDS.PALETTE and page.colormap is not None and not is_imagej:
        shown = _through_palettes(array, _pages_of(parts), wants_mask)
        return shown, axes + "S" * (shown.ndim - array.ndim)
    # tifffile marks a bool array as white-is-zero, and stores it unchanged.
    is_from_tifffile = page.is_shaped or page.software.startswith("tifffile")
    if kind == _KINDS.MINISWHITE and not is_imagej and not (is_bool and is_from_tifffile):
        return _inverted(array, page.bitspersample), axes
    return array, axes


def _through_palettes(indices: Array, pages: list[Any], wants_mask: bool) -> Array:
    tables = [page.keyframe.colormap if page.is_frame else page.colormap for page in pages]
    palettes = [(table.T >> 8 if table.max() > 255 else table.T).astype("u1") for table in tables]
    if all(np.array_equal(palette, palettes[0]) for palette in palettes):
        return display.through_palette(indices, palettes[0], wants_mask)
    planes = zip(palettes, indices.reshape(len(pages), -1), strict=True)
    return np.stack([palette[plane] for palette, plane in planes]).reshape(*indices.shape, 3)


def _inverted(array: Array, bits: int) -> Array:
    if array.dtype.kind == "u":
        return np.subtract(2**bits - 1, array, out=array)
    return -array if array.dtype.kind == "f" else ~array
