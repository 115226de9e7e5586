"""Every operation against its fastest peer, on many kinds of input, worst first.

Usage: python bench/speed/sweep.py [--only PREFIX] [--seconds S] [-o FILE.json]

Each variant changes one thing about a real 512² uint8 slice on one thread. A case's ratio allows
5 µs a call for Python, and a case within twice the time of a copy counts as done. The exit status
is 1 if a peer fails or a result differs from the reference's.
"""

import argparse
import collections
import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lesionkit as lk
from lesionkit import _cpu
from lesionkit.bench.absence import Status
from lesionkit.bench.measure import measure
from lesionkit.bench.peers import equal_threads
from lesionkit.bench.workloads import WORKLOADS
from lesionkit.bench.workloads.base import Masked
from scans import scans

DTYPES = ("uint8", "uint16", "int16", "float32", "float64")
PYTHON_ALLOWANCE = 5e-6
#: On the largest inputs these peers take minutes, and on the others they are far from the fastest.
SLOW_PEERS = ("scikit-fuzzy", "flash-radiomics", "scikit-learn", "SimpleITK")
#: The reference takes many minutes on these, so `pytest bench` checks only its cases of them.
UNCHECKED = ("12M", "volume")
#: The variants on which the reference's time is reported too.
AGAINST_THE_REFERENCE = (*DTYPES, "fractions")


def each(change, size="512", dtype="uint8"):
    return lambda: [change(image) for image in scans(size, dtype)]


def noise(image):
    return np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)


def batch_of_tiles(image):
    return image.reshape(4, 128, 4, 128).swapaxes(1, 2).reshape(16, 128, 128).copy()


class Batch(NamedTuple):
    together: Any
    singles: list


def batched(workload):
    """One call takes the whole batch, and each peer loops over it."""

    def prepare(images):
        singles = [workload.prepare(image) for image in images]
        if isinstance(singles[0], lk.Pyramid):
            return Batch(workload.prepare(images, batch=True), singles)
        if isinstance(singles[0], tuple):
            parts = tuple(map(np.stack, zip(*singles, strict=True)))
            return Batch(Masked(*parts) if isinstance(singles[0], Masked) else parts, singles)
        return Batch(np.stack(singles), singles)

    return dataclasses.replace(
        workload,
        prepare=prepare,
        run=lambda batch, **options: workload.run(batch.together, batch=True, **options),
        peers={
            name: lambda batch, peer=peer: [peer(single) for single in batch.singles]
            for name, peer in workload.peers.items()
        },
    )


VARIANTS = {
    **{dtype: each(np.asarray, dtype=dtype) for dtype in DTYPES},
    **{size: each(np.asarray, size) for size in ("64", "odd", "1024", "12M")},
    "volume": each(np.asarray, "volume", "int16"),
    "fractions": each(lambda image: lk.gaussian_filter(image, 0.5), dtype="float32"),
    "batch": each(batch_of_tiles),
    "wide": each(lambda image: image.reshape(8, -1)),
    "tall": each(lambda image: image.reshape(-1, 8)),
    "fortran": each(np.asfortranarray, dtype="float64"),
    "strided": each(lambda image: image[::2, ::2], "1024"),
    "noise": each(noise),
    "flat": each(lambda image: np.where(image > 230, image, 7).astype(np.uint8)),
    "sparse": each(lambda image: image * lk.opening(image > 150, 2)),
    "avx2": each(np.asarray),
    "all threads": each(np.asarray, "1024"),
}


def sweep(workloads, variants, seconds):
    best_isa = _cpu.isa()
    for variant in variants:
        if variant == "avx2" and "avx2" not in _cpu.available_isas():
            continue
        print(variant, file=sys.stderr)
        images = VARIANTS[variant]()
        skipped = SLOW_PEERS if images[0].size > 2**19 else ()
        _cpu.set_isa("avx2" if variant == "avx2" else best_isa)
        with equal_threads(len(os.sched_getaffinity(0)) if variant == "all threads" else 1):
            for workload in workloads:
                yield from case(workload, variant, images, seconds, skipped)


def case(workload, variant, images, seconds, skipped):
    if workload.large_window and variant == "volume":
        images = [image[60:92, 100:132, 90:154].copy() for image in images]
    if variant == "12M":
        skipped = (*skipped, "DIPlib", "SciPy")
    times_reference = variant in AGAINST_THE_REFERENCE
    if not times_reference and set(workload.peers) <= set(skipped):
        return
    timed = batched(workload) if variant == "batch" else workload
    result = measure(timed, images, seconds, variant not in UNCHECKED, skipped)
    peer = min(result.peers, key=result.peers.get, default=None)
    ours = max(result.ours - PYTHON_ALLOWANCE, 1e-6)
    yield {
        "operation": workload.name,
        "input": variant,
        "ms": 1e3 * result.ours,
        "peer": peer,
        "ratio": peer and result.peers[peer] / ours,
        "absent_peers": {name: vars(why) for name, why in result.absent_peers.items()},
        "agrees": result.agrees,
        "reference": result.reference / ours if times_reference else None,
        "copies": ours / result.copy,
    }


def report(cases, key, goal, rival):
    """Lists the cases whose ratio falls short of the goal, worst first."""
    cases = sorted((case for case in cases if case[key]), key=lambda case: case[key])
    short = [case for case in cases if case[key] < goal and case["copies"] > 2]
    for case in short:
        print(
            f"{case[key]:5.2f}x {case['peer'] if key == 'ratio' else 'reference':<16} "
            "{operation:<24} {input:<12} {ms:9.3f} ms {copies:6.1f} copies".format(**case)
        )
    slower = sum(case[key] < 1 for case in short)
    print(f"Of {len(cases)} cases, {len(short)} are under {goal}x {rival} and {slower} under 1x.\n")


def report_absent_peers(cases):
    """Counts the peers that have no time, and lists each failure. Returns whether any failed."""
    counts, failed = collections.Counter(), False
    for case in cases:
        for peer, why in case["absent_peers"].items():
            if why["status"] == Status.FAILED:
                print(f"{peer} failed on {case['operation']}, {case['input']}: {why['reason']}")
                failed = True
            else:
                counts[f"{peer}: {why['status']} ({why['reason']})"] += 1
    for absence, count in sorted(counts.items()):
        print(f"{count:4} cases without {absence}")
    return failed


def report_differences(cases):
    """Lists the cases whose result is not the reference's. Returns whether there are any."""
    checked = [case for case in cases if case["agrees"] is not None]
    different = [case for case in checked if not case["agrees"]]
    for case in different:
        print(f"{case['operation']}, {case['input']} differs from the reference")
    print(f"{len(checked)} of {len(cases)} results were checked, and {len(different)} differ.")
    return bool(different)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", help="operations whose name starts with this")
    parser.add_argument("--input", action="append", choices=VARIANTS)
    parser.add_argument("--seconds", type=float, default=0.02)
    parser.add_argument("-o", "--output", type=Path)
    options = parser.parse_args()
    workloads = [w for name, w in WORKLOADS.items() if name.startswith(tuple(options.only or [""]))]
    cases = list(sweep(workloads, options.input or VARIANTS, options.seconds))
    if options.output:
        options.output.write_text(json.dumps(cases, indent=1))
    report(cases, "ratio", 2, "the fastest peer")
    report(cases, "reference", 10, "the reference")
    peer_failed, result_differs = report_absent_peers(cases), report_differences(cases)
    sys.exit(int(peer_failed or result_differs))


if __name__ == "__main__":
    main()
