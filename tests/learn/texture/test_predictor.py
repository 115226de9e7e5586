"""What `predict` computes with NumPy alone, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

import lesionkit as lk
from lesionkit import learn
from lesionkit.learn.loading import load_to_predict
from lesionkit.learn.texture.describing import FEATURE_SETS
from lesionkit.learn.texture.predictor import SupportVectors, TexturePredictor


def test_the_probabilities_of_support_vectors():
    random = np.random.default_rng(0)
    points, vectors, weights = (random.normal(size=shape) for shape in [(9, 5), (7, 5), (7, 3)])
    machine = SupportVectors(vectors, 2000 * weights, weights[0], 0.3)
    margins = rbf_kernel(points, vectors, gamma=0.3) @ machine.weights + machine.bias
    np.testing.assert_allclose(machine.predict_proba(points), softmax(margins, axis=1), rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_scores_with_many_ties(seed):
    random = np.random.default_rng(seed)
    truth, probabilities = random.integers(3, size=40), random.integers(5, size=(40, 4)) / 4
    scores = learn.Evaluation.of(truth, probabilities, range(4))
    areas = [roc_auc_score(truth == c, probabilities[:, c]) for c in range(3)]
    assert scores.auc == pytest.approx(np.mean(areas), rel=1e-12)
    expected = confusion_matrix(truth, probabilities.argmax(axis=1), labels=range(4))
    np.testing.assert_array_equal(scores.confusion, expected)


def test_each_set_of_features_is_its_transformers_default():
    head = lk.phantom((64, 64))
    kinds = ("Regional", "Wavelet", "GLCM", "Intensity")
    for describe, kind in zip(FEATURE_SETS.values(), kinds, strict=True):
        expected = getattr(learn, f"{kind}Features")().describe(head.image, head.lesion)
        np.testing.assert_equal(describe(head.image, mask=head.lesion), expected)


def test_a_predictor_gives_what_its_classifier_does(tmp_path):
    images = [lk.phantom((32, 32), lesion=i % 2, seed=i).image for i in range(10)]
    model = learn.TextureClassifier(["glcm", "intensity"])
    model.fit(images[:8], ["a", "b"] * 4, groups=range(8)).save(tmp_path / "a.lkm")
    predictor = load_to_predict(tmp_path / "a.lkm")
    assert isinstance(predictor, TexturePredictor) and predictor.classes_.tolist() == ["a", "b"]
    np.testing.assert_array_equal(predictor.predict_proba(images), model.predict_proba(images))
