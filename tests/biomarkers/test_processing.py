"""Working on a region's box gives what the public operations give on the whole scan."""

import numpy as np
import pytest
from scipy import stats

import lesionkit as lk
from support.images import blobs, scene

SHAPE, SPACING = (20, 44, 50), (2.0, 0.8, 1.1)
OF_VALUES = ["statistics", "histogram", "ivh", "texture"]
#: Well inside, and against three faces of the scan.
CORNERS = [(7, 15, 17), (0, 0, 32)]


def scan():
    return lk.Image(scene(SHAPE, "float64") * 500 - 100, spacing=SPACING)


def lesion(corner=CORNERS[0]):
    mask = np.zeros(SHAPE, bool)
    mask[tuple(slice(c, c + n) for c, n in zip(corner, (6, 15, 18), strict=True))] = blobs(
        (6, 15, 18)
    )
    return lk.Image(mask, spacing=SPACING)


def assert_close(found, expected, prefix=""):
    for name, value in expected.items():
        np.testing.assert_allclose(found[prefix + name], value, 1e-7, 1e-9, err_msg=name)


@pytest.mark.parametrize("corner", CORNERS)
@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("spacing", [0.7, 2.3])
def test_resampling(corner, order, spacing):
    image = lk.resample(scan(), spacing=spacing, order=order)
    mask = lk.resample(lesion(corner).astype(float), spacing=spacing, order=1) >= 0.5 - 1e-9
    found = lk.radiomics(scan(), lesion(corner), resample=spacing, order=order, families="all")
    assert_close(found, lk.radiomics(image, mask, families="all"))


def test_whole_numbers_stay_whole_unless_told_otherwise():
    for image in (scan().round(), scan().astype(np.int16)):
        assert lk.radiomics(image, lesion(), resample=1)["stat_max"].is_integer()
        assert not lk.radiomics(image, lesion(), resample=1, round_values=False)[
            "stat_max"
        ].is_integer()
    assert not lk.radiomics(scan(), lesion(), resample=1)["stat_max"].is_integer()


@pytest.mark.parametrize("corner", CORNERS)
@pytest.mark.parametrize("border", ["reflect", "wrap", "constant"])
@pytest.mark.parametrize("spacing", [None, 1.5])
def test_filters(corner, border, spacing):
    filters = [
        {"kind": "log", "sigma": 1.5, "border": border},
        {"kind": "mean", "size": 5, "border": border},
        {"kind": "wavelet", "wavelet": "db2", "bands": ["LHL"], "border": border},
    ]
    image, mask = scan(), lesion(corner)
    found = lk.radiomics(
        image, mask, filters=filters, resample=spacing, bin_width=25, filter_levels=9
    )
    assert len(found) == 170 + 3 * 143
    if spacing:
        image = lk.resample(image, spacing=spacing)
        mask = lk.resample(mask.astype(float), spacing=spacing, order=1) >= 0.5 - 1e-9
    for prefix, response in {
        "log1.5mm_": lk.laplacian_of_gaussian(image, 1.5, border=border),
        "mean5_": lk.box_filter(image, 5, border=border),
        "db2_LHL_": lk.wavelet_bands(image, "db2", border=border)["LHL"],
    }.items():
        assert_close(found, lk.radiomics(response, mask, families=OF_VALUES, levels=9), prefix)


@pytest.mark.parametrize("over", ["image", "nonzero", "region"])
@pytest.mark.parametrize("method", ["zscore", "percentile"])
def test_normalisation(method, over):
    image = np.maximum(scan(), 0)
    mask = {"image": None, "nonzero": image != 0, "region": lesion()}[over]
    normal = 100 * lk.normalize(image, method, mask=mask, clip=False)
    options = {"normalize": method, "normalize_over": over, "normalize_scale": 100}
    found = lk.radiomics(image, lesion(), families="statistics", **options)
    assert_close(found, lk.radiomics(normal, lesion(), families="statistics"))


def test_the_range_comes_before_the_outliers_and_neither_changes_the_shape():
    values = scan().array[lesion().array]
    values = values[values >= -50]
    values = values[abs(stats.zscore(values)) <= 1.2]
    found = lk.radiomics(scan(), lesion(), value_range=(-50, None), outliers=1.2)
    assert found.diagnostics["value_voxels"] == len(values)
    assert found["stat_kurt"] == pytest.approx(stats.kurtosis(values))
    assert found["stat_skew"] == pytest.approx(stats.skew(values))
    assert found["morph_volume"] == lk.radiomics(scan(), lesion())["morph_volume"]


