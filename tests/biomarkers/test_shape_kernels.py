"""The kernels for shapes against their definitions, and in every layout and thread count."""

import numpy as np
import pytest

from lesionkit import _cpu
from lesionkit.core.backends import CPU, REFERENCE
from lesionkit.reference.shapes import measures, pairs
from lesionkit.reference.shapes.measures import MassColumn, PatternColumn, PeakColumn, ShapeColumn
from support.engines import cpu_settings
from support.images import DTYPES, blobs, layouts, scene
from support.shapes import MASKS, ragged, spacing_for


def shape_of(backend, masks, spacing, enclose=True):
    patterns = np.full((len(masks), measures.PATTERNS, PatternColumn.COUNT), -1)
    out = np.zeros((len(masks), ShapeColumn.COUNT))
    backend.run(measures.measure_shape, masks, spacing, enclose, patterns, out)
    return patterns, out


def diameters_of(backend, masks, spacing):
    out = np.full((len(masks), 3), -1.0)
    backend.run(measures.plane_diameters, masks, spacing, out)
    return out


def mass_of(backend, images, masks):
    out = np.full((len(masks), MassColumn.COUNT), -1.0)
    backend.run(measures.measure_mass, images, masks, out)
    return out


def peaks_of(backend, images, masks, origin, spacing, radius=6.2):
    out = np.zeros((len(masks), PeakColumn.COUNT))
    backend.run(measures.sphere_peaks, images, masks, origin, spacing, radius, out)
    return out


def autocorrelation_of(backend, images, masks, spacing):
    out = np.zeros((len(masks), pairs.AutocorrelationColumn.COUNT))
    backend.run(pairs.autocorrelation, images, masks, spacing, out)
    return out


def each_isa():
    for isa in _cpu.available_isas():
        with cpu_settings(isa, threads=3):
            yield isa


def assert_same_shape(masks, spacing, enclose=True):
    patterns, expected = shape_of(REFERENCE, masks, spacing, enclose)
    diameters = diameters_of(REFERENCE, masks, spacing)
    ellipsoid = ShapeColumn.ELLIPSOID
    for isa in each_isa():
        counted, out = shape_of(CPU, masks, spacing, enclose)
        np.testing.assert_array_equal(counted, patterns, isa)
        np.testing.assert_allclose(out[:, :ellipsoid], expected[:, :ellipsoid], 1e-10, 0, True, isa)
        # Its axes settle as the square root of its volume does.
        np.testing.assert_allclose(out[:, ellipsoid:], expected[:, ellipsoid:], 1e-4, 0, True, isa)
        np.testing.assert_allclose(
            out[:, ellipsoid:].prod(1), expected[:, ellipsoid:].prod(1), 1e-8
        )
        np.testing.assert_allclose(
            diameters_of(CPU, masks, spacing), diameters, 1e-14, 0, True, isa
        )


@pytest.mark.parametrize("name", MASKS)
def test_shapes(name):
    mask = MASKS[name]
    assert_same_shape(mask[None], (1.0,) * mask.ndim)
    assert_same_shape(mask[None], spacing_for(mask, len(name)))


@pytest.mark.parametrize("enclose", [False, True])
def test_a_batch_with_an_empty_mask_and_values_above_1(enclose):
    masks = np.stack([ragged((4, 5, 6), 0), np.zeros((4, 5, 6), bool), ragged((4, 5, 6), 1)])
    assert_same_shape(masks * np.uint8(128), (2.0, 1.0, 0.5), enclose)


def with_gaps(image, seed):
    if image.dtype.kind == "f":
        places = np.random.default_rng(seed).integers(image.size, size=3)
        image.flat[places] = np.nan, np.inf, -np.inf
    return image


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 9, 70), (30, 5, 2), (3, 2100), (90, 3)])
def test_mass(shape, dtype):
    images = np.stack([with_gaps(scene(shape, dtype, seed), seed) for seed in range(2)])
    masks = np.stack([ragged(shape, 0), ragged(shape, 1)]) & np.isfinite(images)
    expected = mass_of(REFERENCE, images, masks)
    for isa in each_isa():
        np.testing.assert_allclose(mass_of(CPU, images, masks), expected, 1e-12, 1e-9, err_msg=isa)


