"""The accuracy and the speed of the classifiers on Figshare's three tumour types."""

import itertools
import statistics
import time
import timeit

import numpy as np
from reproduction import Report, cohort, held_out_probabilities, parser, pick

from lesionkit import learn

_REPEATS = 3
_TIMED_IMAGES = 320


def inputs(figshare):
    pairs = list(zip(figshare["image"], figshare["mask"], strict=True))
    return {"no mask": figshare["image"], "true mask": pairs}


def texture(report, figshare):
    labels, fold = figshare["label"], figshare["fold"]
    folds = [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]
    rows = []
    for (region, samples), features in itertools.product(
        inputs(figshare).items(), ("regional", "published")
    ):
        model = learn.TextureClassifier(features)
        probabilities = held_out_probabilities(model, samples, labels, figshare["patient"], folds)
        for part, at in (("all", fold != ""), ("1", fold == "1")):
            scores = learn.Evaluation.of(labels[at], probabilities[at], np.unique(labels)).scores()
            rows.append({"features": features, "region": region, "folds": part, **scores})
    report.table("texture", rows)


def resnet(report, figshare):
    """The checkpoint stays, so a second run only scores."""
    images, labels = figshare["image"], figshare["label"]
    train, test = np.flatnonzero(figshare["fold"] != "1"), np.flatnonzero(figshare["fold"] == "1")
    model = learn.ResNetClassifier().fit(
        pick(images, train), labels[train], checkpoint=report.folder / "resnet.checkpoint"
    )
    scores = learn.evaluate(model, pick(images, test), labels[test])
    report.table("resnet", [scores.scores()])
    report.figure("resnet-history", model.plot_history())
    report.figure("resnet-confusion", scores.plot())
    report.figure("resnet-gradcam", model.grad_cam(images[test[0]]).plot())


def feature_speed(report, figshare):
    rows = []
    for (region, samples), extractor in itertools.product(
        inputs(figshare).items(), (learn.RegionalFeatures(), learn.WaveletFeatures())
    ):
        timer = timeit.Timer(lambda e=extractor, s=samples: e.fit_transform(s))
        seconds = statistics.median(timer.repeat(_REPEATS, 1))
        rows.append(
            {"features": extractor, "region": region, "slices": len(samples), "seconds": seconds}
        )
    report.table("feature-speed", rows)


def loader_speed(report, figshare):
    """The loader alone in one process, then the second epoch of training with its worker."""
    step = len(figshare["label"]) // _TIMED_IMAGES
    images, labels = (figshare[column][::step][:_TIMED_IMAGES] for column in ("image", "label"))
    rows = []
    for kind, clustering in itertools.product(
        (learn.ResNetClassifier, learn.CNNClassifier), (None, "kmeans")
    ):
        model = kind(epochs=2, clustering=clustering)
        prepare = learn.Preprocess(model.size, clustering)
        augment = learn.augmentation(model.augment)
        start = time.perf_counter()
        for image in images:
            augment(prepare(image))
        loading = time.perf_counter() - start
        epoch = model.fit(images, labels).history_[-1]
        rows.append(
            {
                "model": kind.__name__,
                "clustering": clustering,
                "loader images/s": len(images) / loading,
                "training images/s": len(images) / epoch["seconds"],
                "% waiting": 100 * epoch["seconds_waiting"] / epoch["seconds"],
            }
        )
    report.table("loader-speed", rows)


def main():
    parts = {
        f.__name__.replace("_", "-"): f for f in (texture, resnet, feature_speed, loader_speed)
    }
    options = parser(__doc__, "classifiers")
    options.add_argument("parts", nargs="+", choices=parts)
    args = options.parse_args()
    report, figshare = Report(args.output), cohort("figshare")
    for name in args.parts:
        parts[name](report, figshare)


if __name__ == "__main__":
    main()
