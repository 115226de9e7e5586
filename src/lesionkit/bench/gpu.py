"""Times one workload on a GPU with events, on a batch that is already there."""

import contextlib
import dataclasses
import functools
import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionkit.bench.absence import Absence
from lesionkit.bench.measure import results_agree
from lesionkit.bench.timing import time_in_turns
from lesionkit.bench.workloads import Workload
from lesionkit.core.frameworks import devices
from lesionkit.core.types import Array

#: The fallback loops over images and makes large temporaries, so it gets a part of the batch.
_FALLBACK_IMAGES = 2


@dataclass(frozen=True)
class GpuMeasurement:
    """Times are seconds per image.

    Attributes:
        backends: The time of "cuda" and of "cupy", where they can run.
        transfer: Moving the input there and the result back, which the other times leave out.
        copy_share: Bytes in and out per second of the fastest backend, over that of a copy.
    """

    backends: dict[str, float]
    agrees: dict[str, bool]
    peers: dict[str, float]
    absent_peers: dict[str, Absence]
    transfer: float
    copy_share: float


def usable_cupy() -> Any:
    """CuPy if it is installed and has a GPU, else None."""
    with contextlib.suppress(ImportError, RuntimeError, OSError):
        cupy = importlib.import_module("cupy")
        if cupy.cuda.runtime.getDeviceCount() > 0:
            return cupy
    return None


def measure_on_gpu(
    cupy: Any, workload: Workload, images: Sequence[Array], count: int, seconds: float
) -> GpuMeasurement | None:
    """None if the workload's input is not one array."""
    inputs = [workload.prepare(image) for image in images]
    if not isinstance(inputs[0], np.ndarray):
        return None
    host = np.stack([inputs[i % len(inputs)] for i in range(count)])
    batch = cupy.asarray(host)

    def clock(call: Callable[[], Any]) -> float:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        call()
        end.record()
        end.synchronize()
        return cupy.cuda.get_elapsed_time(start, end) / 1000

    def per_image(call: Callable[[], Any], images_done: int = count) -> float:
        call()  # compiles CuPy's kernels and fills its memory pool
        return time_in_turns({"": [call]}, seconds, clock)[""] / images_done

    expected = workload.run(host[:1], batch=True)
    parts = {"cuda": batch, "cupy": batch[:_FALLBACK_IMAGES]}
    if devices.cuda_module() is None or not workload.has_cuda_kernel:
        del parts["cuda"]
    runs = {name: functools.partial(workload.run, batch=True, backend=name) for name in parts}
    agrees = {
        name: results_agree(run(batch[:1]), expected, workload.tolerance)
        for name, run in runs.items()
    }
    times = {
        name: per_image(functools.partial(runs[name], part), len(part))
        for name, part in parts.items()
    }
    first = next(iter(parts))
    result, done = runs[first](parts[first]), len(parts[first])

    peers, absent = {}, {}
    for name, peer in workload.gpu_peers.items():
        try:
            peers[name] = per_image(functools.partial(peer, batch[0]), 1)
        except Exception as error:
            absent[name] = Absence.after(error)
    outputs = list(_arrays_in(result))
    transfer = per_image(lambda: cupy.asarray(host)) + per_image(
        lambda: [a.get() for a in outputs], done
    )
    moved = host[0].nbytes + sum(a.size * a.dtype.itemsize for a in outputs) / done
    copy_rate = 2 * host[0].nbytes / per_image(batch.copy)
    copy_share = moved / min(times.values()) / copy_rate
    return GpuMeasurement(times, agrees, peers, absent, transfer, copy_share)


def _arrays_in(value: Any) -> Iterator[Any]:
    """The CuPy arrays in a result."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays_in(item)
    elif hasattr(value, "__cuda_array_interface__"):
        yield value
