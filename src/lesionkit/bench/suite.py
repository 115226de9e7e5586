"""Runs workloads on every available backend, and writes the JSON and the chart."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lesionkit.bench.absence import Absence
from lesionkit.bench.gpu import GpuMeasurement, measure_on_gpu, usable_cupy
from lesionkit.bench.measure import Measurement, measure
from lesionkit.bench.workloads import Workload
from lesionkit.core.types import Array
from lesionkit.io.files import save_figure
from lesionkit.plotting.figures import new_figure

Result = dict[str, Any]

_log = logging.getLogger(__name__)


def run_workload(
    workload: Workload, images: Sequence[Array], seconds: float, with_cpu: bool, batch: int
) -> Iterator[Result]:
    """One result for each backend. Times are milliseconds per image.

    A peer without a time is logged as a warning, and is in the result's "absent_peers".
    """

    def result(
        backend: str,
        time: float,
        agrees: bool | None,
        of: Measurement | GpuMeasurement,
        **more: Any,
    ) -> Result:
        peers = of.peers
        fastest = min(peers, key=peers.__getitem__, default=None)
        return {
            "operation": workload.name,
            "backend": backend,
            "ms": 1e3 * time,
            "gpx_per_s": images[0].size / time / 1e9,
            "agrees": agrees,
            "fastest_peer": fastest,
            "times_peer": peers[fastest] / time if fastest else None,
            "peers_ms": {name: 1e3 * value for name, value in peers.items()},
            "absent_peers": {n: dataclasses.asdict(why) for n, why in of.absent_peers.items()},
            **more,
        }

    if with_cpu:
        cpu = measure(workload, images, seconds)
        assert cpu.reference is not None
        _warn_of(cpu.absent_peers)
        yield result(
            "cpu",
            cpu.ours,
            cpu.agrees,
            cpu,
            times_reference=cpu.reference / cpu.ours,
            copies=cpu.ours / cpu.copy,
        )
    cupy = usable_cupy()
    gpu = measure_on_gpu(cupy, workload, images, batch, seconds) if cupy else None
    if gpu is None:
        return
    _warn_of(gpu.absent_peers)
    for backend, time in gpu.backends.items():
        yield result(
            backend,
            time,
            gpu.agrees[backend],
            gpu,
            times_reference=gpu.backends["cupy"] / time,
            transfer_ms=1e3 * gpu.transfer,
            copy_share=gpu.copy_share * min(gpu.backends.values()) / time,
        )


def _warn_of(absent_peers: dict[str, Absence]) -> None:
    for name, why in absent_peers.items():
        _log.warning("  %s: %s", name, why)


def write_chart(path: Path, results: list[Result]) -> None:
    shown = [result for result in results if result["backend"] != "cupy"] or results
    figure, ax = new_figure()
    figure.set_size_inches(8, 1.2 + 0.24 * len(shown))
    for key, label, marker in (
        ("times_reference", "the reference", "."),
        ("times_peer", "the fastest peer", "o"),
    ):
        points = [(result[key], row) for row, result in enumerate(shown) if result[key]]
        if points:
            ax.plot(*zip(*points, strict=True), marker, label=f"against {label}")
    ax.axvline(1, color="black", linewidth=1)
    ax.set(xscale="log", xlabel="times faster", ylim=(len(shown), -1))
    ax.set_yticks(range(len(shown)), [f"{r['operation']} ({r['backend']})" for r in shown])
    ax.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    save_figure(figure, path)
