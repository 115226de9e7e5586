import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from lesionkit.learn import TextureClassifier, cross_validate
from lesionkit.learn.cross_validation import cross_validate_table
from support.classes import sliced_scans, textures


def test_each_fold_is_predicted_as_by_a_model_that_never_saw_it():
    images, labels, scans = sliced_scans(8, 3)
    images, model = np.array(images), TextureClassifier("glcm")
    found = cross_validate(model, images, labels, groups=scans, folds=2)
    assert all(len(set(found.folds[scans == scan])) == 1 for scan in range(8))
    for fold in (1, 2):
        train = found.folds != fold
        model.fit(images[train], labels[train], groups=scans[train])
        expected = model.predict_proba(images[~train])
        np.testing.assert_allclose(found.probabilities[~train], expected, atol=1e-9)


def test_noise_scores_as_chance_only_by_patient():
    random, patients = np.random.default_rng(0), np.repeat(np.arange(40), 5)
    table = random.normal(size=(40, 30))[patients] + 0.1 * random.normal(size=(200, 30))
    table[random.random(table.shape) < 0.05], table[:, 0] = np.nan, np.nan
    model = TextureClassifier(classifier=KNeighborsClassifier(1))
    low, high = cross_validate_table(model, table, patients % 2, patients).evaluation.intervals[
        "auc"
    ]
    assert low < 0.5 < high
    assert cross_validate_table(model, table, patients % 2, range(200)).evaluation.auc > 0.95


def test_too_few_patients():
    images, labels = textures(6, 2)
    model = TextureClassifier("intensity")
    assert cross_validate(model, images, labels, groups=range(6)).folds.max() == 3
    with pytest.raises(ValueError, match=r"'fine' has too few patients \(1\)"):
        cross_validate(model, images, labels, groups=[0, 1, 0, 2, 0, 3])
    with pytest.raises(ValueError, match="only the class"):
        cross_validate(model, images, ["a"] * 6, groups=range(6))
