"""The commands from files to files, beside a plain script: python bench/speed/cohort.py"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import lesionkit as lk
from lesionkit.cli.console import print_table
from scans import DATA, scans

COMMAND = [sys.executable, "-m", "lesionkit"]
#: A small process starts each command, since a child's peak memory includes its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
PLAIN_SCRIPT = [sys.executable, Path(__file__).with_name("plain_script.py")]


class Cost(NamedTuple):
    seconds: float
    #: Of the largest process.
    megabytes: float


def run(*command):
    shown = subprocess.check_output([sys.executable, "-c", STOPWATCH, *command])
    return Cost(*map(float, shown.split()))


def cohorts(folder):
    for size in ("512", "12M"):
        lk.write(folder / f"{size}.png", scans(size, "uint8")[0])
    slices = sorted((DATA / "figshare/images").iterdir())
    return {
        "one 512² slice": [folder / "512.png"],
        "one film of 12 megapixels": [folder / "12M.png"],
        "245 slices": slices[:245],
        f"{len(slices)} slices": slices,
        "4 volumes": sorted(DATA.glob("brats/*/*_flair.nii.gz"))[:4],
    }


def compare(command, paths, folder):
    manifest = folder / "list.csv"
    manifest.write_text("\n".join(["image", *map(str, paths)]))
    turns = [
        (
            *run(*COMMAND, command, manifest, "-o", tempfile.mkdtemp(dir=folder)),
            run(*PLAIN_SCRIPT, command, manifest, tempfile.mkdtemp(dir=folder)).seconds,
        )
        for _ in range(1 if len(paths) > 1000 else 3)
    ]
    ours, megabytes, plain = map(statistics.median, zip(*turns, strict=True))
    return {"seconds": ours, "MB": megabytes, "plain script": plain, "ratio": plain / ours}


def main():
    print(f"lesionkit --help: {min(run(*COMMAND, '--help').seconds for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(
            [
                {"command": command, "input": cohort, **compare(command, paths, folder)}
                for cohort, paths in cohorts(folder).items()
                for command in ("segment", "features")
                if command == "segment" or paths[0].suffix == ".png"  # graycomatrix is 2-D only
            ]
        )


if __name__ == "__main__":
    main()
