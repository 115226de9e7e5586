"""Small cohorts of phantoms on disk."""

import csv
import os
from dataclasses import dataclass

import lesionkit as lk
from lesionkit.cohort.task import Task


def write_cohort(folder, count, shape=(64, 64)):
    """Images, true masks and the manifest, whose path is returned."""
    (folder / "images").mkdir(parents=True)
    (folder / "masks").mkdir()
    lines = ["image,mask,label,patient"]
    for i in range(count):
        head = lk.phantom(shape, seed=i)
        lk.write(folder / f"images/{i}.png", head.image)
        lk.write(folder / f"masks/{i}.png", head.lesion)
        lines.append(f"images/{i}.png,masks/{i}.png,{'ab'[i % 2]},{i // 2:03}")
    (folder / "index.csv").write_text("\n".join(lines))
    return folder / "index.csv"


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@dataclass(frozen=True)
class CrashOnFive(Task):
    command = "crash"

    def run(self, case, outputs):
        if case.stem == "5":
            os._exit(1)
        return [{"pid": os.getpid()}]
