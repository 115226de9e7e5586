import numpy as np
import pytest
from sklearn import metrics

from lesionkit.io.files import save_figure
from lesionkit.learn import Evaluation, NoPatientsWarning, split_by_patient
from lesionkit.learn.splits import patient_folds


@pytest.mark.parametrize("seed", range(10))
def test_no_patient_is_on_both_sides(seed):
    patients = np.repeat(["01", "1", "2", "3", "4", "5"], 4)
    labels = np.repeat(list("ababab"), 4)
    train, test = split_by_patient(labels, patients, random_state=seed)
    assert not set(patients[train]) & set(patients[test])
    assert sorted([*train, *test]) == list(range(24))
    assert set(labels[train]) == set(labels[test]) == {"a", "b"}


def test_patients_with_several_labels():
    patients = np.repeat(np.arange(10), 4)
    train, test = split_by_patient([0, 0, 0, 1] * 10, patients, test_fraction=0.3)
    assert len(test) == 12 and not set(patients[train]) & set(patients[test])


def test_split_without_patients_warns():
    with pytest.warns(NoPatientsWarning):
        assert len(split_by_patient([0, 1] * 10)[1]) == 4


def test_splits_that_cannot_be_made():
    with pytest.raises(ValueError, match="2 patients are too few"):
        split_by_patient([0, 0, 1, 1], [1, 1, 2, 2])
    with pytest.raises(ValueError, match="test_fraction"):
        split_by_patient([0, 1], [0, 1], test_fraction=20)


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_equal_those_of_scikit_learn(classes):
    random = np.random.default_rng(0)
    truth, probabilities = random.integers(classes, size=50), random.dirichlet([1] * classes, 50)
    scores = Evaluation.of(truth, probabilities, range(classes))
    predicted, ranked = (
        probabilities.argmax(1),
        probabilities if classes > 2 else probabilities[:, 1],
    )
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert scores.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    assert scores.auc == pytest.approx(metrics.roc_auc_score(truth, ranked, multi_class="ovr"))
    np.testing.assert_array_equal(scores.confusion, metrics.confusion_matrix(truth, predicted))


def test_absent_and_unknown_classes(tmp_path):
    classes = ["a", r"$\nonsense$"]
    scores = Evaluation.of(["a", "a"], [[0.9, 0.1], [0.2, 0.8]], classes)
    assert (scores.balanced_accuracy, scores.auc) == (0.5, None)
    assert scores.confusion.tolist() == [[1, 1], [0, 0]]
    save_figure(scores.plot(), tmp_path / "confusion.png")  # a class name is not a formula
    with pytest.raises(ValueError, match="not 'c'"):
        Evaluation.of(["c"], [[1, 0]], classes)


@pytest.mark.parametrize("seed", range(10))
def test_each_tuning_fold_tests_every_class(seed):
    patients = np.repeat(np.arange(12), 3)
    labels = patients % 3
    folds = patient_folds(labels, patients, 4, seed)
    assert [sorted(labels[test]) for _, test in folds] == [[0, 0, 0, 1, 1, 1, 2, 2, 2]] * 4
