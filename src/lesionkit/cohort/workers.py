"""Shares chunks of cases among local processes or a Dask cluster."""

import collections
import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from typing import Any, NamedTuple, TypeVar

from lesionkit.core.extras import require
from lesionkit.core.runtime import get_num_threads, set_num_threads

Item = TypeVar("Item")
Made = TypeVar("Made")

_LARGEST_CHUNK = 16
_CHUNKS_PER_JOB = 32


class _Pool(NamedTuple):
    """`crash` is what the executor raises when a worker dies."""

    executor: Executor
    workers: int
    crash: type[Exception]


class Lost(NamedTuple):
    """Stands for what an item would have made. `is_to_blame` if the item itself killed a worker."""

    cause: str
    is_to_blame: bool


def run_all(
    work: Callable[[Item], Made], items: list[Item], jobs: int, scheduler: str | None
) -> Iterator[tuple[Item, Made | Lost]]:
    """Yields each item once, as it finishes. One that kills its worker is found."""
    jobs = min(jobs, len(items))
    if not items or (scheduler is None and jobs <= 1):
        yield from ((item, work(item)) for item in items)
        return

    size = min(max(len(items) // (_CHUNKS_PER_JOB * jobs), 1), _LARGEST_CHUNK)
    queue = collections.deque(items[i : i + size] for i in range(0, len(items), size))
    while queue:
        suspects: list[list[Item]] = []
        with _pool(jobs, scheduler) as pool:
            yield from _drain(pool, work, queue, slots=2 * pool.workers, lost=suspects)
        singles = collections.deque([item] for item in itertools.chain(*suspects))
        while singles:
            guilty: list[list[Item]] = []
            with _pool(1, scheduler) as pool:
                yield from _drain(pool, work, singles, slots=1, lost=guilty)
            for [item] in guilty:
                cause = "its worker process died: the file is damaged, or memory ran out"
                yield item, Lost(cause, is_to_blame=True)


def _run_chunk(work: Callable[[Item], Made], chunk: list[Item]) -> list[Made]:
    return list(map(work, chunk))


def _drain(
    pool: _Pool,
    work: Callable[[Item], Made],
    queue: collections.deque[list[Item]],
    slots: int,
    lost: list[list[Item]],
) -> Iterator[tuple[Item, Made]]:
    """Runs the queue until it is empty or a worker dies; the chunks then in flight go to `lost`."""
    running: dict[Future[Any], list[Item]] = {}
    while running or (queue and not lost):
        while queue and not lost and len(running) < slots:
            chunk = queue.popleft()
            try:
                running[pool.executor.submit(_run_chunk, work, chunk)] = chunk
            except pool.crash:
                lost.append(chunk)
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk = running.pop(future)
            try:
                made = future.result()
            except pool.crash:
                lost.append(chunk)
            else:
                yield from zip(chunk, made, strict=True)


@contextlib.contextmanager
def _pool(jobs: int, scheduler: str | None) -> Iterator[_Pool]:
    if scheduler is not None:
        distributed = require("distributed", "dask")
        with distributed.Client(scheduler, set_as_default=False) as client:
            workers = max(sum(client.nthreads().values()), 1)
            yield _Pool(client.get_executor(pure=False), workers, distributed.KilledWorker)
        return
    threads = max(get_num_threads() // jobs, 1)
    executor = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), _start_worker, (threads,)
    )
    try:
        yield _Pool(executor, jobs, BrokenExecutor)
    except BaseException:
        for child in multiprocessing.active_children():
            child.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    set_num_threads(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
