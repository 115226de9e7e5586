"""Runs chunks of cases on a Dask cluster, and gives up in good time when the cluster is lost.

The client is asynchronous because every wait on the scheduler can then have a time limit.
"""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import dask
from distributed import Client, Future, KilledWorker

from lesionkit._version import __version__
from lesionkit.cohort.workers.items import KILLED_ITS_WORKER, Item, Lost, Made, PathsOf
from lesionkit.cohort.workers.remote import chunk_runner

Answer = TypeVar("Answer")

#: All are queued at once, for workers that join later, and so that an adaptive cluster grows.
_CHUNKS = 1000
_LARGEST_CHUNK = 16
_SECONDS_BETWEEN_CHECKS = 0.5
_SECONDS_TO_CLOSE = 2
_WAIT_VARIABLE, _USUAL_WAIT = "LESIONKIT_WORKER_WAIT", "60"


class _ClusterLostError(Exception):
    """Its text is the cause that the remaining cases are listed with."""


def run_on_cluster(
    work: Callable[[Item], Made], items: list[Item], address: str, paths_of: PathsOf[Item]
) -> Iterator[tuple[Item, Made | Lost]]:
    """Dask also blames the tasks beside one that kills workers, so each is tried again alone."""
    left = dict(enumerate(items))

    def parcel(numbers: list[int]) -> bytes:
        chunk = [items[number] for number in numbers]
        paths = {str(path): None for item in chunk for path in paths_of(item) if path}
        return pickle.dumps((work, chunk, list(paths)))

    def run(cluster: _Cluster, chunks: list[list[int]]) -> Iterator[tuple[Item, Made]]:
        for position, made in cluster.results(list(map(parcel, chunks))):
            yield from zip(map(left.pop, chunks[position]), made, strict=True)

    try:
        with contextlib.closing(_Cluster(address)) as cluster:
            cluster.connect()
            yield from run(cluster, _in_chunks(list(left)))
            for suspect in list(left):
                yield from run(cluster, [[suspect]])
                if suspect in left:
                    yield left.pop(suspect), KILLED_ITS_WORKER
    except _ClusterLostError as error:
        yield from ((item, Lost(str(error), is_to_blame=False)) for item in left.values())


class _Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._wait_for_workers = address, _wait_for_workers()
        self._wait_for_answer = dask.utils.parse_timedelta(
            dask.config.get("distributed.comm.timeouts.connect")
        )
        self._runner = asyncio.Runner()
        self._client: Any = None
        self._scheduler_id = None
        self._has_had_workers = False
        self._empty_since: float | None = None
        self._watchers: list[asyncio.Task[None]] = []
        self._replies: asyncio.Queue[tuple[int, Any]] = asyncio.Queue()

    def connect(self) -> None:
        self._run(self._connect())

    def results(self, parcels: list[bytes]) -> Iterator[tuple[int, list[Any]]]:
        """Each with its parcel's position. Those that Dask blames for dead workers are left out."""
        self._run(self._submit(parcels))
        for _ in parcels:
            position, reply = self._run(self._next_reply())
            if not isinstance(reply, KilledWorker):
                self._has_had_workers, self._empty_since = True, None
                yield position, _made_in(reply)

    def close(self) -> None:
        """The scheduler drops the tasks of a client that has left."""
        with _quietly(), contextlib.closing(self._runner):
            for watcher in self._watchers:
                watcher.cancel()
            if self._client is not None:
                with contextlib.suppress(OSError):
                    self._runner.run(self._disconnect())

    def _run(self, step: Coroutine[Any, Any, Answer]) -> Answer:
        try:
            with _quietly():
                return self._runner.run(step)
        except OSError:  # timeouts and closed connections
            raise _ClusterLostError(
                f"the Dask scheduler at {self._address} does not answer"
            ) from None

    async def _connect(self) -> None:
        self._client = Client(self._address, asynchronous=True, set_as_default=False)
        async with asyncio.timeout(self._wait_for_answer):
            await self._client
        await self._check()

    async def _disconnect(self) -> None:
        async with asyncio.timeout(_SECONDS_TO_CLOSE):
            await self._client.close()

    async def _submit(self, parcels: list[bytes]) -> None:
        if self._client.status != "running":
            raise ConnectionError
        futures = self._client.map(chunk_runner(__version__), parcels, pure=False)
        self._watchers = [asyncio.create_task(self._watch(*each)) for each in enumerate(futures)]

    async def _watch(self, position: int, future: "Future[Any]") -> None:
        try:
            reply = await future
        except Exception as error:
            reply = error
        self._replies.put_nowait((position, reply))
        future.release()

    async def _next_reply(self) -> tuple[int, Any]:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_BETWEEN_CHECKS):
                    return await self._replies.get()
            await self._check()

    async def _check(self) -> None:
        """The first workers may wait long in a batch queue, so only later waits have a limit."""
        async with asyncio.timeout(self._wait_for_answer):
            scheduler = await self._client.scheduler.identity()
        self._scheduler_id = self._scheduler_id or scheduler["id"]
        if scheduler["id"] != self._scheduler_id:
            raise _ClusterLostError("the Dask scheduler was restarted")
        if scheduler["workers"]:
            self._has_had_workers, self._empty_since = True, None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            limit = f"up to {self._wait_for_workers:g} s " if self._has_had_workers else ""
            print(f"The Dask cluster has no workers; waiting {limit}for one.", file=sys.stderr)
        elif (
            self._has_had_workers and time.monotonic() - self._empty_since > self._wait_for_workers
        ):
            raise _ClusterLostError(
                f"the Dask cluster lost all its workers, and none came in "
                f"{self._wait_for_workers:g} s; {_WAIT_VARIABLE} sets that time"
            )


def _in_chunks(numbers: list[int]) -> list[list[int]]:
    size = min(max(len(numbers) // _CHUNKS, 1), _LARGEST_CHUNK)
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def _made_in(reply: Any) -> list[Any]:
    if isinstance(reply, OSError) or getattr(reply, "reason", None) == "scheduler-connection-lost":
        raise _ClusterLostError("the connection to the Dask scheduler was lost")
    if isinstance(reply, CancelledError):
        raise _ClusterLostError("the Dask cluster was restarted, or it cancelled the work")
    if isinstance(reply, Exception):
        raise _ClusterLostError(f"the Dask cluster failed: {reply!r}")
    if "fault" in reply:
        raise _ClusterLostError(f"the Dask worker {reply['worker']} {reply['fault']}")
    for path in reply["unseen"]:
        if os.access(path, os.R_OK):  # otherwise it is missing here too, and only its case fails
            raise _ClusterLostError(
                f"the Dask worker {reply['worker']} cannot read {path}; each worker must see the "
                "inputs and the output folder at the same paths"
            )
    return reply["made"]


def _wait_for_workers() -> float:
    text = os.environ.get(_WAIT_VARIABLE, _USUAL_WAIT)
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ValueError(f"{_WAIT_VARIABLE} must be a number of seconds, not {text!r}")


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs each broken connection with its traceback. The cause reaches the table instead."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
