import itertools
import pickle

import ckwrap
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import lesionkit as lk
from support.engines import CPU_ENGINES, ENGINES, REFERENCE, Engine
from support.images import DTYPES, blobs, scene, with_channels


def sum_of_squares(values, labels):
    return sum(((values[labels == j] - values[labels == j].mean()) ** 2).sum() for j in set(labels))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("k", [2, 3, 8])
def test_kmeans_is_the_optimum_and_no_worse_than_sklearn(engine, dtype, k):
    image = scene((50, 60), dtype)
    values = image.ravel().astype(float)
    result, optimum = engine.kmeans(image, k), ckwrap.ckmeans(values, k)
    np.testing.assert_array_equal(result.labels.ravel(), optimum.labels + 1)
    np.testing.assert_allclose(result.centers, optimum.centers, rtol=1e-7, atol=1e-8)
    assert result.inertia <= KMeans(k, n_init=3, random_state=0).fit(values[:, None]).inertia_ * (
        1 + 1e-7
    )


@given(
    st.lists(st.integers(0, 40), min_size=1, max_size=12),
    st.integers(1, 4),
    st.sampled_from(DTYPES),
)
def test_kmeans_equals_brute_force(values, k, dtype):
    values = np.array(values, float)
    cuts = itertools.combinations_with_replacement(np.unique(values), k - 1)
    best = min(sum_of_squares(values, np.searchsorted(c, values)) for c in cuts)
    for engine in ENGINES:
        result = engine.kmeans(values[None].astype(dtype), k)
        assert result.inertia == pytest.approx(best, abs=1e-9)
        assert sum_of_squares(values, result.labels[0]) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("outlier", [1e3, -1e9, 3e38])
def test_an_outlier_does_not_blur_the_other_floats(engine, outlier):
    image = scene((60, 60), "float32")
    inside = np.ones(image.shape, bool)
    inside[5, 5], image[5, 5] = False, outlier
    expected = engine.kmeans(image, 3, mask=inside).centers
    np.testing.assert_allclose(
        engine.kmeans(image, 4).centers, sorted([*expected, outlier]), 1e-6, 1e-8
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_clustering_does_not_depend_on_units(engine, scale, offset):
    image = with_channels((30, 40), "float64", 2)
    for call in (
        lambda x: engine.kmeans(x[..., 0]),
        lambda x: engine.fuzzy_cmeans(x[..., 0]),
        lambda x: engine.kmeans(x, channel_axis=-1),
    ):
        np.testing.assert_array_equal(call(image * scale + offset).labels, call(image).labels)


def test_spatial_memberships_follow_chuang(engine):
    image, options = scene((20, 25), "float64"), {"init": [0, 0.8, 1.5], "max_iter": 0}
    plain = engine.fuzzy_cmeans(image, **options).memberships
    weighted = plain * np.stack([cv2.blur(share, (5, 5)) for share in plain])
    spatial = engine.fuzzy_cmeans(image, window=5, **options)
    np.testing.assert_allclose(spatial.memberships, weighted / weighted.sum(axis=0), atol=1e-12)


def test_spatial_fcm_suppresses_noise(engine):
    truth = np.indices((40, 40))[1] >= 20
    image = truth + np.random.default_rng(0).normal(0, 0.35, truth.shape)
    errors = [
        (engine.fuzzy_cmeans(image, 2, window=w).labels != truth + 1).sum() for w in (None, 5)
    ]
    assert errors[1] < errors[0] / 2


def test_otsu_of_a_constant_leaves_no_foreground(engine):
    for dtype in DTYPES:
        assert engine.otsu(np.full((4, 5), 7, dtype)) == 7


def test_kmeans_over_the_full_16_bit_range(engine):
    image = np.array([[0, 0, 30000], [30000, 65535, 65535]], np.uint16)
    result = engine.kmeans(image, 3)
    assert result.labels.tolist() == [[1, 1, 2], [2, 3, 3]]
    assert result.thresholds.tolist() == [15000, 47767.5]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("operation", ["kmeans", "fuzzy_cmeans"])
def test_too_few_values_leave_the_top_classes_empty(engine, operation, count, dtype):
    images = np.array([[[3, 3, 9, 9]], [[0, 0, 0, 0]], [[1, 5, 9, 9]]], dtype)[..., None].repeat(
        count, -1
    )
    result = getattr(engine, operation)(images, 3, channel_axis=-1, batch=True)
    assert result.labels.tolist() == [[[1, 1, 2, 2]], [[1, 1, 1, 1]], [[1, 2, 3, 3]]]
    np.testing.assert_allclose(result.centers[..., 0], [[3, 9, 9], [0, 0, 0], [1, 5, 9]])
    if operation == "fuzzy_cmeans":
        np.testing.assert_allclose(
            result.memberships[0, :, 0], [[1, 1, 0, 0], [0, 0, 1, 1], [0] * 4], atol=1e-9
        )


def test_an_empty_class_of_a_poor_start_is_refilled(engine):
    result = engine.kmeans(np.array([[0, 1, 50, 51, 99]], np.uint8), 3, init=[0, 900, 1000])
    np.testing.assert_allclose(result.centers, [0.5, 50.5, 99])


@pytest.mark.parametrize("m", [0.8, 1, float("nan"), 1000])
def test_fcm_refuses_a_bad_m(m):
    with pytest.raises(ValueError, match=r"^m must"):
        lk.fuzzy_cmeans(scene((5, 5)), m=m)


def test_first_memberships(engine):
    result = engine.fuzzy_cmeans(np.array([[0, 2, 5]], np.uint8), 2, init=[0, 10], max_iter=0)
    np.testing.assert_allclose(result.memberships[0, 0], [1, 16 / 17, 1 / 2], rtol=1e-6)
    assert (result.n_iter, bool(result.converged)) == (0, False)


@pytest.mark.parametrize("operation", ["kmeans", "fuzzy_cmeans"])
@pytest.mark.parametrize("options", [{}, {"init": [0, 0.5, 1]}])
def test_masks_nan_and_infinity_exclude_alike(engine, operation, options):
    image, inside = scene((40, 50), "float32"), blobs((40, 50))
    call = getattr(engine, operation)
    expected = call(image[inside][None], **options)
    for result in [
        *(
            call(np.where(inside, image, 1e9), mask=m, **options)
            for m in (inside, inside * 1, inside * np.uint8(255), inside * 0.5)
        ),
        *(call(np.where(inside, image, bad), **options) for bad in (np.nan, np.inf, -np.inf)),
    ]:
        np.testing.assert_allclose(result.centers, expected.centers, atol=1e-6)
        np.testing.assert_array_equal(result.labels[inside], expected.labels[0])
        assert not result.labels[~inside].any()


@pytest.mark.parametrize("operation", ["otsu", "kmeans", "fuzzy_cmeans", "elbow"])
def test_no_usable_pixel_is_an_error_for_one_image(operation):
    with pytest.raises(ValueError, match="mask is empty"):
        getattr(lk, operation)(scene((4, 4)), mask=np.zeros((4, 4)))
    with pytest.raises(ValueError, match="only NaN"):
        getattr(lk, operation)(np.full((4, 4), np.nan))


@pytest.mark.parametrize("options", [{}, {"window": 3}, {"channel_axis": 1}])
def test_a_batch_goes_on_past_an_empty_mask(engine, options):
    images = scene((2, 2, 6, 7), "float32")
    masks = np.ones((2, 6, 7) if "channel_axis" in options else images.shape, bool)
    masks[0] = False
    result = engine.fuzzy_cmeans(images, mask=masks, batch=True, **options)
    assert not (result.labels[0].any() or result.centers[0].any() or result.memberships[0].any())
    assert result.labels[1].all()


def test_elbow_finds_the_number_of_tissues(engine):
    random = np.random.default_rng(0)
    image = (random.choice([20, 120, 220], (40, 40)) + random.integers(-5, 6, (40, 40))).astype(
        np.uint8
    )
    result = engine.elbow(image)
    assert result.k == 3
    np.testing.assert_allclose(result.wcss, [engine.kmeans(image, k).inertia for k in range(1, 11)])
    assert result.plot().lines[0].get_ydata().tolist() == result.wcss.tolist()


def test_a_fuzzy_result_can_be_pickled():
    result = lk.fuzzy_cmeans(scene((9, 9)))
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(result)).memberships, result.memberships
    )


