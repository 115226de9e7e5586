"""Time and memory per pixel when a scan grows tenfold: python bench/speed/scaling.py

Both sizes repeat one mammogram, and are far beyond the second-level cache. Memory is the growth of
the process's peak during a call, with the result.
"""

import ctypes
import re
from pathlib import Path

import numpy as np

import lesionkit as lk
from lesionkit.bench.timing import time_in_turns
from lesionkit.bench.workloads import WORKLOADS
from lesionkit.cli.console import print_table
from scans import scans

TILINGS = ((2, 2), (5, 8))


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def per_pixel(workload, image):
    prepared = workload.prepare(image)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    seconds = time_in_turns({"": [lambda: workload.run(prepared)]}, 0.3)[""]
    return 1e9 * seconds / image.size, (peak_bytes() - before) / image.size


def main():
    lk.set_num_threads(1)
    images = [np.tile(scans("1024", "uint16")[0], tiling) for tiling in TILINGS]
    rows = []
    for name, workload in WORKLOADS.items():
        (time, memory), (large_time, large_memory) = (per_pixel(workload, x) for x in images)
        rows.append(
            {
                "operation": name,
                "ns, 4M": time,
                "ns, 42M": large_time,
                "ratio": large_time / time,
                "bytes, 4M": memory,
                "bytes, 42M": large_memory,
            }
        )
    print_table(sorted(rows, key=lambda row: -row["ratio"]))


if __name__ == "__main__":
    main()
