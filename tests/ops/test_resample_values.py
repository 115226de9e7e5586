"""The values that `resample` gives: exact cases, ties, NaN and infinity, and any output layout."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lesionkit import _cpu
from support.engines import CPU_ENGINES, REFERENCE, cpu_settings
from support.grids import Grid, centred, rotation, shear
from support.images import DTYPES, scene, span

SHAPE = (12, 15, 40)
GRIDS = {
    "aligned": centred(SHAPE, [0.5, 0.7, 0.25], (23, 20, 157)),
    "in one plane": centred(SHAPE, rotation(3, 0.4), SHAPE),
    "sheared": centred(SHAPE, shear(3, 1, 2, 0.25), SHAPE, [0, 0.125, 0]),
    "oblique": centred(SHAPE, rotation(3, 0.4, 0.2), SHAPE),
}
each_grid = pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("error", [0, 1e-13, -1e-13])
def test_whole_voxel_moves_change_no_value(engine, order, dtype, error):
    image = scene(SHAPE, dtype)
    if dtype != "int16":
        image[3, 4, 5:8] = np.nan, np.inf, -np.inf

    def moved(steps, offset, shape=SHAPE):
        grid = Grid(shape, np.array(steps) + error, np.array(offset) + error)
        return grid.resample(engine, image, order=order, fill=9)

    assert_array_equal(moved(np.eye(3), [0, 0, 0]), image)
    assert_array_equal(moved(np.diag([1, -1, -1]), [0, 14, 39]), image[:, ::-1, ::-1])
    assert_array_equal(moved(np.eye(3)[::-1], [0, 0, 0], SHAPE[::-1]), image.T)
    shifted = np.pad(image[2:, :, :-3], [(0, 2), (0, 0), (3, 0)], constant_values=9)
    assert_array_equal(moved(np.eye(3), [2, 0, -3]), shifted)
    slanted = [
        np.pad(plane[:, z:], [(0, 0), (0, z)], constant_values=9) for z, plane in enumerate(image)
    ]
    assert_array_equal(moved(shear(3, 2, 0, 1), [0, 0, 0]), slanted)


@pytest.mark.parametrize("slope", [0, 1], ids=["aligned", "sheared"])
@pytest.mark.parametrize("error", [0, 1e-11, -1e-11])
def test_halves_round_up_and_only_the_first_face_is_inside(engine, slope, error):
    image = np.arange(1, 9, dtype=np.uint8).reshape(2, 4)
    grid = Grid((2, 10), np.array([[1, 0], [slope, 0.5]]), np.array([0, error - 1]))
    assert grid.resample(engine, image, order=0)[0].tolist() == [0, 1, 1, 2, 2, 3, 3, 4, 4, 0]
    linear = grid.resample(engine, image, order=1)[0]
    assert_allclose(linear, [0, 1, 1, 1.5, 2, 2.5, 3, 3.5, 4, 0], atol=2e-7)


@each_grid
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_voxel_that_is_not_finite_reaches_only_where_it_has_weight(engine, grid, order, value):
    image, voxel = scene(SHAPE, "float32"), (6, 7, 20)
    image[voxel] = value
    reached = grid.is_inside(SHAPE)
    for positions, index in zip(grid.positions(), voxel, strict=True):
        is_interpolated = np.abs(positions - np.rint(positions)).max() > 1e-9
        reached &= np.abs(positions - index) < ((order + 1) / 2 if is_interpolated else 1) - 1e-9
    result = grid.resample(engine, image, order=order)
    assert reached.any()
    assert_array_equal(~np.isfinite(result), reached)
    assert_array_equal(result[reached], value if order == 1 else np.nan)


@each_grid
def test_the_spline_does_not_ring_beside_a_background_of_nan(engine, grid):
    z, y, x = np.indices(SHAPE)
    brain = ((z - 6) / 7) ** 2 + ((y - 7) / 7) ** 2 + ((x - 20) / 16) ** 2 < 1
    whole = (1000 + 3 * x - 2 * y + z).astype(np.float32)
    result = grid.resample(engine, np.where(brain, whole, np.nan), order=3, fill=np.nan)
    finite = np.isfinite(result)
    assert finite.mean() > 0.1
    # A background of zeros would put it out by more than 30.
    assert_allclose(result[finite], grid.resample(REFERENCE, whole, order=3)[finite], atol=0.5)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize(
    "steps", [np.diag([0.8, 0.7]), rotation(2, 0.5)], ids=["aligned", "oblique"]
)
def test_a_small_part_of_a_large_image_matches_the_whole_spline(engine, order, steps):
    image = scene((150, 170), "float64")
    grid = centred(image.shape, steps, (11, 13), 0.3)
    expected = grid.resample(REFERENCE, image, order=order)
    assert_allclose(grid.resample(engine, image, order=order), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("slope", [0, 1e-5], ids=["aligned", "sheared"])
def test_a_very_long_axis(order, slope):
    image = scene((3, 50), "float32")
    grid = centred(image.shape, [[0.9, slope], [0, 50 / 69_000]], (3, 70_000))
    expected = grid.resample(REFERENCE, image, order=order)
    for engine in CPU_ENGINES:
        assert_allclose(grid.resample(engine, image, order=order), expected, rtol=0, atol=2e-6)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("dtype", DTYPES)
def test_rows_about_as_long_as_a_vector(order, dtype):
    """A row too short for a vector must be staged. The sanitizers see it if one is not."""
    for width in (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65):
        image = scene((4, width), dtype)
        for steps in ([1.1, 0.9], [0.9, 1.1], rotation(2, 0.02)):
            grid = centred(image.shape, steps, image.shape, shift=0.013)
            expected = grid.resample(REFERENCE, image, order=order)
            for engine in CPU_ENGINES:
                actual = grid.resample(engine, image, order=order)
                assert_allclose(actual, expected, rtol=0, atol=2e-6 * span(dtype))


@each_grid
@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_kernel_writes_the_same_bytes_to_any_layout(grid, order, dtype):
    """The public function allocates in row-major order, but C++ callers need not."""
    images = scene(SHAPE, dtype)[None]
    if images.dtype.kind == "f":
        images[0, 4, 5, 6], images[0, 4, 5, 8] = np.nan, np.nan if order == 1 else np.inf
    mapping = np.column_stack([grid.steps, grid.offset + 1])
    kind = dtype if order == 0 or dtype == "float64" else "float32"
    shape = (1, *grid.shape)
    for engine in CPU_ENGINES:
        outs = [
            np.zeros(shape, kind),
            np.zeros(shape, kind, order="F"),
            np.zeros(shape, kind)[:, ::-1, :, ::-1],
            np.zeros((*shape, 2), kind)[..., 0],
        ]
        with cpu_settings(engine.isa):
            for out in outs:
                _cpu.resample(images, out, mapping, order, 3)
        assert np.nanmax(outs[0]) - np.nanmin(outs[0]) > span(dtype) / 2
        assert len({out.tobytes() for out in outs}) == 1
