"""With a network that is set by hand: a label wherever its sequence is bright."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.finding.model import Segmenter
from lesionkit.finding.network import Design, Network
from lesionkit.finding.purpose import Purpose
from lesionkit.finding.segmenter.sequences import Scan

PURPOSE = Purpose(("a", "b"), {3: "x", 300: "y"}, {"3": 3}, (1.0, 1.0), 48, (32, 32), None)


def saved(path, **changes):
    purpose = replace(PURPOSE, **changes)
    design = Design(2, (2 * 2**purpose.axes, 1, 1, 1), 2, purpose.axes)
    layers = {n: (np.zeros(s), np.zeros(s[0])) for n, s in design.layer_shapes().items()}
    for name in ("enter", "decode1", "leave"):
        weights = layers[name][0]
        weights[:, :, *(side // 2 for side in weights.shape[2:])] = np.eye(len(weights))
    layers["leave"] = (8 * layers["leave"][0], layers["leave"][1] - 12)
    Segmenter(Network(design, layers), purpose).save(path)
    return path


@pytest.fixture
def model(tmp_path):
    return saved(tmp_path / "m.npz")


def scene(shape=(50, 70)):
    labels = np.zeros(shape, int)
    labels[..., 2:12, 4:16], labels[..., -12:-2, -14:-2] = 3, 300
    noise = np.random.default_rng(0).normal(500, 1, shape)
    return {"a": noise + 100 * (labels == 3), "b": noise + 100 * (labels == 300)}, labels


@pytest.mark.parametrize(
    ("shape", "window"),
    [((50, 70), (32, 32)), ((27, 45), (32, 64)), ((5, 50, 70), (32, 32)), ((5, 50, 70), (16,) * 3)],
)
def test_windows_cover_a_scan_of_any_shape(tmp_path, shape, window):
    images, labels = scene(shape)
    model = saved(tmp_path / "m.npz", window=window, spacing=(1,) * len(window))
    found = lk.find_tumor(images, model=model, spacing=1)
    np.testing.assert_array_equal(found.labels, labels)
    assert [each.size for each in found.candidates] == [(labels == 3).sum()] * 2


@pytest.mark.parametrize("spacing", [(1, 1), None])
def test_a_finer_scan_in_other_units_gives_the_same_labels(tmp_path, spacing):
    images, labels = scene()
    finer = {name: np.kron(image, np.ones((3, 3))) * 1e-3 - 7 for name, image in images.items()}
    finer["a"][70, 70] = np.nan
    model = saved(tmp_path / "m.npz", spacing=spacing, size=70)
    found = lk.find_tumor(finer, model=model, spacing=spacing and 1 / 3)
    np.testing.assert_array_equal(found.labels[1::3, 1::3], labels)


def test_sequences_may_be_stored_in_any_order(model, tmp_path):
    images, labels = scene((6, 50, 70))
    for name, image in images.items():
        lk.write(tmp_path / f"{name}.nii", lk.Image(image, (1, 1, 1)))
    a, b = (lk.read(tmp_path / f"{name}.nii") for name in "ab")
    found = lk.find_tumor({"a": lk.reorient(a, "SRA"), "b": b}, model=model)
    back = lk.resample(found.labels, like=a, order=0)
    np.testing.assert_array_equal(back.array, labels)


def test_a_volume_is_cut_as_it_was_acquired():
    volume = np.zeros((40, 50, 6))
    assert Scan.of(volume, ("a",), 2, (1, 1, 5)).shape == (6, 40, 50)
    assert Scan.of(volume, ("a",), 2, (1, 1, 1.2)).shape == volume.shape


def test_a_hint_chooses_among_what_is_marked(model):
    images, labels = scene()

    def found(**hint):
        return lk.find_tumor(images, model=model, spacing=1, **hint)

    np.testing.assert_array_equal(found(point=(5, 5)).mask, labels == 3)
    assert [each.box for each in found(box=(0, 0, 8, 30)).candidates] == [(2, 4, 8, 16)]
    assert not found(point=(25, 30)).candidates


def test_a_blank_scan_has_no_finding(model):
    found = lk.find_tumor(dict.fromkeys("ab", np.ones((40, 40))), model=model, spacing=1)
    assert not found.candidates and not found.mask.any()


IMAGES = scene()[0]


@pytest.mark.parametrize(
    ("changes", "image", "options", "message"),
    [
        ({}, IMAGES["a"], {}, "takes 2 sequences; pass them as {'a': ..., 'b': ...}"),
        ({}, {"a": IMAGES["a"]}, {}, "takes the sequences a, b, but was given a$"),
        ({}, IMAGES | {"c": IMAGES["a"]}, {}, "was given a, b, c"),
        ({}, IMAGES | {"b": IMAGES["b"][1:]}, {}, "sequence b has shape"),
        ({}, IMAGES, {"spacing": None}, "states none"),
        ({}, IMAGES, {"spacing": 1000}, "scans of about 48 mm"),
        ({}, IMAGES, {"modality": "flair"}, "takes a with b, not flair"),
        ({"window": (16,) * 3, "spacing": None}, IMAGES, {}, "is for volumes"),
        ({"levels": ((40, 10), (40, 10))}, IMAGES, {}, "trained on values around 40"),
    ],
)
def test_a_scan_that_does_not_fit_is_refused(tmp_path, changes, image, options, message):
    with pytest.raises(ValueError, match=message):
        lk.find_tumor(image, model=saved(tmp_path / "m.npz", **changes), **{"spacing": 1} | options)


@pytest.mark.parametrize(
    "changes",
    [{"window": [30, 32]}, {"spacing": [0, 1]}, {"labels": {"1": "x"}}, {"levels": [[0, 1]]}],
)
def test_a_damaged_purpose_is_refused(model, changes):
    with np.load(model) as archive:
        arrays = dict(archive) | {"purpose": json.dumps(asdict(PURPOSE) | changes)}
    np.savez(model, **arrays)
    with pytest.raises(ValueError, match=r"cannot read .* as a model"):
        lk.find_tumor(IMAGES, model=model, spacing=1)


def test_a_built_in_modality_takes_no_dict():
    with pytest.raises(TypeError, match="takes one image"):
        lk.find_tumor(IMAGES, "flair")
