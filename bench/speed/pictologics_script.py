"""What `lesionkit radiomics` does, with Pictologics. radiomics_cohort.py runs it.

It takes a manifest and a table's path. For each line "PART PARTS THREADS" of its input, it writes
the table of that share of the cases, and prints a line.
"""

import csv
import sys
from pathlib import Path

from pictologics import RadiomicsPipeline, set_num_threads

FEATURES = 170
STEPS = [
    {"step": "discretise", "params": {"method": "FBN", "n_bins": 32}},
    {
        "step": "extract_features",
        "params": {
            "families": ["intensity", "morphology", "texture", "histogram", "ivh"],
            "include_spatial_intensity": False,
            "include_local_intensity": False,
        },
    },
]


def write_table(pipeline, manifest, table, share):
    with manifest.open() as file:
        cases = list(csv.DictReader(file))[share]
    rows = []
    for case in cases:
        image, mask = (manifest.parent / case[key] for key in ("image", "mask"))
        features = pipeline.run(image, mask, config_names=["job"])["job"]
        assert features.count() == FEATURES
        rows.append({"patient": case["patient"], **features.to_dict()})
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main():
    manifest, table = map(Path, sys.argv[1:])
    pipeline = RadiomicsPipeline(load_standard=False).add_config("job", STEPS)
    for line in sys.stdin:
        part, parts, threads = map(int, line.split())
        set_num_threads(threads)
        write_table(pipeline, manifest, table, slice(part, None, parts))
        print("done", flush=True)


if __name__ == "__main__":
    main()
