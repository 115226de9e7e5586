"""Gets the seed, the class weights and the patients to every part of a scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from lesionkit.learn.splits import Split, patient_folds

#: As in scikit-learn, for `cv=None`.
_USUAL_FOLDS = 5


def configure(estimator: Any, targets: NDArray[Any], groups: Any, seed: int) -> None:
    """Seeds what has no seed, and turns a search's count of folds into folds by patient."""
    changes: dict[str, Any] = {}
    for name, value in estimator.get_params().items():
        option = name.rpartition("__")[2]
        if option == "random_state" and value is None:
            changes[name] = seed
        elif option == "decision_function_shape":  # "ovo" has a column for each pair of classes
            changes[name] = "ovr"
    estimator.set_params(**changes)
    if groups is not None:
        _split_by_patient(estimator, targets, groups, seed)


def restore_folds(estimator: Any, template: Any) -> None:
    """After fitting. Folds of positions would not suit the next fit of a loaded model."""
    options = template.get_params()
    estimator.set_params(**{n: v for n, v in options.items() if n.rpartition("__")[2] == "cv"})


def weight_arguments(estimator: Any, shares: NDArray[Any]) -> dict[str, Any]:
    """For `fit`. Nothing if the classifier at the end takes no weights, or has its own."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": w for name, w in weight_arguments(last, shares).items()}
    options = estimator.get_params()
    grids = options.get("param_grid", options.get("param_distributions"))
    if grids is not None:
        searched = [item for grid in np.atleast_1d(grids) for item in grid.items()]
        rivals = [x for _, tried in searched if isinstance(tried, list | tuple) for x in tried]
        is_own = any(name.endswith("class_weight") for name, _ in searched)
        if is_own or not _all_take_weights(rivals):
            return {}
        return weight_arguments(estimator.estimator, shares)
    is_own = any(value for name, value in options.items() if name.endswith("class_weight"))
    members = [member for _, member in options.get("estimators", ())]
    takes_them = _all_take_weights([estimator, *members]) and not is_own
    return {"sample_weight": shares} if takes_them else {}


def _all_take_weights(parts: list[Any]) -> bool:
    """Of those that are classifiers."""
    classifiers = (part for part in parts if hasattr(part, "predict"))
    return all(has_fit_parameter(part, "sample_weight") for part in classifiers)


def _split_by_patient(estimator: Any, targets: NDArray[Any], groups: Any, seed: int) -> None:
    """Only the outermost part that splits sees all the rows, which the folds count."""
    if isinstance(estimator, Pipeline):
        _split_by_patient(estimator.steps[-1][1], targets, groups, seed)
        return
    options = estimator.get_params(deep=False)
    if "cv" not in options or hasattr(estimator, "min_resources"):  # halving takes no fixed folds
        return
    given, folds = options["cv"], list[Split]()
    if given is None or isinstance(given, int):
        folds = patient_folds(targets, groups, given or _USUAL_FOLDS, seed)
    elif "Group" in type(given).__name__:
        folds = list(given.split(targets, targets, groups))
    if folds:
        estimator.set_params(cv=folds)
