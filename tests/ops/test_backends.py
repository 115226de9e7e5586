"""The table of cases, on every backend, instruction set, thread count and layout."""

import numpy as np
import pytest

from support.engines import (
    CPU_ENGINES,
    EMULATOR_REVERSED,
    FALLBACK,
    KERNEL_ENGINES,
    REFERENCE,
    Engine,
)
from support.images import DTYPES, layouts, span
from support.table import ROWS

SHAPES = {2: [(37, 83), (1, 70), (41, 2)], 3: [(7, 18, 35)]}
#: Large enough to be cut into several tiles and shared among threads.
LARGE = {2: (131, 1100), 3: (37, 50, 70)}


def each_of(rows):
    pairs = [pytest.param(row, n, id=f"{row.name} {n}d") for row in rows for n in row.dims]
    return pytest.mark.parametrize(("row", "ndim"), pairs)


each_row = each_of(ROWS)


def assert_identical(actual, expected, context):
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], err_msg=f"{name} {context}")


@each_row
@pytest.mark.parametrize("dtype", DTYPES)
def test_kernels_match_the_reference(row, ndim, dtype):
    for shape in SHAPES[ndim]:
        image = row.make(shape, dtype)
        untouched = image.copy()
        expected = row.outputs(REFERENCE, image, span(dtype))
        for engine in KERNEL_ENGINES:
            print(engine.name, shape)
            row.compare(row.outputs(engine, image, span(dtype)), expected, span(dtype))
        np.testing.assert_array_equal(image, untouched)


@each_row
def test_large_images_match_the_reference(row, ndim):
    image, unit = row.make(LARGE[ndim], "int16"), span("int16")
    expected = row.outputs(REFERENCE, image, unit)
    for engine in (e for e in KERNEL_ENGINES if e not in (EMULATOR_REVERSED, FALLBACK)):
        row.compare(row.outputs(engine, image, unit), expected, unit)


@each_row
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_thread_count_changes_no_byte(row, ndim, dtype):
    image = row.make(LARGE[ndim], dtype)
    one, *others = (
        row.outputs(Engine("", "cpu", threads=n), image, span(dtype)) for n in (1, 2, 8)
    )
    for other in others:
        assert_identical(other, one, "with more threads")


@each_row
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_layout_changes_no_byte(row, ndim, dtype):
    image = row.make({2: (70, 45), 3: (19, 9, 21)}[ndim], dtype)
    engine = CPU_ENGINES[-1]
    expected = row.outputs(engine, image, span(dtype))
    for name, stored in layouts(image).items():
        assert_identical(row.outputs(engine, stored, span(dtype)), expected, name)
    repeated = np.broadcast_to(image[:1], image.shape)
    expected = row.outputs(engine, repeated.copy(), span(dtype))
    assert_identical(row.outputs(engine, repeated, span(dtype)), expected, "broadcast")


@each_row
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_narrow_images_match_the_reference(row, ndim, dtype):
    """Many kernels turn these, and move them in blocks that depend on the width."""
    width = {"uint8": 9, "int16": 17, "float32": 8, "float64": 5}[dtype]
    image = row.make((2, 260, width)[-ndim:], dtype)
    expected = row.outputs(REFERENCE, image, span(dtype))
    for engine in CPU_ENGINES:
        row.compare(row.outputs(engine, image, span(dtype)), expected, span(dtype))


@each_of([row for row in ROWS if row.record.takes_batch])
def test_a_batch_equals_its_images(engine, row, ndim):
    shape = {2: (19, 23), 3: (5, 9, 11)}[ndim]
    images = np.stack([row.make(shape, "int16", seed=seed) for seed in range(3)])
    together = row.outputs(engine, images, span("int16"), batch=True)
    for i, image in enumerate(images):
        alone = row.outputs(engine, image, span("int16"))
        for name, value in alone.items():
            if value.dtype.kind == "U":
                np.testing.assert_array_equal(together[name][i], value)
            else:
                np.testing.assert_allclose(together[name][i], value, rtol=1e-12, err_msg=name)
