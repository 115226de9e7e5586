import numpy as np

import lesionkit as lk
from support.images import blobs
from support.records import Call, Case, Record


def agrees(rtol):
    """Features that cancel to 0 keep the rounding of their terms."""

    def compare(actual, expected, unit):
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=rtol * 100)

    return compare


def lesion(given):
    """Small enough for the reference in a large image, and across the edge of a small one."""
    mask = given.mask
    mask[(slice(14, None),) * mask.ndim] = False
    mask[..., 45:] = False
    mask[20:] = False
    return mask


def with_options(**options):
    return lambda given: Call(given.image, lesion(given), spacing=given.spacing, **options)


OF_VALUES = ["statistics", "histogram", "ivh", "texture"]

radiomics = Record(
    lk.radiomics,
    Case("default", with_options(), agrees(1e-7)),
    Case(
        "in slices",
        with_options(families=OF_VALUES, levels=5, outliers=1.5, slice_axis=1),
        agrees(1e-7),
        dims=(3,),
    ),
)


@radiomics.fuzz(agrees(1e-7))
def any_region(draw):
    image = draw.image()
    noise = draw.numbers.random(draw.shape) < draw.choice([0.03, 0.5, 0.97, 1])
    mask = noise if draw.chance(0.6) else blobs(draw.shape, draw.randrange(99))
    mask.flat[draw.randrange(mask.size)] = True
    options = {
        "families": draw.choice([OF_VALUES, OF_VALUES, "all", draw.choice(OF_VALUES)]),
        "levels": draw.choice([1, 2, 3, 8, 32, 70, 300 if mask.size < 300 else 5]),
        "aggregate": draw.choice(["mean", "merge"]),
        "spacing": draw.spacing(),
    }
    if draw.ndim == 3 and min(draw.shape) > 1 and draw.chance(0.5):
        options |= {"slice_axis": draw.randrange(3), "merge_slices": draw.chance(0.5)}
    stored = mask.astype(draw.choice([bool, np.uint8, np.int16, np.int64, np.float32]))
    return Call(lk.Image(image, color=False), draw.stored(stored), **options)
