"""`lesionkit train`: read the cases, hold out patients, fit, and write the model and its scores."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lesionkit import learn
from lesionkit.cli.console import printable
from lesionkit.cli.options import MODEL_FILE, ModelName
from lesionkit.cli.training_scores import fold_columns, report_folds, report_scores, write_record
from lesionkit.cohort.cases import Case, Choices
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.patients import Patients, find_patients
from lesionkit.cohort.rows import Row
from lesionkit.cohort.runner import refuse_overwriting
from lesionkit.cohort.samples import CaseSample
from lesionkit.cohort.store import EARLIER_MODELS, ResultStore
from lesionkit.cohort.table import describe, kept_remark, write_csv
from lesionkit.core.extras import require
from lesionkit.io.files import save_figure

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
    folds: int | None = None,
) -> None:
    """With `folds` it cross-validates first."""
    cases = _labelled_cases(inputs, folder, choices, masks)
    labels, patients = np.array([case.label for case in cases]), _patients(cases)
    choices.tell(patients.account())
    # Names are split in their sorted order, so the order of a manifest's rows does not matter.
    names = [case.patient for case in cases]
    groups = np.array(names) if all(names) else patients.numbers
    samples = [CaseSample.of(case) for case in cases]
    train, test = np.arange(len(cases)), np.arange(0)
    if test_fraction:
        train, test = learn.split_by_patient(
            labels, groups, test_fraction=test_fraction, random_state=model.random_state
        )
    test_samples = [samples[i] for i in test]
    held_out = (test_samples, labels[test]) if test_samples else None
    parts: list[Row] = [{"group": number + 1, "part": "train"} for number in patients.numbers]
    for position in test:
        parts[position]["part"] = "test"

    with ResultStore.opened(folder, "train") as store:
        checkpoint, staging, scores = folder / _CHECKPOINT, store.staging, {}
        extra: Row = {"checkpoint": checkpoint} if model.is_network else {}
        if folds:
            choices.tell(f"Cross-validating on {len(cases)} images.")
            found = learn.cross_validate(model, samples, labels, None, groups, folds=folds, **extra)
            scores["cv"] = report_folds(staging, found, patients, folds)
            parts = [part | own for part, own in zip(parts, fold_columns(found), strict=True)]
        choices.tell(f"Training on {len(train)} images; {len(test)} are held out.")
        extra |= {"validation": held_out} if model.is_network else {}
        model.fit([samples[i] for i in train], labels[train], groups=groups[train], **extra)
        model.save(staging / MODEL_FILE)
        try:
            _write_split(staging, samples, parts)
            _write_explanation(staging, model, test_samples or samples)
            if held_out:
                tested = learn.evaluate(model, *held_out, groups=groups[test])
                scores["test"] = report_scores(staging, tested, patients)
            write_record(staging, model, patients, uses_masks=model.uses_masks_, **scores)
        finally:  # a model that took hours is worth having without its scores
            message = f"Wrote {_publish(store)[MODEL_FILE]}."
        if model.is_network:
            for ending in ("", *(f"-{number + 1}" for number in range(folds or 0))):
                Path(f"{checkpoint}{ending}").unlink(missing_ok=True)
    if model.uses_masks_:
        message += " It needs masks to predict; --no-masks trains one that does not."
    print(printable(message))


def run_on_table(model: Any, path: Path, folder: Path, choices: Choices, folds: int) -> None:
    """It saves no model, since a table does not say how to measure a new image."""
    from lesionkit.cohort.feature_tables import read_feature_table
    from lesionkit.learn.cross_validation import cross_validate_table

    refuse_overwriting([path], [folder / name for name in _RESULTS])
    table = read_feature_table(path, choices.tell)
    patients = table.patients
    choices.tell(patients.account())
    names = [row["patient"] for row in table.about]
    groups = names if all(names) else patients.numbers
    with ResultStore.opened(folder, "train") as store:
        choices.tell(f"Cross-validating on {len(names)} rows of {len(table.names)} features.")
        found = cross_validate_table(model, table.values, table.labels, groups, folds)
        scores = report_folds(store.staging, found, patients, folds)
        columns = zip(table.about, patients.numbers, fold_columns(found), strict=True)
        rows = [about | {"group": number + 1} | own for about, number, own in columns]
        write_csv(store.staging / "train-split.csv", rows)
        write_record(store.staging, model, patients, cv=scores, features=table.names)
        record = _publish(store)["train.json"]
    print(printable(f"Wrote {record}. For a model that predicts, train on the images."))


def _publish(store: ResultStore) -> dict[str, Path]:
    """The earlier model moves into a subfolder, with its scores. Tells where each file went."""
    if store.is_new and (store.folder / "train.json").is_file():
        store.presume((MODEL_FILE, *_RESULTS))
    if earlier := store.set_aside(EARLIER_MODELS):
        print(printable(f"The earlier model is now in {earlier}."))
    paths = store.publish(sorted(path.name for path in store.staging.iterdir()))
    for name, new in store.kept.items():
        print(printable(kept_remark(name, new)))
    return paths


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


def _patients(cases: list[Case]) -> Patients:
    patients, unnamed = find_patients(cases), [case for case in cases if not case.patient]
    if len(unnamed) < len(cases) and not patients.are_stated:
        raise ValueError(
            f"{len(unnamed)} images have no patient, the first being "
            f"{printable(unnamed[0].title)}; name the patient of every image or of none"
        )
    return patients


def _write_split(folder: Path, samples: list[CaseSample], parts: list[Row]) -> None:
    described = zip(describe([sample.case for sample in samples]), samples, parts, strict=True)
    rows = [about | sample.mask_columns() | part for about, sample, part in described]
    write_csv(folder / "train-split.csv", rows)


def _write_explanation(folder: Path, model: Any, samples: list[CaseSample]) -> None:
    if model.is_network:
        save_figure(model.plot_history(), folder / "train-history.png")
        save_figure(model.grad_cam(samples[0]).plot(), folder / "train-gradcam.png")
    else:
        effects = model.explain(samples[:: math.ceil(len(samples) / _MOST_EXPLAINED)])
        rows = [{"feature": name, "effect": effect} for name, effect in effects.items()]
        write_csv(folder / "train-features.csv", rows)
