"""System B: KIFCM, then DWT, PCA and an SVM against a CNN and three baselines, on BraTS FLAIR."""

import numpy as np
from reproduction import Report, brats_slices, cohort, cross_validate, parser

import lesionkit as lk
from lesionkit import plotting
from lesionkit.cli.training import baseline
from lesionkit.learn import CNNClassifier, TextureClassifier
from lesionkit.plotting.figures import new_figure


def report_overlap(report, brats):
    volumes, truths = brats["image"], brats["mask"]
    masks = [lk.segment(volume, "kifcm").mask for volume in volumes]
    dice = np.array([lk.dice(*pair) for pair in zip(masks, truths, strict=True)])
    summary = {"volumes": len(dice), "dice": dice.mean(), "least": dice.min(), "most": dice.max()}
    report.table("overlap", [summary])
    chosen = dice.argsort()[[-1, len(dice) // 2, 0]]
    pictures = {
        f"Dice {dice[i]:.2f}": plotting.overlay(volumes[i], masks[i], truths[i]) for i in chosen
    }
    report.gallery("overlap", [pictures])


def turned_and_flipped(sample):
    """A flip, a quarter turn and both: the SVM's share of the CNN's augmentation."""
    changes = (np.asarray, np.fliplr, np.rot90, np.transpose)
    return [tuple(change(part) for part in sample) for change in changes]


def report_classifiers(report, images, labels, patients, epochs):
    segmented = [(image, lk.segment(image, "kifcm").mask) for image in images]
    results = {}
    for name in ("svm", "knn", "forest", "tree"):
        model = TextureClassifier(("published", "intensity"), baseline(name))
        results[name] = cross_validate(
            model, segmented, labels, patients, copies=turned_and_flipped
        )
    results["cnn"] = cross_validate(CNNClassifier(epochs=epochs), images, labels, patients)
    report.table("classification", [{"model": n, **r.scores()} for n, r in results.items()])
    print(f"{np.mean(labels == 'tumour'):.1%} of the slices show tumour")
    for name in ("svm", "cnn"):
        report.figure(f"{name}-confusion", results[name].plot())
    figure, ax = new_figure()
    ax.bar(list(results), [result.accuracy for result in results.values()])
    ax.set(ylabel="accuracy", ylim=(0, 1))
    report.figure("accuracy", figure)


def main():
    options = parser(__doc__, "paper-b")
    options.add_argument("--epochs", type=int, default=CNNClassifier().epochs)
    args = options.parse_args()
    report, brats = Report(args.output), cohort("brats")
    report_overlap(report, brats)
    report_classifiers(report, *brats_slices(brats), args.epochs)


if __name__ == "__main__":
    main()
