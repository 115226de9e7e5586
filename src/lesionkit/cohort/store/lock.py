"""One run at a time in a folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from lesionkit.core.extras import require

_NAME = ".lesionkit-lock"


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    filelock = require("filelock", "cli")
    try:
        held = filelock.FileLock(folder / _NAME).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another run is using {folder}; wait until it ends, or choose another folder with -o"
        ) from None
    with held:
        try:
            yield
        finally:
            (folder / _NAME).unlink(missing_ok=True)
