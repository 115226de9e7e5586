"""`lesionkit train`: read the cases, hold out patients, fit, and write the model and its scores."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lesionkit import learn
from lesionkit._version import __version__
from lesionkit.cli.console import print_table, printable
from lesionkit.cli.options import MODEL_FILE, ModelName
from lesionkit.cohort.cases import Case, Choices
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.runner import refuse_overwriting
from lesionkit.cohort.store import EARLIER_MODELS, ResultStore
from lesionkit.cohort.table import describe, kept_remark, write_csv
from lesionkit.core.extras import require
from lesionkit.core.types import Array
from lesionkit.io.files import save_figure
from lesionkit.learn import storage

if TYPE_CHECKING:
    from lesionkit.cohort.samples import CaseSample
    from lesionkit.learn.evaluation import Evaluation

_MODELS = {"texture": "TextureClassifier", "resnet": "ResNetClassifier", "cnn": "CNNClassifier"}
_BASELINES = {
    "knn": ("sklearn.neighbors", "KNeighborsClassifier", {"n_neighbors": 1}),
    "forest": ("sklearn.ensemble", "RandomForestClassifier", {}),
    "tree": ("sklearn.tree", "DecisionTreeClassifier", {}),
}
_CHECKPOINT = "train.checkpoint"
_MOST_EXPLAINED = 500
_MOST_MISSING_SHOWN = 20
#: All that a run may write beside the model.
_RESULTS = (
    "train.json", "train-split.csv", "train-features.csv", "train-confusion.png",
    "train-history.png", "train-gradcam.png",
)  # fmt: skip


def build_model(kind: ModelName, options: dict[str, Any]) -> Any:
    model = getattr(learn, _MODELS[kind])()
    if foreign := sorted(options.keys() - model.get_params().keys()):
        flag = foreign[0].replace("_", "-")
        raise ValueError(f"--{flag} does not apply to --model {kind}; leave it out")
    if "classifier" in options:
        options = options | {"classifier": baseline(options["classifier"])}
    return model.set_params(**options)


def baseline(name: str) -> Any:
    """None stands for the SVM."""
    if name == "svm":
        return None
    module, kind, options = _BASELINES[name]
    return getattr(require(module, "learn"), kind)(**options)


def run_training(
    model: Any,
    inputs: list[Path],
    folder: Path,
    choices: Choices,
    masks: bool,
    test_fraction: float,
) -> None:
    from lesionkit.cohort.samples import CaseSample  # it needs the learn extra, as the model does

    cases = _labelled_cases(inputs, folder, choices, masks)
    labels, patients = np.array([case.label for case in cases]), _patients(cases)
    samples = [CaseSample.of(case) for case in cases]
    train, test = np.arange(len(cases)), np.arange(0)
    if test_fraction:
        train, test = learn.split_by_patient(
            labels, patients, test_fraction=test_fraction, random_state=model.random_state
        )
    test_samples = [samples[i] for i in test]
    held_out = (test_samples, labels[test]) if test_samples else None

    with ResultStore.opened(folder, "train") as store:
        print(f"Training on {len(train)} images; {len(test)} are held out.", file=sys.stderr)
        checkpoint, staging = folder / _CHECKPOINT, store.staging
        extra = {"validation": held_out, "checkpoint": checkpoint} if model.is_network else {}
        model.fit([samples[i] for i in train], labels[train], groups=patients[train], **extra)
        model.save(staging / MODEL_FILE)
        try:
            _write_split(staging, samples, set(test.tolist()))
            _write_explanation(staging, model, test_samples or samples)
            scores = _report_scores(staging, learn.evaluate(model, *held_out)) if held_out else None
            _write_record(staging, model, bool(cases[0].patient), scores)
        finally:  # a model that took hours is worth having without its scores
            message = f"Wrote {_publish(store)}."
        if model.is_network:
            checkpoint.unlink()
    if model.uses_masks_:
        message += " It needs masks to predict; --no-masks trains one that does not."
    print(printable(message))


def _publish(store: ResultStore) -> Path:
    """The earlier model moves into a subfolder, with its scores. Returns the new one's path."""
    if store.is_new and (store.folder / "train.json").is_file():
        store.presume((MODEL_FILE, *_RESULTS))
    if earlier := store.set_aside(EARLIER_MODELS):
        print(printable(f"The earlier model is now in {earlier}."))
    paths = store.publish(sorted(path.name for path in store.staging.iterdir()))
    for name, new in store.kept.items():
        print(printable(kept_remark(name, new)))
    return paths[MODEL_FILE]


