"""Scores by patient: with the ids hidden, and of two radiomics tasks through the commands."""

import functools
import itertools
import json
import subprocess
import sys
import time
import tracemalloc

import numpy as np
from reproduction import DATA, Report, cohort, parser, pick

from lesionkit import learn
from lesionkit.learn.cross_validation import cross_validate_table

#: The grouping was designed on the patients of these folds of Figshare.
_DESIGN_FOLDS = ("2", "3")
_SEEDS = (0, 1, 2)
_MANY = 20_000


def hidden_ids(report, is_all=False):
    """Each seed shuffles the slices and deals other folds. The grouping sees no name."""
    figshare, rows = cohort("figshare"), []
    kept = np.flatnonzero(is_all | ~np.isin(figshare["fold"], _DESIGN_FOLDS))
    images, masks = (pick(figshare[column], kept) for column in ("image", "mask"))
    labels, patients = figshare["label"][kept], figshare["patient"][kept]
    regions = {"no mask": images, "true mask": list(zip(images, masks, strict=True))}
    for region, samples in regions.items():
        table = learn.RegionalFeatures().fit_transform(samples)
        for way in ("patient", "likeness", "image"):
            accuracies = []
            for seed in _SEEDS[: 1 if way == "image" else None]:
                order = np.random.default_rng(seed).permutation(len(kept))
                groups = patients[order] if way == "patient" else order
                if way == "likeness":
                    groups = learn.group_by_likeness(pick(images, order), labels[order])
                model = learn.TextureClassifier(random_state=seed)
                found = cross_validate_table(model, table[order], labels[order], groups)
                accuracies.append(found.evaluation.accuracy)
            about = {"region": region, "by": way, "groups": len(set(groups)), "slices": len(kept)}
            spread = {"least": min(accuracies), "most": max(accuracies)}
            rows.append(about | {"accuracy": np.mean(accuracies)} | spread)
    report.table("hidden-ids-all" if is_all else "hidden-ids", rows)


def unrelated(report):
    """These have one or two images of a patient, so nearly all should stay apart."""
    sets = {
        "CBIS-DDSM": DATA.glob("cbis/images/*"),
        "mini-MIAS": DATA.glob("mias/images/*"),
        "BraTS": DATA.glob("brats/**/*flair.nii.gz"),
        "TCGA-LGG": DATA.glob("lgg/tumours/*flair.nii.gz"),
    }
    rows = []
    for name, paths in sets.items():
        files = sorted(paths)
        sizes = np.bincount(learn.group_by_likeness(files, [name] * len(files)))
        rows.append({"set": name, "images": len(files), "groups": len(sizes), "most": max(sizes)})
    report.table("unrelated", rows)


def many(report):
    """Figshare's slices, turned, mirrored and shifted until there are enough."""
    figshare = cohort("figshare")
    slices = figshare["image"]
    turned = [np.rot90(each, turns) for turns in range(4) for each in slices]
    images = [*turned, *map(np.fliplr, turned), *(each[12:, 12:] for each in slices)][:_MANY]
    labels = list(itertools.islice(itertools.cycle(figshare["label"]), _MANY))
    tracemalloc.start()
    start = time.process_time()
    groups = learn.group_by_likeness(images, labels)
    cost = {"CPU seconds": time.process_time() - start}
    cost["peak MB"] = tracemalloc.get_traced_memory()[1] / 1e6
    report.table("many", [{"images": len(images), "groups": groups.max() + 1, **cost}])


def from_radiomics(report, name, manifest):
    """Every setting is the default."""
    folder = report.folder / name
    lesionkit("radiomics", DATA / manifest, "-o", folder)
    report.table(name, [cross_validated(folder, folder / "radiomics.csv")])


def masses_with_surroundings(report):
    folder, features = report.folder / "masses-regional", ("--features", "regional,radiomics")
    report.table(folder.name, [cross_validated(folder, DATA / "cbis/index.csv", *features)])


def cross_validated(folder, *arguments):
    lesionkit("train", "--cv", *arguments, "-o", folder)
    scores = json.loads((folder / "train.json").read_text())["cv"]
    return {name: value for name, value in scores.items() if not isinstance(value, list)}


def lesionkit(*arguments):
    subprocess.run([sys.executable, "-m", "lesionkit", *map(str, arguments)], check=True)


def main():
    parts = {
        "hidden-ids": hidden_ids,
        "hidden-ids-all": functools.partial(hidden_ids, is_all=True),
        "unrelated": unrelated,
        "many": many,
        "grade": functools.partial(from_radiomics, name="grade", manifest="lgg/tumours.csv"),
        "masses": functools.partial(from_radiomics, name="masses", manifest="cbis/index.csv"),
        "masses-regional": masses_with_surroundings,
    }
    options = parser(__doc__, "by-patient")
    options.add_argument("parts", nargs="+", choices=parts)
    args = options.parse_args()
    report = Report(args.output)
    for name in args.parts:
        parts[name](report)


if __name__ == "__main__":
    main()
