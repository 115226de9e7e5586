"""Each headline operation beside its fastest peer and the NumPy reference: pytest bench"""

import dataclasses
import os

import pytest

from lesionkit import _cpu
from lesionkit.bench.measure import measure, results_agree
from lesionkit.bench.peers import equal_threads
from lesionkit.bench.timing import time_in_turns
from lesionkit.bench.workloads import WORKLOADS
from scans import scans

CORES = len(os.sched_getaffinity(0))
CASES = [
    (name, size, dtype)
    for name, workload in WORKLOADS.items()
    for size, dtype in workload.ratio_cases
]


def ratio(slow, fast):
    times = slow / fast
    return f"{times:.1f}x" if times < 20 else f"{times:,.0f}x"


def time_with_avx2(workload, inputs):
    if "avx2" not in _cpu.available_isas():
        return None
    before = _cpu.isa()
    _cpu.set_isa("avx2")
    try:
        return time_in_turns({"": [lambda x=x: workload.run(x) for x in inputs]}, 0.2)[""]
    finally:
        _cpu.set_isa(before)


@pytest.mark.benchmark(max_time=0.1, min_rounds=3)
@pytest.mark.parametrize(("name", "size", "dtype"), CASES)
@pytest.mark.parametrize("threads", sorted({1, CORES}), ids="threads{}".format)
def test_ratio(benchmark, report, name, size, dtype, threads):
    workload, images = WORKLOADS[name], scans(size, dtype)
    inputs = [workload.prepare(image) for image in images]
    with equal_threads(threads):
        benchmark(workload.run, inputs[0])
        result = measure(workload, images, 0.3)
        avx2 = time_with_avx2(workload, inputs)
    benchmark.extra_info.update(dataclasses.asdict(result))
    peers = sorted(result.peers, key=result.peers.get)
    against = [f"{ratio(result.peers[peer], result.ours)} {peer}" for peer in peers]
    absent = [f"{peer}: {why.status}" for peer, why in result.absent_peers.items()]
    report(
        {
            "1 thread" if threads == 1 else f"{threads} threads": f"{name}, {size}, {dtype}",
            "ms": f"{1e3 * result.ours:.3g}",
            "Fastest peer": against[0] if against else "",
            "With AVX2": ratio(min(result.peers.values()), avx2) if avx2 and peers else "",
            "Next peer": against[1] if len(against) > 1 else "",
            "Not timed": "; ".join(absent),
            "Reference": ratio(result.reference, result.ours),
            "Copies": f"{result.ours / result.copy:.1f}",
        }
    )
    assert result.agrees
    assert not result.failed_peers


@pytest.mark.skipif(CORES < 2, reason="needs two cores")
@pytest.mark.parametrize(
    "name", dict.fromkeys(name for name, *_ in CASES if "channels" not in name)
)
def test_two_threads(report, name):
    workload = WORKLOADS[name]
    image = workload.prepare(scans("12M", "uint8")[0])

    def run(threads):
        _cpu.set_num_threads(threads)
        return workload.run(image)

    with equal_threads(1):
        assert results_agree(run(2), run(1), tolerance=0)
        times = time_in_turns({n: [lambda n=n: run(n)] for n in (1, 2)}, 0.5)
    report(
        {
            "12 megapixels, uint8": name,
            "ms": f"{1e3 * times[1]:.3g}",
            "Two threads": f"{times[1] / times[2]:.2f}x",
        }
    )
