"""`lesionkit demo`: the published pipelines on a generated head."""

import functools
import statistics
import timeit
from pathlib import Path
from typing import get_args

import numpy as np

import lesionkit as lk
from lesionkit import plotting
from lesionkit.cli.console import print_kept, print_table
from lesionkit.cohort.store import ResultStore
from lesionkit.core import runtime
from lesionkit.pipelines import Method

_PICTURE = "demo.png"


def run_demo(folder: Path) -> None:
    head = lk.phantom()
    methods = get_args(Method)
    panels, rows = [plotting.overlay(head.image, np.zeros_like(head.lesion))], []
    for method in methods:
        run = functools.partial(lk.segment, head.image, method)
        mask = run().mask
        panels.append(plotting.overlay(head.image, mask, head.lesion))
        fast = statistics.median(timeit.repeat(run, number=1, repeat=21))
        plain = timeit.timeit(functools.partial(run, backend="numpy"), number=1)
        rows.append(
            {
                "method": method,
                "Dice": f"{lk.dice(mask, head.lesion):.3f}",
                "time": f"{1000 * fast:.2f} ms",
                "NumPy reference": f"{1000 * plain:.0f} ms",
            }
        )
    with ResultStore.opened(folder, "demo") as store:
        lk.write(store.staging / _PICTURE, np.hstack(panels))
        picture = store.publish([_PICTURE])[_PICTURE]
    print(f"A 512 x 512 head phantom with one bright lesion, on {runtime.describe_cpu()}:")
    print_table(rows)
    print_kept(store.kept)
    print(
        f"Wrote {picture}: the phantom, then {', '.join(methods)}. "
        "Orange is the mask, and blue the truth."
    )
