"""Dask arrays. Images stay lazy, and tables are NumPy's. Imported only when one is passed."""

from typing import Any

import dask.array as da
import numpy as np

from lesionkit.core.backends import Backend
from lesionkit.core.chunked.backend import ChunkedBackend
from lesionkit.core.frameworks.host import Framework, is_dask, refuse_masked
from lesionkit.core.types import Array, BackendName


class DaskFramework(Framework):
    is_lazy = True

    def adopt(self, name: str, array: Any) -> Array:
        if not is_dask(array):
            return da.from_array(super().adopt(name, array), name=False)
        if np.isnan(array.shape).any():
            raise ValueError(f"the shape of {name} is unknown; call compute_chunk_sizes() on it")
        refuse_masked(name, array._meta)
        return array

    def backend(self, name: BackendName) -> Backend:
        return ChunkedBackend(super().backend(name))

    def is_aligned(self, array: Array) -> bool:
        return True


DASK = DaskFramework()
