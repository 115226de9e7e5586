import csv

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

import lesionkit as lk
from lesionkit.texture import FEATURES
from support.engines import KERNEL_ENGINES, REFERENCE
from support.ibsi import AGGREGATIONS
from support.images import DATA, blobs, needs_scans, scene

H = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]], np.uint8)


@needs_scans
@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_the_ibsi_phantom(engine, aggregation):
    with (DATA / "ibsi/reference_values.csv").open() as file:
        rows = [r for r in csv.DictReader(file, delimiter=";") if r["tag"].startswith("cm_")]
    expected = [float(r["reference value"]) for r in rows if r["tag"].endswith(f"_{aggregation}")]
    image, mask = lk.read(DATA / "ibsi/phantom.nii.gz"), lk.read_mask(DATA / "ibsi/mask.nii.gz")
    found = engine.glcm_features(
        image, features="all", mask=mask, bin_width=1, **AGGREGATIONS[aggregation]
    )
    assert [float(f"{value:.3g}") for value in found.values()] == expected


def test_haralicks_example(engine):
    found = engine.glcm_features(H, 4, offsets=[(0, 1)])
    expected = {
        "contrast": 7 / 12,
        "correlation": 0.71953,
        "energy": 0.14583,
        "homogeneity": 0.80833,
        "entropy": 3.02206,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    each = engine.glcm_features(H, 4, offsets=[(-1, 1), (1, 1), (2, 2)], aggregate=None)
    np.testing.assert_allclose(each["contrast"], [4 / 9, 16 / 9, 6.5])


@pytest.mark.parametrize(
    "image", [np.array([[0, 65535], [65535, 0]], np.uint16), np.array([[-5, 3], [2, -1]], np.int8)]
)
def test_any_range_is_binned(engine, image):
    counts = engine.glcm(image)
    assert counts.shape == (4, 32, 32)
    assert counts[0, 0, 31] >= 1


def test_floats_use_every_level(engine):
    assert engine.glcm(np.linspace(0, 1, 100).reshape(10, 10), 8).sum(axis=(0, 1)).all()


def test_bin_edges(engine):
    def levels(values, **options):
        counts = engine.glcm(
            np.array([values], float).T.repeat(2, 1), offsets=[(0, 1)], symmetric=False, **options
        )
        return counts[0].diagonal().tolist()

    assert levels([-30, -25, 0, 24, 25], bin_width=25) == [1, 1, 2, 1]
    assert levels([0.1, 0.2, 0.3], bin_width=0.1) == [1, 1, 1]
    assert levels([-99, 0, 5, 10, 99], levels=2, value_range=(0, 10)) == [2, 3]


def test_no_pairs_give_nan_and_a_flat_region_is_defined(engine):
    one_pixel = np.arange(16).reshape(4, 4) == 5
    found = engine.glcm_features(H, features="all", mask=one_pixel)
    assert list(found) == list(FEATURES)
    assert np.isnan(list(found.values())).all()
    flat = engine.glcm_features(np.full((5, 5), 9.5), features="all")
    assert (flat["correlation"], flat["energy"], flat["entropy"], flat["contrast"]) == (1, 1, 0, 0)
    assert np.isfinite(list(flat.values())).all()


def test_what_is_outside_the_mask_has_no_influence(engine):
    image, inside = scene((30, 40), "float32"), blobs((30, 40))
    expected = engine.glcm(image, mask=inside)
    np.testing.assert_array_equal(
        engine.glcm(np.where(inside, image, 1e6), mask=inside * np.uint8(255)), expected
    )
    np.testing.assert_array_equal(engine.glcm(np.where(inside, image, np.nan)), expected)


def test_each_label_equals_its_own_mask(engine):
    image, labels = scene((30, 40), "int16"), lk.kmeans(scene((30, 40), seed=3), 4).labels * 3 - 3
    found = engine.glcm_features(image, labels=labels)
    for row, label in enumerate((3, 6, 9)):
        assert {name: column[row] for name, column in found.items()} == pytest.approx(
            engine.glcm_features(image, mask=labels == label)
        )


@pytest.mark.parametrize(("shape", "window"), [((8, 8, 8), 3), ((9, 12), 5)])
@pytest.mark.parametrize("options", [{}, {"aggregate": "merge", "symmetric": False}])
def test_maps_equal_window_by_window_brute_force(engine, shape, window, options):
    image, options = scene(shape), {"features": "all", "value_range": (0, 255), **options}
    maps = engine.glcm_maps(image, 8, window=window, **options)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, window // 2, "reflect"), (window,) * len(shape)
    )
    expected = lk.glcm_features(
        windows.reshape(-1, *windows.shape[len(shape) :]), 8, batch=True, **options
    )
    for name in FEATURES:
        np.testing.assert_allclose(maps[name].ravel(), expected[name], 1e-5, 1e-5, err_msg=name)


@given(
    st.lists(st.tuples(st.integers(1, 12), st.sampled_from([3, 5])), min_size=2, max_size=3),
    st.sampled_from([2, 32, 256]),
    st.lists(st.sampled_from(FEATURES), min_size=1, max_size=3),
    st.fixed_dictionaries(
        {
            "aggregate": st.sampled_from(["mean", "merge"]),
            "symmetric": st.booleans(),
            "border": st.sampled_from(["mirror", "constant", "wrap"]),
        }
    ),
    st.booleans(),
)
def test_any_map_matches_the_reference(axes, levels, features, options, masked):
    shape, window = zip(*axes, strict=True)
    window = window if len(shape) == 2 else (3, 3, window[-1])
    options = {
        **options,
        "features": features,
        "window": window,
        "mask": blobs(shape) if masked else None,
    }
    expected = REFERENCE.glcm_maps(scene(shape), levels, **options)
    for engine in KERNEL_ENGINES:
        for name, values in engine.glcm_maps(scene(shape), levels, **options).items():
            scale = np.nanmax(np.abs(expected[name]), initial=1)  # the sum over offsets is float32
            np.testing.assert_allclose(values, expected[name], 0, 2e-5 * scale, err_msg=name)


def test_wavelet_features_follow_their_definition(engine):
    image, mask = scene((70, 90), "uint16"), np.zeros((70, 90), bool)
    mask[9:50, 17:71] = True
    found, approximation = engine.wavelet_features(image, mask=mask), image.astype(float)
    assert len(found) == 48
    for level in range(1, 5):
        bands = pywt.dwtn(approximation, "haar")
        approximation, mask = bands["aa"], pywt.dwtn(mask * 1.0, "haar")["aa"] > 0
        for name, band in (("LL", approximation), ("HL", bands["da"])):
            for feature, value in lk.glcm_features(band, mask=mask).items():
                assert found[f"{name}{level}_{feature}"] == pytest.approx(value)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_the_range_is_found_wherever_its_ends_lie(engine, dtype):
    rows = (5 + 3 * np.eye(256) - 2 * np.roll(np.eye(256), 7, axis=1)).astype(dtype)[:, None]
    found = engine.glcm(rows, 5, offsets=[(0, 1)], batch=True)
    np.testing.assert_array_equal(
        found, engine.glcm(rows, 5, offsets=[(0, 1)], value_range=(3, 8), batch=True)
    )
