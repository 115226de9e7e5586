"""What the accuracy benchmarks share: the data sets, cross-validation, and the report."""

import argparse
import os
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

import lesionkit as lk
from lesionkit.cli.console import print_table
from lesionkit.cohort.table import write_csv
from lesionkit.io.files import save_figure
from lesionkit.io.manifest import read_manifest
from lesionkit.learn import Evaluation
from lesionkit.plotting.figures import new_figure

DATA = Path(os.environ.get("LESIONKIT_DATA", Path(__file__).parents[3] / "shared" / "data"))
_SLICE_STEP = 5
_LEAST_BRAIN_PIXELS = 2000


def parser(description, name):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("-o", "--output", type=Path, default=Path(f"lesionkit-{name}"))
    return options


class Report:
    """Prints tables, and writes them and the figures into a folder."""

    def __init__(self, folder):
        if not DATA.is_dir():
            raise SystemExit(f"{DATA} does not exist; set LESIONKIT_DATA to the real scans")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def table(self, name, rows):
        write_csv(self.folder / f"{name}.csv", rows)
        print(f"\n{name}")
        print_table(rows)

    def figure(self, name, figure):
        save_figure(figure, self.folder / f"{name}.png")

    def gallery(self, name, rows):
        """`rows` holds a dict of pictures by title for each row."""
        figure, axes = new_figure(len(rows[0]), len(rows), side=3)
        panels = (panel for row in rows for panel in row.items())
        for ax, (title, picture) in zip(axes.flat, panels, strict=True):
            ax.imshow(picture, cmap="gray")
            ax.set_title(title)
            ax.set_axis_off()
        self.figure(name, figure)


def cohort(name):
    """The columns of a data set's index, with the images and masks as lists of arrays."""
    rows = read_manifest(DATA / name / "index.csv")
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    return columns | {
        "image": [lk.read(DATA / name / row["image"]).array for row in rows],
        "mask": [lk.read_mask(DATA / name / row["mask"]).array > 0 for row in rows],
    }


def brats_slices(brats):
    """Every fifth axial slice that shows brain, in units of its volume's median brain value."""
    images, labels, patients = [], [], []
    for volume, truth, patient in zip(brats["image"], brats["mask"], brats["patient"], strict=True):
        unit = np.float32(np.median(volume[volume > 0]))
        for image, mask in zip(volume[::_SLICE_STEP], truth[::_SLICE_STEP], strict=True):
            if np.count_nonzero(image) >= _LEAST_BRAIN_PIXELS:
                images.append(image.astype(np.float32) / unit)
                labels.append("tumour" if mask.any() else "no tumour")
                patients.append(patient)
    return images, np.array(labels), np.array(patients)


def pick(samples, positions):
    return [samples[position] for position in positions]


def five_folds(labels, patients):
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    return list(folds.split(labels, labels, patients))


def held_out_probabilities(model, samples, labels, patients, folds, copies=lambda one: [one]):
    """For each sample, from the model that did not see its fold. `copies` augments training."""
    probabilities = np.full((len(labels), len(set(labels))), np.nan)
    for train, test in folds:
        assert not set(patients[train]) & set(patients[test])
        origins, grown = zip(*((i, c) for i in train for c in copies(samples[i])), strict=True)
        fitted = clone(model).fit(grown, pick(labels, origins), groups=pick(patients, origins))
        probabilities[test] = fitted.predict_proba(pick(samples, test))
    return probabilities


def cross_validate(model, samples, labels, patients, **options):
    folds = five_folds(labels, patients)
    probabilities = held_out_probabilities(model, samples, labels, patients, folds, **options)
    return Evaluation.of(labels, probabilities, np.unique(labels))
