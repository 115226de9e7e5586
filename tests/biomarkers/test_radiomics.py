"""What `radiomics` takes, returns and refuses."""

import json
import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import torch

import lesionkit as lk
from support.engines import CPU_ENGINES, REFERENCE, Engine
from support.images import blobs, scene
from support.scans import ORDERS, oblique

SHAPE = (12, 25, 30)
each_engine = pytest.mark.parametrize("engine", [REFERENCE, *CPU_ENGINES], ids=lambda e: e.name)


def scan(dtype="int16", shape=SHAPE):
    return (scene(shape, "float64") * 500 - 100).round().astype(dtype)


def lesion():
    return np.pad(blobs((8, 17, 20)), [(1, 3), (5, 3), (4, 6)])


def assert_same(found, expected, rtol=0.0):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol, rtol, err_msg=name)


def test_the_default_is_all_but_the_four_costly_features():
    default, everything = (lk.radiomics(scan(), lesion(), families=f) for f in (None, "all"))
    assert len(default) == 170
    costly = {"morph_moran_i", "morph_geary_c", "loc_peak_loc", "loc_peak_glob"}
    assert set(everything) - set(default) == costly
    assert all(type(value) is float and math.isfinite(value) for value in everything.values())


def test_a_family_alone_has_its_values_in_the_whole_set():
    from lesionkit.biomarkers.families import TAGS

    together = {}
    for family in TAGS:
        together |= lk.radiomics(scan(), lesion(), families=family)
    assert together == lk.radiomics(scan(), lesion(), families="all")


def test_the_glcm_is_that_of_glcm_features():
    for options in ({}, {"aggregate": "merge"}, {"slice_axis": 1}, {"levels": 300}):
        found = lk.radiomics(scan(), lesion(), families="GLCM", **options)
        expected = lk.glcm_features(scan(), mask=lesion(), features="all", **options)
        np.testing.assert_allclose(list(found.values()), list(expected.values()), 1e-9)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64", ">i2", "float16"])
def test_whole_numbers_give_the_same_in_any_dtype(dtype):
    options = {"spacing": (2, 1, 1), "bin_width": 25}
    expected = lk.radiomics(scan(), lesion(), **options)
    assert_same(lk.radiomics(scan(dtype), lesion().astype(dtype), **options), expected, 1e-12)


@pytest.mark.parametrize("order", ORDERS[::5])
@pytest.mark.parametrize("options", [{}, {"resample": 1.5, "filters": "haar"}], ids=str)
def test_the_order_of_storage_changes_nothing(order, options):
    image, mask = (lk.Image(array, geometry=oblique()) for array in (scan(), lesion()))
    found = lk.radiomics(lk.reorient(image, order), mask, **options)
    assert_same(found, lk.radiomics(image, mask, **options))


def test_slices_and_spacings_count_in_the_callers_axes():
    image, mask = (lk.Image(array, geometry=oblique()) for array in (scan(), lesion()))
    expected = lk.radiomics(image, mask, slice_axis=0, resample=(1.5, 2))
    found = lk.radiomics(image.T, mask.T, slice_axis=2, resample=(2, 1.5))
    assert_same(found, expected)
    assert found.diagnostics["spacing"] == pytest.approx((2, 1.5, 4))


@pytest.mark.parametrize("options", [{}, {"slice_axis": 0}, {"levels": 400}], ids=str)
def test_the_same_bytes_at_any_thread_count(options):
    shape = (40, 70, 90)
    image, mask = scene(shape, "float32"), blobs(shape)
    one, *others = (
        Engine("", "cpu", threads=n).radiomics(image, mask, **options) for n in (1, 2, 3, 8)
    )
    for other in others:
        assert_same(other, one)


@pytest.mark.parametrize("levels", [2, 16, 600])
def test_a_large_region_matches_the_reference(levels):
    """It has long runs, large zones, and enough voxels for each way of counting."""
    shape = (9, 40, 150)
    image = lk.gaussian_filter(scene(shape, "float64"), 2 if levels < 600 else 0.3)
    options = {"families": ["glcm", "glrlm", "ngtdm", "ngldm"], "levels": levels}
    if levels < 600:
        options["families"] = "texture"
    expected = REFERENCE.radiomics(image, ~blobs(shape), **options)
    for engine in CPU_ENGINES:
        assert_same(engine.radiomics(image, ~blobs(shape), **options), expected, 1e-8)


def test_a_plane_of_more_than_65536_voxels():
    image = np.random.default_rng(0).integers(0, 3, (300, 400))
    mask = np.ones(image.shape, bool)
    mask[20:200] = False
    options = {"families": ["glszm", "glrlm"], "levels": 3}
    assert_same(
        lk.radiomics(image, mask, **options), REFERENCE.radiomics(image, mask, **options), 1e-9
    )


