"""Shares cases among processes on this machine."""

import collections
import select
from collections.abc import Callable, Iterator

from lesionkit.cohort.workers.items import KILLED_ITS_WORKER, Item, Lost, Made
from lesionkit.cohort.workers.process import DiedError, WorkerProcess
from lesionkit.core.runtime import get_num_threads

#: A worker is sent items ahead, so that it never waits; but few near the end, so that all finish
#: together.
_MOST_AHEAD = 16
_LEFT_FOR_EACH_AHEAD = 8


def run_in_processes(
    work: Callable[[Item], Made], items: list[Item], jobs: int
) -> Iterator[tuple[Item, Made | Lost]]:
    """An item whose worker dies is tried again alone, since others may have used up the memory."""
    suspects: list[Item] = []
    guilty: list[Item] = []
    yield from _share(work, items, jobs, suspects)
    yield from _share(work, suspects, 1, guilty)
    yield from ((item, KILLED_ITS_WORKER) for item in guilty)


def _share(
    work: Callable[[Item], Made], items: list[Item], jobs: int, fatal: list[Item]
) -> Iterator[tuple[Item, Made]]:
    """Each item that a worker dies on goes to `fatal`, and a new worker takes over."""
    left, threads = collections.deque(items), max(get_num_threads() // jobs, 1)
    sent: dict[WorkerProcess, collections.deque[Item]] = {}
    workers: dict[int, WorkerProcess] = {}
    pipes = select.poll()

    def supply(worker: WorkerProcess) -> None:
        ahead = min(len(left) // (jobs * _LEFT_FOR_EACH_AHEAD), _MOST_AHEAD)
        while left and len(sent[worker]) <= ahead:
            sent[worker].append(left.popleft())
            worker.send(sent[worker][-1])

    def dismiss(worker: WorkerProcess) -> None:
        left.extendleft(reversed(sent.pop(worker)))
        pipes.unregister(workers.pop(worker.fileno()))
        worker.end()

    try:
        while left or workers:
            while left and len(workers) < jobs:
                worker = WorkerProcess(work, threads, workers.values())
                workers[worker.fileno()], sent[worker] = worker, collections.deque()
                pipes.register(worker, select.POLLIN)
                supply(worker)
            for pipe, _ in pipes.poll():
                worker = workers[pipe]
                item = sent[worker].popleft()
                try:
                    made = worker.receive()
                except DiedError:
                    fatal.append(item)
                    dismiss(worker)
                    continue
                supply(worker)
                if not sent[worker]:
                    dismiss(worker)
                yield item, made
    finally:
        for worker in workers.values():
            worker.end()