@pytest.mark.parametrize("name", MASKS)
def test_autocorrelation(name):
    mask = MASKS[name]
    image = scene(mask.shape, DTYPES[len(name) % len(DTYPES)])
    images = np.stack([image, image, np.ones_like(image), with_gaps(image.copy(), 0)])
    arguments = images, np.stack([mask, ~mask, mask, mask]), spacing_for(mask, 0)
    expected = autocorrelation_of(REFERENCE, *arguments)
    for isa in each_isa():
        np.testing.assert_allclose(
            autocorrelation_of(CPU, *arguments), expected, 0, 1e-11, True, isa
        )


@pytest.mark.parametrize("seed", range(40))
def test_peaks(seed):
    random = np.random.default_rng(seed)
    shape = [(12, 14, 45), (25, 9, 3), (1, 1, 1), (40, 90), (2, 2200)][seed % 5]
    images = with_gaps(scene(shape, DTYPES[seed // 5 % 5], seed), seed)[None]
    origin = tuple(int(random.integers(n // 2 + 1)) * (n < 100) for n in shape)
    masks = ragged([n - 3 * start // 2 for n, start in zip(shape, origin, strict=True)], seed)[None]
    arguments = images, masks, origin, spacing_for(masks[0], seed), random.uniform(0, 7)
    expected = peaks_of(REFERENCE, *arguments)
    for isa in each_isa():
        np.testing.assert_allclose(peaks_of(CPU, *arguments), expected, 1e-12, err_msg=isa)


@pytest.mark.parametrize("backend", [REFERENCE, CPU])
def test_a_sphere_of_any_size_stays_within_the_image(backend):
    images, masks = scene((3, 4, 5))[None], np.ones((1, 2, 2, 2), bool)
    peaks = peaks_of(backend, images, masks, (1, 1, 1), (1e-9, 1e-9, 1e-9))
    np.testing.assert_allclose(peaks, images.mean())


def all_measures(image, mask):
    images, masks, spacing = image[None], mask[None], (2.0, 0.7, 0.9)[-mask.ndim :]
    tables = [
        *shape_of(CPU, masks, spacing),
        diameters_of(CPU, masks, spacing),
        mass_of(CPU, images, masks),
        peaks_of(CPU, images, masks, (0,) * mask.ndim, spacing, 3.0),
    ]
    if max(mask.shape) <= pairs.LONGEST_KERNEL_SIDE:
        tables.append(autocorrelation_of(CPU, images, masks, spacing))
    return [table.tobytes() for table in tables]


@pytest.mark.parametrize("shape", [(9, 20, 70), (40, 30, 3), (50, 140)])
def test_the_same_bytes_in_any_layout(shape):
    image, mask = scene(shape, "float64"), blobs(shape)
    expected, images, masks = all_measures(image, mask), layouts(image), layouts(mask)
    for name in ("fortran", "swapped", "reversed", "stepped", "read-only"):
        assert all_measures(images[name], masks[name]) == expected, name
        assert all_measures(image, masks[name]) == expected, name


@pytest.mark.parametrize("shape", [(70, 110, 90), (500, 2300)])
def test_the_same_bytes_at_any_thread_count(shape):
    image, mask = scene(shape, "float64"), blobs(shape)
    results = []
    for threads in (1, 2, 5):
        with cpu_settings(threads=threads):
            results.append(all_measures(image, mask))
    assert results[0] == results[1] == results[2]


def test_the_longest_line_has_exact_moments():
    length = _cpu.max_shape_side
    _, out = shape_of(CPU, np.ones((1, 1, 2, length), bool), (1.0, 1.0, 1.0))
    variances = out[0, ShapeColumn.VARIANCES :][:3]
    np.testing.assert_allclose(variances, [(length**2 - 1) / 12, 0.25, 0], 1e-15)
    with pytest.raises(ValueError, match="the longest side of masks must be"):
        shape_of(CPU, np.ones((1, 1, length + 1), bool), (1.0, 1.0))