@each_engine
def test_one_voxel(engine):
    mask = np.zeros(SHAPE, bool)
    mask[3, 4, 5] = True
    found = engine.radiomics(scan(), mask, families="all", spacing=2)
    assert len(found) == 174
    assert (found["morph_vol_approx"], found["stat_mean"]) == (8, scan()[3, 4, 5])
    assert (found["rlm_sre"], found["szm_z_perc"], found["ngl_dc_energy"]) == (1, 1, 1)
    assert all(math.isnan(v) for name, v in found.items() if name.startswith(("cm_", "ngt_")))


@each_engine
@pytest.mark.parametrize("binning", [{}, {"bin_width": 25}], ids=str)
@pytest.mark.parametrize("value", [0, 0.1, -7])
def test_a_flat_region(engine, binning, value):
    found = engine.radiomics(np.full(SHAPE, value), lesion(), families="all", **binning)
    assert len(found) == 174
    assert (found["stat_mean"], found["stat_var"], found["stat_skew"]) == (value, 0, 0)
    assert (found["ih_mean"], found["cm_contrast"], found["ngt_coarseness"]) == (1, 0, 1e6)
    assert math.isnan(found["morph_moran_i"]) and math.isnan(found["ivh_auc"])


@each_engine
@pytest.mark.parametrize("options", [{}, {"outliers": 2, "filters": ("mean", 3)}], ids=str)
def test_a_region_that_resegmentation_empties_keeps_its_shape(engine, options):
    found = engine.radiomics(scan(), lesion(), value_range=(5000, 6000), families="all", **options)
    assert list(found) == list(lk.radiomics(scan(), lesion(), families="all", **options))
    assert found["morph_vol_approx"] == lesion().sum()
    assert all(math.isnan(value) for name, value in found.items() if not name.startswith("morph"))
    assert found.diagnostics["value_voxels"] == 0


def test_a_region_that_resampling_loses():
    mask = np.zeros(SHAPE, bool)
    mask[3, 4, 5] = True
    with pytest.warns(UserWarning, match="resampling left no voxel"):
        found = lk.radiomics(scan(), mask, spacing=1, resample=5)
    assert len(found) == 170 and all(map(math.isnan, found.values()))


def test_values_that_are_not_finite_count_only_for_the_shape():
    image, holes = scan("float32"), scene(SHAPE, "float64", 3) > 0.6
    image[holes] = np.resize([np.nan, np.inf, -np.inf], holes.sum())
    families = ["statistics", "histogram", "ivh", "glcm", "glszm"]
    found = lk.radiomics(image, lesion())
    assert found.items() >= lk.radiomics(scan(), lesion() & ~holes, families=families).items()
    assert found["morph_vol_approx"] == found.diagnostics["shape_voxels"] == lesion().sum()
    assert found.diagnostics["value_voxels"] == (lesion() & ~holes).sum() < lesion().sum()


@pytest.mark.parametrize(
    ("options", "step", "lost"),
    [
        ({"resample": 0.5}, "resampling", "64 of the region's 504"),  # 8³, less its corners
        ({"filters": ("mean", 3)}, "the filter mean3", "26 of the region's 63"),
    ],
)
def test_voxels_that_a_nan_spreads_to_are_not_lost_in_silence(options, step, lost):
    image, mask = scan("float32"), np.zeros(SHAPE, bool)
    mask[4:8, 4:8, 4:8] = True
    image[3, 3, 11] = np.nan  # near the region, but it reaches none of it
    with warnings.catch_warnings(action="error"):
        lk.radiomics(image, mask, spacing=1, **options)
    image[5, 5, 5] = np.nan
    with pytest.warns(UserWarning, match=f"after {step}, .* not finite") as caught:
        lk.radiomics(image, mask, spacing=1, **options)
    assert lost in str(caught[0].message) and caught[0].filename == __file__


def test_a_region_of_only_nan_keeps_its_row_when_each_is_normalised():
    image, labels = scan("float32"), lesion() * np.array([1, 1, 2]).repeat(10)
    image[labels == 2] = np.nan
    found = lk.radiomics(image, labels, label="all", normalize="zscore", normalize_over="region")
    np.testing.assert_allclose(found["stat_var"], [1, np.nan])


def test_a_group_of_families_is_spelt_alike_for_either_preset():
    for families in ("ALL", np.array(["default", "glcm"])):
        assert len(lk.radiomics(scan(), lesion(), preset="pyradiomics", families=families)) == 107


def test_true_is_no_order():
    with pytest.raises(TypeError, match="order must be an integer"):
        lk.radiomics(scan(), lesion(), spacing=1, resample=2, order=True)


def test_a_slice_has_no_volume_unless_its_thickness_is_stated():
    image, mask = scan()[4], lesion()[4]
    flat = lk.radiomics(image, mask, spacing=0.5)
    assert math.isnan(flat["morph_volume"]) and flat["morph_2d_area_approx"] == mask.sum() / 4
    thick = lk.radiomics(image[None], mask[None], spacing=(3, 0.5, 0.5))
    assert thick["morph_vol_approx"] == mask.sum() * 0.75
    assert all(thick[name] == flat[name] for name in thick if not name.startswith("morph"))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float32"])
