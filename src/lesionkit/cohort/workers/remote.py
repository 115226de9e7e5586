"""What a Dask worker runs."""

from collections.abc import Callable
from typing import Any


def chunk_runner(version: str) -> Callable[[bytes], dict[str, Any]]:
    """A function that takes the pickled work, chunk and paths, and gives a reply.

    The reply has `worker`, and either a `fault` or the `made` and the `unseen` paths.
    The function is nested and uses no global, so it travels as code: the scheduler needs no
    lesionkit, and a worker that has another version can still say so.
    """

    def lesionkit_cases(parcel: bytes) -> dict[str, Any]:
        import importlib
        import os
        import pickle

        from distributed import get_worker

        reply = {"worker": get_worker().address}
        try:
            own = importlib.import_module("lesionkit").__version__
            if own != version:
                fault = f"has lesionkit {own}, but this is {version}; install the same on each"
                return reply | {"fault": fault}
            work, chunk, paths = pickle.loads(parcel)
            unseen = [path for path in paths if not os.access(path, os.R_OK)]
            return reply | {"made": list(map(work, chunk)), "unseen": unseen}
        except Exception as error:  # a case's own faults are in what it made
            return reply | {"fault": f"cannot run lesionkit: {error}"}

    return lesionkit_cases
