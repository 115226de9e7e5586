"""The "t1ce" figures: every slice is searched with a model that never saw its patient."""

import collections

import numpy as np
from common import DATA, click_on, rate, read_case, scored, show, show_scores, true_box

import lesionkit as lk
from lesionkit.cli.finder_training import TRAINING_STEPS
from lesionkit.cohort.collecting import collect
from lesionkit.io.manifest import read_manifest

INDEX = DATA / "figshare/index.csv"
#: The fold that validated the design. The others informed no choice.
DESIGN_FOLD = "5"
SPACING_MM = 0.98
LOOSE_MARGIN = 0.15


def fold_models(folder):
    """The cases, each with its fold and that fold's model, which is trained if it is absent."""
    cases, folds = collect([INDEX]), [row["fold"] for row in read_manifest(INDEX)]
    paths = {fold: folder / f"without-fold-{fold}.npz" for fold in sorted(set(folds))}
    for fold, path in paths.items():
        if not path.exists():
            from lesionkit.cohort.examples import read_examples
            from lesionkit.learn.networks.finder.fitting import Run
            from lesionkit.learn.networks.finder.t1ce import train

            print(f"Training {path}", flush=True)
            folder.mkdir(parents=True, exist_ok=True)
            held_out = {c.patient for c, f in zip(cases, folds, strict=True) if f == fold}
            examples = read_examples(case for case in cases if case.patient not in held_out)
            model, _ = train(examples, TRAINING_STEPS, Run())
            model.save(path)
    return [(case, fold, paths[fold]) for case, fold in zip(cases, folds, strict=True)]


def inscribed_ellipse(box, shape):
    top, left, bottom, right = box
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    down = (2 * rows + 1 - top - bottom) / (bottom - top)
    return np.hypot(down, (2 * columns + 1 - left - right) / (right - left)) <= 1


def masks_by_method(image, truth, model):
    def found(**hint):
        return lk.find_tumor(image, "t1ce", model=model, **hint).mask

    tight, loose = true_box(truth), true_box(truth, LOOSE_MARGIN)
    return {
        "find_tumor": found(),
        "click": found(point=click_on(truth)),
        "true box": found(box=tight),
        "ellipse in true box": inscribed_ellipse(tight, truth.shape),
        "loose box": found(box=loose),
        "ellipse in loose box": inscribed_ellipse(loose, truth.shape),
        **{method: lk.segment(image, method).mask for method in ("kmeans", "kifcm", "otsu-fcm")},
    }


def measure(folder):
    rows, folds, empty = collections.defaultdict(list), collections.defaultdict(list), []
    models = fold_models(folder)
    for case, fold, model in models:
        image, truth = (lk.Image(each.array, SPACING_MM) for each in read_case(case))
        masks = masks_by_method(image, truth.array, model)
        for method, mask in masks.items():
            rows[method].append(scored(case, mask, truth))
        empty.append(not masks["find_tumor"].any())
        folds[f"fold {fold}"].append(rows["find_tumor"][-1])
        if fold != DESIGN_FOLD:
            folds[f"all but fold {DESIGN_FOLD}"].append(rows["find_tumor"][-1])
    show_scores("Figshare, 5 folds by patient", rows)
    show_scores("find_tumor by fold", dict(sorted(folds.items())))
    show("find_tumor", [rate("empty mask", empty)])
    show_scores("The slices that are also here as published", originals(models), labels=False)
    on_another_scanner()


def originals(models):
    rows = collections.defaultdict(list)
    for case, _, model in models:
        path = DATA / f"figshare/original/{case.stem}.mat"
        if path.exists():
            for name, (image, truth) in {
                "256 x 256 uint8": read_case(case),
                "512 x 512 int16": (lk.read(path), lk.read_mask(path)),
            }.items():
                mask = lk.find_tumor(image, "t1ce", model=model).mask
                rows[name].append(scored(case, mask, truth))
    return rows


def on_another_scanner():
    """Figshare has no healthy slices, so these come from BraTS, without the skull."""
    from brats import LEAST_BRAIN_PIXELS

    for path in sorted(DATA.glob("brats/*/*_t1ce.nii.gz")):
        volume = lk.read(path)
        labels = lk.read_mask(str(path).replace("_t1ce.", "_seg.")).array
        alarms = [
            lk.find_tumor(image, "t1ce").mask.any()
            for image, truth in zip(volume.array, labels, strict=True)
            if np.count_nonzero(image) >= LEAST_BRAIN_PIXELS and not truth.any()
        ]
        dice = lk.dice(lk.find_tumor(volume, "t1ce").mask, np.isin(labels, (1, 4)))
        row = rate("tumour-free slices with a finding", alarms) | {"tumour core Dice": dice}
        show(f"The shipped model on {path.name}", [row])
