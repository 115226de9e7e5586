"""`RadiomicsFeatures`, alone, in a pipeline and in `TextureClassifier`."""

import inspect
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import lesionkit as lk
from lesionkit.learn import RadiomicsFeatures, TextureClassifier, load
from lesionkit.learn.loading import load_to_predict
from support import contours

LABELS = np.array(["rough", "smooth"] * 12)
PATIENTS = np.arange(len(LABELS)) // 2


def lesion(seed):
    """The first is one voxel, so that many of its features are NaN."""
    random = np.random.default_rng(seed)
    values = random.normal(100, 20, (10, 12, 12))
    mask = np.zeros(values.shape, np.uint8)
    mask[tuple(slice(1, random.integers(7, 10) if seed else 2) for _ in range(3))] = 1
    return lk.Image(
        lk.gaussian_filter(values, sigma=1.5) if seed % 2 else values, spacing=(2, 1, 1)
    ), mask


PAIRS = list(map(lesion, range(len(LABELS))))


def test_its_parameters_are_the_options_of_radiomics():
    _, _, *options = inspect.signature(lk.radiomics).parameters.values()
    assert RadiomicsFeatures().get_params() == {o.name: o.default for o in options} | {
        "n_jobs": None
    }


@pytest.mark.parametrize(
    "options", [{}, {"preset": "pyradiomics"}, {"resample": 1, "filters": [("log", 2)], "label": 1}]
)
def test_the_table(options):
    fitted = clone(RadiomicsFeatures(**options)).set_output(transform="pandas").fit(PAIRS)
    table = pickle.loads(pickle.dumps(fitted)).transform(PAIRS[:3])
    for pair, row in zip(PAIRS, table.to_numpy(), strict=False):
        expected = lk.radiomics(*pair, **options)
        assert list(table) == list(fitted.get_feature_names_out()) == list(expected)
        assert_array_equal(row, list(expected.values()))


def test_several_samples_at_once():
    with joblib.parallel_config("threading"):
        together = RadiomicsFeatures(n_jobs=2).fit_transform(PAIRS)
    assert_array_equal(together, RadiomicsFeatures().fit_transform(PAIRS))


def test_paths_keep_their_spacing(tmp_path):
    contours.series(tmp_path / "ct")
    outline = contours.on_slice(contours.AXIAL, 2, contours.box(3, 4, 9, 14))
    drawn = contours.rtstruct(tmp_path / "rs.dcm", {"GTV": [outline]})
    features = RadiomicsFeatures().set_output(transform="pandas")
    table = features.fit_transform([(tmp_path / "ct", drawn)])
    assert table["morph_vol_approx"][0] == pytest.approx(6 * 10 * 0.8 * 1.1 * 2)


def test_colour_is_turned_grey():
    picture = np.random.default_rng(0).integers(0, 255, (20, 20, 3), np.uint8)
    mask = np.tri(20, dtype=bool)
    [row] = RadiomicsFeatures().fit_transform([(picture, mask)])
    assert_array_equal(row, list(lk.radiomics(lk.to_gray(picture), mask).values()))


IMAGE, MASK = PAIRS[1]


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (IMAGE, "radiomics needs a mask"),
        ((IMAGE, 0 * MASK), "mask is empty"),
        ((IMAGE.array, MASK), "it has no spacing"),
        ((IMAGE[3], MASK[3]), "it is 2-D"),
        ((IMAGE[3:4], MASK[3:4]), "it is 2-D"),
    ],
)
def test_an_error_names_the_sample(sample, message):
    with pytest.raises(ValueError, match=rf"images\[1\]: {message}"):
        RadiomicsFeatures().fit_transform([PAIRS[1], sample])


@pytest.mark.parametrize("options", [{"label": "all"}, {"label": [1, 2]}, {"levels": 0}])
def test_a_bad_parameter_is_blamed_on_no_sample(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        RadiomicsFeatures(**options).fit(PAIRS)


def test_cross_validation_by_patient():
    features, by_patient = RadiomicsFeatures(levels=16), {"groups": PATIENTS}
    assert np.isnan(features.fit_transform(PAIRS[:1])).any()
    imputer = SimpleImputer(keep_empty_features=True)
    theirs = make_pipeline(features, imputer, StandardScaler(), SVC())
    for model, params in ((theirs, None), (TextureClassifier(features), by_patient)):
        scores = cross_val_score(
            model, PAIRS, LABELS, cv=GroupKFold(2), params=params, error_score="raise", **by_patient
        )
        assert scores.mean() > 0.9


@pytest.mark.parametrize(
    "features",
    ["radiomics", ["intensity", RadiomicsFeatures(value_range=(50, None), filters=("mean", 3))]],
)
def test_a_saved_classifier_keeps_its_options(tmp_path, features):
    model = TextureClassifier(features).fit(PAIRS, LABELS, groups=PATIENTS)
    model.save(tmp_path / "model.lkm")
    for loaded in (load(tmp_path / "model.lkm"), load_to_predict(tmp_path / "model.lkm")):
        assert_array_equal(loaded.predict_proba(PAIRS[:4]), model.predict_proba(PAIRS[:4]))
        with pytest.raises(ValueError, match="a spacing for all or for none"):
            loaded.predict_proba([(IMAGE.array, MASK)])


def test_two_sets_of_radiomics_are_refused():
    with pytest.raises(ValueError, match="only one set of radiomics"):
        TextureClassifier(["radiomics", RadiomicsFeatures()]).fit(PAIRS, LABELS, groups=PATIENTS)


def test_a_table_of_paths(tmp_path):
    pair = lesion(1)
    paths = {"mask": [tmp_path / "mask.npy"], "image": [tmp_path / "image.npy"]}
    for name, array in zip(("image", "mask"), pair, strict=True):
        np.save(paths[name][0], np.asarray(array))
    table, features = pd.DataFrame(paths), RadiomicsFeatures(spacing=1)
    assert_array_equal(features.fit_transform(table), features.fit_transform([pair]))
    with pytest.raises(ValueError, match="but it has mask, image, grade"):
        features.fit(table.assign(grade=2))
