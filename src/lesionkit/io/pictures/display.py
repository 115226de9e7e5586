"""From a picture's stored samples to what a viewer shows: its palette and its orientation."""

import numpy as np

from lesionkit.core.images import Image
from lesionkit.core.types import Array
from lesionkit.io import placing

ORIENTATION_TAG = 274
#: For each value of that tag: whether rows and columns swap, and then the stride along each.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_OPAQUE = 255


def swaps_axes(orientation: int) -> bool:
    return orientation in _TURNS and _TURNS[orientation][0]


def upright(array: Array, row_axis: int, orientation: int) -> Array:
    """Columns are the axis after `row_axis`."""
    if orientation not in _TURNS:
        return array
    swaps, row_stride, column_stride = _TURNS[orientation]
    array = array.swapaxes(row_axis, row_axis + 1) if swaps else array
    return array[*[slice(None)] * row_axis, ::row_stride, ::column_stride]


def picture_of(array: Array, orientation: int = 1, row_axis: int = 0) -> Image:
    """`array` ends in rows, columns and perhaps samples. A grey picture leaves its alpha behind."""
    if array.ndim > row_axis + 2 and array.shape[-1] <= 2:
        array = array[..., 0]
    color_axis = row_axis + 2 if array.ndim > row_axis + 2 else None
    array = upright(array, row_axis, orientation)
    return placing.image_of(array, range(row_axis + 2), color_axis=color_axis)


def through_palette(indices: Array, palette: Array, wants_mask: bool) -> Array:
    """Grey levels if all that are used are grey, and otherwise a last axis of colours.

    For a mask the indices are the labels, unless it is grey or its black has another index.

    Args:
        palette: A row of RGB or RGBA for each index. Indices beyond it are black.
    """
    is_used = np.zeros(max(len(palette), int(indices.max()) + 1), bool)
    is_used[indices] = True
    palette = np.pad(palette, [(0, len(is_used) - len(palette)), (0, 0)])
    used = palette[is_used]
    is_gray = (used[:, :3] == used[:, :1]).all()
    is_black = ~palette[:, :3].any(axis=1)
    if wants_mask and not is_gray and not (is_used & is_black)[1:].any():
        return indices
    is_opaque = (used[:, 3:] == _OPAQUE).all()
    return palette[indices, 0] if is_gray and is_opaque else palette[indices]