def _write_record(folder: Path, model: Any, has_patients: bool, scores: Any) -> None:
    record = {
        "format": 1,
        "version": __version__,
        "model": repr(model),
        "uses_masks": model.uses_masks_,
        "split_by": "patient" if has_patients else "image",
        "test": scores,
    }
    (folder / "train.json").write_text(storage.to_json(record))


def _labelled_cases(inputs: list[Path], folder: Path, choices: Choices, masks: bool) -> list[Case]:
    own = {(folder / name).resolve() for name in _RESULTS}
    refuse_overwriting(inputs, own)
    found = collect(inputs, folder, choices)
    cases = [case for case in found if Path(case.image).resolve() not in own]
    if problems := [f"{case.title}: {case.problem}" for case in cases if case.problem]:
        shown = printable("\n".join(problems[:_MOST_MISSING_SHOWN]))
        raise ValueError(f"{len(problems)} files cannot be used:\n{shown}")
    if not masks:
        cases = [replace(case, mask=None, mask_name=None) for case in cases]
    paths = (path for case in cases for path in (case.image, case.mask) if path is not None)
    if missing := [path for path in paths if not Path(path).exists()]:
        shown = printable("\n".join(missing[:_MOST_MISSING_SHOWN]))
        raise FileNotFoundError(f"{len(missing)} files do not exist:\n{shown}")
    if unlabelled := [case for case in cases if not case.label]:
        raise ValueError(
            f"{len(unlabelled)} images have no label, the first being "
            f"{printable(unlabelled[0].title)}; give a manifest with a label column, or a folder "
            "with one subfolder per class"
        )
    return cases


def _patients(cases: list[Case]) -> Array:
    unnamed = [case for case in cases if not case.patient]
    if not unnamed:
        return np.array([case.patient for case in cases])
    if len(unnamed) < len(cases):
        raise ValueError(
            f"{len(unnamed)} images have no patient, the first being "
            f"{printable(unnamed[0].title)}; name the patient of every image or of none"
        )
    print(
        "warning: no patients were given, so images are split one by one. If a patient has "
        "several, the scores will be too high: use a manifest with a patient column.",
        file=sys.stderr,
    )
    return np.arange(len(cases))


def _write_split(folder: Path, samples: list["CaseSample"], tested: set[int]) -> None:
    described = zip(describe([sample.case for sample in samples]), samples, strict=True)
    rows = [
        about | sample.mask_columns() | {"part": "test" if position in tested else "train"}
        for position, (about, sample) in enumerate(described)
    ]
    write_csv(folder / "train-split.csv", rows)


def _write_explanation(folder: Path, model: Any, samples: list["CaseSample"]) -> None:
    if model.is_network:
        save_figure(model.plot_history(), folder / "train-history.png")
        save_figure(model.grad_cam(samples[0]).plot(), folder / "train-gradcam.png")
    else:
        effects = model.explain(samples[:: math.ceil(len(samples) / _MOST_EXPLAINED)])
        rows = [{"feature": name, "effect": effect} for name, effect in effects.items()]
        write_csv(folder / "train-features.csv", rows)


def _report_scores(folder: Path, scores: "Evaluation") -> dict[str, Any]:
    save_figure(scores.plot(), folder / "train-confusion.png")
    print_table([scores.scores()])
    print()
    # Classes are numbered in the heading, where Rich would read a name as markup.
    rows = []
    for number, (name, counts) in enumerate(zip(scores.classes, scores.confusion, strict=True), 1):
        predicted = {f"as {other}": count for other, count in enumerate(counts.tolist(), 1)}
        rows.append({"true class": f"{number} {name}", **predicted})
    print_table(rows)
    return {**scores.scores(), "classes": scores.classes, "confusion": scores.confusion}
