"""What a run of radiomics records. Each statement is tried on the function itself."""

import json

import numpy as np
import pytest
from pytest import approx

import lesionkit as lk
from lesionkit.biomarkers.settings import checked_settings
from lesionkit.cohort.tasks.radiomics_methods import methods_of
from support.cohorts import write_cohort
from support.commands import lesionkit

VALUES = np.random.default_rng(0).integers(107, 900, (4, 5, 7))
WHOLE = np.ones(VALUES.shape, bool)


def stated(item, **options):
    methods = methods_of(checked_settings(**options))
    return " | ".join(each["statement"] for each in methods if each["item"] == item)


def test_the_record_has_every_item(tmp_path):
    lesionkit("radiomics", write_cohort(tmp_path, 1), "-o", tmp_path / "out", "--spacing", 1,
              "--resample", 2, "--filter", "log:3")  # fmt: skip
    record = json.loads((tmp_path / "out/radiomics.json").read_text())
    assert (record["software"], record["version"]) == ("lesionkit", lk.__version__)
    assert record["parameters"]["filters"][0]["sigma"] == 3
    items = {each["item"] for each in record["methods"]}
    assert items >= {"46", "49", "50a", "50b", "50c", "50d", "56a", "56b", "56c"}
    assert items >= set(map(str, [*range(51, 60), *range(61, 72)]))


def test_only_what_was_computed_is_stated():
    assert stated("64") == "Symmetric"
    assert stated("64", families="ngldm") == stated("68", preset="pyradiomics") == ""
    assert stated("62", families="statistics") == stated("53") == ""
    assert stated("56b", families="statistics") == stated("56c", families="morphology") == ""
    assert stated("56b", families="statistics", preset="pyradiomics") == "25"
    assert "Sigma is in mm" in stated("57", filters=[("log", 2), ("mean", 3), "haar"])
    assert "depart from the IBSI" in stated("59", preset="pyradiomics")


@pytest.mark.parametrize(
    ("options", "words", "edge"),
    [
        ({}, "least value", VALUES.min()),
        ({"value_range": (0, 999)}, "least value", VALUES.min()),
        ({"bin_width": 25}, "least value", VALUES.min()),
        ({"bin_width": 25, "value_range": (None, 999)}, "least value", VALUES.min()),
        ({"bin_width": 25, "value_range": (-10, None)}, "-10, the low end", -10),
        ({"bin_origin": 3}, "3", 3),
        ({"preset": "pyradiomics", "value_range": (3, 999)}, "multiple", VALUES.min() // 25 * 25),
    ],
)
def test_the_lowest_edge(options, words, edge):
    assert words in stated("56c", **options)
    assert lk.radiomics(VALUES, WHOLE, **options).diagnostics["bin_origin"] == edge


@pytest.mark.parametrize(
    ("options", "words", "rounded"),
    [({}, "nearest integer if", np.rint), ({"round_values": False}, "None", np.asarray)],
)
def test_the_grid_and_the_rounding(options, words, rounded):
    """From 7 voxels to ceil(7 / 0.6), about the same centre, with the ends held."""
    row = np.array([[10, 27, 31, 58, 60, 99, 73]] * 2)
    places = 3 + 0.6 * (np.arange(12) - 5.5)
    found = lk.radiomics(row, row > 0, spacing=1, resample=(1, 0.6), **options)
    assert found["stat_mean"] == approx(rounded(np.interp(places, range(7), row[0])).mean())
    assert words in stated("52", resample=1, **options)
    assert "centres" in stated("50b", resample=1)
    assert "rounded up" in stated("50c", resample=1)
    assert "nearest value" in stated("50d", resample=1)


def test_a_voxel_that_is_half_inside_counts():
    mask = np.array([[0, 1, 1, 1, 1, 0]] * 2)
    found = lk.radiomics(mask * 9, mask, spacing=1, resample=(1, 2))
    assert found.diagnostics["shape_voxels"] == 6
    assert "0.5" in stated("54", resample=2)


@pytest.mark.parametrize(
    ("preset", "name", "word", "lost"),
    [
        ("ibsi", "stat_max", "population", 0),
        ("pyradiomics", "original_firstorder_Maximum", "sample", 1),
    ],
)
def test_the_z_score(preset, name, word, lost):
    options = {"preset": preset, "normalize": "zscore", "normalize_scale": 100}
    expected = 100 * (VALUES.max() - VALUES.mean()) / VALUES.std(ddof=lost)
    assert lk.radiomics(VALUES, WHOLE, **options)[name] == approx(expected)
    assert f"{word} standard deviation of the whole image, times 100" in stated("46", **options)


def test_outliers_are_judged_after_the_range():
    options = {"value_range": (200, None), "outliers": 1}
    kept = VALUES[VALUES >= 200]
    expected = np.sum(abs(kept - kept.mean()) <= kept.std())
    assert lk.radiomics(VALUES, WHOLE, **options).diagnostics["value_voxels"] == expected
    assert "[200, inf], and lie within 1 population" in stated("55", **options)


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({}, "ITBB KOBO"),
        ({"aggregate": "merge"}, "IAZD KOBO"),
        ({"slice_axis": 0}, "BTW3 8QNN"),
        ({"slice_axis": 0, "aggregate": "merge"}, "SUJT 8QNN"),
        ({"slice_axis": 0, "merge_slices": True}, "JJUI 62GR"),
        ({"slice_axis": 0, "merge_slices": True, "aggregate": "merge"}, "ZW7Z 62GR"),
        ({"slice_axis": 0, "preset": "pyradiomics"}, "JJUI 62GR"),
    ],
)
def test_the_aggregation_has_the_ibsi_s_identifier(options, codes):
    for statement, code in zip(stated("62", **options).split("|"), codes.split(), strict=True):
        assert code in statement.partition("2-D image")[0]
