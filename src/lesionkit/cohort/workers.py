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
from pathlib import Path
from typing import NamedTuple

from lesionkit.cohort.cases import Case
from lesionkit.cohort.journal import Record
from lesionkit.cohort.remarks import collected_remarks
from lesionkit.cohort.task import MaskFormat, Outputs, Task
from lesionkit.core.extras import MissingExtraError, require
from lesionkit.core.runtime import get_num_threads, set_num_threads

Chunk = list[tuple[Case, Record]]
Work = Callable[[Chunk], list[Record]]

_LARGEST_CHUNK = 16
_CHUNKS_PER_JOB = 32


class _Pool(NamedTuple):
    """`crash` is what the executor raises when a worker dies."""

    executor: Executor
    workers: int
    crash: type[Exception]


def run_cases(task: Task, folder: Path, mask_format: MaskFormat, work: Chunk) -> list[Record]:
    for case, record in work:
        outputs = Outputs(folder, record.name, mask_format)
        record.files = outputs.files
        try:
            with collected_remarks() as remarks:
                record.rows = task.run(case, outputs)
            if remarks:
                record.rows[0]["warning"] = "; ".join(remarks)
        except MissingExtraError:
            raise
        except Exception as error:  # whatever is wrong with one file, the others go on
            record.error = str(error) or type(error).__name__
    return [record for _, record in work]


def run_chunks(
    work: Work, pending: Chunk, jobs: int, scheduler: str | None
) -> Iterator[list[Record]]:
    """Yields records as they finish. A case that kills its worker is found and listed as failed."""
    jobs = min(jobs, len(pending))
    if scheduler is None and jobs <= 1:
        yield from (work([item]) for item in pending)
        return

    size = min(max(len(pending) // (_CHUNKS_PER_JOB * max(jobs, 1)), 1), _LARGEST_CHUNK)
    queue = collections.deque(pending[i : i + size] for i in range(0, len(pending), size))
    while queue:
        suspects: list[Chunk] = []
        with _pool(jobs, scheduler) as pool:
            yield from _drain(pool, work, queue, slots=2 * pool.workers, lost=suspects)
        singles = collections.deque([item] for item in itertools.chain(*suspects))
        while singles:
            guilty: list[Chunk] = []
            with _pool(1, scheduler) as pool:
                yield from _drain(pool, work, singles, slots=1, lost=guilty)
            for [(_, record)] in guilty:
                record.error = "its worker process died: the file is damaged, or memory ran out"
                yield [record]


def _drain(
    pool: _Pool, work: Work, queue: collections.deque[Chunk], slots: int, lost: list[Chunk]
) -> Iterator[list[Record]]:
    """Runs the queue until it is empty or a worker dies; the chunks then in flight go to `lost`."""
    running: dict[Future[list[Record]], Chunk] = {}
    while running or (queue and not lost):
        while queue and not lost and len(running) < slots:
            chunk = queue.popleft()
            try:
                running[pool.executor.submit(work, chunk)] = chunk
            except pool.crash:
                lost.append(chunk)
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk = running.pop(future)
            try:
                yield future.result()
            except pool.crash:
                lost.append(chunk)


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
