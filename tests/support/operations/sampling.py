import numpy as np

import lesionkit as lk
from support.grids import Grid, centred, rotation, shear
from support.images import scene
from support.records import Call, Case, Record
from support.tolerances import close, exact, rounding, where_finite

#: By the number of axes. The steps along a row decide how the kernel picks its voxels.
STEPS = {
    "finer": lambda ndim: [0.6, 0.9, 0.7][-ndim:],
    "coarser": lambda ndim: [2.5, 1.3, 1.9][-ndim:],
    "much coarser": lambda ndim: [1, 7.3, 2.9][-ndim:],
    "turned": lambda ndim: np.roll(np.diag([1, -1.2, 0.8][-ndim:]), 1, axis=0),
    "oblique": lambda ndim: 0.9 * rotation(ndim, 0.3, -0.2),
    "sheared": lambda ndim: shear(ndim, -1, 0, 0.3),
}


def case(name, order):
    def call(given):
        grid = centred(given.space, STEPS[name](len(given.space)))
        return grid.call(given.image, order=order, fill=7)

    return Case(f"{name}, order {order}", call, rounding() if order else exact)


def to_one_millimetre(given):
    return Call(lk.Image(given.image, given.spacing), spacing=1, order=1)


resample = Record(
    lk.resample,
    Case("1 mm", to_one_millimetre, rounding()),
    *(case(name, order) for name in STEPS for order in (0, 1, 3)),
)


def any_grid(draw, is_oblique):
    """Many of its positions lie on voxels' centres and faces, or just beside them."""
    if draw.ndim == 2 and draw.space[-1] == 1:  # an Image takes (n, rows, 1) for a single slice
        draw.batch, draw.shape = False, tuple(draw.space)
    lengths = [draw.choice([1, 2, 7, draw.randint(1, 12)]) for _ in draw.space]
    longest = draw.choice([np.argmax(draw.space), draw.randrange(draw.ndim)])
    lengths[longest] = draw.choice([3, 8, 9, 31, 32, 33, 65, draw.randint(1, 600)])
    steps = np.diag(
        [
            draw.choice([1, 1, -1]) * draw.choice([1, 0.5, 2, 1 / 3, 3, 5, old / new, old / new])
            for old, new in zip(draw.space, lengths, strict=True)
        ]
    )
    if is_oblique:
        moved, along = draw.sample(range(draw.ndim), 2)
        slant = shear(draw.ndim, moved, along, draw.choice([1, -0.5, 0.1, 0.01]))
        turn = rotation(draw.ndim, *(draw.choice([0.02, draw.uniform(-3, 3)]) for _ in range(2)))
        steps = draw.choice([slant, slant, turn]) @ steps
    if draw.chance(0.3):
        order = draw.sample(range(draw.ndim), draw.ndim)
        steps, lengths = steps[:, order], [lengths[axis] for axis in order]
    shift = [draw.choice([0, 0, 0.5, 1e-12, -1e-12, draw.uniform(-2, 2)]) for _ in lengths]
    return centred(draw.space, steps, lengths, 1000 if draw.chance(0.02) else shift)


def interpolated(draw, order, is_oblique):
    fill = draw.choice([0, -1000, np.nan])
    return any_grid(draw, is_oblique).call(draw.image(), order=order, fill=fill)


@resample.fuzz()
def nearest(draw):
    grid = any_grid(draw, is_oblique=draw.chance(0.5))
    image = draw.mask() if draw.chance(0.3) else draw.image()
    return grid.call(image, order=0, fill=draw.choice([0, 1]))


@resample.fuzz(where_finite(1e-6))
def aligned_linear(draw):
    return interpolated(draw, 1, is_oblique=False)


@resample.fuzz(where_finite(1e-6))
def oblique_linear(draw):
    return interpolated(draw, 1, is_oblique=True)


@resample.fuzz(where_finite(1e-5))
def aligned_cubic(draw):
    return interpolated(draw, 3, is_oblique=False)


@resample.fuzz(where_finite(1e-5))
def oblique_cubic(draw):
    return interpolated(draw, 3, is_oblique=True)


@resample.oracle(close(atol=1e-9))  # it ends the spline's sums at 1e-10
def simpleitk():
    import SimpleITK as sitk

    interpolators = {0: sitk.sitkNearestNeighbor, 1: sitk.sitkLinear, 3: sitk.sitkBSpline}
    for shape in [(23, 41), (9, 14, 25), (3, 4, 30)]:  # its spline fails on lengths below 3
        image = scene(shape, "float64")
        # ITK's own rounding tips exact halves, unless the length of a row is a power of two.
        doubled = (*(2 * length + 3 for length in shape[:-1]), 128)
        halves = Grid(doubled, np.eye(len(shape)) / 2, np.full(len(shape), -1.0))
        others = [centred(shape, steps(len(shape)), shift=0.013) for steps in STEPS.values()]
        for grid in [halves, *others]:
            to_old = sitk.AffineTransform(grid.steps[::-1, ::-1].ravel(), grid.offset[::-1])
            for order, interpolator in interpolators.items():
                answer = sitk.Resample(
                    sitk.GetImageFromArray(image),
                    grid.shape[::-1],
                    to_old,
                    interpolator,
                    defaultPixelValue=-5,
                )
                yield grid.call(image, order=order, fill=-5), sitk.GetArrayFromImage(answer)


@resample.oracle(close(atol=1e-12))
def scipy_sheared():
    from scipy import ndimage

    for shape in [(23, 41), (9, 14, 25), (2, 1, 30)]:
        image, ndim = scene(shape, "float64"), len(shape)
        steps = shear(ndim, 0, -1, 0.21) @ shear(ndim, -1, -2, -0.4) * 0.8
        grid = centred(shape, steps, shift=0.0137)
        for order, mode in {0: "nearest", 1: "nearest", 3: "mirror"}.items():
            values = ndimage.map_coordinates(image, grid.positions(), order=order, mode=mode)
            answer = np.where(grid.is_inside(shape), values, np.nan)
            yield grid.call(image, order=order, fill=np.nan), answer
