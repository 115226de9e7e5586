"""The backend of a Dask array. What gives a table passes over the chunks when it is called."""

from collections.abc import Callable
from typing import Any

from lesionkit.core.backends import Arguments, Backend
from lesionkit.core.chunked import clustering, intensity, levels, texture
from lesionkit.core.frameworks.host import is_dask

#: Each takes the backend of a chunk, and then the arguments of its definition.
_OVER_CHUNKS: dict[str, Callable[..., Any]] = {
    "value_range": levels.value_range,
    "moments": intensity.moments,
    "percentiles": intensity.percentiles,
    "otsu": clustering.otsu,
    "kmeans": clustering.kmeans,
    "fuzzy_cmeans": clustering.fuzzy_cmeans,
    "glcm": texture.glcm,
    "glcm_features": texture.glcm_features,
}


class ChunkedBackend(Backend):
    def __init__(self, of_a_chunk: Backend) -> None:
        self._of_a_chunk = of_a_chunk

    def run(self, definition: Callable[[*Arguments], None], *args: *Arguments) -> None:
        if any(map(is_dask, args)):
            _OVER_CHUNKS[definition.__name__](self._of_a_chunk, *args)
        else:
            self._of_a_chunk.run(definition, *args)