def test_many_regions_in_one_call(dtype):
    labels = (lesion() * np.array([1, 4, 200]).repeat(10)).astype(dtype)
    options = {"spacing": (2, 1, 1), "resample": 1.5, "normalize": "zscore"}
    found = lk.radiomics(scan(), labels, label="all", **options)
    table = pd.DataFrame(found).set_index("label")
    assert table.index.tolist() == [1, 4, 200]
    for label in table.index:
        assert table.loc[label].to_dict() == lk.radiomics(scan(), labels == label, **options)
        assert table.loc[label].to_dict() == lk.radiomics(scan(), labels, label=label, **options)
    assert found.diagnostics["mask_voxels"].tolist() == [(labels == n).sum() for n in (1, 4, 200)]
    listed = lk.radiomics(scan(), labels, label=[200, 1], **options)
    assert listed["stat_mean"].tolist() == found["stat_mean"][[2, 0]].tolist()
    assert lk.radiomics(scan(), labels) == lk.radiomics(scan(), lesion())


def test_the_settings_repeat_a_call_and_survive_a_file():
    options = {"resample": 2, "value_range": (0, None), "filters": [("log", 2), "db2"]}
    found = lk.radiomics(scan(), lesion(), spacing=1.5, **options)
    settings = json.loads(json.dumps(found.settings))
    assert_same(lk.radiomics(scan(), lesion(), spacing=1.5, **settings), found)
    again = pickle.loads(pickle.dumps(found))
    assert again.settings == found.settings and again.diagnostics == found.diagnostics


def test_tensors_and_the_spacing_of_the_mask():
    expected = lk.radiomics(scan(), lesion(), spacing=(3, 1, 1))
    mask = lk.Image(torch.from_numpy(lesion()), spacing=(3, 1, 1))
    assert lk.radiomics(torch.from_numpy(scan()), mask) == expected
    assert expected.diagnostics["unit"] == "mm"
    assert lk.radiomics(scan(), lesion()).diagnostics["unit"] == "px"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mask": np.zeros(SHAPE)}, "mask is empty"),
        ({"mask": np.zeros(SHAPE), "label": "all"}, "mask is empty"),
        ({"mask": scene(SHAPE, "float32")}, "threshold it first"),
        ({"mask": lesion() * 2 - 1}, "below 0"),
        ({"mask": np.ones((3, 4, 5))}, "must match"),
        ({"mask": lk.Image(lesion(), spacing=2), "image": lk.Image(scan(), spacing=1)}, "grids"),
        ({"label": 3}, "no label 3; it has 1"),
        ({"label": 257}, "no label 257"),
        ({"label": "GTV"}, "read_mask"),
        ({"label": [1, 1]}, "each once"),
        ({"levels": 10**6}, "levels must be from 1 to 4096"),
        ({"levels": 0}, "levels must be from 1"),
        ({"bin_width": 1e-9}, "limit is 4,096"),
        ({"bin_width": 1e-320}, "limit is 4,096"),
        ({"ivh_bin_width": 1e-9}, "limit is 65,535"),
        ({"levels": 8, "bin_width": 2}, "not both"),
        ({"bin_origin": 100}, "below bin_origin"),
        ({"value_range": (5, 1)}, "must rise"),
        ({"families": "glcn"}, "families has 'glcn'.*did you mean 'glcm'"),
        ({"families": "glmc"}, "did you mean 'glcm'"),
        ({"families": ["ivh", "first order"]}, "did you mean 'statistics'"),
        ({"families": "glcm,ivh"}, "as a list"),
        ({"families": ["texture", "ivh"], "preset": "pyradiomics"}, "no family 'ivh'"),
        ({"order": 3}, "order acts only in resampling"),
        ({"order": 2, "resample": 1}, "order must be one of 0, 1, 3"),
        ({"round_values": True}, "round_values acts only in resampling"),
        ({"filter_levels": 8}, "give filters"),
        ({"filters": "haar", "families": "morphology"}, "add nothing"),
        ({"image": np.zeros(SHAPE), "normalize": "zscore", "normalize_over": "nonzero"}, "is 0"),
        ({"families": []}, "empty"),
        ({"resample": 1}, "needs the image's spacing"),
        ({"resample": 1e-3, "spacing": 1}, "give a larger spacing"),
        ({"resample": (1, 1), "spacing": 1}, "one per axis"),
        ({"merge_slices": True}, "needs slice_axis"),
        ({"normalize_scale": 100}, "need normalize"),
        ({"preset": "mirp"}, "preset must be one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        lk.radiomics(**{"image": scan(), "mask": lesion()} | options)
