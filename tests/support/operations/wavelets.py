import lesionkit as lk
from support.records import Call, Case, Record
from support.tolerances import rounding, where_finite


def bands(pyramid, gain_per_level=1):
    named = {"approximation": pyramid.approximation / gain_per_level ** len(pyramid.details)}
    for level, details in enumerate(pyramid.details, 1):
        named |= {f"{key} {level}": band / gain_per_level**level for key, band in details.items()}
    return named


def bands_in_the_range_of_the_image(pyramid):
    return bands(pyramid, gain_per_level=2 ** (len(pyramid.shape) / 2))


haar_dwt = Record(
    lk.haar_dwt,
    Case("2 levels", lambda given: Call(given.image, 2), rounding(2e-6)),
    parts=bands,
)


@haar_dwt.fuzz(where_finite(1e-5), parts=bands_in_the_range_of_the_image)
def any_image(draw):
    return Call(draw.image(), draw.choice([1, 2, 9]))


haar_idwt = Record(
    lk.haar_idwt,
    Case(
        "3 levels",
        lambda given: Call(lk.haar_dwt(given.image, 3, batch=given.batch)),
        rounding(),
    ),
)


@haar_idwt.fuzz(where_finite(1e-5))
def any_pyramid(draw):
    return Call(lk.haar_dwt(draw.image(), draw.choice([1, 2, 9]), batch=draw.batch))
