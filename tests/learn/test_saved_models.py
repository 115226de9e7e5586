import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import lesionkit as lk
from lesionkit import learn
from lesionkit.learn import storage
from support.classes import hidden_textures, textures

IMAGES, LABELS = textures(12)
#: Never regenerate these files: they prove that models saved by earlier releases still work.
EARLIER = Path(__file__).with_name("saved")


class Homemade(DummyClassifier):
    pass


@pytest.fixture(scope="module")
def model():
    return learn.TextureClassifier("glcm").fit(IMAGES, LABELS, groups=range(12))


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.lkm")
    return tmp_path / "model.lkm"


@pytest.mark.parametrize("name", ["texture-1", "cnn-1"])
def test_a_model_of_format_1_predicts_as_when_it_was_saved(name):
    images, masks, _ = hidden_textures(4, seed=5)
    expected = json.loads((EARLIER / f"{name}.json").read_text())
    found = learn.load(EARLIER / f"{name}.lkm").predict_proba(images, masks)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_only_a_model_of_format_1_takes_scans_in_their_storage_order(path):
    images, masks, _ = hidden_textures(2, seed=5)
    sideways = lk.Geometry((0, 0), (1, 1), (0, -1, 1, 0))
    scans = [lk.Image(image, geometry=sideways) for image in images]
    earlier = learn.load(EARLIER / "texture-1.lkm")
    earlier.save(path.with_name("again.lkm"))
    for each in (earlier, learn.load(path.with_name("again.lkm"))):
        np.testing.assert_array_equal(
            each.predict_proba(scans, masks), each.predict_proba(images, masks)
        )

    turned = [scan.T[::-1] for scan in scans]
    learn.TextureClassifier("published").fit(IMAGES, LABELS, groups=range(12)).save(path)
    current = learn.load(path)
    np.testing.assert_array_equal(current.predict_proba(turned), current.predict_proba(scans))
    features = learn.WaveletFeatures(scales=1).fit(scans)
    np.testing.assert_array_equal(features.transform(turned), features.transform(scans))


def test_the_file_holds_plain_data_and_says_what_it_is(model, path):
    with zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read("model.json"))
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
    assert (header["format"], header["classes"]) == (2, ["coarse", "fine", "streaked"])
    assert learn.load(path).get_params() == model.get_params()


@pytest.mark.parametrize("labels", [[3, 10], [True, False], ["007", "=1+1"]])
def test_classes_keep_their_type(labels, tmp_path):
    learn.TextureClassifier("glcm").fit(IMAGES[:2], labels, groups=[0, 1]).save(tmp_path / "m")
    found = learn.load(tmp_path / "m").predict(IMAGES[:2]).tolist()
    assert found == labels and type(found[0]) is type(labels[0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:3000] + bytes([data[3000] ^ 1]) + data[3001:],
        lambda data: data.replace(b"model.json", b"other.json"),
        lambda data: data.replace(b"scale.npy", b"other.npy"),
    ],
    ids=["empty", "truncated", "one bit", "no header", "no member"],
)
def test_a_damaged_file(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=r"model\.lkm: it is damaged"):
        learn.load(path)


def test_a_newer_file(path):
    header, members = storage.read(path)
    storage.write(path, header | {"format": 3}, members)
    with pytest.raises(ValueError, match=r"format 3.*upgrade"):
        learn.load(path)


def test_a_pickle_inside_is_not_opened(path):
    header, members = storage.read(path)
    np.save(pickled := io.BytesIO(), np.array([Homemade()]), allow_pickle=True)
    storage.write(path, header, members | {"mean.npy": pickled.getvalue()})
    with pytest.raises(ValueError, match="allow_pickle=False"):
        learn.load(path)


def test_a_classifier_of_ones_own_must_be_trusted(tmp_path):
    learn.TextureClassifier("glcm", Homemade()).fit(IMAGES, LABELS).save(tmp_path / "m")
    with pytest.raises(ValueError, match=r"trusted=.*Homemade"):
        learn.load(tmp_path / "m")
    loaded = learn.load(tmp_path / "m", trusted=[f"{__name__}.Homemade"])
    assert isinstance(loaded.classifier, Homemade)


def test_an_interrupted_save_leaves_the_old_file_whole(model, path, monkeypatch):
    before, write = path.read_bytes(), zipfile.ZipFile.writestr

    def write_then_stop(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "writestr", write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        model.save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
