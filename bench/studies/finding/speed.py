"""The time of `find_tumor` on one thread, on scans as they were published."""

import functools

import numpy as np
from common import DATA, show

import lesionkit as lk
from lesionkit.bench.timing import time_once
from lesionkit.core.runtime import describe

SCANS = {
    "t1ce": "figshare/original/*.mat",
    "flair": "brats/*/*_flair.nii.gz",
    "mammogram": "mias/original/*.pgm",
}
REPEATS = 7


def measure():
    rows = []
    for modality, pattern in SCANS.items():
        times = []
        for path in sorted(DATA.glob(pattern)):
            image = lk.read(path)
            call = functools.partial(lk.find_tumor, image, modality)
            times.append(1000 * np.median([time_once(call) for _ in range(REPEATS)]))
        about = {"modality": modality, "scans": len(times), "shape": image.shape}
        rows.append(about | {"median ms": np.median(times), "slowest scan ms": max(times)})
    show(f"Time on {describe()['cpu']}", rows)
