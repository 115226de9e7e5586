"""What the two "t1ce" networks are shown, in training and in use alike."""

import numpy as np

from lesionkit.core.types import Array
from lesionkit.finding.frames import Frame
from lesionkit.finding.organs import Organ

HEAD_SIDE = 256
LOCATOR_SIDE = 128
OUTLINER_SIDE = 64
BACKGROUND = -1.0
#: The side of the close-up around a click, in pixels of the head view.
CLICK_EXTENT = 144.0

_CELLS = np.arange(OUTLINER_SIDE, dtype=np.float32) + 0.5 - OUTLINER_SIDE / 2
NO_CUE = np.zeros((OUTLINER_SIDE, OUTLINER_SIDE), np.float32)
CLICK_CUE = -2 * np.exp(-(_CELLS[:, None] ** 2 + _CELLS**2) / 18)


def head_view(array: Array, spacing: Array, head: Organ) -> tuple[Frame, Array]:
    """A square around the head, with grey levels that do not depend on the scanner's scale."""
    side = 1.04 * ((head.stop - head.start) * spacing).max()
    frame = Frame.around((head.start + head.stop) / 2, side / spacing, (HEAD_SIDE, HEAD_SIDE))
    levels = np.clip(head.relative(frame.sample(array, outside=head.background)), 0, 8)
    return frame, 2 * np.log2(1 + levels) / np.float32(1.5) + np.float32(BACKGROUND)


def close_up_extent(size: Array) -> float:
    """The side of the close-up of a lesion whose box has this size."""
    return 1.5 * float(size.max()) + 16


def box_cue(size: Array, extent: float) -> Array:
    """A box of `size` in the middle of a close-up: 1 inside, and 0 outside."""
    rows, columns = (
        np.clip(float(length) / extent * OUTLINER_SIDE / 2 - np.abs(_CELLS) + 0.5, 0, 1)
        for length in size
    )
    return rows[:, None] * columns
