"""The Laplacian of Gaussian and undecimated wavelets, and the IBSI's responses of filters."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lesionkit as lk
from support.engines import CPU_ENGINES, REFERENCE
from support.images import BORDERS, DATA, needs_scans, scene
from support.scans import ORDERS, scan


def mean(size, border):
    return lambda on, image: on.box_filter(image.astype(np.float32), size, border=border)


def laplacian(sigma, **options):
    return lambda on, image: on.laplacian_of_gaussian(image, sigma, **options)


def band(wavelet, name, border):
    return lambda on, image: on.wavelet_bands(image, wavelet, bands=name, border=border)[name]


IBSI_RESPONSES = {
    "1_a_1": ("checkerboard", mean(15, "constant")),
    "1_a_2": ("checkerboard", mean(15, "nearest")),
    "1_a_3": ("checkerboard", mean(15, "wrap")),
    "1_a_4": ("checkerboard", mean(15, "reflect")),
    "1_b_1": ("impulse", mean((1, 15, 15), "constant")),
    "2_a": ("impulse", laplacian(3, border="constant")),
    "2_b": ("checkerboard", laplacian(5, border="reflect")),
    "2_c": ("checkerboard", laplacian(5, border="reflect", slice_axis=0)),
    "5_a_1": ("impulse", band("db2", "LHL", "constant")),
    "6_a_1": ("sphere", band("coif1", "HHL", "wrap")),
}


@needs_scans
@pytest.mark.parametrize("name", IBSI_RESPONSES)
def test_the_ibsi_responses(name):
    phantom, respond = IBSI_RESPONSES[name]
    image = lk.read(DATA / "ibsi/filters/phantoms" / f"{phantom}.nii.gz")
    expected = lk.read(DATA / "ibsi/filters/responses" / f"{name}.nii.gz").array
    for engine in (REFERENCE, *CPU_ENGINES):
        assert_allclose(respond(engine, image).array, expected, 0, 0.01 * np.ptp(expected))


@pytest.mark.parametrize("sigma", [0.01, 0.5, 1, 2, 3])
def test_a_parabola_has_its_true_laplacian_along_every_axis(engine, sigma):
    spacing, shape = (5, 0.8, 1.1), (7, 33, 25)
    centre = tuple(length // 2 for length in shape)
    for axis, step in enumerate(spacing):
        millimetres = (np.indices(shape)[axis] - centre[axis]) * step
        found = engine.laplacian_of_gaussian(1000 + millimetres**2, sigma, spacing=spacing)
        # Cutting the kernel at 4 sigma loses up to 1%.
        assert found[centre] / min(spacing) ** 2 == pytest.approx(2, rel=0.01)


def test_the_spacing_of_the_slices_does_not_touch_a_laplacian_in_slices(engine):
    image = scene((5, 12, 20), "float32")
    found = engine.laplacian_of_gaussian(image, 2, spacing=(1, 0.1, 1.5), slice_axis=1)
    slices = engine.laplacian_of_gaussian(image.swapaxes(0, 1), 2, spacing=(1, 1.5), batch=True)
    assert_allclose(found, slices.swapaxes(0, 1), atol=1e-6)


def test_bands_in_slices_are_those_of_each_slice(engine):
    image = scene((5, 12, 20), "float32")
    for axis in range(3):
        found = engine.wavelet_bands(image, "db2", slice_axis=axis)
        expected = engine.wavelet_bands(np.moveaxis(image, axis, 0), "db2", batch=True)
        for name, slices in expected.items():
            assert_allclose(np.moveaxis(found[name], axis, 0), slices, atol=1e-6)


def test_the_first_letter_is_along_the_last_axis(engine):
    ramp = np.broadcast_to(np.arange(8.0), (4, 6, 8)).copy()
    bands = engine.wavelet_bands(ramp, "haar")
    assert [name for name, band in bands.items() if np.abs(band).max() > 1e-9] == ["LLL", "HLL"]


def test_some_bands_have_the_bytes_of_all(engine):
    image = scene((6, 20, 37), "int16")
    every, some = engine.wavelet_bands(image), engine.wavelet_bands(image, bands=["HHL", "LLH"])
    assert list(some) == ["HHL", "LLH"]
    for name in some:
        assert_array_equal(some[name], every[name], strict=True)


@pytest.mark.parametrize("in_slices", [False, True])
def test_bands_are_the_same_in_any_storage_order(in_slices):
    image = scan((5, 8, 9), "float64")
    expected = lk.wavelet_bands(image, "db2", slice_axis=0 if in_slices else None)
    for order in ORDERS:
        stored = lk.reorient(image, order)
        slice_axis = stored.shape.index(5) if in_slices else None
        for name, band in lk.wavelet_bands(stored, "db2", slice_axis=slice_axis).items():
            assert_allclose(lk.reorient(band, "LPS"), expected[name], atol=1e-12)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("shape", [(300, 600), (10, 200, 530)])
def test_borders_of_an_image_of_several_tiles(shape, border):
    from scipy import ndimage

    image = expected = np.random.default_rng(0).random(shape, np.float32)
    high = [0.3, -0.2, 0.1, 0.15, -0.25, 0.05]
    for axis in range(image.ndim):
        expected = ndimage.convolve1d(expected, high, axis, mode=border)
    (found,) = lk.wavelet_bands(image, ([1], high), bands="H" * image.ndim, border=border).values()
    assert np.abs(found - expected).max() < 1e-6


def test_large_integers_in_chunks():
    image = scene((20, 30), "int16").astype(np.int32) * 1000
    lazy = lk.laplacian_of_gaussian(da.from_array(image, 10), 1)
    assert lazy.dtype == lazy.compute().dtype == np.float32
    assert_allclose(lazy, lk.laplacian_of_gaussian(image, 1), atol=1e-6 * np.ptp(image))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: lk.laplacian_of_gaussian(x, 0), "sigma must be greater than 0"),
        (lambda x: lk.laplacian_of_gaussian(x, (1, 2)), "sigma must be a number"),
        (lambda x: lk.laplacian_of_gaussian(x, 1e300), "use a smaller sigma"),
        (lambda x: lk.laplacian_of_gaussian(x, 1e-300, spacing=1e300), "divided by the spacing"),
        (lambda x: lk.laplacian_of_gaussian(x, 1, cutoff=0.5), "cutoff counts sigmas"),
        (lambda x: lk.laplacian_of_gaussian(x, 1, slice_axis=0), "slice_axis needs a volume"),
        (lambda x: lk.wavelet_bands(x[None], slice_axis=3), "slice_axis must be from -3 to 2"),
        (lambda x: lk.wavelet_bands(x, "sym4"), "or a pair of filters"),
        (lambda x: lk.wavelet_bands(x, [0.5, 0.5]), "or a pair of filters"),
        (lambda x: lk.wavelet_bands(x, ([1], [])), "length of a filter of wavelet must be from 1"),
        (lambda x: lk.wavelet_bands(x, ([1], [np.nan])), "a tap of wavelet must be a finite"),
        (lambda x: lk.wavelet_bands(x, bands="LLH"), "must be one of 'LL', 'LH', 'HL', 'HH'"),
        (lambda x: lk.wavelet_bands(x, bands=[]), "bands is empty"),
        (lambda x: lk.wavelet_bands(x, bands=["LL", "LL"]), "names a band twice"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(scene((6, 7)))
