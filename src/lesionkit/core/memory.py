"""Finds arrays that are one memory at two addresses, such as two maps of one file."""

from pathlib import Path
from typing import Any

import numpy as np

from lesionkit.core.types import Array


def may_be_one_memory(a: Array, b: Array) -> bool:
    """What NumPy allocated has one address. Of any other memory, only a file's name tells."""
    first, second = _outermost(a), _outermost(b)
    if first.flags.owndata or second.flags.owndata:
        return False
    files = [getattr(array, "filename", None) for array in (first, second)]
    if files[0] and files[1] and Path(files[0]).exists() and Path(files[1]).exists():
        return Path(files[0]).samefile(files[1])
    return True


def _outermost(array: Any) -> Array:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
