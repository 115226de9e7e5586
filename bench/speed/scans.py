"""Real scans in each size and dtype that the benchmarks use."""

import functools
import os
from pathlib import Path

import numpy as np

import lesionkit as lk

DATA = Path(os.environ.get("LESIONKIT_DATA", Path(__file__).parents[3] / "shared" / "data"))


@functools.cache
def _originals(size):
    if size == "volume":
        return [lk.read(next((DATA / "brats").glob("*2013_21_1/*_flair.nii.gz"))).array]
    if size in ("1024", "12M"):
        films = [lk.read(path).array for path in sorted((DATA / "mias/original").iterdir())]
        return films if size == "1024" else [np.tile(np.hstack(films), (3, 1))]
    slices = [lk.read(DATA / f"figshare/original/{n}.mat").array for n in (1, 709, 930, 2430)]
    cut = {"512": np.s_[:, :], "64": np.s_[4::8, 4::8], "odd": np.s_[3:480, 5:506]}[size]
    return [np.ascontiguousarray(image[cut]) for image in slices]


def scans(size, dtype):
    """`size` is "64", "odd", "512", "1024", "12M" or "volume". Only uint8 is rescaled."""
    images = _originals(size)
    if dtype == "uint8":
        images = [np.rint(image * (255 / image.max())) for image in images]
    return [image.astype(dtype) for image in images]
