"""Times one workload on the CPU, and checks its result."""

import functools
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionkit.bench.absence import Absence, Status
from lesionkit.bench.timing import time_in_turns, time_once
from lesionkit.bench.workloads import Workload
from lesionkit.core.frameworks import to_numpy
from lesionkit.core.types import Array

#: A peer that takes more seconds than this is not timed again in turns.
_SLOW_PEER_SECONDS = 2


@dataclass(frozen=True)
class Measurement:
    """Median seconds per call. `reference` and `agrees` are None if the reference was not run.

    Each of the workload's peers is either in `peers` or in `absent_peers`.
    """

    ours: float
    copy: float
    peers: dict[str, float]
    absent_peers: dict[str, Absence]
    reference: float | None
    agrees: bool | None

    @property
    def failed_peers(self) -> dict[str, Absence]:
        return {name: why for name, why in self.absent_peers.items() if why.status is Status.FAILED}


def measure(
    workload: Workload,
    images: Sequence[Array],
    seconds: float,
    with_reference: bool = True,
    too_slow: Sequence[str] = (),
) -> Measurement:
    """`too_slow` names peers that are not to be run."""
    inputs = [workload.prepare(image) for image in images]
    absent = {n: Absence(Status.LEFT_OUT, "too slow") for n in workload.peers if n in too_slow}

    def run_peer(name: str, prepared: Any) -> None:
        try:
            workload.peers[name](prepared)
        except Exception as error:
            absent[name] = Absence.after(error)

    rivals = {"ours": [functools.partial(workload.run, prepared) for prepared in inputs]}
    times: dict[str, float] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in [name for name in workload.peers if name not in absent]:
            calls = [functools.partial(run_peer, name, prepared) for prepared in inputs]
            times[name] = _time_without_imports(calls[0])
            if name not in absent and times[name] <= _SLOW_PEER_SECONDS:
                rivals[name] = calls
        rivals["copy"] = [
            functools.partial(np.copy, prepared if isinstance(prepared, np.ndarray) else image)
            for prepared, image in zip(inputs, images, strict=True)
        ]
        workload.run(inputs[0])  # as the peers have; memory that is new to a process is slow
        times |= time_in_turns(rivals, seconds)

    reference = agrees = None
    if with_reference:
        expected: list[Any] = []
        reference = time_once(lambda: expected.append(workload.run(inputs[0], backend="numpy")))
        agrees = results_agree(workload.run(inputs[0]), expected[0], workload.tolerance)
    peers = {name: times[name] for name in workload.peers if name not in absent}
    return Measurement(times["ours"], times["copy"], peers, absent, reference, agrees)


def _time_without_imports(call: Callable[[], Any]) -> float:
    modules_before = len(sys.modules)
    seconds = time_once(call)
    return seconds if len(sys.modules) == modules_before else time_once(call)


def results_agree(actual: Any, expected: Any, tolerance: float) -> bool:
    """Whether the mean difference is within `tolerance` of the mean size.

    Names, shapes, text, NaN and infinity must be the same.
    """
    if isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            results_agree(actual[name], expected[name], tolerance) for name in expected
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(
            results_agree(*pair, tolerance) for pair in zip(actual, expected, strict=True)
        )
    actual, expected = np.asarray(to_numpy(actual)), np.asarray(to_numpy(expected))
    if actual.shape != expected.shape or expected.dtype.kind not in "buif":
        return np.array_equal(actual, expected)
    finite = np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return False
    actual, expected = actual[finite].astype(float), expected[finite].astype(float)
    return bool(np.abs(actual - expected).sum() <= tolerance * np.abs(expected).sum())
