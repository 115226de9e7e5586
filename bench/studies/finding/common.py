"""What the parts of the finder's benchmark share."""

import os
from pathlib import Path

import numpy as np

import lesionkit as lk
from lesionkit.cli.console import print_table
from lesionkit.cohort.scoring import all_scores, summarize_scores

DATA = Path(os.environ.get("LESIONKIT_DATA", Path(__file__).parents[4] / "shared" / "data"))


def read_case(case):
    return lk.read(case.image), lk.read_mask(case.mask)


def scored(case, mask, truth):
    about = {"name": case.stem, "label": case.label, "patient": case.patient}
    return about | all_scores(mask, truth)


def show(title, rows):
    print(f"\n{title}")
    print_table(rows)


def show_scores(title, rows_by_method, labels=True):
    table = []
    for method, rows in rows_by_method.items():
        overall, *by_label = summarize_scores(rows)
        summaries = [overall, *by_label] if labels else [overall]
        table += [{"method": method, **summary} for summary in summaries]
    show(title, table)


def rate(name, outcomes):
    return {"": name, "yes": int(np.sum(outcomes)), "of": len(outcomes), "share": np.mean(outcomes)}


def true_box(mask, margin=0.0):
    """The box of a mask, with `margin` times its size added on each side."""
    start, stop = lk.regions(mask != 0)["box"][0].reshape(2, -1)
    slack = np.rint(margin * (stop - start))
    return (*(start - slack), *(stop + slack))


def click_on(mask):
    """The pixel of a mask that is nearest to its centroid."""
    pixels = np.argwhere(mask)
    return pixels[np.square(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
