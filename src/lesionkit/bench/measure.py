"""Times one workload on the CPU, and checks its result."""

import contextlib
import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionkit.bench.timing import time_in_turns, time_once
from lesionkit.bench.workloads import Workload
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.types import Array


@dataclass(frozen=True)
class Measurement:
    """Median seconds per call. `reference` and `agrees` are None if the reference was not run."""

    ours: float
    copy: float
    peers: dict[str, float]
    reference: float | None
    agrees: bool | None


def measure(
    workload: Workload,
    images: Sequence[Array],
    seconds: float,
    with_reference: bool = True,
    without_peers: Sequence[str] = (),
) -> Measurement:
    inputs = [workload.prepare(image) for image in images]
    calls = {"ours": workload.run}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        slow: dict[str, float] = {}
        for name, peer in workload.peers.items():
            with contextlib.suppress(Exception):  # not installed, or it refuses this input
                if name not in without_peers:
                    first = time_once(functools.partial(peer, inputs[0]))
                    if first > 2:
                        slow[name] = first
                        continue
                    for other in inputs[1:] if first < 0.1 else ():  # it may refuse only some
                        peer(other)
                    calls[name] = peer
        rivals = {name: [functools.partial(f, x) for x in inputs] for name, f in calls.items()}
        rivals["copy"] = [
            functools.partial(np.copy, x if isinstance(x, np.ndarray) else image)
            for x, image in zip(inputs, images, strict=True)
        ]
        workload.run(inputs[0])  # as the peers have; memory that is new to a process is slow
        times = time_in_turns(rivals, seconds) | slow

    reference = agrees = None
    if with_reference:
        expected: list[Any] = []
        reference = time_once(lambda: expected.append(workload.run(inputs[0], backend="numpy")))
        agrees = results_agree(workload.run(inputs[0]), expected[0], workload.tolerance)
    return Measurement(times.pop("ours"), times.pop("copy"), times, reference, agrees)


def results_agree(actual: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, dict):
        return all(results_agree(actual[name], expected[name], tolerance) for name in expected)
    if isinstance(expected, list):
        return all(results_agree(*pair, tolerance) for pair in zip(actual, expected, strict=True))
    actual, expected = (np.nan_to_num(to_numpy(a).astype(float)) for a in (actual, expected))
    return bool(np.abs(actual - expected).sum() <= tolerance * np.abs(expected).sum())
