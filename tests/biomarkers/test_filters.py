"""The filters that radiomics takes: how they are given, and what they answer."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lesionkit as lk
from lesionkit.biomarkers.filters import checked_filters
from support.images import scene

SPACING = (2.0, 1.0, 0.8)
PAIR = ([0.25, 0.5, 0.25], [0.5, -0.5])
OF_EACH_KIND = [
    ("mean", 5),
    ("log", 1.5),
    {"kind": "log", "sigma": 1, "cutoff": 3, "border": "nearest"},
    "wavelet",
    {"kind": "wavelet", "wavelet": PAIR, "name": "mine"},
]


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ((), []),
        (None, []),
        (("log", 3.0), ["log3mm"]),
        (["mean", 5], ["mean5"]),
        ([["log", 1.5], ("log", np.float32(2))], ["log1.5mm", "log2mm"]),
        ("wavelet", ["coif1_LL", "coif1_LH", "coif1_HL", "coif1_HH"]),
        (("wavelet", "db2"), ["db2_LL", "db2_LH", "db2_HL", "db2_HH"]),
        ({"kind": "wavelet", "wavelet": "haar", "bands": ["HL", "LL"]}, ["haar_HL", "haar_LL"]),
        ({"kind": "wavelet", "wavelet": PAIR, "name": "mine", "bands": "HH"}, ["mine_HH"]),
        ([("log", 3), {"kind": "log", "sigma": 3, "name": "wide"}], ["log3mm", "wide"]),
    ],
)
def test_entries_and_their_names(given, names):
    assert [name for each in checked_filters(given) for name in each.names(2)] == names


@pytest.mark.parametrize("second", ["haar", ("log", 3), {"kind": "mean", "size": 3}])
def test_two_entries_are_not_taken_for_a_pair(second):
    assert len(checked_filters(["db2", second])) == 2
    assert len(checked_filters(["wavelet", second])) == (1 if second == "haar" else 2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("gabor", "a filter is given as"),
        (3, "a filter is given as"),
        ([("log", 1, 2)], "a filter is given as"),
        (("gabor", 2), "kind must be one of 'log', 'mean', 'wavelet'"),
        ({"sigma": 2}, "kind must be one of"),
        ("log", r"needs a sigma, as in \('log', 3.0\)"),
        (("log", 0), "sigma must be greater than 0"),
        (("log", [1, 2]), "sigma must be a number"),
        (("mean", 4), "size must be odd"),
        (("wavelet", "sym4"), "wavelet must be one of 'haar', 'db2', 'coif1', or a pair"),
        (("wavelet", PAIR), "needs a name"),
        ({"kind": "log", "sigma": 1, "size": 3}, "each key must be one of .* not 'size'"),
        ({"kind": "log", "sigma": 1, "cutoff": 0}, "cutoff counts sigmas"),
        ({"kind": "mean", "size": 3, "border": "zero"}, "border must be one of"),
        ({"kind": "mean", "size": 3, "name": "a,b"}, "name must be made of"),
        ({"kind": "wavelet", "bands": ["LLH", "LH"]}, "a band of 3 filtered axes"),
        ({"kind": "wavelet", "level": 2}, "level can only be 1"),
        (["coif1", "wavelet"], "two filters are named 'coif1'"),
        (["haar", {"kind": "mean", "size": 3, "name": "haar_LL"}], "are named 'haar_LL'"),
    ],
)
def test_bad_entries(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        checked_filters(given)


def test_bands_must_suit_the_image():
    (wavelet,) = checked_filters({"kind": "wavelet", "bands": ["LLH"]})
    with pytest.raises(ValueError, match="a band of 2 filtered axes must be one of 'LL'"):
        wavelet.names(2)


def test_filters_survive_json_and_pickle():
    filters = checked_filters([*OF_EACH_KIND, {"kind": "wavelet", "name": "a", "bands": ["LH"]}])
    assert checked_filters(json.loads(json.dumps([each.settings() for each in filters]))) == filters
    assert set(pickle.loads(pickle.dumps(filters))) == set(checked_filters(filters))


@pytest.mark.parametrize("slice_axis", [None, 0])
@pytest.mark.parametrize("backend", [None, "numpy"])
def test_responses_are_those_of_the_operations(slice_axis, backend):
    image, options = scene((6, 9, 11), "int16"), {"border": "reflect", "backend": backend}
    expected = [
        lk.box_filter(image.astype("f4"), (5 if slice_axis is None else 1, 5, 5), **options),
        lk.laplacian_of_gaussian(image, 2, spacing=SPACING, slice_axis=slice_axis, **options),
        *lk.wavelet_bands(image, slice_axis=slice_axis, **options).values(),
    ]
    filters = checked_filters([("mean", 5), ("log", 2), "wavelet"])
    found = [r for each in filters for r in each.responses(image, SPACING, slice_axis, backend)]
    assert_array_equal(np.array(found), np.array(expected), strict=True)


@pytest.mark.parametrize("entry", OF_EACH_KIND, ids=str)
@pytest.mark.parametrize("slice_axis", [None, 1])
def test_a_box_with_the_reach_as_margin_gives_the_same_response(entry, slice_axis):
    image, (each,) = scene((12, 20, 24), "int16"), checked_filters([entry])
    reach = each.reach(SPACING, slice_axis)
    assert slice_axis is None or reach[slice_axis] == 0
    voxel = (6, 10, 12)
    box = image[tuple(slice(i - r, i + r + 1) for i, r in zip(voxel, reach, strict=True))]
    whole, part = (list(each.responses(x, SPACING, slice_axis, None)) for x in (image, box))
    assert_allclose([r[reach] for r in part], [r[voxel] for r in whole], rtol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 5, 6), (20, 20, 3), (1, 4)])
def test_any_box_has_a_response_for_each_name(shape):
    image = scene(shape, "uint8")
    for each in checked_filters(OF_EACH_KIND):
        shapes = [r.shape for r in each.responses(image, SPACING[: len(shape)], None, None)]
        assert shapes == [shape] * len(each.names(len(shape)))
