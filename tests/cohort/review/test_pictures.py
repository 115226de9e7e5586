"""The stored views of a case, and what a page takes of them."""

import base64
import io
import itertools
import json
import zlib
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk

import lesionkit as lk
from lesionkit.cohort.report import format_cell, write_report
from lesionkit.cohort.review import pictures
from lesionkit.cohort.review.drawing import write_views
from lesionkit.cohort.store import entries_in
from lesionkit.core.images import grid_of
from lesionkit.plotting.planes import planes_of
from lesionkit.plotting.window import Window
from support.browser import pictures_in
from support.cohorts import write_cohort
from support.commands import lesionkit

STORAGE_ORDERS = [
    "".join(letters)
    for pairs in itertools.permutations(("LR", "PA", "SI"))
    for letters in itertools.product(*pairs)
]


def views_of(tmp_path, image, mask, truth=None):
    write_views(tmp_path / "views", image, mask, truth, ())
    about, _, *rest = map(json.loads, (tmp_path / "views").read_text().splitlines())
    return about, rest


def gray_of(picture):
    return np.array(PIL.Image.open(io.BytesIO(base64.b64decode(picture["jpeg"]))))


def layer_of(picture, name):
    mask = np.zeros(gray_of(picture).shape, bool)
    if name in picture["layers"]:
        top, left, height, width, bits = picture["layers"][name]
        bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(bits)), np.uint8))
        mask[top : top + height, left : left + width] = bits[: height * width].reshape(-1, width)
    return mask


def test_every_storage_order_gives_the_same_planes(tmp_path):
    values = np.random.default_rng(0).integers(200, size=(6, 7, 8)).astype(np.int16)
    upright = sitk.GetImageFromArray(values)
    upright.SetSpacing((1, 1.1, 0.9))
    expected = {
        "Axial": (lambda i: values[i], "RLAP", (1, 1.1, 0)),
        "Coronal": (lambda i: values[::-1, i], "RLSI", (1, 0.9, 0)),
        "Sagittal": (lambda i: values[::-1, :, i], "APSI", (1.1, 0.9, 0)),
    }
    for order in STORAGE_ORDERS:
        sitk.WriteImage(sitk.DICOMOrient(upright, order), tmp_path / "scan.mha")
        scan = lk.read(tmp_path / "scan.mha")
        planes = planes_of(scan.shape, grid_of(scan))
        assert [plane.name for plane in planes] == list(expected)
        for plane in planes:
            cut, sides, pixel = expected[plane.name]
            assert (plane.sides, plane.pixel) == (sides, pytest.approx(pixel))
            assert any(np.array_equal(plane.cut(scan.array, 0), cut(end)) for end in (0, -1))


def test_a_slice_is_upright_and_a_bare_array_has_no_letters():
    values = np.arange(4 * 5 * 6).reshape(4, 5, 6)
    scan = lk.Image(values, geometry=lk.Geometry((0, 0, 0), (1, 2, 3), np.eye(3)))
    for piece in (scan[:, 2], scan[:, 2].T, scan[:, 2:3], scan[::-1, 2:3, ::-1]):
        [plane] = planes_of(piece.shape, grid_of(piece))
        assert (plane.name, plane.sides, plane.pixel) == ("Coronal", "RLSI", (1, 3, 0))
        assert np.array_equal(plane.cut(piece.array, 0), values[::-1, 2])
    for image in (values, lk.Image(values, (3, 2, 1)), lk.Image(values[0], (2, 1))):
        assert not any(plane.sides for plane in planes_of(image.shape, grid_of(image)))


def test_thick_slices_come_first_and_a_tilted_gantry_keeps_its_shear():
    steps = np.array([[5, 0, 0], [0, 1, 0.5], [0, 0, 1]])
    scan = lk.Image(np.zeros((4, 5, 6)), geometry=lk.Geometry.from_steps((0, 0, 0), steps))
    first, *_ = planes_of(scan.shape, grid_of(scan))
    assert (first.name, first.pixel) == ("Sagittal", pytest.approx((1, 1, -0.5)))


@pytest.mark.parametrize("seed", range(12))
def test_outlines_are_those_of_the_masks(tmp_path, seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 12, size=3)
    values = random.normal(size=shape)
    values[tuple(random.integers(shape))] = [np.nan, np.inf, 1e300][seed % 3]
    scan = lk.Image(values, geometry=lk.Geometry((0, 0, 0), (1, 1, 1), np.eye(3)))
    scan = lk.reorient(scan, random.choice(STORAGE_ORDERS))
    masks = {"result": (scan > 2).array, "truth": (scan < -2.5).array}
    about, views = views_of(tmp_path, scan, *masks.values())
    planes = planes_of(scan.shape, grid_of(scan))
    assert about["pictures"] == len(views)
    for name, mask in masks.items():
        for view in views:
            expected = planes[view["plane"]].cut(mask, view["index"])
            assert np.array_equal(layer_of(view, name), expected)
        assert sum(layer_of(v, name).sum() for v in views if v["plane"] == 0) == mask.sum()


