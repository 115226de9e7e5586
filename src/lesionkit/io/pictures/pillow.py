"""JPEG, BMP, PNG with a palette, and whatever else lies under a picture's suffix."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.extras import require
from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io.files import Request, require_plausible
from lesionkit.io.pictures import display

pillow = require("PIL.Image", "io")

#: Each format's class is called directly. `PIL.Image.open` has a limit of its own, below a slide's.
_FORMATS = {
    (b"\xff\xd8",): "Jpeg",
    (b"\x89PNG",): "Png",
    (b"BM",): "Bmp",
    (b"II", b"MM"): "Tiff",
    (b"GIF8",): "Gif",
    (b"RIFF",): "WebP",
    (b"P1", b"P4"): "Ppm",
    (b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP"): "Jpeg2K",
}
_OTHER_COLOR_SPACES = ("CMYK", "YCbCr", "LAB")
_JPEG_QUALITY = 95


def read(request: Request) -> Image:
    data = request.path.read_bytes()
    name = next((name for magic, name in _FORMATS.items() if data.startswith(magic)), None)
    if name is None:
        raise ValueError("its content is not that of any known kind of picture")
    kind = getattr(require(f"PIL.{name}ImagePlugin", "io"), f"{name}ImageFile")
    try:
        with warnings.catch_warnings(action="ignore"), kind(io.BytesIO(data)) as picture:
            frames = _frames(picture, len(data), request.wants_mask)
            # Pillow has already turned a TIFF.
            orientation = 1 if name == "Tiff" else orientation_in(picture.info.get("exif", b""))
    except SyntaxError as error:  # Pillow's word for a header that it cannot follow
        raise ValueError(f"its header is truncated or of an unsupported kind ({error})") from None
    except (OSError, EOFError) as error:
        raise ValueError(f"its pixels cannot be decoded ({error})") from None
    if len({frame.shape for frame in frames}) > 1:
        raise ValueError("its frames differ in size or colour, so they form no volume")
    if request.wants_mask and name == "Jpeg":  # its edges ring, and it can hold no labels
        gray = frames[0] if frames[0].ndim == 2 else frames[0].max(axis=-1)
        frames = [(gray > gray.max() / 2) * np.uint8(255)]
    return display.picture_of(np.stack(frames), orientation, row_axis=1)


def write(path: Path, array: Array) -> None:
    pillow.fromarray(array).save(path, quality=_JPEG_QUALITY)


def orientation_in(exif: bytes) -> int:
    """Viewers show a picture with unreadable EXIF data as it is stored."""
    if not exif:
        return 1
    tags = pillow.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            tags.load(exif)
            return tags.get(display.ORIENTATION_TAG, 1)
    except Exception:
        return 1


def _frames(picture: Any, file_bytes: int, wants_mask: bool) -> list[Array]:
    count, samples = getattr(picture, "n_frames", 1), len(picture.getbands())
    shape = [length for length in (count, picture.height, picture.width, samples) if length != 1]
    require_plausible(shape, 1 / 8 if picture.mode == "1" else 1, file_bytes)
    frames = []
    for index in range(count):
        picture.seek(index)
        frames.append(_values(picture, wants_mask, is_alone=count == 1))
    return frames


def _values(picture: Any, wants_mask: bool, is_alone: bool) -> Array:
    if picture.mode in _OTHER_COLOR_SPACES:
        return np.asarray(picture.convert("RGB"))
    if picture.mode == "1":
        return (np.asarray(picture.convert("L")) > 0).view(np.uint8)
    if picture.mode != "P":
        values = np.asarray(picture)
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    mode = "RGBA" if "transparency" in picture.info else "RGB"
    if not is_alone:  # each frame may have a palette of its own
        return np.asarray(picture.convert(mode))
    indices = np.asarray(picture)
    picture.apply_transparency()
    palette = np.array(picture.getpalette(mode), np.uint8).reshape(-1, len(mode))
    return display.through_palette(indices, palette, wants_mask)
