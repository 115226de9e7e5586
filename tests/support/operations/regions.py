import numpy as np

import lesionkit as lk
from support.images import blobs
from support.records import Call, Case, Record
from support.tolerances import close, of_largest

label = Record(
    lk.label,
    Case("1", lambda given: Call(given.image > given.unit / 5, connectivity=1)),
    Case("2", lambda given: Call(given.image > given.unit / 5, connectivity=2)),
    Case("full", lambda given: Call(given.image > given.unit / 5)),
)


@label.fuzz()
def any_mask(draw):
    return Call(draw.mask(), connectivity=draw.randint(1, draw.ndim))


def in_stripes(given):
    labels = np.arange(np.prod(given.space)).reshape(given.space) // 23 % 9
    return Call(np.broadcast_to(labels, given.image.shape), given.image)


def columns(join):
    """A batch gives a list of tables, whose columns `join` puts together."""

    def parts(found):
        if isinstance(found, list):
            return {name: join([table[name] for table in found]) for name in found[0]}
        return found

    return parts


regions = Record(
    lk.regions,
    Case("in stripes", in_stripes, close(1e-12, 1e-12)),
    parts=columns(np.stack),
)


@regions.fuzz(of_largest(1e-12), parts=columns(np.concatenate))
def any_labels(draw):
    labels = draw.numbers.integers(0, draw.choice([1, 3, 300]), draw.shape)
    return Call(draw.stored(labels), draw.image())


#: One unit in the last place of float32, from the exact distance or from its rounding.
to_float32 = close(2.0**-23)

distance_transform = Record(
    lk.distance_transform,
    Case("in pixels", lambda given: Call(given.image > given.unit / 5), to_float32),
    Case("cubes", lambda given: Call(given.image < given.unit / 5, spacing=0.7), to_float32),
    Case("spaced", lambda given: Call(given.image, spacing=given.spacing), to_float32),
)


def with_holes(shape, numbers, count):
    """Distances to a few pixels are long, and neighbours differ on which is nearest."""
    mask = np.ones(shape, bool)
    mask.flat[numbers.integers(0, mask.size, count)] = False
    return mask


@distance_transform.fuzz(to_float32)
def noise_or_blobs(draw):
    mask = draw.mask() if draw.chance(0.5) else draw.stored(blobs(draw.shape, draw.randrange(99)))
    return Call(mask, spacing=draw.spacing())


@distance_transform.fuzz(to_float32)
def few_holes(draw):
    shape = [*draw.shape[:-2], draw.randint(1, 70), draw.shape[-1]]
    far_apart = [10 ** draw.uniform(-5, 5) for _ in draw.space]
    spacing = draw.choice([draw.spacing(), 1e-30, 1e30, far_apart])
    return Call(draw.stored(with_holes(shape, draw.numbers, draw.randint(1, 9))), spacing=spacing)


@distance_transform.oracle(to_float32)
def scipy():
    from scipy import ndimage

    for shape in [(30, 41), (9, 14, 25), (1, 50)]:
        for mask in [blobs(shape), with_holes(shape, np.random.default_rng(0), 3)]:
            for spacing in [None, (3, 1, 0.7)[: len(shape)]]:
                yield Call(mask, spacing=spacing), ndimage.distance_transform_edt(mask, spacing)
