"""How long each operation can keep Ctrl-C waiting: python bench/speed/ctrl_c.py [PREFIX...]

A timer signal arrives every 20 ms during a call on 100 million pixels of noise. The longest gap
between two runs of its handler is what Ctrl-C could wait. The exit status is 1 if one passes a
second.
"""

import contextlib
import signal
import sys
import time

import numpy as np

import lesionkit as lk
from lesionkit.bench.workloads import WORKLOADS, Workload

SHAPES = {"image": ((10_000, 10_000), np.float32), "volume": ((400, 500, 500), np.uint8)}
LONGEST_RUN = 4

#: The largest windows, and the inputs that are hardest for an operation.
EXTREMES = [
    Workload("largest mean", lambda x: lk.box_filter(x, 4095 if x.ndim == 2 else 255)),
    Workload("largest gaussian", lambda x: lk.gaussian_filter(x, 682 if x.ndim == 2 else 42)),
    Workload(
        "largest laplacian", lambda x: lk.laplacian_of_gaussian(x, 511 if x.ndim == 2 else 31)
    ),
    Workload("largest wavelet", lambda x: lk.wavelet_bands(x, np.ones((2, 255)))),
    Workload("largest median", lambda x: lk.median_filter(x, 255 if x.ndim == 2 else 39)),
    Workload("largest bilateral", lambda x: lk.bilateral_filter(x, 9, 127 if x.ndim == 2 else 15)),
    Workload("largest dilation", lambda x: lk.dilate(x, 2047 if x.ndim == 2 else 127)),
    Workload("largest canny", lambda x: lk.canny(x, sigma=600 if x.ndim == 2 else 40)),
    Workload("largest maps", lambda x: lk.glcm_maps(x, 256, window=31)),
    Workload("largest spatial fcm", lambda x: lk.fuzzy_cmeans(x, 16, window=31)),
    Workload("radiomics", lambda x: lk.radiomics(x, x >= 0, levels=2)),
    Workload("radiomics, ragged", lambda x: lk.radiomics(x, x > 99, levels=200)),
    Workload("radiomics, statistics", lambda x: lk.radiomics(x, x > 9, families=["stat", "ivh"])),
    *(
        Workload(f"radiomics, {name}", lambda x, name=name: lk.radiomics(x, x > 9, families=name))
        for name in ("glcm", "glrlm", "gldzm", "ngtdm", "ngldm", "local_intensity")
    ),
    Workload("one tile of clahe", lambda x: lk.clahe(x, tiles=1)),
    Workload("kmeans with an outlier", lk.kmeans, prepare=lambda x: np.where(x > 254.9, 1e30, x)),
]


class Enough(Exception):
    pass


def longest_wait(call):
    times = [time.perf_counter()]

    def note(*_):
        times.append(time.perf_counter())
        if times[-1] - times[0] > LONGEST_RUN:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise Enough

    signal.signal(signal.SIGALRM, note)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    with contextlib.suppress(Enough):
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    return np.diff([*times, time.perf_counter()]).max()


def main():
    lk.set_num_threads(1)
    worst, prefixes = 0, tuple(sys.argv[1:] or [""])
    for kind, (shape, dtype) in SHAPES.items():
        noise = (255 * np.random.default_rng(0).random(shape, np.float32)).astype(dtype)
        for workload in [*WORKLOADS.values(), *EXTREMES]:
            if workload.name.startswith(prefixes):
                prepared = workload.prepare(noise)
                wait = longest_wait(lambda w=workload, x=prepared: w.run(x))
                print(f"{wait:5.2f} s  {workload.name}, {kind}", flush=True)
                worst = max(worst, wait)
    sys.exit(int(worst > 1))


if __name__ == "__main__":
    main()
