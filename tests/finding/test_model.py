from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from lesionkit.finding import model
from support.lesions import scan


def altered(path, **changes):
    with np.load(model.SHIPPED) as archive:
        arrays = dict(archive) | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def test_the_shipped_model_is_small_plain_and_credited():
    assert model.SHIPPED.stat().st_size < 2_000_000
    with np.load(model.SHIPPED, allow_pickle=False) as archive:
        assert {array.dtype.kind for array in archive.values()} == set("fiU")
    assert "Cheng" in model.load().credit
    assert "CC BY 4.0" in model.load().credit


def test_a_saved_model_gives_the_same_result(tmp_path):
    model.load().save(tmp_path / "copy.npz")
    image = scan("t1ce")[0]
    copied = lk.find_tumor(image, "t1ce", model=tmp_path / "copy.npz")
    assert copied.candidates[0].score == lk.find_tumor(image, "t1ce").candidates[0].score


@pytest.mark.parametrize(
    ("hint", "score", "size"),
    [
        ({}, 0.9427861, 409),
        ({"point": (79, 85)}, 0.9422366, 410),
        ({"box": (68, 73, 91, 97)}, 0.9387923, 407),
    ],
)
def test_a_model_of_format_1_keeps_its_results(hint, score, size):
    """The file was trained on phantoms, and these figures taken, before there was a format 2."""
    image, path = lk.phantom((128, 128), seed=99).image, Path(__file__).parent / "saved/t1ce-1.npz"
    best = lk.find_tumor(image, "t1ce", model=path, **hint).candidates[0]
    assert (best.size, best.box) == (size, (68, 73, 91, 96))
    assert best.score == pytest.approx(score, abs=1e-5)


def test_a_changed_file_is_read_again(tmp_path):
    image, path = scan("t1ce")[0], altered(tmp_path / "m.npz")
    assert lk.find_tumor(image, "t1ce", model=path).mask.any()
    altered(path, **{"locator.leave.bias": np.full(4, -1e3)})
    assert not lk.find_tumor(image, "t1ce", model=path).mask.any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "format 3.*upgrade"),
        ({"format": None}, "no array 'format'"),
        ({"outliner.up2.bias": None}, "no array 'outliner.up2.bias'"),
        ({"locator.middle.weights": np.zeros((2, 2))}, "locator.middle has shape"),
        ({"locator.leave.bias": np.full(4, np.nan)}, "not finite"),
        ({"credit": np.array([{}], object)}, "allow_pickle"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        model.load(altered(tmp_path / "m.npz", **changes))


def test_a_truncated_file_is_refused(tmp_path):
    (tmp_path / "m.npz").write_bytes(model.SHIPPED.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cannot read .* as a model"):
        model.load(tmp_path / "m.npz")
