import numpy as np

import lesionkit as lk
from support.images import blobs, scene
from support.records import Call, Case, Record
from support.tolerances import close


def to_rounding(actual, expected, unit):
    """Results have no unit, so those near 0 are held to the rounding of 1."""
    share = 4e-7 if actual.dtype == np.float32 else 1e-12
    close(share, share)(actual, expected, unit)


normalize = Record(
    lk.normalize,
    Case("zscore", lambda given: Call(given.image), to_rounding),
    Case("masked zscore", lambda given: Call(given.image, mask=given.mask), to_rounding),
    Case("percentile", lambda given: Call(given.image, "percentile"), to_rounding),
    Case(
        "masked quartiles",
        lambda given: Call(
            given.image, "percentile", mask=given.mask, percentiles=(25, 75), clip=False
        ),
        to_rounding,
    ),
)


@normalize.fuzz(to_rounding)
def zscore(draw):
    return Call(draw.image(), mask=draw.mask_or_none())


@normalize.fuzz(to_rounding)
def any_percentiles(draw):
    percentiles = sorted(draw.sample([0, 0.5, 1, 33.3, 50, 75, 99, 100], 2))
    options = {"percentiles": percentiles, "clip": draw.chance(0.5)}
    return Call(draw.image(), "percentile", mask=draw.mask_or_none(), **options)


@normalize.oracle(close(atol=1e-12))
def scipy():
    from scipy import stats

    for shape in [(30, 41), (9, 14, 25)]:
        image, mask = scene(shape, "float64"), blobs(shape)
        yield Call(image), stats.zscore(image, axis=None)
        yield Call(image, mask=mask), stats.zmap(image, image[mask], axis=None)


@normalize.oracle(close(atol=1e-12))
def scikit_image():
    from scipy import stats
    from skimage import exposure

    image, mask = scene((30, 41), "float64"), blobs((30, 41))
    ends = tuple(stats.scoreatpercentile(image[mask], [1, 99]))
    yield Call(image, "percentile", mask=mask), exposure.rescale_intensity(image, ends, (0.0, 1.0))
