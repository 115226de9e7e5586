import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import lesionkit as lk
from lesionkit import learn
from lesionkit.learn import NoPatientsWarning, TextureClassifier
from lesionkit.learn.texture.projection import Projection
from support.classes import hidden_textures, textures
from support.processes import run_python

#: Large enough that the fourth wavelet level holds texture rather than noise.
SIDE = 96
IMAGES, LABELS = textures(24, side=SIDE)
PATIENTS = np.arange(24) % 6
NEW_IMAGES, NEW_LABELS = textures(30, side=SIDE, seed=1)


@pytest.mark.parametrize("features", ["regional", "published", ("glcm", "intensity")])
def test_learns(features):
    model = TextureClassifier(features).fit(IMAGES, LABELS, groups=PATIENTS)
    assert model.score(NEW_IMAGES, NEW_LABELS) >= 0.9


@pytest.mark.parametrize(
    "classifier",
    [
        None,
        KNeighborsClassifier(1),
        RandomForestClassifier(30),
        DecisionTreeClassifier(),
        LinearSVC(),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
@pytest.mark.parametrize("classes", [2, 3])
def test_any_classifier_learns_and_labels_the_most_probable_class(classifier, classes, tmp_path):
    model = TextureClassifier("glcm", classifier, n_components=4)
    model.fit(*textures(60, classes, SIDE), groups=range(60))
    images, labels = textures(30, classes, SIDE, seed=1)
    probabilities = model.predict_proba(images)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (model.predict(images) == model.classes_[probabilities.argmax(axis=1)]).all()
    assert model.score(images, labels) >= 0.9
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        learn.load(tmp_path / "model").predict_proba(images), probabilities
    )


def test_scaler_and_pca_see_only_the_training_patients(monkeypatch):
    table = learn.WaveletFeatures().fit_transform(IMAGES)
    patient_of = {row.tobytes(): patient for row, patient in zip(table, PATIENTS, strict=True)}
    seen, fit = [], Projection.fit

    def spy(rows, n_components):
        seen.append([patient_of[row.tobytes()] for row in rows])
        return fit(rows, n_components)

    monkeypatch.setattr(Projection, "fit", spy)
    model = TextureClassifier("published").fit(IMAGES, LABELS, groups=PATIENTS)
    whole, *folds = seen
    assert len(whole) == 24 and len(folds) == 2
    for patients in folds:
        assert set(np.bincount(patients, minlength=6)) == {0, 4}
    model.predict(NEW_IMAGES)
    np.testing.assert_allclose(model.projection_.mean, table.mean(axis=0))


def test_says_when_there_are_no_patients():
    with pytest.warns(NoPatientsWarning, match="groups="):
        TextureClassifier("glcm").fit(IMAGES, LABELS)


def test_cross_validation_carries_masks_in_pairs():
    images, masks, labels = hidden_textures(24)
    model = TextureClassifier("glcm", KNeighborsClassifier(1))
    options = {"groups": np.arange(24) // 2, "cv": GroupKFold(3)}
    pairs = list(zip(images, masks, strict=True))
    assert cross_val_score(model, pairs, labels, **options).mean() >= 0.95
    assert cross_val_score(model, images, labels, **options).mean() < 0.75


@pytest.mark.parametrize("features", ["regional", "published", "glcm", "intensity"])
def test_regions_too_small_for_a_feature(features):
    images, masks, labels = hidden_textures(12)
    masks[0], masks[1] = np.zeros((2, 32, 64), bool)
    masks[1][0, 0] = True
    images[2], images[3] = np.zeros((32, 64)), np.full((32, 64), np.nan)
    images[4], masks[4] = np.ones((1, 1)), np.ones((1, 1), bool)
    model = TextureClassifier(features).fit(images, labels, masks, groups=range(12))
    assert np.isfinite(model.predict_proba(images, masks)).all()


def test_volumes():
    heads = [lk.phantom((24, 32, 32), lesion=i % 2, seed=i).image for i in range(14)]
    model = TextureClassifier().fit(heads[:10], [0, 1] * 5, groups=range(10))
    assert model.predict(heads[10:]).tolist() == [0, 1, 0, 1]
    with pytest.raises(ValueError, match="only slices or only volumes"):
        model.predict(IMAGES)


def test_class_weights_favour_the_rare_class():
    random = np.random.default_rng(0)
    labels = (np.arange(400) % 10 == 0).astype(int)
    images = random.normal(labels[:, None, None] * 0.25, 1, (400, 4, 4))

    def recall(class_weight):
        model = TextureClassifier("intensity", class_weight=class_weight)
        model.fit(images[:200], labels[:200], groups=range(200))
        return model.predict(images[200::10]).mean()

    assert recall("balanced") > recall(None) + 0.2


def test_explain_names_the_features_that_differ():
    random = np.random.default_rng(0)
    images, labels = random.random((40, 16, 16)), np.arange(40) % 2
    images[labels == 1, 0, 0] = -0.2  # it moves the minimum, and hardly anything else
    model = TextureClassifier("intensity").fit(images, labels, groups=range(40))
    effects = model.explain(images)
    assert next(iter(effects)) == "intensity_min"
    assert sorted(effects) == sorted(model.feature_names_)


def test_masks_must_be_as_in_training():
    images, masks, labels = hidden_textures(8)
    model = TextureClassifier("glcm").fit(images, labels, masks, groups=range(8))
    with pytest.raises(ValueError, match="trained with masks"):
        model.predict(images)
    model.fit(images, labels, groups=range(8))
    np.testing.assert_array_equal(model.predict_proba(images, masks), model.predict_proba(images))


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"labels": LABELS[:5]}, "labels has 5 entries for 24 images"),
        ({}, {"labels": ["a"] * 24}, "only the class 'a'"),
        ({}, {"labels": np.linspace(0, 1, 24)}, "labels must be class names"),
        ({}, {"groups": [1]}, "groups has 1 entries"),
        ({}, {"images": []}, "images is empty"),
        ({}, {"images": IMAGES[0]}, "put one image in a list"),
        ({}, {"images": "scan.png"}, "images must be a sequence"),
        ({}, {"masks": [None, *IMAGES[1:]]}, r"no mask, the first being images\[0\]"),
        ({}, {"masks": [np.ones((3, 3))] * 24}, r"images\[0\]: mask has shape"),
        ({"features": "best"}, {}, "features must be one of"),
        ({"n_components": 1.5}, {}, "n_components must be"),
        ({"class_weight": "yes"}, {}, "class_weight must be"),
        ({"classifier": "forest"}, {}, "classifier must be"),
    ],
)
def test_bad_input(options, arguments, message):
    model = TextureClassifier(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(**{"images": IMAGES, "labels": LABELS, "groups": PATIENTS} | arguments)
    with pytest.raises(NotFittedError):
        model.predict(IMAGES)


def test_works_without_torch(tmp_path):
    code = """
        import sys

        class NoTorch:
            def find_spec(self, name, path, target=None):
                if name.partition(".")[0] in ("torch", "torchvision", "timm", "safetensors"):
                    raise ModuleNotFoundError(name, name=name)

        sys.meta_path.insert(0, NoTorch())
        import lesionkit as lk
        from lesionkit import learn

        images = [lk.phantom((32, 32), lesion=i % 2, seed=i).image for i in range(8)]
        learn.TextureClassifier().fit(images, [0, 1] * 4, groups=range(8)).save(sys.argv[1])
        print(learn.load(sys.argv[1]).predict(images[:2]))
        try:
            learn.ResNetClassifier
        except ImportError as error:
            print(error)
    """
    printed = run_python(code, tmp_path / "model").stdout
    assert "[0 1]" in printed and "'torch' extra" in printed
