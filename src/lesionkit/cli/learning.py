"""The `train` and `predict` commands. They import on use, so that --help answers at once."""

from pathlib import Path
from typing import Annotated, Literal

from lesionkit.cli.options import (
    MODEL_FILE,
    Inputs,
    Jobs,
    MaskName,
    ModelName,
    Output,
    Scheduler,
    Spacing,
    Volume,
    choices_of,
)
from lesionkit.cli.parsing import Option
from lesionkit.pipelines import Method

ClassifierName = Literal["svm", "knn", "forest", "tree"]

_DEVICE_HELP = "Networks: auto, cpu, cuda or cuda:N."
_TEST_FRACTION, _FOLDS = 0.2, 5


def train(
    inputs: Inputs,
    output: Output,
    model: Annotated[ModelName, Option("--model", "-m", help="Its kind.")] = "texture",
    masks: Annotated[
        bool, Option(help="Use the images' masks. The model then needs masks to predict.")
    ] = True,
    test_fraction: Annotated[
        float | None,
        Option(min=0, max=0.9, help="The share of patients held out; 0 for none. [default: 0.2]"),
    ] = None,
    cv: Annotated[
        bool, Option("--cv", help="Cross-validate by patient, then train on all of them.")
    ] = False,
    folds: Annotated[int | None, Option(min=2, help="How many; implies --cv. [default: 5]")] = None,
    seed: Annotated[int, Option(min=0, help="For the split and the training.")] = 0,
    features: Annotated[
        str | None,
        Option(help="Texture: any of regional (default), published, glcm, intensity, radiomics."),
    ] = None,
    classifier: Annotated[
        ClassifierName | None, Option(help="Texture: what follows PCA. [default: svm]")
    ] = None,
    epochs: Annotated[int | None, Option(help="Networks. [default: 12; cnn 30]")] = None,
    batch_size: Annotated[int | None, Option(help="Networks. [default: 16]")] = None,
    learning_rate: Annotated[float | None, Option(help="Networks: the peak rate.")] = None,
    size: Annotated[
        int | None, Option(help="Networks: the input's side. [default: 288; cnn 128]")
    ] = None,
    clustering: Annotated[
        Method | None, Option(help="Networks: replace pixels by their class's centre.")
    ] = None,
    device: Annotated[str | None, Option(help=_DEVICE_HELP)] = None,
    workers: Annotated[int | None, Option(help="Networks: loader processes.")] = None,
    backbone: Annotated[
        str | None, Option(help="ResNet: its name in timm. [default: resnet50.a1_in1k]")
    ] = None,
    weights: Annotated[
        Path | None,
        Option(help="ResNet: a local file instead of the hub.", exists=True, dir_okay=False),
    ] = None,
    frozen: Annotated[bool, Option("--frozen", help="ResNet: train only the head.")] = False,
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
) -> None:
    """Train a classifier on a manifest, or on a folder with one subfolder per class.

    Writes model.lkm, and the scores on held-out patients. If a network's training is stopped, the
    same command continues it. With --cv, the input may be a table from `radiomics` or `features`.
    """
    from lesionkit.cli.training import build_model, run_on_table, run_training

    options = {
        "features": None if features is None else [name.strip() for name in features.split(",")],
        "classifier": classifier,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "size": size,
        "clustering": clustering,
        "device": device,
        "workers": workers,
        "backbone": backbone,
        "weights": weights,
        "frozen": True if frozen else None,
        "random_state": seed,
    }
    given = {name: value for name, value in options.items() if value is not None}
    choices = choices_of(volume, spacing, mask_name, masks="measured" if masks else "unused")
    built = build_model(model, given)
    if not cv and folds is None:
        share = _TEST_FRACTION if test_fraction is None else test_fraction
        run_training(built, inputs, output, choices, masks, share)
        return

    from lesionkit.cohort.feature_tables import is_feature_table

    if test_fraction:
        raise ValueError("--cv holds out every patient in turn; leave out --test-fraction")
    if counts := [path for path in inputs if str(path).isdecimal() and not path.exists()]:
        raise ValueError(f"--cv takes no number; write --cv --folds {counts[0]}")
    if not any(map(is_feature_table, inputs)):
        run_training(built, inputs, output, choices, masks, 0, folds or _FOLDS)
        return
    if len(inputs) > 1:
        raise ValueError("a table of features must be the only input; join the rows in one file")
    of_images = {
        f"--model {model}": model != "texture",
        "--features": features is not None,
        "--no-masks": not masks,
        "--volume": volume is not None,
        "--spacing": spacing is not None,
        "--mask-name": mask_name is not None,
    }
    if flags := [flag for flag, is_given in of_images.items() if is_given]:
        raise ValueError(f"{flags[0]} is for images, but {inputs[0]} is a table; leave it out")
    run_on_table(built, inputs[0], output, choices, folds or _FOLDS)


def predict(
    inputs: Inputs,
    output: Output,
    model: Annotated[
        Path,
        Option("--model", "-m", help="A saved model, or the folder of `train`.", exists=True),
    ],
    grad_cam: Annotated[
        bool, Option("--grad-cam", help="Networks: write a picture of the evidence.")
    ] = False,
    device: Annotated[str, Option(help=_DEVICE_HELP)] = "auto",
    volume: Volume = None,
    spacing: Spacing = None,
    mask_name: MaskName = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write each image's most probable class, and every class's probability, to predict.csv.

    Images whose label is one of the model's classes are scored against it. Those of patients that
    the model was trained on are scored apart.
    """
    from lesionkit.cli.running import run_and_report
    from lesionkit.cohort.store import run_file_in
    from lesionkit.core.extras import require

    path = run_file_in(model, "train", MODEL_FILE) if model.is_dir() else model
    prediction = require("lesionkit.cohort.tasks.classifying", "learn")
    task = prediction.PredictTask.for_file(path, device, grad_cam)
    choices = choices_of(volume, spacing, mask_name, masks=task.mask_use)
    run_and_report(task, inputs, output, jobs, scheduler, choices)
