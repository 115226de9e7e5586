"""Fits the stored pictures of every case into one page. No scan is read."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from lesionkit.cohort.review import VIEWS
from lesionkit.cohort.store import Entry
from lesionkit.cohort.store.files import Written
from lesionkit.core.extras import require

#: The most bytes of pictures in a page. A browser reads that in about a second.
BUDGET = 60_000_000
#: The kinds of file that show a case, the best first. The others are PNG.
_KINDS = (VIEWS, "overlay", "gradcam")
#: The sides to which a PNG is shrunk, until it fits.
_SIDES = (512, 256, 128, 64)


class Shortfall(NamedTuple):
    """How many cases have only some of their pictures in the page, and how many have none."""

    reduced: int
    left_out: int


def picture_file(entry: Entry) -> tuple[str, Written] | None:
    return next(((kind, entry.files[kind]) for kind in _KINDS if kind in entry.files), None)


def write_pictures(page: IO[bytes], folder: Path, entries: Sequence[Entry]) -> Shortfall:
    """Each case gets an equal share of the budget, and what one leaves goes to the rest."""
    files = [(number, *found) for number, e in enumerate(entries) if (found := picture_file(e))]
    files.sort(key=lambda each: each[2].size)
    left, reduced, left_out = BUDGET, 0, 0
    for done, (number, kind, file) in enumerate(files):
        share, path = left // (len(files) - done), folder / file.name
        try:
            text, is_whole = _views(path, share) if kind == VIEWS else _png(path, share)
        except OSError:
            continue  # the user has removed or spoiled it, and the page says that it has none
        left -= len(text)
        if not text:
            left_out += 1
            continue
        reduced += not is_whole
        page.write(b'<script type="text/plain" id="pictures-%d">' % number)
        page.write(text.replace(b"<", b"\\u003c") + b"</script>\n")
    return Shortfall(reduced, left_out)


def _views(path: Path, share: int) -> tuple[bytes, bool]:
    """The whole lines that fit, if they hold a picture, and whether that is all of them."""
    size = path.stat().st_size
    with path.open("rb") as file:
        text = file.read(min(share, size))
    text = text[: text.rfind(b"\n") + 1]
    has_picture = text.find(b"\n") < len(text) - 1
    return text if has_picture else b"", size <= share


def _png(path: Path, share: int) -> tuple[bytes, bool]:
    if path.stat().st_size < share and len(text := _as_line("png", path.read_bytes())) <= share:
        return text, True
    pillow = require("PIL.Image", "io")
    with pillow.open(path) as opened:
        picture = opened.convert("RGB")
    for side in _SIDES:
        jpeg = io.BytesIO()
        picture.thumbnail((side, side), pillow.Resampling.BOX)
        picture.save(jpeg, "JPEG", quality=85)
        if len(text := _as_line("jpeg", jpeg.getvalue())) <= share:
            return text, False
    return b"", False


def _as_line(kind: str, data: bytes) -> bytes:
    return json.dumps(
        {"url": f"data:image/{kind};base64,{base64.b64encode(data).decode()}"}
    ).encode()
