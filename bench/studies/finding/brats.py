"""The "flair" figures."""

import collections

import numpy as np
from common import DATA, click_on, rate, read_case, scored, show, show_scores, true_box

import lesionkit as lk
from lesionkit.cohort.collecting import collect

#: A slice with less brain than this is not counted.
LEAST_BRAIN_PIXELS = 1000


def halves():
    """Patients alternate between the halves, in the order of their names."""
    cases = sorted(collect([DATA / "brats/index.csv"]), key=lambda case: case.patient)
    return {"tuning": cases[::2], "test": cases[1::2]}


def fixed_threshold(image):
    """The simplest rival: the largest thick part above 1.35 times the brain's median."""
    median = np.median(image.array[image.array > 0])
    parts = lk.label(lk.opening(lk.gaussian_filter(image, 1) > 1.35 * median, 2))
    return parts == 1 + np.bincount(parts.ravel(), minlength=2)[1:].argmax()


def case_details(case, image, truth, mask):
    shared, median = np.count_nonzero(mask & truth), np.median(image[(image > 0) & ~truth])
    return {
        "case": case.patient,
        "dice": lk.dice(mask, truth),
        "precision": shared / max(np.count_nonzero(mask), 1),
        "recall": shared / np.count_nonzero(truth),
        "tumour / brain": np.median(image[truth]) / median,
    }


def measure(half):
    details = []
    rows, findings = collections.defaultdict(list), collections.defaultdict(list)
    for case in halves()[half]:
        image, truth = read_case(case)
        masks = {
            "find_tumor": lk.find_tumor(image, "flair").mask,
            "fixed threshold": fixed_threshold(image),
            "click": lk.find_tumor(image, "flair", point=click_on(truth.array)).mask,
            "true box": lk.find_tumor(image, "flair", box=true_box(truth.array)).mask,
            **{
                method: lk.segment(image, method).mask for method in ("kmeans", "kifcm", "otsu-fcm")
            },
        }
        details.append(case_details(case, image.array, truth.array > 0, masks["find_tumor"]))
        for method, mask in masks.items():
            rows[method].append(scored(case, mask, truth))
        for pixels, labels, mask in zip(image.array, truth.array, masks["find_tumor"], strict=True):
            if np.count_nonzero(pixels) >= LEAST_BRAIN_PIXELS:
                kind = "with tumour" if labels.any() else "tumour-free"
                alone = lk.find_tumor(pixels, "flair", spacing=image.spacing[1:]).mask
                findings[f"{kind}, searched alone"].append(alone.any())
                findings[f"{kind}, searched in the volume"].append(mask.any())
    show_scores(f"BraTS whole tumour, {half} half", rows, labels=False)
    show("find_tumor by case", sorted(details, key=lambda row: row["dice"]))
    show("Slices with a finding", [rate(*item) for item in sorted(findings.items())])
