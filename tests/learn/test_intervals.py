import numpy as np
import pytest
from scipy import stats

from lesionkit.learn import Evaluation, intervals


def scored(truth, predicted, patients):
    return Evaluation.of(truth, np.eye(2)[predicted], [0, 1], patients)


@pytest.mark.parametrize(("right", "count"), [(5, 5), (0, 5), (7, 10), (90, 100)])
def test_one_image_for_each_patient_gives_clopper_and_pearson(right, count):
    truth = np.arange(count) % 2
    found = scored(truth, np.where(np.arange(count) < right, truth, 1 - truth), range(count))
    exact = stats.binomtest(right, count).proportion_ci()
    assert found.intervals["accuracy"] == pytest.approx((exact.low, exact.high), abs=0.02)


@pytest.mark.parametrize("errors", [0, 1])
def test_five_patients_are_not_certain_however_many_slices_they_have(errors):
    patients = np.repeat(np.arange(5), 100)
    truth = patients % 2
    found = scored(truth, truth ^ (np.arange(500) < errors), patients)
    assert found.patients == 5
    for name in ("accuracy", "balanced_accuracy", "auc"):
        low, high = found.intervals[name]
        assert low < 0.65 and high > 0.999


def test_copies_of_each_image_narrow_nothing():
    random = np.random.default_rng(0)
    truth, probabilities = np.arange(30) % 3, random.dirichlet([1, 1, 1], 30)
    once = Evaluation.of(truth, probabilities, range(3), range(30))
    at = np.repeat(np.arange(30), 10)
    often = Evaluation.of(truth[at], probabilities[at], range(3), at)
    assert often.scores() == pytest.approx(once.scores() | {"images": 300}, abs=2e-4)


def test_a_large_cohort_gets_the_standard_error_of_its_auc():
    truth = np.arange(600) % 2
    score = np.round(np.random.default_rng(0).normal(truth), 1)  # with ties
    found = Evaluation.of(truth, np.c_[-score, score], [0, 1], range(600))
    wins = (np.sign(score[truth == 1, None] - score[truth == 0]) + 1) / 2
    delong = 1.96 * np.sqrt((wins.mean(0).var() + wins.mean(1).var()) / 300)
    expected = (found.auc - delong, found.auc + delong)
    assert found.intervals["auc"] == pytest.approx(expected, abs=0.007)


@pytest.mark.parametrize("count", [5, 20])
def test_the_intervals_hold_the_truth(count, monkeypatch):
    """Patients differ in size, and their slices are mostly right or wrong together."""
    monkeypatch.setattr(intervals, "_DRAWS", 400)
    random, held = np.random.default_rng(count), []
    truths = dict.fromkeys(("accuracy", "balanced_accuracy"), stats.norm.cdf(1.2))
    truths["auc"] = stats.norm.cdf(1.2 * np.sqrt(2))
    for _ in range(100):
        patients = np.repeat(np.arange(count), random.integers(1, 12, count))
        noise = 0.96 * random.normal(size=count)[patients] + 0.28 * random.normal(
            size=len(patients)
        )
        score = 1.2 * (2 * (patients % 2) - 1) + noise
        found = Evaluation.of(patients % 2, np.c_[-score, score], [0, 1], patients).intervals
        held.append([found[name][0] <= truth <= found[name][1] for name, truth in truths.items()])
    assert np.mean(held, axis=0).min() >= 0.95


def test_one_class_has_no_auc_and_no_groups_give_no_interval():
    row = scored([0, 0], [0, 1], ["a", "b"]).scores()
    assert (row["auc"], row["auc_low"], row["auc_high"]) == (None, None, None)
    assert row["accuracy_low"] < 0.5 < row["accuracy_high"]
    plain = scored([0, 1], [0, 1], None).scores()
    assert list(plain) == ["images", "accuracy", "balanced_accuracy", "auc"]
