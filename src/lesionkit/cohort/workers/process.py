"""One worker process, which takes items through one pipe and answers through another.

Importing `multiprocessing` and starting its pool would add a quarter to a run on a few slices.
"""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from typing import IO, Any, NoReturn

from lesionkit.core.runtime import set_num_threads

_LENGTH_BYTES = 8
_START_AFRESH = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve()"


class DiedError(Exception):
    """The process at the other end of a pipe is gone."""


class WorkerProcess:
    """It answers for each item in turn. It ignores Ctrl-C, and ends when this process does."""

    def __init__(
        self, work: Callable[[Any], Any], threads: int, others: Iterable["WorkerProcess"]
    ) -> None:
        (its_items, items), (answers, its_answers) = os.pipe(), os.pipe()
        self._items, self._answers = items, os.fdopen(answers, "rb", buffering=0)
        is_forked = _may_fork()
        # A child inherits the mask, and so never hears the signal.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._pid = os.fork() if is_forked else _spawn(its_items, its_answers)
            if self._pid == 0:
                for each in (self, *others):
                    each._close_pipes()
                _serve(its_items, its_answers, (work, threads))
        finally:
            os.close(its_items)
            os.close(its_answers)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if not is_forked:
            self.send((work, threads))

    def fileno(self) -> int:
        """Readable when it has an answer, or has died."""
        return self._answers.fileno()

    def send(self, item: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # `receive` tells of its death
            _write(self._items, item)

    def receive(self) -> Any:
        """Raises what the work raised, or else `DiedError`."""
        made, error = pickle.loads(_read(self._answers))
        if error is not None:
            raise error
        return made

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._close_pipes()

    def _close_pipes(self) -> None:
        os.close(self._items)
        self._answers.close()


def serve() -> NoReturn:
    """In a new interpreter, whose first message is the work."""
    _serve(int(sys.argv[1]), int(sys.argv[2]), None)


def _may_fork() -> bool:
    """A fork has nothing to import, but another thread's locks, OpenMP and CUDA break in it."""
    return sys.platform == "linux" and threading.active_count() == 1 and "torch" not in sys.modules


def _spawn(*pipes: int) -> int:
    for pipe in pipes:
        os.set_inheritable(pipe, True)
    arguments = [sys.executable, "-c", _START_AFRESH, *map(str, (*pipes, *sys.path))]
    return os.posix_spawn(sys.executable, arguments, os.environ)


def _serve(items: int, answers: int, setup: Any) -> NoReturn:
    try:
        inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(items, inbox), daemon=True).start()
        work, threads = setup or pickle.loads(inbox.get())
        set_num_threads(threads)
        answer: tuple[Any, Exception | None]
        while True:
            try:
                answer = work(pickle.loads(inbox.get())), None
            except Exception as error:
                answer = None, error
            _write(answers, answer)
    finally:
        os._exit(1)  # a fork must not go on into its parent's code


def _listen(items: int, inbox: "queue.SimpleQueue[bytes]") -> None:
    """On a thread, so that the parent never waits to send, and its end is seen at once."""
    with contextlib.suppress(DiedError), os.fdopen(items, "rb") as pipe:
        while True:
            inbox.put(_read(pipe))
    os._exit(1)


def _write(pipe: int, value: Any) -> None:
    data = pickle.dumps(value)
    left = memoryview(len(data).to_bytes(_LENGTH_BYTES) + data)
    while left:
        left = left[os.write(pipe, left) :]


def _read(pipe: IO[bytes]) -> bytes:
    return _exactly(pipe, int.from_bytes(_exactly(pipe, _LENGTH_BYTES)))


def _exactly(pipe: IO[bytes], count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (part := pipe.read(count - len(data))):
            raise DiedError
        data += part
    return bytes(data)