@pytest.mark.parametrize(
    ("options", "least", "greatest"),
    [
        ({"bin_width": 25}, 1, 5),
        ({"bin_width": 25, "value_range": (-100, 400)}, 5, 9),
        ({"bin_width": 25, "value_range": (None, 400)}, 1, 5),
        ({"bin_width": 25, "bin_origin": -40}, 3, 7),
        ({"levels": 4, "value_range": (-100, 400)}, 1, 4),
        ({"levels": 4, "bin_origin": -90}, 3, 4),
    ],
    ids=str,
)
def test_where_the_bins_start(options, least, greatest):
    found = lk.radiomics([[10, 35, 110]], [[1, 1, 1]], **options)
    assert (found["ih_min"], found["ih_max"]) == (least, greatest)


def test_the_volume_histogram_of_fractions_stays_in_their_units():
    values = np.linspace(2.5, 7.5, 10_000).reshape(100, 100)
    found = lk.radiomics(values, values > 0, families="ivh")
    expected = {"ivh_v10": 0.9, "ivh_v90": 0.1, "ivh_i10": 7, "ivh_i90": 3, "ivh_auc": 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.006)


TILTED_STEPS = np.array([[1, 0, 0], [0, 1, 0.7], [0, 0, 2.0]])


def tilted(array):
    return lk.Image(np.asarray(array), geometry=lk.Geometry.from_steps((0, 0, 0), TILTED_STEPS))


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("cut", [np.s_[:], np.s_[:, :, 35]], ids=["volume", "sagittal"])
def test_a_tilted_scan_gives_what_straightening_it_whole_gives(order, cut):
    image, mask = tilted(scan())[cut], tilted(lesion(CORNERS[1]) * 1.0)[cut]
    straight = lk.resample(image, spacing=1.3, order=order)
    inside = lk.resample(mask, spacing=1.3, order=1) >= 0.5 - 1e-6
    found = lk.radiomics(image, mask, resample=1.3, order=order)
    assert_close(found, lk.radiomics(straight, inside))
    assert found.diagnostics["mask_voxels"] == np.count_nonzero(mask)


def test_a_tilted_scan_is_filtered_up_to_its_edge_in_any_storage_order():
    image, mask = tilted(scan()), tilted(lesion(CORNERS[1]))
    options = {"resample": 1.3, "filters": [("log", 2), "db2"], "families": "statistics"}
    found = lk.radiomics(image, mask, **options)
    assert np.isfinite(list(found.values())).all()
    assert_close(lk.radiomics(image[::-1, :, ::-1], mask[::-1, :, ::-1], **options), found)
    flat = lk.radiomics(tilted(np.full(SHAPE, 7.0)), mask, resample=1.3, filters=("mean", 9))
    assert [flat["mean9_stat_min"], flat["mean9_stat_max"]] == pytest.approx([7, 7])


def test_a_tilted_scan_is_normalised_and_its_labels_are_found_before_resampling():
    labels = lesion().array.astype(np.uint8)
    labels[3, 5, 5] = 2
    with pytest.warns(UserWarning, match="no voxel of label 2"):
        found = lk.radiomics(
            tilted(scan()), tilted(labels), label="all", resample=4, normalize="zscore"
        )
    assert found["label"].tolist() == [1, 2]
    expected = lk.radiomics(tilted(stats.zscore(scan().array, None)), labels == 1, resample=4)
    assert found["stat_mean"][0] == pytest.approx(expected["stat_mean"])


def test_a_scan_from_a_tilted_gantry_is_straightened_by_resampling():
    places = np.moveaxis(np.indices(SHAPE)[::-1], 0, -1) @ TILTED_STEPS.T
    image, mask = tilted(scan()), tilted(np.linalg.norm(places - (25, 28, 19), axis=-1) < 12)
    with pytest.raises(ValueError, match=r"sheared.*give resample"):
        lk.radiomics(image, mask)
    found = lk.radiomics(image, mask, resample=1)
    assert found["morph_vol_approx"] == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.02)
    assert found["morph_pca_flatness"] > 0.97
    assert found.diagnostics["value_voxels"] == found.diagnostics["shape_voxels"]
