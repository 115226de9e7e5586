"""What the two "t1ce" networks are shown, in training and in use alike.

These numbers are part of a model's format: a trained network knows no other view.
"""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.finding.organs import Organ

#: The side, in pixels, of the head view and of what each network is shown.
HEAD_SIDE = 256
LOCATOR_SIDE = 128
OUTLINER_SIDE = 64
#: The grey level of the background in a view.
BACKGROUND = -1.0
#: The side of the close-up around a click, in pixels of the head view.
CLICK_EXTENT = 144.0

#: The side of the head view, as a multiple of the head's longer side.
_HEAD_ROOM = 1.04
#: The brightest level that is shown, as a multiple of the head's median.
_BRIGHTEST = 8
#: A view's grey level rises by 1 for this many doublings of 1 + the level.
_DOUBLINGS_PER_UNIT = np.float32(0.75)
#: The side of a lesion's close-up: a multiple of its longer side, plus pixels of the head view.
_CLOSE_UP_ROOM, _CLOSE_UP_MARGIN = 1.5, 16
#: A click is a Gaussian of this height, and this sigma in pixels of the close-up.
_CLICK_HEIGHT, _CLICK_SIGMA = -2, 3

_CELLS = np.arange(OUTLINER_SIDE, dtype=np.float32) + 0.5 - OUTLINER_SIDE / 2
NO_CUE = np.zeros((OUTLINER_SIDE, OUTLINER_SIDE), np.float32)
CLICK_CUE = _CLICK_HEIGHT * np.exp(-(_CELLS[:, None] ** 2 + _CELLS**2) / (2 * _CLICK_SIGMA**2))


def head_view(array: Array, spacing: Array, head: Organ) -> tuple[Frame, Array]:
    """A square around the head, with grey levels that do not depend on the scanner's scale."""
    side = _HEAD_ROOM * ((head.stop - head.start) * spacing).max()
    frame = Frame.around((head.start + head.stop) / 2, side / spacing, (HEAD_SIDE, HEAD_SIDE))
    levels = np.clip(head.relative(frame.sample(array, outside=head.background)), 0, _BRIGHTEST)
    return frame, np.log2(1 + levels) / _DOUBLINGS_PER_UNIT + np.float32(BACKGROUND)


def close_up_extent(size: Array) -> float:
    """The side of the close-up of a lesion whose box has this size."""
    return _CLOSE_UP_ROOM * float(size.max()) + _CLOSE_UP_MARGIN


def box_cue(size: Array, extent: float) -> Array:
    """A box of `size` in the middle of a close-up: 1 inside, and 0 outside."""
    rows, columns = (
        np.clip(float(length) / extent * OUTLINER_SIDE / 2 - np.abs(_CELLS) + 0.5, 0, 1)
        for length in size
    )
    return rows[:, None] * columns
