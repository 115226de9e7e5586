"""Runs chunks of cases in processes on this machine."""

import collections
import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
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
from typing import Any

from lesionkit.cohort.workers.chunks import KILLED_ITS_WORKER, Item, Lost, Made, in_chunks
from lesionkit.core.runtime import get_num_threads, set_num_threads

_CHUNKS_PER_JOB = 32


def run_in_processes(
    work: Callable[[Item], Made], items: list[Item], jobs: int
) -> Iterator[tuple[Item, Made | Lost]]:
    """When a worker dies, the items that were in flight are tried one at a time."""
    queue = collections.deque(in_chunks(items, _CHUNKS_PER_JOB * jobs))
    while queue:
        suspects: list[list[Item]] = []
        with _pool(jobs) as pool:
            yield from _drain(pool, work, queue, slots=2 * jobs, lost=suspects)
        singles = collections.deque([item] for item in itertools.chain(*suspects))
        while singles:
            guilty: list[list[Item]] = []
            with _pool(1) as pool:
                yield from _drain(pool, work, singles, slots=1, lost=guilty)
            yield from ((item, KILLED_ITS_WORKER) for [item] in guilty)


def _run_chunk(work: Callable[[Item], Made], chunk: list[Item]) -> list[Made]:
    return list(map(work, chunk))


def _drain(
    pool: Executor,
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
                with _holding_back_ctrl_c():
                    running[pool.submit(_run_chunk, work, chunk)] = chunk
            except BrokenExecutor:
                lost.append(chunk)
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk = running.pop(future)
            try:
                made = future.result()
            except BrokenExecutor:
                lost.append(chunk)
            else:
                yield from zip(chunk, made, strict=True)


@contextlib.contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """A worker that starts meanwhile never hears it, and leaves the ending to this process."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def _pool(jobs: int) -> Iterator[Executor]:
    threads = max(get_num_threads() // jobs, 1)
    context = multiprocessing.get_context("fork" if _may_fork() else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (threads,))
    try:
        yield pool
    except BaseException:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _may_fork() -> bool:
    """A fork has nothing to import, but another thread's locks, OpenMP and CUDA break in it."""
    return sys.platform == "linux" and threading.active_count() == 1 and "torch" not in sys.modules


def _start_worker(threads: int) -> None:
    set_num_threads(threads)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
