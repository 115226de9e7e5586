"""What reaches a classifier that takes the SVM's place, however it is wrapped."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lesionkit.learn import TextureClassifier, evaluate
from lesionkit.learn.texture.table_model import TableRecipe
from support.classes import textures

WRAPPERS = {
    "pipeline": lambda inner: make_pipeline(StandardScaler(), inner),
    "search": lambda inner: GridSearchCV(inner, {}, cv=2),
    "both": lambda inner: GridSearchCV(make_pipeline(StandardScaler(), inner), {}, cv=2),
}
wrapped = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
NOISE, RARE = np.random.default_rng(0).normal(size=(100, 2)), np.int64(np.arange(100) < 10)


def probabilities(classifier, class_weight="balanced", seed=0):
    project, fitted = TableRecipe(classifier, None, class_weight, seed).fit(NOISE, RARE, range(100))
    return fitted.predict_proba(project(NOISE))[:, 1]


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize(
    "classifier",
    [
        SVC(decision_function_shape="ovo"),
        make_pipeline(SVC(decision_function_shape="ovo")),
        GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
    ],
)
def test_scores_of_pairs_are_not_taken_for_classes(classifier, classes):
    targets = np.arange(40) % classes
    table = np.eye(classes)[targets] + 0.01 * NOISE[:40, :1]
    project, fitted = TableRecipe(classifier, None, "balanced", 0).fit(table, targets, range(40))
    np.testing.assert_array_equal(fitted.predict_proba(project(table)).argmax(1), targets)


def test_one_against_one_on_images():
    model = TextureClassifier("glcm", SVC(decision_function_shape="ovo")).fit(*textures(24))
    assert evaluate(model, *textures(24, seed=1)).accuracy == 1


@wrapped
def test_the_seed_reaches_it(wrap):
    first, again, other = (
        probabilities(wrap(RandomForestClassifier(3)), seed=s) for s in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()


@wrapped
def test_the_class_weights_reach_it_once(wrap):
    assert probabilities(wrap(LogisticRegression()), None).mean() == pytest.approx(0.1, abs=0.01)
    weighted = probabilities(wrap(LogisticRegression()))
    assert weighted.mean() == pytest.approx(0.5, abs=0.06)
    own = probabilities(wrap(LogisticRegression(class_weight="balanced")))
    np.testing.assert_allclose(own, weighted, atol=1e-3)


def test_parts_that_take_no_weights_get_none():
    rivals = {"logisticregression": [LogisticRegression(), KNeighborsClassifier()]}
    search = GridSearchCV(make_pipeline(LogisticRegression()), rivals, error_score="raise")
    vote = make_pipeline(VotingClassifier([("near", KNeighborsClassifier())], voting="soft"))
    assert probabilities(search).mean() < 0.2 and probabilities(vote).mean() < 0.2


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
def test_a_search_splits_by_patient(cv):
    patients = np.tile(np.arange(40), 5)
    table = np.random.default_rng(0).normal(size=(40, 8))[patients]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=cv)
    _, fitted = TableRecipe(search, None, None, 0).fit(table, patients % 2, patients)
    assert fitted.estimator.best_score_ < 0.75 and fitted.estimator.cv is cv