@pytest.mark.parametrize("highest", [20, 255])
def test_every_byte_is_counted(highest):
    image = np.random.default_rng(0).integers(0, highest, (150, 301), np.uint8, endpoint=True)
    for engine in CPU_ENGINES:
        result = engine.kmeans(image, 1)
        assert result.centers[0] == pytest.approx(image.mean(), rel=1e-13)
        assert result.inertia == pytest.approx(image.var() * image.size, rel=1e-12)


def test_a_float_bin_holds_many_millions():
    image = np.full((3000, 3000), 0.99997, np.float32)
    image[0, :3] = 0, 0.1, 1
    result = Engine("", "cpu", threads=1).kmeans(image, 1)
    assert result.centers[0] == pytest.approx(image.mean(dtype=float), rel=1e-9)


@pytest.mark.parametrize("shape", [(70, 90), (66, 9, 70)])
def test_a_mask_may_lie_across_its_image(shape):
    image, mask = scene(shape, "int16"), blobs(shape)
    expected = REFERENCE.kmeans(image, mask=mask).labels
    for one, other in ("CF", "FC"):
        found = lk.kmeans(np.array(image, order=one), mask=np.array(mask, order=other))
        np.testing.assert_array_equal(found.labels, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("integers", ["uint8", "int16", "uint16"])
@pytest.mark.parametrize("last", [0, 0.5, 1e-30, np.nan])
def test_floats_that_are_whole_or_nearly_so(dtype, integers, last):
    image = scene((60, 90), integers).astype(dtype)
    image[-1, -1] = last
    expected = REFERENCE.kmeans(image, 4)
    for engine in CPU_ENGINES:
        found = engine.kmeans(image, 4)
        np.testing.assert_array_equal(found.labels, expected.labels)
        np.testing.assert_allclose(found.centers, expected.centers, rtol=1e-7)
        assert engine.otsu(image) == REFERENCE.otsu(image)
