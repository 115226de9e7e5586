"""System A: K-means segmentation and ResNet50, on Figshare and on BraTS slices."""

import collections

import numpy as np
from reproduction import Report, brats_slices, cohort, parser, pick

import lesionkit as lk
from lesionkit import plotting
from lesionkit.learn import ResNetClassifier, evaluate, split_by_patient
from lesionkit.plotting.figures import new_figure


def report_elbow(report, images):
    smooth = (lk.bilateral_filter(lk.box_filter(image, 7), 75, 75, radius=4) for image in images)
    elbows = [lk.elbow(image) for image in smooth]
    counts = collections.Counter(int(elbow.k) for elbow in elbows)
    report.table("elbow", [{"k": k, "slices": count} for k, count in sorted(counts.items())])
    figure, ax = new_figure()
    elbows[0].plot(ax)
    report.figure("elbow", figure)


def report_overlap(report, figshare):
    images, truths, labels = figshare["image"], figshare["mask"], figshare["label"]
    masks = [lk.segment(image, "kmeans").mask for image in images]
    pairs = list(zip(masks, truths, strict=True))
    iou, dice = np.array([(lk.iou(*pair), lk.dice(*pair)) for pair in pairs]).T
    groups = {name: np.flatnonzero(labels == name) for name in np.unique(labels).tolist()}
    rows = [
        {"type": name, "slices": len(at), "iou": iou[at].mean(), "dice": dice[at].mean()}
        for name, at in (groups | {"all": np.arange(len(labels))}).items()
    ]
    report.table("overlap", rows)

    def examples(name, at):
        ranked = at[iou[at].argsort()]
        chosen = {"best": ranked[-1], "median": ranked[len(at) // 2], "worst": ranked[0]}
        return {
            f"{name}, {rank}: {iou[i]:.2f}": plotting.overlay(images[i], masks[i], truths[i])
            for rank, i in chosen.items()
        }

    report.gallery("overlap", [examples(*group) for group in groups.items()])


def classify(report, name, model, images, labels, patients):
    train, test = split_by_patient(labels, patients, test_fraction=0.3)
    held_out = pick(images, test), labels[test]
    model.fit(pick(images, train), labels[train], validation=held_out)
    scores = evaluate(model, *held_out)
    report.figure(f"{name}-history", model.plot_history())
    report.figure(f"{name}-confusion", scores.plot())
    report.figure(f"{name}-gradcam", model.grad_cam(images[test[len(test) // 2]]).plot())
    return {"task": name, "trained on": len(train), **scores.scores()}


def main():
    options = parser(__doc__, "paper-a")
    options.add_argument("--epochs", type=int, default=50)
    options.add_argument("--frozen", action="store_true", help="train only the head")
    options.add_argument("--every", type=int, default=1, help="classify each n-th Figshare slice")
    args = options.parse_args()
    report, figshare = Report(args.output), cohort("figshare")
    report_elbow(report, figshare["image"])
    report_overlap(report, figshare)

    def model(clustering):
        return ResNetClassifier(
            frozen=args.frozen,
            clustering=clustering,
            augment="shear-zoom",
            epochs=args.epochs,
            learning_rate=1e-3,
            class_weight=None,
            size=224,
            average_mirror=False,
            average_zoom=False,
        )

    types = [figshare[column][:: args.every] for column in ("image", "label", "patient")]
    rows = [
        classify(report, "figshare-kmeans", model("kmeans"), *types),
        classify(report, "figshare-plain", model(None), *types),
        classify(report, "brats-kmeans", model("kmeans"), *brats_slices(cohort("brats"))),
    ]
    report.table("classification", rows)


if __name__ == "__main__":
    main()
