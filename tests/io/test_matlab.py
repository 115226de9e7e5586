import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import lesionkit as lk
from lesionkit.io import UnreadableFileError
from support.images import DATA, needs_scans


def save_v73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = array.T


def test_mat_versions_agree(tmp_path):
    matrix, other = np.arange(6.0).reshape(2, 3), np.eye(2, 3)
    scipy.io.savemat(tmp_path / "a.mat", {"x": matrix, "note": "text", "n": 3})
    scipy.io.savemat(tmp_path / "b.mat", {"cjdata": {"image": matrix, "tumorMask": other}})
    save_v73(tmp_path / "c.mat", {"x": matrix})
    save_v73(tmp_path / "d.mat", {"cjdata/image": matrix, "cjdata/tumorMask": other})
    for name in "abcd":
        np.testing.assert_array_equal(lk.read(tmp_path / f"{name}.mat").array, matrix)
    for name in "bd":
        np.testing.assert_array_equal(lk.read_mask(tmp_path / f"{name}.mat").array, other)


def test_an_ambiguous_mat_file_lists_its_arrays(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"t1": np.eye(3), "scan": {"t2": np.ones((3, 3))}})
    with pytest.raises(UnreadableFileError, match=r"t1, scan\.t2.*variable="):
        lk.read(tmp_path / "a.mat")
    assert lk.read(tmp_path / "a.mat", variable="scan.t2").array.all()


@needs_scans
def test_figshare_originals_are_upright():
    image, mask = (read(DATA / "figshare/original/1.mat") for read in (lk.read, lk.read_mask))
    assert (image.shape, image.dtype) == ((512, 512), np.int16)
    assert lk.dice(mask.array[::2, ::2], lk.read_mask(DATA / "figshare/masks/1.png")) > 0.95


@pytest.mark.parametrize("is_compressed", [False, True])
def test_an_image_is_found_behind_every_other_kind_of_value(tmp_path, is_compressed):
    image = np.arange(12, dtype=np.int16).reshape(3, 4)
    others = {
        "cells": np.array([np.eye(3), "text"], object),
        "records": np.zeros(2, [("a", float)]),
        "sparse": scipy.sparse.eye(4, format="csc"),
        "complex": np.eye(3) * 1j,
        "empty": {},
        "byte": np.uint8(7),
    }
    stored = {**others, "study": {**others, "scan": {"t1": image}}}
    scipy.io.savemat(tmp_path / "a.mat", stored, do_compression=is_compressed)
    np.testing.assert_array_equal(lk.read(tmp_path / "a.mat").array, image, strict=True)


def test_version_4(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"x": np.eye(2, 3), "note": "text"}, format="4")
    np.testing.assert_array_equal(lk.read(tmp_path / "a.mat").array, np.eye(2, 3))
