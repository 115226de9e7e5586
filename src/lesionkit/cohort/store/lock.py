"""One run at a time in a folder.

filelock takes the same lock, but its import is almost a tenth of a short run.
"""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from lesionkit.core.extras import require

_NAME = ".lesionkit-lock"
_held: set[IO[bytes]] = set()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    with contextlib.ExitStack() as stack:
        try:
            try:
                stack.enter_context(_flocked(folder / _NAME))
            except OSError as error:
                if error.errno != errno.ENOSYS:
                    raise
                # Some cluster file systems have no flock. There, a file's presence is the lock.
                (folder / _NAME).unlink(missing_ok=True)
                soft = require("filelock", "cli").SoftFileLock(folder / f"{_NAME}-soft")
                stack.enter_context(soft.acquire(blocking=False))
        except (BlockingIOError, TimeoutError):
            raise ValueError(
                f"another run is using {folder}; wait until it ends, or choose another folder "
                "with -o"
            ) from None
        yield


@contextlib.contextmanager
def _flocked(path: Path) -> Iterator[None]:
    while True:
        # NFS locks only a file that is open for writing.
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except PermissionError:  # how some file systems say that it is held
                raise BlockingIOError from None
            if not _is_at(path, file):
                continue  # a run that has just ended took this one away
            _held.add(file)
            try:
                yield
            finally:
                _held.discard(file)
                path.unlink(missing_ok=True)
            return


def _is_at(path: Path, file: IO[bytes]) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(file.fileno()))
    except FileNotFoundError:
        return False


def _close_copies() -> None:
    """Or a forked worker would hold the lock after its parent is killed."""
    while _held:
        _held.pop().close()


os.register_at_fork(after_in_child=_close_copies)
