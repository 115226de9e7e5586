"""The values of an h5py dataset, for MAT 7.3 and MINC 2, which are both HDF5 files."""

import math
from typing import Any

from lesionkit.core.types import Array
from lesionkit.io.files import require_plausible


def values_of(dataset: Any) -> Array:
    if dataset.external or dataset.is_virtual:
        raise ValueError("it keeps its values in other files")
    itemsize, stored = dataset.dtype.itemsize, dataset.id.get_storage_size()
    require_plausible(dataset.shape, itemsize, stored)
    if dataset.chunks:
        require_plausible(dataset.chunks, itemsize, stored)
        # HDF5 expands a chunk for as long as its stream lasts, whatever its size should be.
        chunk_bytes = math.prod(dataset.chunks) * itemsize
        if stored > dataset.id.get_num_chunks() * (2 * chunk_bytes + 1024):
            raise ValueError("it is damaged: it stores far more than the shape in its header")
    array = dataset[()]
    return array.astype(array.dtype.newbyteorder("="), copy=False)
