"""`lesionkit bench`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

import lesionkit as lk
from lesionkit.cli.options import Output
from lesionkit.cli.parsing import Argument, Option
from lesionkit.core.dtypes import holds
from lesionkit.core.runtime import describe
from lesionkit.core.types import Array

DType = Literal["uint8", "uint16", "int16", "float32", "float64"]


def bench(
    images: Annotated[
        list[Path] | None, Argument(help="Scans of one size to time on. [default: phantoms]")
    ] = None,
    output: Output = Path("lesionkit-bench"),
    only: Annotated[
        list[str] | None, Option(help="Operations whose name starts with this.")
    ] = None,
    dtype: DType = "uint8",
    size: Annotated[int, Option(min=32, max=8192, help="The side of the phantoms.")] = 512,
    threads: Annotated[int, Option(min=1, max=1024, help="For lesionkit and its peers.")] = 1,
    cpu: Annotated[bool, Option(help="Time the CPU backend too.")] = True,
    batch: Annotated[int, Option(min=1, help="Images per call on a GPU.")] = 256,
    seconds: Annotated[float, Option(min=0, help="For each measurement.")] = 0.1,
) -> None:
    """Time each operation on each backend, beside the reference and any installed peers.

    The reference is NumPy on the CPU and CuPy on a GPU. The exit status is 1 if a result differs.
    """
    from lesionkit.bench import suite
    from lesionkit.bench.peers import equal_threads
    from lesionkit.bench.workloads import WORKLOADS
    from lesionkit.cli.console import print_kept, print_table
    from lesionkit.cohort.store import ResultStore
    from lesionkit.io.files import write_json
    from lesionkit.ops.color import as_gray

    chosen = [w for name, w in WORKLOADS.items() if not only or name.startswith(tuple(only))]
    if not chosen:
        raise ValueError(f"--only matches none of: {'; '.join(WORKLOADS)}")
    if images:
        scans = [as_gray(lk.read(path)).array for path in images]
    else:
        scans = [lk.phantom((size, size), seed=seed).image for seed in range(3)]
    scans = [_as_dtype(scan, dtype) for scan in scans]
    if len({scan.shape for scan in scans}) > 1:
        raise ValueError("the scans differ in size")

    results: list[suite.Result] = []
    with ResultStore.opened(output, "bench") as store, equal_threads(threads):
        for workload in chosen:
            print(workload.name, file=sys.stderr)
            results += suite.run_workload(workload, scans, seconds, cpu, batch)
        if not results:
            raise ValueError("--no-cpu leaves nothing to time: see `lesionkit info`")
        settings = {"shape": scans[0].shape, "dtype": dtype, "threads": threads, "gpu_batch": batch}
        record = {"machine": describe(), **settings, "results": results}
        write_json(store.staging / "bench.json", record)
        try:
            suite.write_chart(store.staging / "bench.png", results)
        finally:  # the timings are worth having without their chart
            paths = store.publish(sorted(path.name for path in store.staging.iterdir()))
    print_table([_row(result) for result in results if result["backend"] == "cpu"])
    print_table([_row(result) for result in results if result["backend"] != "cpu"])
    print_kept(store.kept)
    print(f"Wrote {paths['bench.json']} and {paths['bench.png']}")
    if not all(result["agrees"] for result in results):
        sys.exit(1)


def _as_dtype(scan: Array, dtype: str) -> Array:
    low, high = float(np.nanmin(scan)), float(np.nanmax(scan))
    if not holds(np.dtype(dtype), low, high) or (dtype == "uint8" and scan.dtype != np.uint8):
        scale = np.iinfo(dtype).max / ((high - low) or 1)
        scan = np.nan_to_num(np.rint((scan.astype(float) - low) * scale))
    return np.ascontiguousarray(scan, dtype)


def _row(result: dict[str, Any]) -> dict[str, Any]:
    row = {key: result[key] for key in ("operation", "backend", "ms")}
    row["Gpx/s"] = result["gpx_per_s"]
    if result["backend"] != "cpu":
        row |= {"transfer ms": result["transfer_ms"], "of copy": f"{result['copy_share']:.0%}"}
    peer = result["fastest_peer"]
    return row | {
        "reference": f"{result['times_reference']:.1f}x",
        "fastest peer": f"{result['times_peer']:.1f}x {peer}" if peer else None,
        "agrees": "yes" if result["agrees"] else "NO",
    }