def test_shrinking_keeps_a_single_pixel(tmp_path):
    image = np.tile(np.linspace(0, 4000, 2101), (1500, 1)).astype(np.uint16)
    mask = np.zeros(image.shape, bool)
    mask[1001, 2100] = True
    _, [view] = views_of(tmp_path, image, mask)
    assert view["factors"] == [2, 3]
    assert np.argwhere(layer_of(view, "result")).tolist() == [[500, 700]]
    assert np.abs(gray_of(view)[0] - np.linspace(0, 255, 701)).max() < 4


def test_the_window_ignores_padding_and_hot_spots():
    random, nothing = np.random.default_rng(0), np.zeros(0)
    scan = random.uniform(0, 500, (80, 80))
    scan[:20], scan[40, 40] = -2000, 1e6
    assert Window.of(scan, nothing) == pytest.approx((0, 500), abs=10)
    assert Window.of(scan, np.full(5, 900)).high == 900
    ct = np.where(scan > 250, random.normal(40, 20, scan.shape), -1000)
    assert Window.of(ct, nothing) == (-160, 240)
    assert Window.of(ct, np.full(5, -600)).low <= -600  # a nodule of ground glass
    assert not Window.of(np.zeros((4, 4)), nothing).levels(np.zeros((4, 4))).any()


def test_a_later_run_shows_earlier_results_without_their_scans(tmp_path):
    write_cohort(tmp_path / "in", 3)
    first, second, third = sorted((tmp_path / "in/images").iterdir())
    lesionkit("segment", first, second, "-o", tmp_path / "out", "-j", 1)
    before = pictures_in(tmp_path / "out/segment.html")
    first.unlink()
    (tmp_path / "out/1_views.lkv").unlink()
    lesionkit("segment", third, "-o", tmp_path / "out", "-j", 1)
    after = pictures_in(tmp_path / "out/segment.html")
    assert set(after) == {0, 2} and after[0] == before[0]


@pytest.mark.parametrize("budget", [5_000, 40_000, 120_000, 10_000_000])
def test_pictures_keep_within_the_budget(tmp_path, monkeypatch, budget):
    lk.write(tmp_path / "scan.npy", np.random.default_rng(0).normal(size=(8, 32, 32)))
    lesionkit("segment", tmp_path / "scan.npy", "-o", tmp_path, "-j", 1)
    [entry] = entries_in(tmp_path)
    older = replace(entry, result=replace(entry.result, files={"overlay": entry.files["overlay"]}))
    monkeypatch.setattr(pictures, "BUDGET", budget)
    page = io.BytesIO()
    shortfall = pictures.write_pictures(page, tmp_path, [entry, older] * 10)
    assert len(page.getvalue()) <= budget + 20 * len(
        '<script type="text/plain" id="pictures-19"></script>\n'
    )
    assert page.getvalue().count(b"<script") == 20 - shortfall.left_out > 0
    assert (shortfall.left_out > 0, shortfall.reduced > 0) == (budget < 10_000, budget < 1e6)


def test_text_cannot_become_markup(tmp_path):
    lk.write(tmp_path / "scan.png", np.eye(16, dtype=np.uint8))
    lesionkit("segment", tmp_path / "scan.png", "-o", tmp_path, "-j", 1, "-k", 2)
    [entry], markup = entries_in(tmp_path), "</script><marquee>$style"
    entry.case = replace(entry.case, shown=markup, label=markup, patient=markup)
    entry.rows[0] |= {"warning": markup, markup: markup}
    (tmp_path / "scan_views.lkv").write_text(f"{markup}\n{markup}\n")
    settings = {"command": "segment", "version": "0", "parameters": {markup: markup}}
    write_report(tmp_path / "page.html", tmp_path, settings, [entry], [{markup: markup}])
    assert "<marquee" not in (tmp_path / "page.html").read_text()


def test_numbers_have_no_exponent():
    values = [12340.0, 1.23456e7, 0.000012346, 0.5, 0.0, 100.0, 999.99, -2.5, float("inf"), 7]
    expected = [
        "12,340",
        "12,345,600",
        "0.00001235",
        "0.5",
        "0",
        "100",
        "1,000",
        "-2.5",
        "inf",
        "7",
    ]
    assert list(map(format_cell, values)) == expected
