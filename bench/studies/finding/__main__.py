"""Measures the figures of docs/finding.md. Run it as: python bench/studies/finding [PART...]"""

import argparse
import os
from pathlib import Path

# NumPy's matrix products must keep to one thread too, and read this when they load.
for library in ("LESIONKIT", "OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

PARTS = ("t1ce", "flair", "mammogram", "time")


def main():
    import brats
    import figshare
    import mias
    import speed
    from common import DATA

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {PARTS}; by default all")
    parser.add_argument("--half", choices=("tuning", "test"), default="test")
    parser.add_argument(
        "--models",
        type=Path,
        default=Path("build-folds"),
        help="keeps the five t1ce models between runs; empty it after a change to training",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{unknown.pop()} is none of {', '.join(PARTS)}")
    if not DATA.is_dir():
        parser.error(f"{DATA} does not exist; set LESIONKIT_DATA to the folder of scans")
    if "t1ce" in options.parts:
        figshare.measure(options.models)
    if "flair" in options.parts:
        brats.measure(options.half)
    if "mammogram" in options.parts:
        mias.measure(options.half)
    if "time" in options.parts:
        speed.measure()


main()
