"""From files to a table of radiomics, beside Pictologics: python bench/speed/radiomics_cohort.py

Both take the FLAIR volumes of BraTS with all their labels, and write 170 features with 32 bins.
lesionkit is timed as a whole process, and Pictologics after its import and one whole pass.
"""

import argparse
import compileall
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cohort import COMMAND, run

import lesionkit as lk
from scans import DATA

MANIFEST = DATA / "brats" / "index.csv"
PEER_SCRIPT = Path(__file__).with_name("pictologics_script.py")


def started_peer(python, table, threads):
    return subprocess.Popen(
        [python, PEER_SCRIPT, MANIFEST, table],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"NUMBA_NUM_THREADS": str(threads)},
    )


def seconds_of(peers, threads):
    """These processes share the cases, each with so many threads."""
    start = time.perf_counter()
    for part, peer in enumerate(peers):
        print(part, len(peers), threads, file=peer.stdin, flush=True)
    if not all(peer.stdout.readline() == "done\n" for peer in peers):
        sys.exit("Pictologics failed; give --python an interpreter that has it")
    return time.perf_counter() - start


def compare(python, cores, turns):
    """All take turns on the same cores. Pictologics uses them as threads, and as processes."""
    os.sched_setaffinity(0, cores)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        peers = [
            stack.enter_context(started_peer(python, folder / f"{core}.csv", len(cores)))
            for core in cores
        ]
        ways = {"one process": (peers[:1], len(cores))}
        if len(cores) > 1:
            ways["a process for each core"] = peers, 1
        seconds_of(peers, len(cores))  # the warm-up
        times = [
            (
                run(*COMMAND, "radiomics", MANIFEST, "-o", folder / str(turn)).seconds,
                *(seconds_of(*way) for way in ways.values()),
            )
            for turn in range(turns)
        ]
    ours, *theirs = map(statistics.median, zip(*times, strict=True))
    print(f"cores: {len(cores)}; lesionkit {ours:.2f} s")
    for way, seconds in zip(ways, theirs, strict=True):
        print(f"  Pictologics in {way}: {seconds:.2f} s; {seconds / ours:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--python", default=sys.executable, help="One with Pictologics, which needs 3.12 or newer."
    )
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--turns", type=int, default=5)
    asked = parser.parse_args()
    compileall.compile_dir(Path(lk.__file__).parent, quiet=1)  # as pip does when it installs
    available = sorted(os.sched_getaffinity(0))
    for count in asked.cores:
        compare(asked.python, available[:count], asked.turns)


if __name__ == "__main__":
    main()
